"""A model that holds work is never replaced unasked, and an update loses none."""

import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from toy import write_lines

import fewpair
from fewpair import store

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def corrected(toy, toy_model, tmp_path):
    fewpair.update(toy_model, pairs=toy.test[:1], output=tmp_path / "model")
    return tmp_path / "model"


def content(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


@pytest.mark.parametrize("work", ["checkpoints", "a trained network", "corrections"])
def test_training_spares_earlier_work_unless_told_to_overwrite(cli, toy, corrected, tmp_path, work):
    if work == "checkpoints":
        (corrected / "checkpoint-forward.safetensors").write_bytes(b"weights")
    elif work == "a trained network":
        shutil.rmtree(corrected)
        shutil.copytree(FIXTURES / "format-1" / "ssnt", corrected)
    before, pairs = content(corrected), write_lines(tmp_path / "pairs.tsv", toy.pairs[:10])
    command = ["train", "--pairs", pairs, "--method", "counts", "-o", corrected]
    for more in [[], ["--resume"]][: 1 if work == "checkpoints" else 2]:
        refusal = cli(*command, *more)
        assert (refusal.status, f"holds {work}" in refusal.err, content(corrected)) == (2, True, before)
    assert cli(*command, "--overwrite").status == 0
    assert (len(fewpair.load(corrected).pairs), store.checkpoints_in(corrected)) == (10, [])


def test_resumed_training_keeps_the_corrections(toy, corrected):
    (corrected / "checkpoint-forward.safetensors").write_bytes(b"weights")
    model = fewpair.train(toy.pairs[:10], method="counts", resume=True, output=corrected)
    assert model.translate([toy.test[0].source])[0].scores["memory"] == 1


def test_an_update_spares_corrections_that_its_model_lacks(toy, toy_folder, toy_model, corrected):
    fewpair.update(toy_folder, pairs=toy.test[:1], output=corrected)
    for stale in toy_folder, toy_model:
        with pytest.raises(fewpair.InputError, match="other corrections"):
            fewpair.update(stale, pairs=toy.test[1:2], output=corrected)
    fewpair.update(fewpair.load(corrected), pairs=toy.test[1:2], output=corrected)
    assert fewpair.load(corrected).pairs[-2:] == list(map(list, toy.test[:2]))


def test_an_update_locks_before_it_loads(cli, toy, corrected, tmp_path, monkeypatch):
    load, found_locked = store.load, []

    def watched(folder):
        found_locked.append(FileLock(corrected.resolve() / ".lock", timeout=0, is_singleton=True).is_locked)
        return load(folder)

    monkeypatch.setattr(store, "load", watched)
    pairs = write_lines(tmp_path / "more.tsv", toy.test[1:2])
    assert cli("update", corrected, "--pairs", pairs, "-o", corrected).status == 0
    assert found_locked == [True]


def test_a_classifier_keeps_its_corrections_too(cli, tmp_path):
    rows = [(f"{word} number {n}", word) for n in range(6) for word in ("rain", "bill")]
    model = fewpair.train_classifier(rows)
    fewpair.update(model, labelled=[("a storm", "rain")], output=tmp_path / "model")
    command = ["train-classifier", write_lines(tmp_path / "rows.tsv", rows), "-o", tmp_path / "model"]
    assert "holds corrections" in cli(*command).err
    assert cli(*command, "--overwrite").status == 0
