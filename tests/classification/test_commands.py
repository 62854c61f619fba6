import csv
import json
import subprocess
import sys

import pytest
from topics import TOPICS, WORDS, examples, texts, write

from fewpair.corpus import Labelled
from fewpair.evaluation.curve import Curve, Point, hold_out, stratified

SAILING = " ".join(WORDS["sailing"][:4])


@pytest.mark.parametrize("form", ["tsv", "fasttext"])
def test_train_then_classify(form, cli, tmp_path):
    rows = [row if form == "tsv" else f"__label__{row.label} {row.text}" for row in examples(5)]
    pool = write(tmp_path / "pool.txt", texts(200))
    trained = cli(
        "train-classifier", write(tmp_path / "few.txt", rows), "--unlabelled", pool, "-o", tmp_path / "m"
    )
    assert (trained.status, trained.out) == (0, "")
    assert "15 labelled, 600 unlabelled" in trained.err
    result = cli("classify", tmp_path / "m", stdin=f"{SAILING}\n\n{' '.join(WORDS['music'][:4])}\n")
    assert result.out == "sailing\n\nmusic\n"
    assert "empty texts got no label" in result.err
    assert json.loads(cli("inspect", tmp_path / "m", "--json").out)["data"]["labelled"][0]["used"] == 15


def test_json_abstaining_and_explaining(cli, classifier_folder):
    usual = examples([0, 1, 0], seed=2)[0].text
    run = cli("classify", classifier_folder, "--json", "--abstain", "--explain", stdin=f"{usual}\nqqq zzz\n")
    known, strange = map(json.loads, run.out.splitlines())
    assert set(known) == {"label", "probabilities", "familiarity", "unfamiliar", "explanation"}
    assert (known["label"], known["unfamiliar"], strange["label"], strange["unfamiliar"]) == (
        "sailing",
        False,
        None,
        True,
    )
    assert cli("classify", classifier_folder, "--abstain", stdin="qqq zzz\n").out == "\n"
    assert cli("classify", classifier_folder, "--abstain", "--false-alarms", "0.999", stdin=usual).out == "\n"
    assert cli("classify", classifier_folder, "--explain", stdin=SAILING).out.startswith(
        "sailing\trather than "
    )


def test_a_table_gets_new_columns(cli, classifier_folder, tmp_path):
    table = write(tmp_path / "in.csv", ["id,text", f"007,{SAILING}", "8,"])
    assert cli("classify", classifier_folder, table, "-o", tmp_path / "out.csv").status == 0
    first, blank = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (first["id"], first["label"], blank["label"]) == ("007", "sailing", "")
    assert float(first["probability"]) > 0.5


def test_evaluation_counts_by_hand(cli, classifier_folder, tmp_path):
    music = " ".join(WORDS["music"][:4])
    test = write(
        tmp_path / "test.tsv", [(SAILING, "Sailing"), (SAILING, "music"), (music, "music"), (music, "other")]
    )
    result = cli("evaluate", classifier_folder, test, "--json", "--columns", "1,2")
    report = json.loads(result.out)
    assert (report["accuracy"], report["macro_f1"]) == pytest.approx((50, (200 / 3 + 50 + 0) / 3))
    assert report["classes"]["sailing"] == pytest.approx(
        {"precision": 50, "recall": 100, "f1": 200 / 3, "texts": 1}
    )
    assert {"label": "music", "predicted": "sailing", "texts": 1} in report["confusions"]
    assert sum(each["texts"] for each in report["calibration"]) == 4
    assert "'other'" in result.err
    assert "music taken for sailing" in cli("evaluate", classifier_folder, test, "--columns", "1,2").out


def test_update_adds_a_class(cli, classifier_folder, tmp_path):
    new = write(tmp_path / "new.tsv", examples(40, topics=["gardening"]))
    assert "Added gardening" in cli("update", classifier_folder, "--labelled", new, "-o", tmp_path / "m").err
    lines = "\n".join(" ".join(WORDS[topic][:8]) for topic in TOPICS)
    assert cli("classify", tmp_path / "m", stdin=lines).out.split() == list(TOPICS)


