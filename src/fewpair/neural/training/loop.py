"""The training loop. It is handed a module, objectives, batches and the criterion that selects."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Generic, Literal, NamedTuple

import numpy as np
import torch
from torch import nn

from fewpair.common import distributed
from fewpair.common.errors import FewpairError, ModelError
from fewpair.common.progress import log, task
from fewpair.neural.models.devices import find_device
from fewpair.neural.training import checkpoint
from fewpair.neural.training.checkpoint import Checkpoint, Tensors
from fewpair.neural.training.optimiser import Batch, Objective, Optimiser, Slowed
from fewpair.neural.training.options import Schedule, Setup

Ending = Literal["steps", "time", "converged", "signal", "not finite"]


class TrainingResult(NamedTuple):
    steps: int
    resumed_from_step: int
    score: float | None
    """The criterion's value for the weights that were kept."""
    ending: Ending


class DivergenceError(FewpairError):
    """A loss was not finite. The module holds its last good weights."""

    def __init__(self, message: str, outcome: TrainingResult) -> None:
        super().__init__(message)
        self.outcome = outcome


@dataclass
class _Progress:
    step: int = 0
    best_score: float | None = None
    checks_since_best: int = 0


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed PyTorch, as for building a module, and leave the caller's generator on the CPU as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


