import json

import numpy as np
import pytest
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import MultiLabelBinarizer
from topics import TOPICS, WORDS, two_topics, write

import fewpair
from fewpair.corpus import ReadOptions
from fewpair.corpus.answers.labelled import read_examples

ROWS = [("late box", ["delivery"]), ("wrong bill", ["billing"]), ("late and dear", ["delivery", "billing"])]
BOTH = " ".join(WORDS["music"][:4] + WORDS["sailing"][:4])


def label_studio(rows):
    def annotations(labels):
        result = {"from_name": "topic", "type": "choices", "value": {"choices": labels}}
        return [{"id": 1, "result": [result]}] if labels else []

    return json.dumps(
        [{"id": 7, "data": {"text": text}, "annotations": annotations(labels)} for text, labels in rows]
    )


def joined(separator):
    return "id,text,label\n" + "".join(f'1,{text},"{separator.join(labels)}"\n' for text, labels in ROWS)


FORMS = {
    **{f"{index}.csv": joined(separator) for index, separator in enumerate([",", "; ", "#", "|", "\n"])},
    "python.tsv": "text\tlabels\n" + "".join(f"{text}\t{labels}\n" for text, labels in ROWS),
    "doccano.jsonl": "\n".join(
        json.dumps({"id": 1, "text": t, "label": each, "Comments": []}) for t, each in ROWS
    ),
    "codes.jsonl": "\n".join(json.dumps({"answer": text, "codes": labels}) for text, labels in ROWS),
    "studio.json": label_studio(ROWS),
    "min.json": json.dumps(
        [
            {"text": t, "id": 1, "annotation_id": 1, "topic": {"choices": each} if each[1:] else each[0]}
            for t, each in ROWS
        ]
    ),
    "ones.csv": "id,text,delivery,billing\n1,late box,1,0\n2,wrong bill,0,1\n3,late and dear,1,1\n",
    "ticks.csv": "text,delivery,billing\nlate box,x,\nwrong bill,,X\nlate and dear,x,x\n",
    "slots.csv": "text,Label 1,Label 2\nlate box,delivery,\nwrong bill,billing,\n"
    "late and dear,delivery,billing\n",
    "fasttext.txt": "".join(f"__label__{' __label__'.join(labels)} {text}\n" for text, labels in ROWS),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_labels_and_needs_the_flag(name, tmp_path):
    (path := tmp_path / name).write_text(FORMS[name])
    assert [(text, list(labels)) for text, labels in read_examples(path, multi_label=True).items] == ROWS
    with pytest.raises(fewpair.InputError, match=r"several labels\. Train with --multi-label"):
        read_examples(path)


def test_naming_a_lists_first_item_drops_no_label(tmp_path):
    (path := tmp_path / "rows.jsonl").write_text(FORMS["doccano.jsonl"])
    for columns in ("2,3", "text,label"):
        assert read_examples(path, ReadOptions(columns=columns), True).items[2].labels == (
            "delivery",
            "billing",
        )


@pytest.mark.parametrize(
    "labels", [["Yes, always", "Yes, often", "No"], ["C#", "C", "F#"], ["food, drink", "food"]]
)
def test_a_label_may_hold_a_separator(labels):
    assert [row.label for row in read_examples([("text", label) for label in labels]).items] == labels


def test_label_studios_single_choices_and_open_tasks(tmp_path):
    (path := tmp_path / "export.json").write_text(label_studio([*ROWS[:2], ("no label yet", [])]))
    sheet = read_examples(path)
    assert (sheet.items, sheet.unlabelled) == (
        [("late box", "delivery"), ("wrong bill", "billing")],
        ["no label yet"],
    )


def test_the_commands(cli, tmp_path):
    few, test = (
        write(tmp_path / f"{seed}.tsv", [(text, ",".join(labels)) for text, labels in two_topics(80, seed)])
        for seed in (0, 1)
    )
    assert "several_labels" in cli("inspect", few, "--json").out
    assert "Micro F1" in cli("train-classifier", few, "--multi-label", "-o", tmp_path / "m").err
    assert set(cli("classify", tmp_path / "m", stdin=BOTH).out.strip().split(",")) == {"music", "sailing"}
    both, blank = map(
        json.loads, cli("classify", tmp_path / "m", "--json", stdin=f"{BOTH}\n\n").out.splitlines()
    )
    assert (set(both["labels"]), blank["labels"]) == ({"music", "sailing"}, [])
    arguments = "--json", "--report", tmp_path / "r.html", "--against", tmp_path / "m"
    scores = json.loads(cli("evaluate", tmp_path / "m", test, *arguments).out)
    texts, labels = zip(*two_topics(80, 1), strict=True)
    truth, predicted = (
        MultiLabelBinarizer().fit_transform(labels),
        fewpair.load(tmp_path / "m").predict(texts),
    )
    assert scores["micro_f1"] == pytest.approx(100 * f1_score(truth, predicted, average="micro"))
    assert scores["micro_f1"] > 90
    assert "Micro F1" in (tmp_path / "r.html").read_text()


def test_an_indicator_matrix_with_empty_rows_and_an_empty_column():
    texts, labels = zip(*two_topics(120, none=0.3), strict=True)
    matrix = MultiLabelBinarizer(classes=["sailing", "never", "cooking", "music"]).fit_transform(labels)
    pool = [text for text, _ in two_topics(300, seed=2, none=0.3)]
    model = fewpair.Classifier().fit(texts, matrix, unlabelled=pool)
    assert model.predict([BOTH, " ".join(WORDS[TOPICS[3]][:4])]).tolist() == [[1, 0, 0, 1], [0, 0, 0, 0]]
    assert np.abs(model.predict_proba(pool).mean(axis=0) - matrix.mean(axis=0)).max() < 0.05
    assert cross_val_score(fewpair.Classifier(), texts, matrix, cv=2, scoring="f1_micro").mean() > 0.85
