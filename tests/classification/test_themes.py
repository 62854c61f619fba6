"""From a sheet with no codes: its themes, a random sample to label, and later a new subject."""

import csv
import json
from collections import Counter

import pandas
import pytest
from topics import TOPICS, WORDS, examples, texts, write

import fewpair
from fewpair.corpus.answers.labelled import read_codebook

ROWS = examples([240, 120, 60], seed=4)
LOST = [
    f"the {thing} with my luggage is {fate}"
    for thing in ("bag", "case", "box", "pack", "trunk")
    for fate in ("lost", "gone", "late", "torn", "wet", "open")
]


@pytest.fixture
def sheet(tmp_path):
    rows = ((str(n), "North", row.text) for n, row in enumerate(ROWS))
    return write(tmp_path / "raw.tsv", [("id", "region", "comment"), *rows])


def test_each_topic_gets_a_theme_with_its_words_and_share():
    found = fewpair.themes(pandas.DataFrame(ROWS, columns=["said", "topic"]), 3)
    for theme, topic, count in zip(found, TOPICS, (240, 120, 60), strict=False):
        assert len(set(theme.words) & set(WORDS[topic])) >= 6
        assert {dict(ROWS)[each] for each in theme.examples} == {topic}
        assert theme.share == pytest.approx(count / 420, abs=0.05)
    assert list(found.to_pandas().name) == list(found.codebook)


@pytest.mark.parametrize("ending", ["csv", "xlsx", "txt", "jsonl"])
def test_the_codebook_is_read_back_and_never_replaced(ending, cli, sheet, tmp_path):
    path = tmp_path / f"codebook.{ending}"
    found = json.loads(cli("themes", sheet, "-n", 3, "-o", path, "--json").out)["themes"]
    codebook = read_codebook(path)
    assert list(codebook) == [each["name"] for each in found]
    assert all(each["words"][-1] in codebook[each["name"]] for each in found)
    with pytest.raises(fewpair.InputError, match="--overwrite"):
        fewpair.themes(sheet, output=path)


def test_a_script_without_spaces():
    said = [f"退款{how}{end}" for how in "太很真好" for end in "慢少难烦"]
    said += [f"快递{how}{end}" for how in "又已还都" for end in "丢坏湿破"]
    assert {each.name for each in fewpair.themes(said, 2)} == {"退款", "快递"}


@pytest.mark.parametrize("said", [["Nothing"] * 50, ["a", "b", "c"], ["", " "]])
def test_too_little_text_gets_a_message(said):
    with pytest.raises(fewpair.InputError, match=r"Too few texts|Found no text"):
        fewpair.themes(said)


def test_with_no_model_suggest_draws_a_random_sample_to_label(cli, sheet, tmp_path):
    cli("suggest", sheet, "-n", 200, "-o", tmp_path / "sample.csv")
    drawn = list(csv.DictReader((tmp_path / "sample.csv").read_text().splitlines()))
    assert {row["label"] for row in drawn} == {""}
    assert max(int(row["id"]) for row in drawn) > 400
    assert Counter(dict(ROWS)[row["comment"]] for row in drawn)["cooking"] == pytest.approx(114, abs=15)
    assert fewpair.suggest(None, sheet, 50) == [row["comment"] for row in drawn[:50]]


def test_no_precision_is_promised_on_a_new_subject(classifier, tmp_path):
    lines = write(tmp_path / "later.txt", texts([20, 60, 200], seed=7) + LOST)
    result = fewpair.classify_file(classifier, lines, precision=0.5)
    rows = [line.partition("\t") for line in result.content.decode().splitlines()]
    assert {(label, reason[:12]) for label, _, reason in rows[280:]} == {("", "new subject:")}
    assert 200 < result.answered == sum(bool(label) for label, _, _ in rows)


def test_a_new_subject_is_reported_and_a_mere_shift_is_not(classifier, caplog):
    shifted = texts([20, 60, 200], seed=7)
    assert not fewpair.classify_file(classifier, shifted).new_subjects
    assert not fewpair.shares(classifier, shifted).new_subjects
    assert "new to the model" not in caplog.text
    [subject] = fewpair.classify_file(classifier, shifted + LOST).new_subjects
    assert (subject.texts, "luggage" in subject.words, subject.examples[0] in LOST) == (30, True, True)
    assert "About 30 texts (10%)" in caplog.text
    result = fewpair.shares(classifier, shifted + LOST)
    assert result.new_subjects == [subject]


def test_a_new_subject_makes_no_class_rise(classifier):
    earlier = texts([20, 60, 200], seed=7)
    result = fewpair.shares(classifier, earlier + LOST, against=earlier, by=["old"] * 280 + ["new"] * 30)
    for label, count in zip(TOPICS, (20, 60, 200), strict=False):
        assert result[label].share == pytest.approx(count / 310, abs=0.02)
        assert result[label].low <= count / 310 <= result[label].high
        assert "rose" not in result.changes[label].verdict
    assert [each.new_share for each in (result, *result.groups.values())] == [30 / 310, 1, 0]
    assert sum(each.share for each in result.groups["new"].shares.values()) == 0
    assert sum(row["share"] for row in result.rows() if row["group"] == "All") == pytest.approx(1)
    assert "(new subject)    9.7%" in str(result)
