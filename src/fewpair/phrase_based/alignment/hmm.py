"""The hidden Markov model of word alignment (Vogel et al. 1996), for one pair."""

import numpy as np

from fewpair.common.compute import Floats, compiled_sums

MIN_LINK = 0.3  # The probability from which two words of one pair count as linked.
BAND = 8
"""`jumps` has a weight for each jump from -BAND to BAND, and last a small one that every jump gets."""


def first_jumps(anywhere: float) -> Floats:
    """Jumps that fall off on both sides of one step forward."""
    return np.append(np.exp(-0.5 * np.abs(np.arange(-BAND, BAND + 1) - 1)), anywhere)


def both_ways(
    emissions: Floats, source_nulls: Floats, target_nulls: Floats, jumps: Floats
) -> tuple[Floats, Floats]:
    """The probability of each link, [source, target], with the source emitted and with the target."""
    unused = np.zeros_like(jumps)
    by_source = posteriors(np.ascontiguousarray(emissions, float), source_nulls.astype(float), jumps, unused)
    by_target = posteriors(
        np.ascontiguousarray(emissions.T, float), target_nulls.astype(float), jumps, unused
    )
    return by_source, by_target.T


@compiled_sums
def posteriors(emissions: Floats, nulls: Floats, jumps: Floats, jump_counts: Floats) -> Floats:
    """The probability of each link, [output, input]. Adds the expected count of each jump to `jump_counts`.

    Position 0 is before the input, and `size` is after it. A last jump must land there. An output without a
    link has the probability in `nulls`, and stays where the last one was.
    """
    length, size = emissions.shape[0], emissions.shape[1] + 1
    shares = np.full(size, jumps[-1] * size)  # What makes the jumps from each position sum to one.
    for k in range(size):
        for jump in range(max(0, 1 - k + BAND), min(size - k, BAND) + BAND + 1):
            shares[k] += jumps[jump]  # With `sum`, Numba would import SciPy to load this function.
        shares[k] = 1 / shares[k]
    # With a margin of zeros, each step is a convolution without a test, which compiles to vector code.
    leaving, ahead = np.zeros((length + 1, size + 2 * BAND)), np.zeros((length + 1, size + 2 * BAND))
    links, scales, moved = np.empty_like(emissions), np.empty(length), np.empty(size)
    forward, reversed_jumps = np.zeros(size), jumps[-2::-1].copy()
    forward[0] = 1
    for j in range(length):
        for k in range(size):
            leaving[j, BAND + k] = forward[k] * shares[k]
        _convolve(leaving[j], reversed_jumps, jumps[-1], moved)
        total = forward[0] = nulls[j] * forward[0]
        for i in range(size - 1):
            links[j, i] = moved[i + 1] * emissions[j, i]
            forward[i + 1] = links[j, i] + nulls[j] * forward[i + 1]
            total += forward[i + 1]
        scales[j] = 1 / total
        for k in range(size):
            forward[k] *= scales[j]

    backward, total = np.empty(size), 0.0
    for k in range(size):
        backward[k] = (jumps[-1] + (jumps[size - k + BAND] if size - k <= BAND else 0)) * shares[k]
        total += backward[k] * forward[k]
    for j in range(length - 1, -1, -1):
        scale, total, left = scales[j] / total, 1.0, 0.0
        for k in range(size):
            backward[k] *= scale
            left += leaving[j, BAND + k]
        for i in range(size - 1):
            links[j, i] *= backward[i + 1]
            ahead[j, BAND + 1 + i] = emissions[j, i] * backward[i + 1]
        jump_counts[-1] += left * _convolve(ahead[j], jumps, jumps[-1], moved) / size
        for k in range(size):
            backward[k] = moved[k] * shares[k] + nulls[j] * backward[k]
    starts = leaving.ravel()[BAND : -2 * BAND]
    for jump in range(2 * BAND + 1):
        ends, total = ahead.ravel()[jump:], 0.0
        for at in range(len(starts)):
            total += starts[at] * ends[at]
        jump_counts[jump] += jumps[jump] * total
    return links


@compiled_sums
def _convolve(values: Floats, weights: Floats, anywhere: float, result: Floats) -> float:
    """Returns what every position gets from the jumps that go anywhere."""
    everywhere = 0.0
    for at in range(len(result)):
        everywhere += values[BAND + at] * anywhere
    for at in range(len(result)):
        total = everywhere
        for jump in range(2 * BAND + 1):
            total += values[at + jump] * weights[jump]
        result[at] = total
    return everywhere
