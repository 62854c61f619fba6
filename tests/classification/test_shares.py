"""The shares of classes in a file, its groups, its changes and its report."""

import json
import random

import numpy as np
import pandas
import pytest
from lxml import html
from scipy.special import expit
from topics import columns, examples, texts, two_topics, write

import fewpair
from fewpair.classification.held_out import HeldOutPredictions
from fewpair.classification.scores import wilson
from fewpair.classification.survey.shares import Quantifier, Texts

SAMPLE, REST = examples([60, 30, 10], seed=11), examples([360, 180, 60], seed=12)
LATER = texts([150, 120, 130], seed=5)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shares") / "m"
    fewpair.train_classifier(SAMPLE, unlabelled=columns(REST)[0], output=folder)
    return folder


@pytest.fixture
def sheet(tmp_path):
    """The north has no sailing. The dates run over two months."""
    rows = [
        (
            f"2026-0{3 + n % 2}-{1 + n % 28:02}",
            ("North", "NORTH")[n % 7 == 0] if is_north else "South",
            n % 3,
            text,
        )
        for n, (text, label) in enumerate(REST)
        for is_north in [label != "sailing" and n % 2]
    ]
    return write(
        tmp_path / "all.tsv", [("date", "region", "wave", "answer"), *(map(str, row) for row in rows)]
    )


def holds(share, truth):
    return share.low <= truth <= share.high


def test_groups_differ_merge_by_case_and_add_up(cli, model, sheet):
    result = json.loads(cli("shares", model, sheet, "--by", "region", "--json").out)
    assert list(result["groups"]) == ["North", "South"]
    whole, north, south = (each["shares"]["sailing"] for each in (result, *result["groups"].values()))
    assert whole["low"] < 0.3 < whole["high"] < whole["low"] + 0.15
    assert north["high"] < 0.15 < 0.35 < south["low"]
    assert "random sample" in result["assumptions"][0]
    for label, each in result["shares"].items():
        parts = sum(group["texts"] * group["shares"][label]["share"] for group in result["groups"].values())
        assert parts == pytest.approx(600 * each["share"], abs=0.01)
    for group in result["groups"].values():
        assert sum(each["share"] for each in group["shares"].values()) == pytest.approx(1, abs=1e-3)
    assert whole["share"] == pytest.approx(fewpair.shares(model, sheet)["sailing"].share)


def test_several_ways_of_grouping(cli, model, sheet):
    out = cli("shares", model, sheet, "--by", "region", "--by", "date:month", "--by", "region,wave").out
    for title in "region: South", "date (month): 2026-04: 300 texts", "region, wave: North, 2":
        assert f"\n{title}" in out
    assert list(fewpair.shares(model, sheet, by="date").groups)[:2] == [
        "week of 2026-02-23",
        "week of 2026-03-02",
    ]
    with pytest.raises(fewpair.InputError, match="no column 'place' for --by"):
        fewpair.shares(model, sheet, by="place")


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (["31/03/2026", "01/04/2026 09:30", ""], ["2026-03", "2026-04", ""]),
        (["03/31/26", "04/01/26"], ["2026-03", "2026-04"]),
        (["2.3.2026", "2026-04-01T10:00"], ["2026-03", "2026-04"]),
        (["03/04/2026"], "days from months"),
        (["2026-03-01", "soon"], "line 2: 'soon' is not a date"),
    ],
)
def test_dates_as_people_write_them(dates, expected, model):
    rows = [{"day": day, "text": text} for day, text in zip(dates, LATER, strict=False)]
    if isinstance(expected, str):
        with pytest.raises(fewpair.InputError, match=expected):
            fewpair.shares(model, rows, by="day:month")
    else:
        assert list(fewpair.shares(model, rows, by="day:month").groups) == expected


def test_a_change_is_found_and_none_is_invented(model, sheet):
    changes = fewpair.shares(model, LATER, against=sheet).changes
    assert [each.verdict for each in changes.values()] == ["fell", "rose", "no clear change"]
    assert changes["music"].low < 130 / 400 - 0.1 < changes["music"].high


def test_the_table_and_the_report(cli, model, sheet, tmp_path):
    later = write(
        tmp_path / "later.tsv", [("region", "answer"), *(("=<b>north", f"<i>{each}") for each in LATER)]
    )
    outputs = "-o", tmp_path / "t.xlsx", "--report", tmp_path / "r.html"
    cli("shares", model, later, "--against", sheet, "--by", "region", *outputs)
    table = pandas.read_excel(tmp_path / "t.xlsx")
    assert list(table["group"]) == ["All"] * 3 + ["=<b>north"] * 3
    assert list(table["verdict"][:2]) == ["fell", "rose"]
    page = html.parse(tmp_path / "r.html").getroot()
    assert "music rose from about" in " ".join(page.get_element_by_id("summary").text_content().split())
    assert len(page.xpath("//*[@id='changes']/div")) == 3
    assert page.xpath("//ul[@class='quotes']/li")[0].text.startswith("<i>")
    assert str(tmp_path) not in page.text_content()
    with pytest.raises(fewpair.InputError, match="replace the input"):
        fewpair.shares(model, later, against=sheet, output=sheet)
    with pytest.raises(fewpair.InputError, match="--overwrite"):
        fewpair.shares(model, later, output=sheet)


