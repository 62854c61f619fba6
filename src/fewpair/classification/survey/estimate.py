"""From draws of the classes' shares to their intervals, and to those of their changes."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from fewpair.common.compute import Floats


@dataclass(frozen=True)
class Share:
    """A class's share of the texts and its 95% interval, from 0 to 1."""

    share: float
    low: float
    high: float


@dataclass(frozen=True)
class Change:
    """How far a class's share has moved from what it was `before`, and the 95% interval of that."""

    before: float
    change: float
    low: float
    high: float
    verdict: Literal["rose", "probably rose", "no clear change", "probably fell", "fell"]
    """It says "probably" where the 95% interval leaves out zero, but the 99% one does not."""


class Estimate(NamedTuple):
    texts: int
    shares: Floats
    draws: Floats
    """[draws, C]. One quantifier's estimates share their calibrations, so their draws can be subtracted."""
    new_share: float = 0.0

    def with_intervals(self) -> list[Share]:
        """The bounds are whole numbers of texts."""
        lows, highs = (np.quantile(self.draws, [0.025, 0.975], axis=0) * self.texts).round() / self.texts
        figures = np.stack(
            [self.shares, np.minimum(lows, self.shares), np.maximum(highs, self.shares)], axis=1
        )
        return [Share(*row) for row in (figures.clip(0, 1) + 0.0).tolist()]

    def in_population(self, random: np.random.Generator) -> Floats:
        """Draws of the shares among all the texts that the file could have got."""
        counts = np.tile(self.draws.clip(0, 1), (4, 1)) * self.texts
        return np.asarray(random.beta(counts + 0.3, self.texts - counts + 0.3))

    def since(self, earlier: "Estimate") -> list[Change]:
        """Each class's change from `earlier`. It also allows for chance in which texts each file got."""
        random = np.random.default_rng(0)
        moves = self.in_population(random) - earlier.in_population(random)
        least, low, high, most = np.quantile(moves, [0.005, 0.025, 0.975, 0.995], axis=0)
        verdicts = np.select(
            [least > 0, low > 0, most < 0, high < 0],
            ["rose", "probably rose", "fell", "probably fell"],
            "no clear change",
        )
        change = self.shares - earlier.shares
        columns = earlier.shares, change, np.minimum(low, change), np.maximum(high, change), verdicts
        return list(map(Change, *(each.tolist() for each in columns)))
