"""Finds the phrase pairs that agree with a word alignment: no link leaves them (Koehn et al. 2003)."""

import numpy as np

from fewpair.compute import Ints, compiled
from fewpair.induction.alignment import Links
from fewpair.induction.bitext import Bitext

MOST_LOOSE_TOKENS = 2  # Unlinked target tokens that a phrase may take in on each side.


def extract_spans(bitext: Bitext, links: Links, longest: int) -> Ints:
    """Rows of source start and end, and target start and end. An unlinked token has an empty target."""
    source_reach = _reach(len(bitext.source.ids), links.source, links.target)
    target_reach = _reach(len(bitext.target.ids), links.target, links.source)
    return _extract(bitext.source.offsets, bitext.target.offsets, source_reach, target_reach, longest)


def _reach(size: int, here: Ints, there: Ints) -> Ints:
    """The first linked position on the other side, and one past the last. Without links it is empty."""
    reach = np.tile(np.array([1 << 40, 0]), (size, 1))
    np.minimum.at(reach[:, 0], here, there)
    np.maximum.at(reach[:, 1], here, there + 1)
    return reach


@compiled
def _extract(sources: Ints, targets: Ints, source_reach: Ints, target_reach: Ints, longest: int) -> Ints:
    spans = []
    for pair in range(len(sources) - 1):
        for start in range(sources[pair], sources[pair + 1]):
            low, high = source_reach[start, 0], source_reach[start, 1]
            if high == 0:
                spans.append((start, start + 1, 0, 0))
            for end in range(start + 1, min(start + longest, sources[pair + 1]) + 1):
                low, high = min(low, source_reach[end - 1, 0]), max(high, source_reach[end - 1, 1])
                if not 0 < high - low <= longest + 1 or _leaks(target_reach[low:high], start, end):
                    continue
                first, last = low, high
                while first > max(targets[pair], low - MOST_LOOSE_TOKENS) and target_reach[first - 1, 1] == 0:
                    first -= 1
                while last < min(targets[pair + 1], high + MOST_LOOSE_TOKENS) and target_reach[last, 1] == 0:
                    last += 1
                for left in range(first, low + 1):
                    for right in range(high, min(last, left + longest + 1) + 1):
                        spans.append((start, end, left, right))
    return np.array(spans).reshape(-1, 4)


@compiled
def _leaks(reach: Ints, start: int, end: int) -> bool:
    for first, past in reach:  # noqa: SIM110 - Numba has no any() over generators.
        if first < start or past > end:
            return True
    return False
