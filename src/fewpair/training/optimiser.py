"""Weighted objectives, and the optimiser that descends their sum."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor, nn

from fewpair.models.neural.devices import fast_precision
from fewpair.training.checkpoint import Tensors
from fewpair.training.muon import Muon
from fewpair.training.options import Schedule

Batch = TypeVar("Batch")


@dataclass(frozen=True)
class Objective(Generic[Batch]):
    name: str
    loss: Callable[[Batch], Tensor]
    weight: float = 1.0


class Optimiser(Generic[Batch]):
    """Updates the parameters of one module, with a schedule and clipping."""

    def __init__(self, module: nn.Module, objectives: Sequence[Objective[Batch]], schedule: Schedule) -> None:
        self._objectives, self._schedule = objectives, schedule
        self._parameters = {name: each for name, each in module.named_parameters() if each.requires_grad}
        self._device = next(module.parameters()).device
        linear = {each.weight for each in module.modules() if isinstance(each, nn.Linear)}
        orthogonal = linear if schedule.optimiser == "muon" else set()
        others = [each for each in self._parameters.values() if each not in orthogonal]
        groups: list[dict[str, Any]] = [
            {"params": [each for each in others if each.dim() > 1], "weight_decay": schedule.weight_decay},
            {"params": [each for each in others if each.dim() <= 1], "weight_decay": 0.0},
        ]
        self._rules: list[torch.optim.Optimizer] = [torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)]
        if matrices := [each for each in self._parameters.values() if each in orthogonal]:
            self._rules.append(Muon(matrices, schedule.weight_decay))
        self._states = {
            name: self._rules[each in orthogonal].state[each] for name, each in self._parameters.items()
        }

    def step(self, batch: Batch, step: int) -> dict[str, float] | None:
        """Each objective's loss; or None, with no weight changed, if a loss or gradient is not finite."""
        with fast_precision(self._device):
            losses = {objective.name: objective.loss(batch) for objective in self._objectives}
        total = torch.stack([each.weight * losses[each.name].float() for each in self._objectives]).sum()
        for rule in self._rules:
            rule.zero_grad()
        torch.autograd.backward(total)
        norm = nn.utils.clip_grad_norm_(self._parameters.values(), self._schedule.clip, foreach=True)
        if not (total + norm).isfinite():
            return None
        for rule in self._rules:
            for group in rule.param_groups:
                group["lr"] = self._schedule.rate(step)
            rule.step()
        return {name: loss.item() for name, loss in losses.items()}

    def state(self) -> Tensors:
        return {
            f"{name}/{key}": value for name, state in self._states.items() for key, value in state.items()
        }

    def restore(self, state: Tensors) -> None:
        for full_key, value in state.items():
            name, _, key = full_key.partition("/")
            self._states[name][key] = value.to(self._device)
