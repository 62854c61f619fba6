"""Whether one model beats another on the same test lines, or only seems to."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fewpair.scoring.metrics import RESAMPLES, Score

SIGNIFICANCE_LEVEL = 0.05
LOWER_IS_BETTER = ("cer",)
# Each model has its own unseen lines, frequent words and new names.
UNPAIRED = ("unseen_accuracy", "excess_words", "new_names_right", "new_names_copied", "new_names_wrong")


@dataclass(frozen=True)
class Difference:
    value: float
    """The model's score less its rival's."""
    low: float
    high: float
    """95%, by a paired bootstrap."""
    rival: float
    p_value: float
    """Two-sided, by approximate randomisation. For equal outputs it is 1."""
    verdict: Literal["better", "worse", "not significant"]


def compare(scores: Mapping[str, Score], rivals: Mapping[str, Score]) -> dict[str, Difference]:
    return {
        name: _difference(score, rivals[name], name in LOWER_IS_BETTER)
        for name, score in scores.items()
        if name not in UNPAIRED
    }


def _difference(ours: Score, theirs: Score, lower_is_better: bool) -> Difference:
    generator, size, score = np.random.default_rng(0), len(ours.counts), ours.of_totals
    our_totals, their_totals, excess = ours.counts.sum(0), theirs.counts.sum(0), ours.counts - theirs.counts
    value, resampled, as_large = ours.value - theirs.value, [], 0
    for _ in range(RESAMPLES):
        draw = generator.integers(size, size=size)
        resampled.append(score(ours.counts[draw].sum(0)) - score(theirs.counts[draw].sum(0)))
        # If the models were alike, it would not matter which of them wrote which of a line's two outputs.
        swapped = excess[generator.random(size) < 0.5].sum(0)
        as_large += bool(
            abs(score(our_totals - swapped) - score(their_totals + swapped)) >= abs(value) - 1e-9
        )
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    p_value = (as_large + 1) / (RESAMPLES + 1)
    if p_value >= SIGNIFICANCE_LEVEL:
        return Difference(value, low, high, theirs.value, p_value, "not significant")
    is_better = value < 0 if lower_is_better else value > 0
    return Difference(value, low, high, theirs.value, p_value, "better" if is_better else "worse")
