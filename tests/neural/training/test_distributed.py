"""Two processes under torchrun, with gloo on the loopback interface."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file
from toy import Toy, write_lines

import fewpair
from fewpair.common.errors import InputError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The loopback interface is named for Linux.")

NETWORK = "width = 16\nlayers = 1\nheads = 2\nbatch_tokens = 100\nwarmup = 2\ncheck_every = 2\n"
NETWORK += "beam = 1\nk1 = 2\nk2 = 1\n"


METHODS = ["auto", "fmae", "fmae without pairs", "cross-aligned", "ssnt"]
LAUNCHER = [sys.executable, "-m", "torch.distributed.run", "--local-addr", "127.0.0.1"]
WORKER = str(Path(__file__).with_name("worker.py"))
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo"}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("distributed")


@pytest.fixture(scope="module")
def command(root):
    toy = Toy.make(pairs=40, unpaired=60)
    files = {"pairs": toy.pairs, "dev": toy.dev[:4]}
    files |= {"source-text": toy.source_text, "target-text": toy.target_text}
    data = [f"--{flag}={write_lines(root / flag, rows)}" for flag, rows in files.items()]

    def arguments(method, processes, steps):
        config = root / f"for-{processes}.toml"
        config.write_text(f"[network]\n{NETWORK}accumulate = {2 // processes}\n")
        options = [f"--method={method.split()[0]}", f"--steps={steps}", f"--config={config}", "--threads=1"]
        given = data[2:] if "without pairs" in method else data
        return ["train", *given, *options, "--device=cpu", "-o", str(root / f"{method}-by-{processes}")]

    return arguments


@pytest.fixture(scope="module")
def messages(command):
    """Starting the processes costs more than training, so one launch trains by every method."""
    commands = json.dumps([command(method, 2, 3) for method in METHODS])
    result = subprocess.run(
        [*LAUNCHER, "--standalone", "--nproc-per-node=2", WORKER, commands],
        env=os.environ | LOOPBACK,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert result.returncode == 0, result.stderr
    return result.stderr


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
            rounding = 2e-5 + np.abs(ours[key]).max() / 256  # Of bfloat16, where the processor has it.
            np.testing.assert_allclose(ours[key], theirs[key], atol=rounding, rtol=1e-2, err_msg=key)


@pytest.mark.parametrize("method", METHODS)
def test_two_processes_learn_as_one_does_with_both_batches(cli, root, command, messages, method):
    assert cli(*command(method, 1, 3)).status == 0
    alone, together = root / f"{method}-by-1", root / f"{method}-by-2"
    assert_same_gradients(alone, together)
    assert fewpair.load(together).describe()["training"]["processes"] == 2
    assert messages.count("Saved") == len(METHODS)
    logs = [(each / "training-log.jsonl").read_text().splitlines() for each in (alone, together)]
    assert len(logs[0]) == len(logs[1])


def test_after_one_of_two_machines_loses_a_worker_the_run_goes_on_from_its_checkpoint(cli, root, command):
    """The leader is busy when the other dies, so only the other's agent counts a restart."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [*LAUNCHER, "--nnodes=2", "--max-restarts=3", "--rdzv-backend=c10d", "--rdzv-id=test"]
    launch += [f"--rdzv-endpoint=127.0.0.1:{port}", WORKER, json.dumps([command("transformer", 2, 7)])]
    environment = os.environ | LOOPBACK | {"DEATH_MARK": str(root / "died")}
    agents = [subprocess.Popen(launch, env=environment) for _ in range(2)]
    try:
        assert [agent.wait(600) for agent in agents] == [0, 0]
    finally:
        for agent in agents:
            agent.terminate()
    assert cli(*command("transformer", 1, 7)).status == 0
    training = fewpair.load(root / "transformer-by-2").describe()["training"]
    assert (training["steps"], training["resumed_from_step"], training["processes"]) == (7, 4, 2)
    assert_same_gradients(root / "transformer-by-1", root / "transformer-by-2")


@pytest.mark.parametrize(("device", "message"), [("cuda:1", "CUDA_VISIBLE_DEVICES"), ("auto", "its own GPU")])
def test_processes_that_would_share_a_gpu_are_refused(monkeypatch, device, message):
    for name, value in {
        "WORLD_SIZE": "2",
        "LOCAL_WORLD_SIZE": "2",
        "RANK": "0",
        "MASTER_ADDR": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 1)
    with pytest.raises(InputError, match=message):
        fewpair.train([("a", "b")], device=device)