class Trainer(Generic[Batch]):
    """Trains one module, which it moves to the device. `name` tells its checkpoint from the run's others.

    `criterion` scores the module as it stands, higher being better. Without one, the last weights are kept.
    """

    def __init__(
        self,
        name: str,
        module: nn.Module,
        objectives: Sequence[Objective[Batch]],
        criterion: Callable[[], float] | None,
        schedule: Schedule,
        setup: Setup,
        slowed: Slowed | None = None,
    ) -> None:
        self.name, self._criterion, self.schedule, self._setup = name, criterion, schedule, setup
        self._module = module.to(find_device(setup.device))
        self._optimiser = Optimiser(module, objectives, schedule, slowed)
        self._live: Tensors = module.state_dict()
        self._latest, self._average, self._best = _copy(self._live), _copy(self._live), _copy(self._live)
        weights = [key for key, each in self._live.items() if each.is_floating_point()]
        self._averaged = [self._average[key] for key in weights], [self._live[key] for key in weights]
        self._progress = _Progress()
        self._losses: list[dict[str, float]] = []
        if saved := checkpoint.load(setup, name):
            self._restore(saved)
        self._resumed_from_step = self.step

    @property
    def step(self) -> int:
        return self._progress.step

    def train(
        self, batches: Callable[[int], Batch], steps: int | None = None, seconds: float | None = None
    ) -> TrainingResult:
        """Go on until step `steps`, for `seconds`, or until the criterion stops rising.

        The module is left with its best weights, in evaluation mode. A later call goes on from the latest.
        """
        with _deferred_signals() as signals, seeded(self._setup.seed):
            _assign(self._live, self._latest)
            ending = self._run(batches, steps or math.inf, math.inf if seconds is None else seconds, signals)
            if ending != "not finite":
                self._save()
            if signals and self._setup.folder:
                log.warning("Stopped at step %d. To go on, repeat the command with --resume.", self.step)
        score = self._select(may_use_average=ending != "not finite")
        outcome = TrainingResult(self.step, self._resumed_from_step, score, ending)
        if ending == "not finite":
            raise DivergenceError(
                f"The loss of the {self.name} network is not finite at step {self.step + 1}. "
                f"Lower 'learning_rate', which is {self.schedule.learning_rate:g}, in a --config file.",
                outcome,
            )
        return outcome

    def _run(
        self, batches: Callable[[int], Batch], steps: float, seconds: float, signals: list[int]
    ) -> Ending:
        started, first, done = time.monotonic(), self.step, 0.0
        with task(
            f"Training the {self.name} network", 1 if min(steps, seconds) < math.inf else None
        ) as advance:
            while self.step < steps:
                elapsed = time.monotonic() - started
                is_signalled, is_late = distributed.mean([len(signals), elapsed >= seconds])
                if is_signalled:
                    signals[:] = signals or [signal.SIGTERM]  # One process's signal ends them all.
                    return "signal"
                if is_late:
                    return "time"
                if self._progress.checks_since_best >= self.schedule.patience:
                    return "converged"
                if not self._take_step(batches):
                    return "not finite"
                if self.step % self.schedule.check_every == 0:
                    self._check()
                share = max(elapsed / seconds, (self.step - first) / (steps - first))
                advance(share - done)
                done = share
        return "steps"

    def _take_step(self, batches: Callable[[int], Batch]) -> bool:
        self._module.train()
        losses = self._optimiser.step(self._own_batches(batches), self.step + 1)
        if losses is None:
            return False
        self._progress.step += 1
        self._losses.append(losses)
        share = 1 / max(1.0, self.schedule.average * self.step)
        torch._foreach_lerp_(*self._averaged, share)
        return True

    def _own_batches(self, batches: Callable[[int], Batch]) -> Iterator[Batch]:
        """Batches are numbered through all processes, so two with one each learn as one does with two."""
        first = (self.step * distributed.size() + distributed.rank()) * self.schedule.accumulate
        for number in range(first, first + self.schedule.accumulate):
            # Seeding each from its number means that no generator's state has to be saved.
            torch.manual_seed(np.random.SeedSequence([self._setup.seed, number]).generate_state(1)[0])
            yield batches(number)

    def _check(self) -> None:
        _assign(self._latest, self._live)
        score = self._judge_average()
        self._progress.checks_since_best += 1
        if self._is_best(score, self.schedule.min_gain):
            self._progress.checks_since_best = 0
        if self._is_best(score):
            _assign(self._best, self._average)
            self._progress.best_score = score
        _assign(self._live, self._latest)
        self._save()

    def _select(self, may_use_average: bool) -> float | None:
        """The steps since the last check may win too. That is not recorded, or stopping would alter a run."""
        if may_use_average and self.step % self.schedule.check_every:
            score = self._judge_average()
            if self._is_best(score):
                return score
        _assign(self._live, self._best)
        self._module.eval()
        return self._progress.best_score

    def _judge_average(self) -> float | None:
        _assign(self._live, self._average)
        self._module.eval()
        with torch.no_grad():
            score = distributed.from_leader(self._criterion) if self._criterion else None
        if score is not None and not math.isfinite(score):
            score = None
        losses = {
            name: np.mean([each[name] for each in self._losses]) for name in next(iter(self._losses), ())
        }
        self._losses.clear()
        line = {"network": self.name, "step": self.step, "losses": losses, "score": score}
        line |= {
            "learning_rate": self.schedule.rate(self.step),
            "cpu_seconds": round(time.process_time(), 1),
        }
        checkpoint.append_to_log(self._setup, line)
        return score

    def _is_best(self, score: float | None, margin: float = 0.0) -> bool:
        best = self._progress.best_score
        return self._criterion is None or (score is not None and (best is None or score > best + margin))

    def _copies(self) -> dict[str, Tensors]:
        return {"latest": self._latest, "average": self._average, "best": self._best}

    def _save(self) -> None:
        _assign(self._latest, self._live)
        groups = self._copies() | {"optimiser": self._optimiser.state()}
        checkpoint.save(self._setup, self.name, Checkpoint(groups, asdict(self._progress)))

    def _restore(self, saved: Checkpoint) -> None:
        try:
            for group, weights in self._copies().items():
                _assign(weights, saved.groups[group])
            self._optimiser.restore(saved.groups.get("optimiser", {}))
            self._progress = _Progress(**saved.note)
        except (LookupError, TypeError, RuntimeError) as error:
            raise ModelError(
                f"The checkpoint in {self._setup.folder} does not fit the {self.name} network. "
                "Train again without --resume."
            ) from error
        log.info("The %s network goes on from step %d.", self.name, self.step)


def _copy(weights: Tensors) -> Tensors:
    return {key: tensor.clone() for key, tensor in weights.items()}


def _assign(weights: Tensors, values: Tensors) -> None:
    for key, tensor in weights.items():
        tensor.copy_(values[key])


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Collects Ctrl-C or SIGTERM in a list, and raises it once the step and its checkpoint are done."""
    received: list[int] = []
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    # Python handles signals on the main thread only, and cannot put back a handler that it did not install.
    if threading.current_thread() is not threading.main_thread() or None in usual.values():
        yield received
        return

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def defer(number: int, _: object) -> None:
        received.append(number)
        restore()  # A second signal does not wait.

    for number, handler in usual.items():
        if handler != signal.SIG_IGN:
            signal.signal(number, defer)
    try:
        yield received
    finally:
        restore()
    if received:
        signal.raise_signal(received[0])
