"""Answering only where a precision can be promised, and classes with a single label."""

import csv
import json
import random

import numpy as np
import pytest
from topics import TOPICS, WORDS, columns, examples, two_topics, write

import fewpair
from fewpair.classification.calibration import Calibration
from fewpair.corpus import Labelled


def short(rows):
    """Texts of which many say nothing of their class."""
    return [Labelled(" ".join(text.split()[:5]), label) for text, label in rows]


def answers(model, rows, precision):
    """Whether each answered text got its label."""
    results = model.classify([text for text, _ in rows], precision=precision)
    return [each.label == label for each, (_, label) in zip(results, rows, strict=True) if not each.reason]


@pytest.fixture(scope="module")
def model():
    return fewpair.train_classifier([*short(examples([200, 120, 80], seed=1)), ("quite unlike", "rare")])


def test_the_promise_holds_where_all_answers_would_break_it(model):
    rows = short(examples([500, 300, 200], seed=2))
    for each in (model, model.update(*columns(short(examples([15, 9, 6], seed=3))))):
        is_right = answers(each, rows, 0.93)
        assert np.mean(is_right) > 0.93 > each.score(*columns(rows))
        assert len(is_right) > 200


def test_the_threshold_keeps_its_promise_in_nine_draws_of_ten():
    generator, kept = np.random.default_rng(0), []
    for _ in range(100):
        confidences = generator.uniform(0.7, 1, 400)
        outcomes = np.stack([confidences, generator.random(400) < confidences, np.ones(400)], axis=1)
        threshold = Calibration(np.ones(2, bool), outcomes).threshold(0.9)
        kept += [(1 + threshold) / 2 >= 0.9] if threshold <= 1 else []
    assert len(kept) > 60
    assert np.mean(kept) > 0.9


def test_several_labels_are_answered_only_if_all_are_sure():
    rows = two_topics(200, seed=2)
    model = fewpair.train_classifier(two_topics(300), multi_label=True)
    results = model.classify([text for text, _ in rows], precision=0.9)
    is_right = [
        set(each.labels) <= set(row[1]) for each, row in zip(results, rows, strict=True) if not each.reason
    ]
    assert len(is_right) > 50
    assert np.mean(is_right) > 0.88


def test_blank_rows_have_a_reason_and_a_persons_edits_are_kept(cli, model, tmp_path):
    model.update(["the a"], ["music"]).save(tmp_path / "m")
    sure = " ".join(WORDS["cooking"][:6])
    sheet = write(tmp_path / "in.csv", ["text", sure, "of", "quite unlike", "the a"])
    command = "classify", tmp_path / "m", sheet, "--precision", 0.93, "-o", tmp_path / "out.csv"
    assert "Answered 2 of 4 texts (50%)" in cli(*command).err
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["label"], row["reason"].partition(":")[0]) for row in rows] == [
        ("cooking", ""),
        ("", "uncertain"),
        ("", "too few labels of rare"),
        ("music", ""),
    ]
    (tmp_path / "out.csv").write_text("edited")
    assert (cli(*command).status, (tmp_path / "out.csv").read_text()) == (2, "edited")
    assert cli(*command, "--overwrite").status == 0


def test_too_few_labels_promise_nothing(cli, classifier_folder, tmp_path):
    lines = write(tmp_path / "in.txt", [examples(1, seed=4)[0].text])
    run = cli("classify", classifier_folder, lines, "--precision", 0.95, "--json")
    assert "15 held-out labels are too few to promise a precision of 0.95. Ask for 0." in run.err
    assert json.loads(run.out)["label"] is None
    assert cli("classify", classifier_folder, lines, "--precision", 90).status == 2


def test_a_class_with_one_label_keeps_to_its_share_and_is_named(cli, tmp_path):
    generator = random.Random(0)

    def clear(counts):
        return [
            Labelled(" ".join(generator.choices(WORDS[topic][:12], k=5)), topic)
            for topic, count in zip(TOPICS, counts, strict=True)
            for _ in range(count)
        ]

    rest = clear([250, 130, 80, 40])
    rows = [("text", "label"), *clear([30, 18, 11, 1]), *((text, "") for text, _ in rest)]
    shown = cli("train-classifier", write(tmp_path / "sheet.tsv", rows), "-o", tmp_path / "m").err
    model = fewpair.load(tmp_path / "m")
    assert model.describe()["prior"]["gardening"] < 0.12
    assert model.score(*columns(rest)) > 0.9
    assert "Only one label, so not in these scores: gardening." in shown
    assert "estimated shares: cooking" in shown