def test_a_row_without_text_or_label_is_reported(cli, tmp_path):
    rows = write(tmp_path / "few.tsv", [*examples(3), ("a text", ""), ("", "music")])
    result = cli("train-classifier", rows, "-o", tmp_path / "m")
    assert result.status == 0
    assert "dropped 1 of 11 rows" in result.err
    assert "without a label are unlabelled text (1 of them)" in result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train-classifier {one} -o {out}", "needs two classes"),
        ("train-classifier {few} --dev {one} -o {out}", "label 'gardening'"),
        ("train-classifier {few} --method forest -o {out}", "Choose from"),
        ("classify {model} --false-alarms 5", "below 1"),
        ("evaluate {model} {few} --reverse", "no reverse"),
        ("update {model} --pairs {few} -o {out}", "only --labelled"),
        ("curve", "either"),
        ("curve {few} --target-text {few}", "go with"),
        ("curve {few} --sizes 5,x", "whole numbers"),
        ("curve {few} --sizes 500", "Cannot train on 500"),
        ("curve {few} --plot {out}", "suffixes"),
    ],
)
def test_mistakes_get_a_message_and_leave_nothing(arguments, message, cli, classifier_folder, tmp_path):
    files = {
        "one": write(tmp_path / "one.tsv", examples(3, topics=["gardening"])),
        "few": write(tmp_path / "few.tsv", examples(3)),
    }
    result = cli(
        *(each.format(model=classifier_folder, out=tmp_path / "m", **files) for each in arguments.split())
    )
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert not (tmp_path / "m").exists()


def test_classifying_loads_neither_pytorch_nor_scikit_learn(classifier_folder):
    code = (
        "import sys; from fewpair.classification.model import ClassifierModel;"
        "ClassifierModel.load(sys.argv[1]).classify(['text']); print({'torch', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, classifier_folder], text=True) == "set()\n"


def test_the_curve_of_a_classifier(cli, tmp_path):
    pytest.importorskip("matplotlib")
    rows, pool = write(tmp_path / "rows.tsv", examples(120)), write(tmp_path / "pool.txt", texts(200))
    arguments = ["curve", rows, "--unlabelled", pool, "--sizes", "15,150", "--draws", "2"]
    curve = json.loads(cli(*arguments, "--json", "--plot", tmp_path / "curve.svg").out)
    few, many = curve["points"]
    assert curve["test_size"] == 72
    assert few["alone"] < min(few["with_text"], many["alone"])
    assert "<svg" in (tmp_path / "curve.svg").read_text()
    assert "doubling the labels" in cli("curve", rows, "--draws", "1").out


def test_the_curve_of_a_translator(cli, toy, tmp_path):
    pairs, text = write(tmp_path / "pairs.tsv", toy.pairs), write(tmp_path / "target.txt", toy.target_text)
    result = cli("curve", "--pairs", pairs, "--target-text", text, "--sizes", "20,60", "--json")
    few, many = json.loads(result.out)["points"]
    assert 0 < few["alone"] < many["alone"]
    assert few["with_text"] is not None


def test_findings_put_the_text_in_terms_of_labels():
    points = [Point(10, 50, 0, 70, 0), Point(1000, 90, 0, 90, 0), Point(2000, 90.2, 0, 90.1, 0)]
    first, last, outlook = Curve("labels", "accuracy", 1, 100, points).findings()
    assert "+20.0, which would take about 100 labels" in first
    assert last.endswith("-0.1.")
    assert "more would add little" in outlook


def test_samples_keep_every_class_and_the_proportions():
    rows = [
        Labelled(f"{label}{index}", label)
        for label, count in (("a", 79), ("b", 20), ("c", 1))
        for index in range(count)
    ]
    labels = [row.label for row in stratified(rows, 0)]
    assert set(labels[:3]) == {"a", "b", "c"}
    assert labels[:50].count("b") == 10
    train, test = hold_out(rows * 2, stratified, 0)
    assert not set(train) & set(test)
    assert {row.label for row in train} == {"a", "b", "c"}
