"""Estimates from the random part of a review's labels.

Texts chosen for being hard are no sample of the file. So all texts have a fixed random order, and
estimates use the texts at its start, up to the first that is still open. That is a simple random sample,
however each of those texts came to be labelled.
"""

from collections.abc import Sequence
from dataclasses import dataclass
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


def estimate(sample: Sequence[Decision], labels: Sequence[str]) -> Estimates:
    if not sample:
        return Estimates(0, None, {})

    def share(count: int, total: int = len(sample)) -> Estimate:
        return Estimate(count / total, *wilson(count / total, total))

    shares = {label: share(sum(label in each.answer for each in sample)) for label in labels}
    guessed = [set(each.answer) == set(each.proposal) for each in sample if each.proposal is not None]
    return Estimates(len(sample), share(sum(guessed), len(guessed)) if guessed else None, shares)
