"""Estimates from the random part of a review's labels.

Texts chosen for being hard are no sample of the file. So all texts have a fixed random order, and
estimates use the texts at its start, up to the first that is still open. That is a simple random sample,
however each of those texts came to be labelled.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from statistics import fmean
from typing import NamedTuple

from fewpair.classification.scores import wilson
from fewpair.reviewing.store import Decision


class Estimate(NamedTuple):
    """A share from 0 to 1, with its 95% interval by Wilson's method."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimates:
    texts: int
    """The size of the random sample."""
    accuracy: Estimate | None
    """How often the model was right before it was told. Texts that it had learned do not count."""
    shares: dict[str, Estimate]


def estimate(
    sample: Sequence[Decision], labels: Sequence[str], given: Sequence[Decision], total: int
) -> Estimates:
    """Of `total` texts, those with `given` labels are counted, and the sample stands for the rest."""
    if not sample and len(given) < total:
        return Estimates(0, None, {})

    def in_file(label: str) -> Estimate:
        counted, rest = sum(label in each.answer for each in given), total - len(given)
        found = _share([label in each.answer for each in sample], rest) if rest else (0, 0, 0)
        return Estimate(*((counted + rest * each) / total for each in found))

    guessed = [set(each.answer) == set(each.proposal) for each in sample if each.proposal is not None]
    accuracy = _share(guessed) if guessed else None
    return Estimates(len(sample), accuracy, {label: in_file(label) for label in labels})


def _share(hits: Sequence[bool], population: float = inf) -> Estimate:
    """The interval closes as the sample comes to be the whole population."""
    value, unseen = fmean(hits), 1 - len(hits) / population
    return Estimate(value, *(wilson(value, len(hits) / unseen) if unseen else (value, value)))
