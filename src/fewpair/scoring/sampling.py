"""Draws from a system, in place of its best outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

import numpy as np

from fewpair.common.types import Query
from fewpair.scoring.protocols import Candidate
from fewpair.scoring.system import System

POOL = 50


@runtime_checkable
class Sampler(Protocol):
    def draw(self, queries: Sequence[Query], count: int, seed: int) -> list[list[Candidate]]:
        """For each query, the distinct outputs among `count` that are drawn token by token."""


@dataclass
class _Draws:
    sampler: Sampler
    seed: int

    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        return self.sampler.draw(queries, count, self.seed)


def draw(
    system: System, random: np.random.Generator, queries: Sequence[Query], count: int
) -> list[list[Candidate]]:
    """A lone network is sampled exactly. Otherwise the best candidates are, by a softmax of their totals."""
    (name, proposer), *others = system.proposers.items()
    if isinstance(proposer, Sampler) and not others:
        draws = _Draws(proposer, int(random.integers(2**63)))
        return replace(system, proposers={name: draws}, pool=1).search(queries, count)
    return [
        sorted(pool, key=lambda each: -system.total(each) - random.gumbel())
        for pool in system.search(queries, max(count, POOL))
    ]
