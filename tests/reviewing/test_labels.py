import csv
from itertools import pairwise

import pytest
from topics import columns, examples, write

import fewpair
from fewpair.corpus import read_labelled
from fewpair.corpus.answers.labelled import read_examples
from fewpair.corpus.output import write_table


@pytest.fixture(scope="module")
def model():
    return fewpair.Classifier().fit(*columns(examples(4)))


def test_hard_texts_are_offered_and_only_the_random_sample_is_counted(model, tmp_path):
    rows = examples([40, 10, 10], seed=5)
    with fewpair.review(model, write(tmp_path / "texts.txt", columns(rows)[0])) as review:
        assert review.estimates().accuracy is None
        offered = []
        for _ in range(9):
            offered.append(item := review.next_item())
            review.confirm(item.position, rows[item.position].label)
        assert len({each.position for each in offered}) == 9
        estimates = review.estimates()
        assert 3 <= estimates.texts < 9
        # Labelling all texts of one class by choice must not make it look common.
        for position in [n for n, row in enumerate(rows) if row.label == "music"]:
            review.confirm(position, "music")
        assert review.estimates().texts < review.progress().confirmed / 2
        share = review.estimates().shares["music"]
        assert share.low < 10 / 60 < share.high


def test_the_score_counts_the_guess_made_before_the_label(model, tmp_path):
    with fewpair.review(model, write(tmp_path / "texts.txt", ["music and music"])) as review:
        assert review.next_item().labels == ["music"]
        review.confirm(0, "sailing")
        review.confirm(0, "cooking")
        assert (review.estimates().accuracy.value, review.next_item()) == (0, None)
        review.confirm(0, "MUSIC ")
        assert (review.estimates().accuracy.value, review.classes) == (1, model.model_.labels)


def test_a_new_class_is_learned_resumed_exported_and_undone(model, tmp_path):
    texts = ["compost spade trowel", "trowel spade compost weeds", "", "music and music"]
    file = write(tmp_path / "answers.csv", ["id,text", *(f"{n},{text}" for n, text in enumerate(texts))])
    with fewpair.review(model, file) as review:
        review.skip(3)
        review.confirm(0, "gardening")
    with fewpair.review(model, file) as review:
        assert (review.classes[-1], review.item(1).labels) == ("gardening", ["gardening"])
        assert [each.status for each in review.recent()] == ["confirmed", "skipped"]
        review.export_file(tmp_path / "out.csv")
        review.export_confirmed(tmp_path / "labels.xlsx")
        assert review.undo() == 0
        assert "gardening" not in [*review.classes, *review.item(1).probabilities]
        with pytest.raises(fewpair.InputError, match="exactly one label"):
            review.confirm(0, ["music", "sailing"])
    exported = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [(each["label"], each["confirmed"]) for each in exported] == [
        ("gardening", "yes"),
        ("gardening", "no"),
        ("", "no"),
        ("music", "no"),
    ]
    assert read_labelled(tmp_path / "labels.xlsx").items == [(texts[0], "gardening")]


