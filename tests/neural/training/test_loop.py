import json
import math
import signal
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from fewpair import store
from fewpair.common.errors import InputError, ModelError
from fewpair.neural.training.likelihood import LengthBatches
from fewpair.neural.training.loop import DivergenceError, Trainer, seeded
from fewpair.neural.training.optimiser import Objective
from fewpair.neural.training.options import Schedule, Setup

SCHEDULE = Schedule(learning_rate=0.03, warmup=5, check_every=4, average=0.3, patience=50)
POINTS = torch.linspace(-1, 1, 64)[:, None]


def batches(step):
    return POINTS[step % 4 :: 4].contiguous()  # Some processors round a strided product differently.


def make(setup, schedule=SCHEDULE, criterion=None):
    with seeded(0):
        module = nn.Sequential(nn.Linear(1, 16), nn.Dropout(0.1), nn.Tanh(), nn.Linear(16, 1))

    def error(points):
        return (module(points) - 2 * points).square().mean()

    objectives = [Objective("error", error), Objective("size", lambda _: module[0].bias.square().sum(), 0.1)]
    return module, Trainer(
        "toy", module, objectives, criterion or (lambda: -error(POINTS).item()), schedule, setup
    )


def assert_same_weights(left, right):
    torch.testing.assert_close(left.state_dict(), right.state_dict(), rtol=0, atol=0)


def test_it_learns_and_logs_each_objective(tmp_path):
    _, trainer = make(Setup(folder=tmp_path))
    outcome = trainer.train(batches, steps=60)
    lines = [json.loads(line) for line in (tmp_path / "training-log.jsonl").read_text().splitlines()]
    assert [line["step"] for line in lines] == list(range(4, 61, 4))
    assert set(lines[0]["losses"]) == {"error", "size"}
    assert outcome.score == max(line["score"] for line in lines) > -0.05


@pytest.mark.parametrize("pause", [8, 10])
def test_resuming_gives_the_weights_of_a_run_that_never_stopped(tmp_path, pause):
    whole, trainer = make(Setup())
    trainer.train(batches, steps=21)
    make(Setup(folder=tmp_path))[1].train(batches, steps=pause)
    resumed, trainer = make(Setup(folder=tmp_path, resume=True))
    outcome = trainer.train(batches, steps=21)
    assert (outcome.steps, outcome.resumed_from_step) == (21, pause)
    assert_same_weights(whole, resumed)


def test_a_second_call_goes_on_from_the_latest_weights():
    whole, trainer = make(Setup())
    trainer.train(batches, steps=21)
    halves, trainer = make(Setup())
    trainer.train(batches, steps=10)
    trainer.train(batches, steps=21)
    assert_same_weights(whole, halves)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_waits_for_the_checkpoint(tmp_path, number):
    def interrupted(step):
        if step == 6:
            signal.raise_signal(number)
        return batches(step)

    usual = signal.signal(number, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            make(Setup(folder=tmp_path))[1].train(interrupted, steps=21)
        assert signal.getsignal(number) is signal.default_int_handler
    finally:
        signal.signal(number, usual)
    resumed, trainer = make(Setup(folder=tmp_path, resume=True))
    assert trainer.train(batches, steps=21).resumed_from_step == 7
    whole, trainer = make(Setup())
    trainer.train(batches, steps=21)
    assert_same_weights(whole, resumed)


def test_a_loss_that_is_not_finite_keeps_the_last_good_weights(tmp_path):
    good, trainer = make(Setup())
    trainer.train(batches, steps=8)
    module, trainer = make(Setup(folder=tmp_path))
    with pytest.raises(DivergenceError, match=r"step 11.*learning_rate"):
        trainer.train(lambda step: batches(step) * (math.nan if step == 10 else 1), steps=20)
    assert_same_weights(good, module)
    assert make(Setup(folder=tmp_path, resume=True))[1].step == 8


def test_it_stops_early_and_keeps_the_best_check():
    scores = iter([1.0, 3.0, 2.0, 2.5])
    module, trainer = make(Setup(), replace(SCHEDULE, patience=2), lambda: next(scores))
    assert trainer.train(batches) == (16, 0, 3.0, "converged")
    best, trainer = make(Setup())
    trainer.train(batches, steps=8)
    assert_same_weights(best, module)


def test_no_time_means_no_steps():
    assert make(Setup())[1].train(batches, seconds=0) == (0, 0, None, "time")


def test_a_foreign_or_damaged_checkpoint_is_refused(tmp_path):
    make(Setup(folder=tmp_path, fingerprint="a"))[1].train(batches, steps=1)
    with pytest.raises(InputError, match="other data or settings"):
        make(Setup(folder=tmp_path, fingerprint="b", resume=True))
    (tmp_path / "checkpoint-toy.safetensors").write_bytes(b"half a file")
    with pytest.raises(ModelError, match="damaged"):
        make(Setup(folder=tmp_path, fingerprint="a", resume=True))


def test_an_unknown_device_is_named():
    with pytest.raises(InputError, match="abacus"):
        make(Setup(device="abacus"))


def test_each_epoch_holds_each_example_once_within_the_token_limit():
    lengths = np.random.default_rng(0).integers(1, 12, (300, 2))
    grouped = LengthBatches(lengths, 60, seed=1)
    first, second = (
        [grouped(epoch * len(grouped) + step) for step in range(len(grouped))] for epoch in (0, 1)
    )
    for epoch in (first, second):
        assert sorted(np.concatenate(epoch)) == list(range(300))
        assert all(len(batch) * lengths[batch].max() <= 60 for batch in epoch)
    assert np.concatenate(first).tolist() != np.concatenate(second).tolist()
    assert LengthBatches(lengths, 60, seed=1)(len(grouped) + 3).tolist() == second[3].tolist()


def test_a_checkpoint_keeps_its_plan(tmp_path):
    assert store.plan_in(tmp_path) == {}
    make(Setup(folder=tmp_path, plan={"subwords": "00ff"}))[1].train(batches, steps=1)
    assert store.plan_in(tmp_path) == {"subwords": "00ff"}


def test_a_small_gain_is_kept_but_does_not_prolong_the_run():
    scores = iter([1.0, 1.1, 1.2])
    _, trainer = make(Setup(), replace(SCHEDULE, patience=2, min_gain=0.5), lambda: next(scores))
    assert trainer.train(batches) == (12, 0, 1.2, "converged")
