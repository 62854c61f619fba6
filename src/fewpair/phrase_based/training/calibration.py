"""Makes a system's outputs as long as the references, and use each word about as often as they do.

The tuner cannot do either well. Its cached candidates differ in a word or two and say little about length,
and it has no feature for a single word, such as the "he said" that a Gospel teaches and other books lack.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import log
from typing import Any

import numpy as np

from fewpair.common.compute import Floats
from fewpair.common.types import Pair
from fewpair.phrase_based.decoder.proposer import PhraseProposer
from fewpair.scoring.overlap import METRICS, SMOOTHING, Metric
from fewpair.scoring.protocols import parts_of, with_parts
from fewpair.scoring.system import System

# These were set on the dev files of the five real sets, each half by the other.
LENGTH_STEPS, TOLERANCE, FIRST_SLOPE, MIN_SLOPE, MAX_STEP = 3, 0.005, 0.1, 0.015, 1.0
BIAS_ROUNDS, PRIOR_COUNT, MIN_COUNT = 2, 8, 4
OVERUSE_RATE = 1.6  # A word too many misleads more than a word too few.
MIN_DEV_PAIRS = 30


def drafting_metric(bleu_share: float) -> Metric:
    """A mix of BLEU and chrF. chrF favours recall, so an output that is too long pays for it."""
    chrf, bleu = METRICS["chrf"], METRICS["bleu"]
    columns = chrf.statistics([""], [""]).shape[1]

    def of_totals(totals: Floats) -> Floats:
        matched, output, reference = np.split(totals[..., :columns] + SMOOTHING, 3, axis=-1)
        precision, recall = (matched / output).mean(axis=-1), (matched / reference).mean(axis=-1)
        excess = np.logaddexp(0, 100 * (output[..., 0] / reference[..., 0] - 1)) / 100
        by_letters = 5 * precision * recall / (4 * precision + recall) * np.exp(-excess)
        return (1 - bleu_share) * by_letters + bleu_share * bleu.of_totals(totals[..., columns:])  # type: ignore[no-any-return]

    return Metric(lambda *texts: np.hstack([chrf.statistics(*texts), bleu.statistics(*texts)]), of_totals)


def remembering(system: System) -> System:
    """For searching the same sources with one set of weights after another."""
    return with_parts(system, PhraseProposer, PhraseProposer.remembering)


def at_reference_length(system: System, dev: Sequence[Pair]) -> tuple[System, list[str]]:
    """Sets the reward for length by the secant method. Returns the outputs too."""
    sources, wanted = [source for source, _ in dev], sum(_length(target) for _, target in dev)
    slope, last = FIRST_SLOPE, None
    for step in range(LENGTH_STEPS + 1):
        outputs, weight = system.best(sources), system.weights["length"]
        excess = np.log(max(1, sum(map(_length, outputs))) / wanted)
        if abs(excess) < TOLERANCE or step == LENGTH_STEPS or len(dev) < MIN_DEV_PAIRS:
            break
        if last:
            slope = (excess - last[1]) / (weight - last[0])
            if slope < MIN_SLOPE:  # More length could be had only by padding.
                break
        last = weight, excess
        weight -= float(np.clip(excess / slope, -MAX_STEP, MAX_STEP))
        system = replace(system, weights=system.weights | {"length": weight})
    return system, outputs


def with_word_biases(system: System, dev: Sequence[Pair], kind: Any = PhraseProposer) -> System:
    """Each round moves a word's bias by the log-ratio of its counts, smoothed for rare words."""
    if len(dev) < MIN_DEV_PAIRS:
        return system
    forms = next(parts_of(system, PhraseProposer)).language_model.tokeniser.forms
    wanted = Counter(form for _, target in dev for form in forms(target))
    outputs, biases = system.best([source for source, _ in dev]), dict[str, float]()
    for _ in range(BIAS_ROUNDS):
        written = Counter(form for output in outputs for form in forms(output))
        for form in written | wanted:
            if written[form] + wanted[form] >= MIN_COUNT:
                step = log((wanted[form] + PRIOR_COUNT) / (written[form] + PRIOR_COUNT))
                biases[form] = biases.get(form, 0.0) + step * (OVERUSE_RATE if step < 0 else 1)
        system = with_parts(system, kind, lambda part: replace(part, word_biases=dict(biases)))
        calibrated, outputs = at_reference_length(remembering(system), dev)
        system = replace(system, weights=calibrated.weights)
    return system


def _length(text: str) -> int:
    """The decoder writes no runs of spaces, and must not make up for those of a table with words."""
    return len(" ".join(text.split()))
