"""Muon (Jordan et al. 2024): momentum, with each matrix's update made nearly orthogonal.

PyTorch's own works on one matrix at a time, and in bfloat16 even on processors that emulate it.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from fewpair.neural.models.devices import fast_precision

MOMENTUM = 0.9
ADAM_SIZE = 0.2  # The usual root mean square of Adam's update, so that one learning rate serves both.


class Muon(torch.optim.Optimizer):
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
        return matrix.grad.lerp(state["momentum"].lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM)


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
