"""Weighted objectives, and the optimiser that descends their sum, in one process or in several."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from fewpair.common import distributed
from fewpair.neural.models.devices import fast_precision
from fewpair.neural.training.checkpoint import Tensors
from fewpair.neural.training.options import Schedule

Batch = TypeVar("Batch")

BETAS = 0.9, 0.98
USUAL_WEIGHT = 0.1  # The size of weight that a learning rate is meant for.
MUON_MOMENTUM = 0.9
ADAM_SIZE = 0.2  # The usual root mean square of Adam's update, so that one learning rate serves Muon too.


class Adversary(NamedTuple):
    """A part of the module that climbs the objective which the rest descends."""

    module: nn.Module
    clip: float = math.inf
    """The bound on each of its weights. Its learning rate shrinks with it, or a step would cross it."""
    pace: float = 1.0
    """A further factor on its learning rate."""


class Slowed(NamedTuple):
    """Parameters whose learning rate is a share of the others', and reaches it only after a long warm-up."""

    parameters: Sequence[Tensor]
    pace: float
    warmup: int


@dataclass(frozen=True)
class Objective(Generic[Batch]):
    name: str
    loss: Callable[[Batch], Tensor]
    weight: float = 1.0
    adversary: Adversary | None = None


class _Losses(nn.Module):
    """All that a step computes, as the one forward pass that DDP expects."""

    def __init__(self, module: nn.Module, objectives: Sequence[Objective[Any]]) -> None:
        super().__init__()
        self.module, self.objectives = module, objectives

    def forward(self, batch: object) -> Tensor:
        device = next(self.parameters()).device  # An idle objective's zero is made on the CPU.
        return torch.stack([each.loss(batch).to(device, torch.float32) for each in self.objectives])


class Optimiser(Generic[Batch]):
    """Updates the parameters of one module, with a schedule and clipping."""

    def __init__(
        self,
        module: nn.Module,
        objectives: Sequence[Objective[Batch]],
        schedule: Schedule,
        slowed: Slowed | None = None,
    ) -> None:
        self._objectives, self._schedule = objectives, schedule
        self._device = next(module.parameters()).device
        self._weights = torch.tensor([float(each.weight) for each in objectives], device=self._device)
        self._losses: nn.Module = _Losses(module, objectives)
        if distributed.size() > 1:
            # Several objectives may leave parts idle, and these may change from step to step.
            self._losses = DistributedDataParallel(
                self._losses, find_unused_parameters=len(objectives) > 1, gradient_as_bucket_view=True
            )
        parameters = {name: each for name, each in module.named_parameters() if each.requires_grad}
        self._adversaries = [each.adversary for each in objectives if each.adversary]
        climbing = [each for adversary in self._adversaries for each in adversary.module.parameters()]
        climbers = set(climbing)
        descending = [each for each in parameters.values() if each not in climbers]
        self._sides = [side for side in (descending, climbing) if side]
        slow = set(slowed.parameters if slowed else ())
        self._rules = _descent(module, [each for each in descending if each not in slow], schedule)
        if slowed:
            for rule in _descent(module, slowed.parameters, schedule):
                for group in rule.param_groups:
                    group.update(pace=slowed.pace, warmup=slowed.warmup)
                self._rules.append(rule)
        if climbing:
            groups = [
                {
                    "params": list(each.module.parameters()),
                    "pace": each.pace * min(1, each.clip / USUAL_WEIGHT),
                }
                for each in self._adversaries
            ]
            self._rules.append(torch.optim.Adam(groups, betas=BETAS, maximize=True, fused=True))
        rule_of = {
            each: rule for rule in self._rules for group in rule.param_groups for each in group["params"]
        }
        self._states = {name: rule_of[each].state[each] for name, each in parameters.items()}
        self._clip_adversaries()

    def step(self, batches: Iterable[Batch], step: int) -> dict[str, float] | None:
        """Each objective's loss; or None, with no weight changed, if a loss or gradient is not finite."""
        totals = self._gather_gradients(batches)
        norms = [nn.utils.clip_grad_norm_(side, self._schedule.clip, foreach=True) for side in self._sides]
        values = distributed.mean(torch.cat([totals, torch.stack(norms)]).tolist())  # The step's one wait.
        if not math.isfinite(sum(values)):
            return None
        for rule in self._rules:
            for group in rule.param_groups:
                pace = group.get("pace", 1) * min(1, step / group.get("warmup", 1)) ** 2
                group["lr"] = self._schedule.rate(step) * pace
            rule.step()
        self._clip_adversaries()
        return {each.name: value for each, value in zip(self._objectives, values, strict=False)}

    def _gather_gradients(self, batches: Iterable[Batch]) -> Tensor:
        """Returns this process's mean losses. The gradients are means over the batches of all processes."""
        for rule in self._rules:
            rule.zero_grad()
        count, total = self._schedule.accumulate, torch.zeros_like(self._weights)
        for number, batch in enumerate(batches, 1):
            is_private = number < count and isinstance(self._losses, DistributedDataParallel)
            with self._losses.no_sync() if is_private else nullcontext():  # type: ignore[operator]
                with fast_precision(self._device):
                    losses = self._losses(batch) / count
                torch.autograd.backward((losses * self._weights).sum())
            total += losses.detach()
        return total

    def state(self) -> Tensors:
        return {
            f"{name}/{key}": value for name, state in self._states.items() for key, value in state.items()
        }

    def restore(self, state: Tensors) -> None:
        for full_key, value in state.items():
            name, _, key = full_key.partition("/")
            self._states[name][key] = value.to(self._device)

    def _clip_adversaries(self) -> None:
        for module, clip, _ in self._adversaries:
            weights = [each.data for each in module.parameters()]
            torch._foreach_clamp_min_(weights, -clip)
            torch._foreach_clamp_max_(weights, clip)