def test_a_text_may_get_several_labels_or_none(tmp_path):
    rows = examples(6)
    pairs = pairwise(rows)
    texts, labels = zip(*((f"{a.text} {b.text}", sorted({a.label, b.label})) for a, b in pairs), strict=True)
    model = fewpair.Classifier(multi_label=True).fit(texts, labels)
    with fewpair.review(model, write(tmp_path / "texts.txt", ["compost and music", "nothing"])) as review:
        review.confirm(0, ["music", "gardening"])
        review.confirm(1, [])
        review.export_confirmed(tmp_path / "labels.csv")
        assert "gardening" in review.item(1).probabilities
        shares = {label: share.value for label, share in review.estimates().shares.items()}
    assert shares == {"cooking": 0, "music": 0.5, "sailing": 0, "gardening": 0.5}
    assert (tmp_path / "labels.csv").read_text("utf-8-sig").splitlines()[1:] == [
        'compost and music,"gardening,music"',
        "nothing,[]",
    ]
    assert [row.labels for row in read_examples(tmp_path / "labels.csv", multi_label=True).items] == [
        ("gardening", "music"),
        (),
    ]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_a_sheets_own_labels_count_teach_and_stay(model, tmp_path, suffix):
    trained = examples(4)[0]
    rows = [
        (*trained,),
        ("compost spade trowel", "gardening"),
        ("spade compost", ""),
        ("music and music", ""),
    ]
    write_table(["comment", "label"], rows, file := tmp_path / f"answers{suffix}")
    with fewpair.review(model, file) as review:
        assert (review.progress().confirmed, review.item(2).labels) == (2, ["gardening"])
        review.confirm(2, "+ hurt; upset, #2")
        review.confirm(3, "music")
        assert (review.estimates().texts, review.estimates().accuracy.value) == (2, 0.5)
        assert review.estimates().shares["gardening"] == (0.25, 0.25, 0.25)
        review.undo()
        review.export_file(out := tmp_path / f"out{suffix}")
    sheet = read_examples(out)
    assert sheet.items == [*rows[:2], ("spade compost", "+ hurt; upset, #2")]
    assert sheet.unlabelled == ["music and music"]
    with fewpair.review(model, out) as review:
        review.confirm(review.next_item().position, "sailing")
        review.export_file(again := tmp_path / f"again{suffix}")
    assert read_examples(again).items == [*sheet.items, ("music and music", "sailing")]


def test_a_repeated_answer_is_offered_once_and_a_skip_erases_nothing(model, tmp_path):
    with fewpair.review(model, write(tmp_path / "texts.txt", ["Nothing", "nothing.", "Nothing"])) as review:
        item = review.next_item()
        review.confirm(item.position, "sailing")
        review.skip(item.position)
        assert (item.repeats, review.next_item(), review.progress().confirmed) == (3, None, 3)
        review.confirm(review.recent(search="SAIL")[0].position, "music")
        assert [review.item(position).labels for position in range(3)] == [["music"]] * 3


def test_each_column_has_its_own_work(model, tmp_path):
    file = write(tmp_path / "answers.csv", ["id,first,second", "1,Nothing,Nothing", "2,spade,compost"])
    with fewpair.review(model, file, columns="first") as review:
        review.confirm(0, "empty")
    with fewpair.review(model, file, columns="second") as review:
        assert (review.progress().confirmed, review.progress().notices, review.classes[-1]) == (
            0,
            [],
            "sailing",
        )
    file.write_text(file.read_text().replace("first", "Q1"))
    with fewpair.review(model, file, columns="Q1") as review:
        assert review.item(0).labels == ["empty"]


def test_classes_are_renamed_merged_and_removed_in_the_labels_and_the_model(model, tmp_path):
    file = write(tmp_path / "texts.txt", ["compost spade", "trowel weeds", "music and music", "odd one"])
    with fewpair.review(model, file) as review:
        for position, label in (0, "gardning"), (1, "garden"), (3, "junk"):
            review.confirm(position, label)
        for old, new in ("gardning", "GARDEN"), ("music", "songs"), ("junk", None), ("cooking", None):
            review.rename(old, new)
        review.undo()
    with fewpair.review(model, file) as review:
        assert review.classes == ["cooking", "songs", "sailing", "garden"]
        assert [review.item(position).labels for position in range(3)] == [["garden"], ["garden"], ["songs"]]
        assert review.item(3).status == "draft"
        review.export_model(tmp_path / "model")
    assert set(fewpair.load(tmp_path / "model").classes_) == {"cooking", "songs", "sailing", "garden"}


def test_a_review_without_a_model_draws_at_random_and_trains_its_own(tmp_path):
    rows = examples(10)
    with fewpair.review(None, write(tmp_path / "texts.txt", columns(rows)[0])) as review:
        assert (review.next_item().labels, review.classes, review.model) == ([], [], None)
        for _ in range(6):
            position = review.next_item().position
            review.confirm(position, rows[position].label)
        assert review.estimates().texts == 6
        assert set(review.next_item().probabilities) == set(review.classes)
