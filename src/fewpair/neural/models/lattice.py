"""Sums and maxima over monotone alignments.

Before writing token j, a reader at source position i either stays to write there or shifts to i + 1:

    α(i, j) = write(i, j) Σ_{k ≤ i} α(k, j - 1) Π_{k ≤ d < i} shift(d, j)

`write` and `shift` are log-probabilities, [B, T, S]. The reader starts at position 0.
"""

import torch
from torch import Tensor


def passed(shift: Tensor) -> Tensor:
    """The log-probability of shifting past all earlier positions."""
    return shift.cumsum(-1) - shift


def arrive(alpha: Tensor, passed: Tensor) -> Tensor:
    """The sum over k, for all i at once, in O(S)."""
    return passed + (alpha - passed).logcumsumexp(-1)


def forward(write: Tensor, shift: Tensor) -> Tensor:
    """log α, [B, T, S]."""
    columns: list[Tensor] = []
    for written, way in zip(write.unbind(1), passed(shift).unbind(1), strict=True):
        columns.append(written + (arrive(columns[-1], way) if columns else way))
    return torch.stack(columns, dim=1)


def best_path(write: Tensor, shift: Tensor) -> list[int]:
    """The likeliest alignment of one pair, [T, S], among those that end at the last position."""
    ways = passed(shift)
    best, origins = write[0] + ways[0], []
    for written, way in zip(write[1:], ways[1:], strict=True):
        before, origin = (best - way).cummax(-1)
        best = written + way + before
        origins.append(origin.tolist())
    path = [write.shape[1] - 1]
    for column in reversed(origins):
        path.append(column[path[-1]])
    return path[::-1]
