"""Groups examples of like length into batches of about equal token count."""

import numpy as np

from fewpair.compute import Ints
from fewpair.models.neural.padding import cut


class LengthBatches:
    """`batches(step)` gives the examples of that step. It depends on nothing else, so resuming is exact."""

    def __init__(self, lengths: Ints, tokens: int, seed: int) -> None:
        """`lengths` is [examples] or [examples, sides]. Each padded side holds at most `tokens` tokens."""
        self._lengths = lengths.reshape(len(lengths), -1)
        self._seed = seed
        self._bounds = cut(self._lengths[np.lexsort(self._lengths.T)].max(axis=1), tokens)
        self._epoch = -1
        self._batches: list[Ints] = []

    def __len__(self) -> int:
        """The steps in an epoch."""
        return len(self._bounds) + 1

    def __call__(self, step: int) -> Ints:
        epoch, place = divmod(step, len(self))
        if epoch != self._epoch:
            random = np.random.default_rng([self._seed, epoch])
            order = np.lexsort([random.random(len(self._lengths)), *self._lengths.T])
            batches = np.split(order, self._bounds)
            self._epoch, self._batches = epoch, [batches[index] for index in random.permutation(len(self))]
        return self._batches[place]
