"""Two processes under torchrun, with gloo on the loopback interface."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file
from toy import Toy, write_lines

import fewpair

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The loopback interface is named for Linux.")

NETWORK = "width = 16\nlayers = 1\nheads = 2\nbatch_tokens = 100\nwarmup = 2\ncheck_every = 2\n"
NETWORK += "beam = 1\nk1 = 2\nk2 = 1\n"


@pytest.fixture
def train(tmp_path, cli):
    toy = Toy.make(pairs=40, unpaired=60)
    files = {
        "pairs": toy.pairs,
        "dev": toy.dev[:4],
        "source-text": toy.source_text,
        "target-text": toy.target_text,
    }
    data = [
        part for flag, rows in files.items() for part in (f"--{flag}", write_lines(tmp_path / flag, rows))
    ]

    def run(method, processes, steps, more="", **environment):
        folder, config = tmp_path / f"by-{processes}", tmp_path / "config.toml"
        config.write_text(f"[network]\n{NETWORK}accumulate = {2 // processes}\n{more}")
        arguments = ["train", *data, "--method", method, "--steps", steps, "--config", config, "--threads", 1]
        arguments += ["--device", "cpu", "-o", folder]
        if processes == 1:
            assert cli(*arguments).status == 0
            return folder, ""
        launch = [
            "-m",
            "torch.distributed.run",
            "--standalone",
            "--local-addr",
            "127.0.0.1",
            "--nproc-per-node",
            2,
        ]
        launch += ["--max-restarts", int(bool(environment)), Path(__file__).with_name("worker.py")]
        result = subprocess.run(
            [sys.executable, *map(str, launch + arguments)],
            env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"} | environment,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert result.returncode == 0, result.stderr
        return folder, result.stderr

    return run


def assert_same_gradients(left, right):
    """Adam's first moments are the gradients' running mean. The weights would magnify rounding."""
    checkpoints = [path.name for path in left.glob("checkpoint*") if "back-translations" not in path.name]
    assert checkpoints
    for name in checkpoints:
        ours, theirs = load_file(left / name), load_file(right / name)
        moments = [key for key in ours if key.endswith(("exp_avg", "momentum"))]
        assert ours.keys() == theirs.keys()
        assert max(np.abs(ours[key]).max() for key in moments) > 1e-3
        for key in moments:
            np.testing.assert_allclose(ours[key], theirs[key], atol=2e-5, rtol=1e-2, err_msg=key)


@pytest.mark.parametrize("method", ["auto", "fmae", "cross-aligned", "ssnt"])
def test_two_processes_learn_as_one_does_with_both_batches(train, method):
    (alone, _), (together, messages) = train(method, 1, 3), train(method, 2, 3)
    assert_same_gradients(alone, together)
    assert fewpair.load(together).describe()["training"]["processes"] == 2
    assert messages.count("Saved") == 1
    logs = [(each / "training-log.jsonl").read_text().splitlines() for each in (alone, together)]
    assert len(logs[0]) == len(logs[1])


def test_after_a_worker_dies_the_run_goes_on_from_its_checkpoint(train):
    (alone, _), (together, _) = train("transformer", 1, 7), train("transformer", 2, 7, FATAL_STEP="6")
    training = fewpair.load(together).describe()["training"]
    assert (training["steps"], training["resumed_from_step"], training["processes"]) == (7, 4, 2)
    assert_same_gradients(alone, together)
