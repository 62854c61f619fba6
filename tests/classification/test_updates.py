import numpy as np
import pytest
from topics import TOPICS, WORDS, examples, texts, two_topics

import fewpair

WORD = WORDS["sailing"][5]


def test_a_correction_outweighs_old_evidence_and_reaches_other_texts(classifier, held_out):
    others = [f"some {WORD}", f"{WORD} then"]
    updated = classifier.update([f"the {WORD}"], ["MUSIC"])
    assert list(classifier.predict(others)) == ["sailing", "sailing"]
    assert list(updated.predict(others)) == ["music", "music"]
    assert updated.score(*held_out) > classifier.score(*held_out) - 0.04
    assert WORD in updated.classify(others, explain=True)[0].explanation.words


def test_the_later_of_two_labels_counts_also_after_saving(classifier, tmp_path):
    classifier.update([f"the {WORD}"], ["music"]).save(tmp_path / "m")
    updated = fewpair.update(tmp_path / "m", labelled=[(f"the {WORD}", "cooking")])
    assert list(updated.predict([f"the {WORD}", f"some {WORD}"])) == ["cooking", "cooking"]


def test_one_example_starts_a_class_and_keeps_the_old_odds(classifier, held_out):
    words = WORDS["gardening"]
    updated = classifier.update([" ".join(words[:4])], ["gardening"])
    assert updated.predict([" ".join(words[1:3])])[0] == "gardening"
    kept = updated.predict_proba(held_out[0])[:, updated.classes_ != "gardening"]
    np.testing.assert_allclose(
        kept / kept.sum(axis=1, keepdims=True), classifier.predict_proba(held_out[0]), atol=1e-6
    )
    assert updated.score(*held_out) > classifier.score(*held_out) - 0.03


def test_labels_given_one_at_a_time_improve_a_model():
    model = fewpair.train_classifier(examples(3))
    test = list(zip(*examples(60, seed=8), strict=True))
    before = model.score(*test)
    for text, label in examples(10, seed=3):
        model = model.update([text], [label])
    assert model.score(*test) > before + 0.1


def test_a_multi_label_model_takes_old_and_new_labels():
    model = fewpair.train_classifier(two_topics(60), multi_label=True)
    [text] = texts(1, topics=[TOPICS[3]])
    updated = fewpair.update(model, labelled=[(text, ["gardening", "music"])])
    assert set(updated.classify([text + " then"])[0].labels) == {"gardening", "music"}
    assert model.update([text], [[]]).classify([text])[0].labels == []


def test_a_single_label_model_refuses_several(classifier):
    with pytest.raises(fewpair.InputError, match="2 labels"):
        classifier.update(["a tune"], [["music", "sailing"]])


def test_merged_classes_add_up_and_a_removed_one_is_gone(classifier, held_out, tmp_path):
    before = classifier.predict_proba(held_out[0])
    classifier.renamed({"cooking": "home", "music": "home"}).save(tmp_path / "m")
    merged = fewpair.load(tmp_path / "m")
    assert merged.classes_.tolist() == ["home", "sailing"]
    np.testing.assert_allclose(merged.predict_proba(held_out[0])[:, 1], before[:, 2], atol=1e-6)
    assert fewpair.shares(merged, held_out[0])["home"].share == pytest.approx(2 / 3, abs=0.1)
    assert merged.update(["a tune"], ["sailing"]).predict(["a tune"])[0] == "sailing"
    assert set(classifier.renamed({"music": None}).predict(held_out[0])) == {"cooking", "sailing"}


def test_corrections_follow_their_renamed_class(classifier):
    updated = classifier.update(["odd one", "a tune", "the end"], ["oddity", "music", "last"])
    renamed = updated.renamed({"oddity": "sailing", "music": "songs", "last": "final"})
    assert renamed.predict(["odd one", "a tune", "the end"]).tolist() == ["sailing", "songs", "final"]
    assert renamed.model_.knows(["odd one", examples(5)[0].text, "new"]).tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({"dance": "x"}, "no class 'dance'"),
        ({"music": None, "sailing": None}, "too few"),
        ({"music": " "}, "name"),
    ],
)
def test_a_bad_renaming_is_refused(classifier, names, message):
    with pytest.raises(fewpair.InputError, match=message):
        classifier.renamed(names)
