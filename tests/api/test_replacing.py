"""A model that holds work is never replaced unasked, and an update loses none."""

import shutil
from pathlib import Path

import pytest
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