def _descent(
    module: nn.Module, parameters: Sequence[Tensor], schedule: Schedule
) -> list[torch.optim.Optimizer]:
    linear = {each.weight for each in module.modules() if isinstance(each, nn.Linear)}
    orthogonal = linear if schedule.optimiser == "muon" else set()
    others = [each for each in parameters if each not in orthogonal]
    groups: list[dict[str, Any]] = [
        {"params": [each for each in others if each.dim() > 1], "weight_decay": schedule.weight_decay},
        {"params": [each for each in others if each.dim() <= 1], "weight_decay": 0.0},
    ]
    rules: list[torch.optim.Optimizer] = [torch.optim.AdamW(groups, betas=BETAS, fused=True)]
    if matrices := [each for each in parameters if each in orthogonal]:
        rules.append(Muon(matrices, schedule.weight_decay))
    return rules


class Muon(torch.optim.Optimizer):
    """Momentum, with each matrix's update made nearly orthogonal (Jordan et al. 2024).

    PyTorch's own works on one matrix at a time, and in bfloat16 even on processors that emulate it.
    """

    def __init__(self, matrices: Sequence[Tensor], weight_decay: float) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__(
            [{"params": each} for each in by_shape.values()], {"lr": 0.0, "weight_decay": weight_decay}
        )

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            matrices = [each for each in group["params"] if each.grad is not None]
            if not matrices:
                continue
            size = ADAM_SIZE * max(matrices[0].shape) ** 0.5
            updates = orthogonalised(torch.stack([self._look_ahead(each) for each in matrices]))
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"]).add_(update, alpha=-group["lr"] * size)

    def _look_ahead(self, matrix: Tensor) -> Tensor:
        assert matrix.grad is not None
        if not (state := self.state[matrix]):
            state["momentum"] = torch.zeros_like(matrix)
        return matrix.grad.lerp(state["momentum"].lerp_(matrix.grad, 1 - MUON_MOMENTUM), MUON_MOMENTUM)


def orthogonalised(matrices: Tensor) -> Tensor:
    """Newton-Schulz steps bring the singular values of each matrix, [N, rows, columns], near to one."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    matrices = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-12)
    with fast_precision(matrices.device):
        for _ in range(4):
            gram = matrices @ matrices.mT
            matrices = matrices.baddbmm(
                gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), matrices, beta=3.4445
            )
    return matrices.float()
