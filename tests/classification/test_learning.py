import random

import numpy as np
import pytest
from topics import TOPICS, WORDS, columns, examples, texts

import fewpair
from fewpair import Classifier, InputError
from fewpair.classification.features.documents import Documents, with_ends
from fewpair.evaluation.classification import evaluate

COUNT_BASED = ["auto", "naive-bayes", "linear", "kneser-ney"]


@pytest.mark.parametrize("method", COUNT_BASED)
def test_unlabelled_text_helps_and_the_model_survives_saving(method, held_out, tmp_path):
    few = columns(examples(5))
    alone, model = Classifier(method).fit(*few), Classifier(method).fit(*few, unlabelled=texts(400))
    assert model.score(*held_out) > max(alone.score(*held_out) + 0.05, 0.8)
    model.save(tmp_path / "model")
    loaded = fewpair.load(tmp_path / "model")
    assert loaded.classify(held_out[0], explain=True) == model.classify(held_out[0], explain=True)


@pytest.mark.parametrize("method", ["auto", "kneser-ney"])
def test_the_words_scores_add_up_to_the_texts(method):
    [scorer] = Classifier(method).fit(*columns(examples(5))).model_.experts[0].scorers
    documents = Documents.of([*texts(2), "", "the the the unheard-of " * 20])
    sums = np.add.reduceat(scorer.word_scores(documents), with_ends(documents.words).offsets[:-1])
    np.testing.assert_allclose(sums, scorer.scores(documents), atol=1e-4)


def test_unlabelled_text_that_clusters_another_way_does_not_hurt():
    def by_last_word(rows):
        return [f"{row.text} {'yes' if index % 2 else 'no'}" for index, row in enumerate(rows)], [0, 1] * (
            len(rows) // 2
        )

    few, test, pool = (by_last_word(examples(count, count, TOPICS[:2])) for count in (30, 150, 600))
    alone = Classifier().fit(*few).score(*test)
    assert Classifier().fit(*few, unlabelled=pool[0]).score(*test) > alone - 0.03


def test_the_prior_is_learned_from_uneven_text_unless_it_is_called_balanced():
    few, pool, test = columns(examples(10)), texts([800, 150, 50]), columns(examples([400, 75, 25], seed=5))
    learned, balanced = (
        Classifier(prior=prior).fit(*few, unlabelled=pool) for prior in ("learn", "balanced")
    )
    assert learned.describe()["prior"] == pytest.approx(
        {"cooking": 0.8, "sailing": 0.15, "music": 0.05}, abs=0.12
    )
    assert len(set(balanced.describe()["prior"].values())) == 1
    assert learned.score(*test) > Classifier().fit(*few).score(*test)


@pytest.mark.parametrize("method", COUNT_BASED)
def test_probabilities_are_calibrated(method):
    model = Classifier(method).fit(*columns(examples(15)), dev=columns(examples(100, seed=4)))
    assert model.describe()["labelled"] == 45
    assert evaluate(model.model_, examples(400, seed=9)).calibration_error < 5


@pytest.mark.parametrize("method", COUNT_BASED)
def test_one_example_a_class_is_enough(method):
    model = Classifier(method).fit(["boil the rice", "hoist the sail"], ["x", "y"])
    assert list(model.predict(["rice", "sail"])) == ["x", "y"]
    assert model.describe()["held_out"]["accuracy"] is None


def test_a_class_with_one_example_among_larger_ones_is_predicted():
    rows = examples([20, 20, 1])
    [only] = [row.text for row in rows if row.label == "music"]
    assert Classifier().fit(*columns(rows)).predict([only])[0] == "music"


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("has_dev", [False, True])
def test_a_single_fold_learns_from_a_small_pool(has_dev, held_out, monkeypatch):
    monkeypatch.setattr("fewpair.classification.training.task.ENOUGH_HELD_OUT", 10)
    dev = columns(examples(10, seed=4)) if has_dev else None
    model = Classifier().fit(*columns(examples(20)), unlabelled=texts(100), dev=dev)
    assert model.describe()["held_out"]["texts"] == (30 if has_dev else 12)
    assert model.score(*held_out) > 0.8


def test_the_seed_decides_everything(classifier, held_out):
    again = Classifier().fit(*columns(examples(5)), unlabelled=texts(700))
    np.testing.assert_array_equal(again.predict_proba(held_out[0]), classifier.predict_proba(held_out[0]))


