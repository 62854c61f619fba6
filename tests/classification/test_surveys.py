"""Random samples with rare classes, partly labelled sheets, codebooks, shares and doubtful labels."""

import random

import numpy as np
import pytest
from scipy.stats import binomtest
from topics import TOPICS, WORDS, examples, texts, write

import fewpair
from fewpair.classification.decision import DecisionRule
from fewpair.classification.scores import wilson
from fewpair.classification.tools.doubts import doubt_labels
from fewpair.corpus import Labelled

SAMPLE, REST = examples([60, 30, 10], seed=11), examples([360, 180, 60], seed=12)


@pytest.fixture(scope="module")
def surveyed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    rows = [*SAMPLE, *((text, "") for text, _ in REST)]
    write(folder / "sheet.tsv", [("id", "text", "label"), *((str(n), *row) for n, row in enumerate(rows))])
    fewpair.train_classifier(folder / "sheet.tsv", output=folder / "m")
    return folder


def test_blank_rows_are_unlabelled_text_and_a_sample_keeps_its_shares(surveyed):
    record = fewpair.load(surveyed / "m").describe()
    assert (record["labelled"], record["unlabelled"]) == (100, 600)
    assert record["prior"] == pytest.approx({"cooking": 0.6, "sailing": 0.3, "music": 0.1}, abs=0.06)


@pytest.mark.parametrize(
    ("prior", "shares"),
    [
        ("sample", [0.6, 0.1, 0.3]),
        ("Cooking=0.2, music=0.5,sailing=.3", [0.2, 0.5, 0.3]),
        ({"cooking": 2, "music": 1, "sailing": 1}, [0.5, 0.25, 0.25]),
    ],
)
def test_the_prior_may_be_given(prior, shares):
    assert list(fewpair.train_classifier(SAMPLE, prior=prior).describe()["prior"].values()) == shares


@pytest.mark.parametrize("prior", ["cooking=1", "cooking=1,music=1,sailing=0", "cooking=x"])
def test_bad_shares_are_refused(prior):
    with pytest.raises(fewpair.InputError, match="prior"):
        fewpair.train_classifier(SAMPLE, prior=prior)


def test_a_model_is_no_surer_of_its_unlabelled_texts_than_of_new_ones():
    def weak(rows):
        return [(" ".join(text.split()[:4]), label) for text, label in rows]

    own, new = ([text for text, _ in weak(examples(70, seed))] for seed in (2, 3))
    model = fewpair.train_classifier(weak(examples(30, seed=1)), unlabelled=own)
    usual = model.predict_proba(new).max(axis=1).mean()
    assert model.model_.probabilities(own).max(axis=1).mean() > usual + 0.07
    assert model.predict_proba(own).max(axis=1).mean() == pytest.approx(usual, abs=0.06)
    assert [each.label for each in model.classify(own)] == list(model.predict(own))


def test_a_weak_model_still_gives_a_rare_class_about_its_share():
    prior = np.array([0.7, 0.25, 0.05])
    logits = np.log(prior) + np.random.default_rng(0).normal(0, 0.4, (2000, 3))
    rule = DecisionRule.matching(logits, prior)
    probabilities = rule.probabilities(logits)
    reported = rule.reported(probabilities)
    assert 2 not in probabilities.argmax(axis=1)
    np.testing.assert_allclose(rule.choose(probabilities).mean(axis=0), prior, atol=0.02)
    np.testing.assert_array_equal(reported.argmax(axis=1), rule.best(probabilities))
    np.testing.assert_allclose(reported.sum(axis=1), 1)


def test_the_summary_shows_that_noise_is_no_better_than_guessing(cli, tmp_path):
    rows = [(text, "rare" if index < 4 else "usual") for index, text in enumerate(texts(25))]
    shown = cli("train-classifier", write(tmp_path / "few.tsv", rows), "-o", tmp_path / "m").err
    assert "always guessing the commonest class gives 95" in shown
    assert "not clearly better" in shown
    assert all(word in shown for word in ("Macro F1", "Recall", "Precision", "More labels"))


def test_a_flawless_score_keeps_an_interval_and_promises_no_gain():
    rows = [(" ".join(WORDS[topic][n : n + 9]), topic) for topic in TOPICS for n in range(10)]
    scores = fewpair.train_classifier(rows).describe()["held_out"]
    assert (scores["macro_f1"], scores["gain_from_doubling"]) == pytest.approx((100, 0))
    assert scores["intervals"]["macro_f1"] == pytest.approx((100 * wilson(1, 40)[0], 100))


def test_a_class_that_is_never_predicted_is_named(caplog):
    fewpair.train_classifier([*examples([20, 20, 0]), ("quite unlike the rest", "7")], prior="balanced")
    assert "never predicts '7'" in caplog.text


