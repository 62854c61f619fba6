"""The forward-backward pass of the HMM alignment model (Vogel et al. 1996), over a band of jumps.

Each output token j either jumps to an input position i and is emitted from it, or is emitted from nothing
and leaves the position as it was:

    a(j, i) = (1 - p0) emit(j, i) Σ_k a(j-1, k) jump(i - k) / z(k)  +  p0 null(j) a(j-1, i)
"""

import numpy as np

from fewpair.common.compute import Floats, Ints, compiled

BAND = 8
"""`jumps` has a weight for each jump from -BAND to BAND, and last a small one that every jump gets."""


@compiled
def posteriors(
    emissions: Floats, nulls: Floats, rows: Ints, columns: Ints, jumps: Floats, by_column: bool
) -> tuple[Floats, Floats]:
    """The chance of each link, and the expected count of each jump.

    `emissions` holds one [rows, columns] grid after another. Outputs are the rows, unless `by_column`.
    """
    links, jump_counts = np.zeros_like(emissions), np.zeros_like(jumps)
    cell = token = 0
    for pair in range(len(rows)):
        size = rows[pair] * columns[pair]
        emit = emissions[cell : cell + size].reshape(rows[pair], columns[pair])
        link = links[cell : cell + size].reshape(rows[pair], columns[pair])
        if by_column:
            _one_pair(emit.T, nulls[token:], jumps, link.T, jump_counts)
        else:
            _one_pair(emit, nulls[token:], jumps, link, jump_counts)
        cell, token = cell + size, token + (columns[pair] if by_column else rows[pair])
    return links, jump_counts


@compiled
def _one_pair(emit: Floats, null: Floats, jumps: Floats, link: Floats, jump_counts: Floats) -> None:
    """Position 0 is before the input, and `size` is after it. A last jump must land there."""
    length, size = emit.shape[0], emit.shape[1] + 1
    norm = np.full(size, jumps[-1] * size)
    for k in range(size):
        for i in range(max(1, k - BAND), min(size, k + BAND) + 1):
            norm[k] += jumps[i - k + BAND]

    forward, arrived = np.zeros((length + 1, size)), np.zeros((length, size))
    forward[0, 0] = 1
    scale = np.empty(length)
    for j in range(length):
        leaving = forward[j] / norm
        anywhere = jumps[-1] * leaving.sum()
        for i in range(1, size):
            mass = anywhere
            for k in range(max(0, i - BAND), min(size, i + BAND + 1)):
                mass += leaving[k] * jumps[i - k + BAND]
            arrived[j, i] = mass * emit[j, i - 1]
        forward[j + 1] = arrived[j] + null[j] * forward[j]
        scale[j] = forward[j + 1].sum()
        forward[j + 1] /= scale[j]

    backward = np.full(size, jumps[-1])
    for k in range(max(0, size - BAND), size):
        backward[k] += jumps[size - k + BAND]
    backward /= norm
    backward /= (backward * forward[length]).sum()
    ahead = np.zeros(size)
    for j in range(length - 1, -1, -1):
        for i in range(1, size):
            link[j, i - 1] = arrived[j, i] * backward[i] / scale[j]
            ahead[i] = emit[j, i - 1] * backward[i] / scale[j]
        anywhere = jumps[-1] * ahead.sum()
        for k in range(size):
            mass, weight = anywhere, forward[j, k] / norm[k]
            jump_counts[-1] += weight * anywhere / size
            for i in range(max(1, k - BAND), min(size, k + BAND + 1)):
                mass += jumps[i - k + BAND] * ahead[i]
                jump_counts[i - k + BAND] += weight * jumps[i - k + BAND] * ahead[i]
            backward[k] = mass / norm[k] + null[j] * backward[k] / scale[j]
