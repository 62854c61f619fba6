"""How much say each part of a translator has in the choice among its best outputs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewpair.common.types import Query
from fewpair.scoring.system import System

CANDIDATES = 10


class Share(NamedTuple):
    name: str
    weight: float
    share: float
    """Of the spread of weighted scores among a sentence's candidates. The shares add up to 100."""
    decides: float
    """Of 100 sentences, how many would get another of their candidates without this part."""


def shares_of_parts(system: System, sentences: Sequence[str]) -> list[Share]:
    """Largest first. It is empty if no sentence has two candidates that differ in score."""
    pools = system.search([Query(text) for text in sentences], CANDIDATES)
    names = list(pools[0][0].scores)
    weights = np.array([system.weights.get(name, 0.0) for name in names])
    spread, decided = np.zeros(len(names)), np.zeros(len(names))
    for pool in pools:
        weighted = weights * [[each.scores[name] for name in names] for each in pool[:CANDIDATES]]
        spread += np.abs(weighted - weighted.mean(axis=0)).mean(axis=0)
        without = weighted.sum(axis=1, keepdims=True) - weighted
        decided += without.max(axis=0) > without[0] + 1e-6
    if not spread.sum() > 0:
        return []
    columns = (weights, 100 * spread / spread.sum(), 100 * decided / len(pools))
    shares = map(Share, names, *(column.tolist() for column in columns))
    return sorted(shares, key=lambda each: -each.share)