def test_columns_reach_the_unlabelled_file(tmp_path):
    header = "first", "second", "code"
    few = write(tmp_path / "few.tsv", [header, *((text[::-1], text, label) for text, label in examples(4))])
    more = write(tmp_path / "more.tsv", [header[:2], *((text[::-1], text) for text in texts(10))])
    model = fewpair.train_classifier(few, unlabelled=more, columns="second,code")
    assert model.describe()["unlabelled"] == 30
    assert "eht" not in model.model_.experts[0].rehearsal.vocabulary.tokens


@pytest.mark.parametrize("form", ["{}: {}", "{}\t{}"])
def test_a_codebook_alone_gives_a_model(form, cli, tmp_path, held_out):
    book = write(tmp_path / "book.txt", [form.format(t, " ".join(WORDS[t][1:9])) for t in TOPICS[:3]])
    assert cli("train-classifier", "--classes", book, "-o", tmp_path / "m").status == 0
    alone = fewpair.load(tmp_path / "m")
    assert list(alone.predict([WORDS[topic][3] for topic in TOPICS[:3]])) == list(TOPICS[:3])
    assert fewpair.train_classifier(classes=book, unlabelled=texts(200)).score(*held_out) > 0.85


def test_a_codebook_class_that_a_sample_lacks_is_taken_to_be_rare():
    model = fewpair.train_classifier(SAMPLE, classes=dict.fromkeys(TOPICS, ""))
    assert model.describe()["prior"]["gardening"] < 0.01


def test_vowel_marks_and_tatweel_do_not_change_a_word():
    model = fewpair.train_classifier([("فاز الفريق في المباراة", "sport"), ("ارتفع سعر النفط", "money")])
    plain, *marked = model.classify(["فاز الفريق", "فَازَ الْفَرِيقُ", "فـاز الـفـريـق"])
    assert (plain.label, marked) == ("sport", [plain, plain])


def test_short_texts_are_not_unfamiliar_for_being_short(classifier, held_out):
    for length in (2, 4):
        short = [" ".join(text.split()[:length]) for text in held_out[0]]
        assert np.mean([each.unfamiliar for each in classifier.classify(short)]) < 0.12


def test_wilsons_interval_is_scipys():
    assert wilson(0.12, 50) == pytest.approx(tuple(binomtest(6, 50).proportion_ci(method="wilson")))


@pytest.mark.parametrize("has_dev", [False, True])
def test_flipped_labels_are_doubted_most(has_dev):
    rows = examples(40, seed=6)
    flipped = random.Random(0).sample(range(len(rows)), 10)
    for index in flipped:
        rows[index] = Labelled(rows[index].text, TOPICS[(TOPICS.index(rows[index].label) + 1) % 3])
    model = fewpair.train_classifier(rows, dev=examples(10, seed=7) if has_dev else None).model_
    *doubts, strange = doubt_labels(model, [*rows, Labelled("a text", "unheard of")])
    most = sorted(range(len(rows)), key=lambda index: -doubts[index].doubt)[:10]
    assert len(set(most) & set(flipped)) >= 6
    assert doubts[most[0]].suggestion in doubts[most[0]].reasons[0]
    assert strange.doubt == 1


def test_suggestions_keep_a_rows_cells_and_skip_labelled_rows(cli, surveyed, tmp_path):
    rows = [(str(n), text, label if n % 2 else "") for n, (text, label) in enumerate(REST[:40])]
    sheet = write(
        tmp_path / "sheet.csv", map(",".join, [("id", "text", "code"), *rows, ("x", SAMPLE[0].text, "")])
    )
    header, *chosen = cli("suggest", surveyed / "m", sheet, "-n", 30).out.lstrip("\ufeff").splitlines()
    assert (header, sorted(chosen)) == ("id,text,code", sorted(map(",".join, rows[::2])))
    assert cli("suggest", surveyed / "m", sheet, "-n", 3, "-o", tmp_path / "next.txt").status == 0
    assert set((tmp_path / "next.txt").read_text().splitlines()) < {text for _, text, _ in rows}


def test_a_model_that_only_guesses_suggests_at_random():
    pool, noise = texts(100, seed=3), texts(20)
    first, second = (
        fewpair.suggest(fewpair.train_classifier(list(zip(noise, labels * 30, strict=False))), pool, 20)
        for labels in ("ab", "aab")
    )
    assert first == second != pool[:20]


def test_suggestions_for_uneven_classes_reach_every_class(surveyed):
    labels = dict(REST)
    chosen = [labels[text] for text in fewpair.suggest(surveyed / "m", list(labels), 40)]
    assert chosen.count("cooking") > chosen.count("music") >= 2