def test_data_frames_in_and_out(model):
    frame = pandas.DataFrame({"when": pandas.to_datetime(["2026-03-02", "2026-04-02"] * 200), "said": LATER})
    frame.loc[0, "said"] = None
    table = fewpair.shares(model, frame, by=["when:month"]).to_pandas()
    assert list(table.groupby("group").texts.first()) == [199, 200, 399]
    assert fewpair.shares(model, frame.said, by=frame.when.dt.month).groups["3"].texts == 199


def test_a_label_counts_for_its_own_text(model):
    labelled = fewpair.shares(model, columns(SAMPLE)[0])["music"]
    assert (labelled.low, labelled.share, labelled.high) == pytest.approx((0.1, 0.1, 0.1))
    updated = fewpair.load(model).update(LATER[:2], ["music"] * 2)
    assert fewpair.shares(updated, LATER[:2])["music"].low == 1


def test_three_rows_one_class_and_no_text(model, tmp_path):
    vague = fewpair.shares(model, [*LATER, "the", "a", "of"], by=["many"] * 400 + ["few"] * 3).groups["few"]
    assert vague["cooking"].high - vague["cooking"].low > 0.6
    assert fewpair.shares(model, texts([0, 0, 200]))["music"].low > 0.8
    with pytest.raises(fewpair.InputError, match="column of answers is empty"):
        fewpair.shares(model, write(tmp_path / "e.tsv", [("id", "answer"), ("1", "")]), columns="answer")


def test_balanced_or_chosen_labels_are_no_sample(classifier):
    result = fewpair.shares(classifier, texts([20, 60, 120]))
    assert holds(result["music"], 0.6)
    assert "typical of that class" in result.assumptions[0]
    chosen = [(f"{text} and then some", label) for text, label in examples([15, 15, 50], seed=3)]
    pool = columns(REST)[0]
    result = fewpair.shares(fewpair.train_classifier(chosen, unlabelled=pool), pool)
    assert "no random sample" in result.assumptions[0]


def test_several_labels_a_text():
    rows = two_topics(400, none=0.2)
    model = fewpair.train_classifier(rows[:100], unlabelled=columns_of(rows[100:]), multi_label=True)
    later = [
        row for row in two_topics(300, seed=1) if "music" in row[1] or random.Random(row[0]).random() < 0.3
    ]
    result = fewpair.shares(model, columns_of(later), by=[n % 2 for n in range(len(later))])
    assert all(
        holds(each, np.mean([label in row[1] for row in later])) for label, each in result.shares.items()
    )


def columns_of(rows):
    return [text for text, _ in rows]


@pytest.mark.parametrize(("size", "share"), [(30, 0.5), (100, 0.45), (2000, None)])
def test_intervals_hold_the_files_share_for_a_biased_classifier(size, share):
    """The labels are 31% positive. Without `share`, the file is the text of training."""
    generator, covered, widths = np.random.default_rng(0), [], []

    def draw(count, rate):
        truth = generator.random(count) < rate
        positive = expit(generator.normal(2.4 * truth - 0.5, 1))
        return np.stack([truth, ~truth], axis=1), np.stack([positive, 1 - positive], axis=1)

    for _ in range(100):
        (truth, predicted), (in_pool, pool), keys = draw(200, 0.31), draw(2000, 0.31), np.arange(200)
        ones, counts = np.ones(2000), truth.sum(axis=0)
        known = predicted, truth, keys, ones[:200], counts, keys, pool, ones, np.zeros(2)
        held_out = HeldOutPredictions(*known, keys[:0], pool[:0], pool[:0], truth)
        actual, scores = draw(size, share) if share else (in_pool, pool)
        no = np.zeros(size, bool)
        given = Texts(scores, actual & False, no, no, no, ones[:size], are_training=not share)
        found = Quantifier(held_out, multi_label=False).estimates(given)[0].with_intervals()[0]
        covered.append(holds(found, actual[:, 0].mean()))
        widths.append(found.high - found.low)
    assert np.mean(covered) >= 0.9
    assert np.mean(widths) < (1.1 * np.ptp(wilson(share, size)) if share else 0.8 * np.ptp(wilson(0.31, 200)))