@pytest.mark.parametrize("rate", [0.05, 0.2])
@pytest.mark.parametrize("has_pool", [True, False])
def test_false_alarms_come_at_the_stated_rate(rate, has_pool, classifier, held_out):
    model = classifier if has_pool else Classifier().fit(*columns(examples(150)))
    flagged = np.mean([each.unfamiliar for each in model.classify(held_out[0], false_alarms=rate)])
    assert rate / 3 < flagged < 1.6 * rate


def test_strange_texts_are_unfamiliar(classifier, held_out):
    generator = random.Random(0)
    shuffled = [" ".join(generator.sample(text.split(), 10)) for text in held_out[0]]
    misspelt = [text.replace("a", "q") for text in held_out[0]]
    for strange in (shuffled, misspelt):
        assert np.mean([each.unfamiliar for each in classifier.classify(strange)]) > 0.8


def test_unseen_words_get_valid_probabilities_and_are_flagged_even_by_a_tiny_model():
    model = Classifier().fit(["good, fine.", "bad, poor."], ["up", "down"])
    *strange, known = model.classify(["zzz qqq.", "", "🙂", "good"])
    assert not known.unfamiliar
    for result in strange:
        assert result.unfamiliar
        assert sum(result.probabilities.values()) == pytest.approx(1)


def test_the_explanation_names_the_deciding_words(classifier):
    [result] = classifier.classify([" ".join([*WORDS["sailing"][:3], WORDS["music"][1]])], explain=True)
    assert (result.label, result.explanation.against) == ("sailing", "music")
    assert set(result.explanation.words) == set(WORDS["sailing"][:3])
    assert list(result.explanation.words.values()) == sorted(result.explanation.words.values(), reverse=True)


def recall(model, topic):
    return np.mean(model.predict(texts(100, seed=7, topics=[topic])) == topic)


@pytest.mark.parametrize("method", ["auto", "kneser-ney"])
def test_a_class_is_found_by_its_name(method, held_out):
    model = Classifier(method, new_classes=["gardening"])
    model.fit(*columns(examples(20)), unlabelled=texts(300, topics=TOPICS))
    assert recall(model, "gardening") > 0.75
    assert model.score(*held_out) > 0.75


def test_vectors_from_a_file_find_a_name_that_no_text_holds(tmp_path):
    lines = [
        f"{word} {' '.join(str(int(topic == each)) for each in TOPICS)}"
        for topic in TOPICS
        for word in WORDS[topic]
    ]
    (tmp_path / "vectors.vec").write_text("\n".join([f"{len(lines) + 1} 4", "Allotment 0 0 0 1", *lines]))
    model = Classifier(new_classes=["allotment"], vectors=tmp_path / "vectors.vec")
    few, gardening = columns(examples(20)), texts(100, seed=7, topics=["gardening"])
    assert np.mean(model.fit(*few).predict(gardening) == "allotment") > 0.05
    assert (
        np.mean(model.fit(*few, unlabelled=texts(200, topics=TOPICS)).predict(gardening) == "allotment") > 0.8
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [("the 1 2\nof 1 x\n", "line 2: expected 2 numbers"), ("\n", "no word"), (None, "Cannot read")],
)
def test_bad_vectors_are_explained(content, message, tmp_path):
    if content:
        (tmp_path / "vectors.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        Classifier(new_classes=["x"], vectors=tmp_path / "vectors.txt").fit(*columns(examples(3)))


@pytest.mark.parametrize("method", ["auto", "kneser-ney"])
def test_classes_are_added_twice_without_forgetting(method, tmp_path):
    old = Classifier(method).fit(*columns(examples(80, topics=TOPICS[:2])))
    model = old
    for topic in TOPICS[2:]:
        model.save(tmp_path / "model")
        model = fewpair.load(tmp_path / "model").update(*columns(examples(60, topics=[topic])))
    assert list(old.classes_) == ["cooking", "sailing"]
    assert min(recall(model, topic) for topic in TOPICS) > 0.75
    usual = texts(50, topics=TOPICS[:2])
    kept = model.predict_proba(usual)[:, np.isin(model.classes_, old.classes_)]
    np.testing.assert_allclose(kept / kept.sum(axis=1, keepdims=True), old.predict_proba(usual), atol=1e-9)
    results = model.classify(texts(50, seed=3, topics=TOPICS), explain=True)
    assert np.mean([each.unfamiliar for each in results]) < 0.15
    assert np.mean([next(iter(each.explanation.words), "") in WORDS[each.label] for each in results]) > 0.8
