"""Groups examples of like length into batches of about equal token count."""

import numpy as np

from fewpair.common.compute import Ints
from fewpair.neural.models.padding import cut

BANDS = (1, 2, 3, 5)


class LengthBatches:
    """`batches(number)` gives the examples of a batch. It depends on nothing else, so resuming is exact."""

    def __init__(self, lengths: Ints, tokens: int, seed: int) -> None:
        """`lengths` is [examples] or [examples, sides]. Each padded side holds at most `tokens` tokens."""
        lengths = lengths.reshape(len(lengths), -1)
        self._seed = seed
        ways = [_grouped(lengths, band, tokens) for band in (BANDS if lengths.shape[1] > 1 else [1])]
        _, self._ranks, self._bounds = min(ways, key=lambda way: way[0])
        self._epoch = -1
        self._batches: list[Ints] = []

    def __len__(self) -> int:
        """The steps in an epoch."""
        return len(self._bounds) + 1

    def __call__(self, step: int) -> Ints:
        epoch, place = divmod(step, len(self))
        if epoch != self._epoch:
            random = np.random.default_rng([self._seed, epoch])
            order = np.lexsort([random.random(len(self._ranks)), self._ranks])
            batches = np.split(order, self._bounds)
            self._epoch, self._batches = epoch, [batches[index] for index in random.permutation(len(self))]
        return self._batches[place]


def _grouped(lengths: Ints, band: int, tokens: int) -> tuple[int, Ints, list[int]]:
    """The tokens with padding, each example's rank, and where to cut.

    Examples go by bands of one side's length, and within these up and down the other's, as a plough turns.
    """
    first, last = lengths[:, 0].astype(np.int64), lengths[:, -1].astype(np.int64)
    size = int(lengths.max()) + 1
    ranks = (last // band * size + np.where(last // band % 2, size - 1 - first, first)) * size + last
    ordered = lengths[np.argsort(ranks, kind="stable")]
    bounds = cut(ordered.max(axis=1), tokens)
    longest = np.maximum.reduceat(ordered, [0, *bounds]).sum(axis=1)
    return int(longest @ np.diff([0, *bounds, len(ordered)])), ranks, bounds
