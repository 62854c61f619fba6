"""Estimates from the random part of a review's labels.

Texts chosen for being hard are no sample of the file. So all texts have a fixed random order, and
estimates use the texts at its start, up to the first that is still open. That is a simple random sample,
however each of those texts came to be labelled.
"""

from collections.abc import Sequence
from dataclasses import dataclass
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

    def share(hits: Sequence[bool]) -> Estimate:
        return Estimate(fmean(hits), *wilson(fmean(hits), len(hits))) if hits else Estimate(0, 0, 0)

    def in_file(label: str) -> Estimate:
        counted, rest = sum(label in each.answer for each in given), total - len(given)
        found = share([label in each.answer for each in sample])
        return Estimate(*((counted + rest * each) / total for each in found))

    guessed = [set(each.answer) == set(each.proposal) for each in sample if each.proposal is not None]
    return Estimates(
        len(sample), share(guessed) if guessed else None, {label: in_file(label) for label in labels}
    )
