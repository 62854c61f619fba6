"""What a model's pairs say of any pair, as the features that tell a whole translation from a damaged one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex

from fewpair.common.compute import Floats
from fewpair.common.types import Pair
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.phrase_based.word_aligner import AlignedPairs, Comparison, Side, WordAligner
from fewpair.text.words import Words
from fewpair.translation.checking.languages import Language, Texts, learn_languages

# Set on the dev files of benchmarks/check.py.
FOLDS = 4
DAMAGED_SHARE = 0.25  # Of a target's words.
_PUNCTUATION = regex.compile(r"\p{P}")


@dataclass(eq=False)
class PairModel:
    aligner: WordAligner
    languages: list[Language]
    length_ratio: float
    extra_letters: dict[str, float]
    """What each source word adds to a translation's length, beyond that ratio."""

    def features(self, found: Comparison) -> list[float]:
        """The first is the log of the target's length over the length to expect."""
        source, target = found.source.words, found.target.words
        expected = self.length_ratio * (len(source.text) + 5)
        expected = max(expected + sum(self.extra_letters.get(key, 0) for key in source.keys), expected / 2)
        counts = [len(_PUNCTUATION.findall(each.text)) + 1 for each in (source, target)]
        marks = np.log(counts[1] / counts[0])
        return [
            np.log((len(target.text) + 5) / expected),
            length_ratios([Pair(source.text, target.text)])[0],
            np.log((len(target.keys) + 1) / (len(source.keys) + 1)),
            np.log(len(source.text) + 5),
            marks,
            abs(marks),
            bool(_PUNCTUATION.match(source.text[-1:])) != bool(_PUNCTUATION.match(target.text[-1:])),
            source.text[:1].isupper() and target.text[:1].islower(),
            *_side_features(found.source, found.links),
            *_side_features(found.target, found.links.T),
        ]


class Folds:
    """Learns from pairs with any fold of them left out, so that a pair cannot vouch for itself."""

    def __init__(self, pairs: Sequence[Pair], dictionary: Dictionary) -> None:
        from fewpair.translation.training.held_out import related_sources  # Slow to import.

        self.pairs, self._aligned, groups = pairs, AlignedPairs(pairs, dictionary), related_sources(pairs)
        self.fold_of = {each: FOLDS * at // len(groups) for at, group in enumerate(groups) for each in group}
        self._folds = np.array([self.fold_of[source] for source, _ in pairs])
        self.evidence: dict[Pair, float] = {}
        """Of the pairs that have been compared."""
        self._models: dict[int | None, PairModel] = {}

    def model(self, fold: int | None) -> PairModel:
        if fold not in self._models:
            is_kept = self._folds != fold
            aligner = self._aligned.aligner(np.flatnonzero(~is_kept).tolist())
            self._models[fold] = PairModel(
                aligner,
                learn_languages(self.texts, is_kept.astype(float), aligner),
                *self._lengths(np.flatnonzero(is_kept)),
            )
        return self._models[fold]

    def model_for(self, source: str) -> PairModel:
        return self.model(self.fold_of.get(source))

    @cached_property
    def texts(self) -> list[Texts]:
        return [Texts(list(map(Words.of, side))) for side in zip(*self.pairs, strict=True)]

    def _lengths(self, rows: np.ndarray) -> tuple[float, dict[str, float]]:
        """By ridge regression. A long pair's length varies more, so it counts for less."""
        from scipy.sparse.linalg import lsqr

        sources, targets = np.array([list(map(len, self.pairs[row])) for row in rows]).T + 5
        ratio, weights = targets.sum() / sources.sum(), sources**-0.5 / np.mean(sources**-0.5)
        words = self.texts[0].has_word[rows] * weights[:, None]
        extra = lsqr(words, weights * (targets - ratio * sources), damp=2.5, iter_lim=30)[0].round(1)
        return float(ratio), {self.texts[0].words[at]: float(extra[at]) for at in np.flatnonzero(extra)}


def length_ratios(pairs: Sequence[Pair], padding: int = 5) -> Floats:
    """Their logarithms. Short texts vary more, so a few characters are added to each side."""
    return np.log([(len(target) + padding) / (len(source) + padding) for source, target in pairs])


def median_and_deviation(values: Floats, least: float) -> tuple[float, float]:
    """Unlike a mean and a standard deviation, they ignore the odd wrong pair."""
    median = float(np.median(values))
    return median, max(1.48 * float(np.median(np.abs(values - median))), least)


def evidence(found: Comparison) -> float:
    """The log of how much likelier each side makes the other."""
    return float(found.source.evidence.sum() + found.target.evidence.sum())


def _side_features(side: Side, links: Floats) -> list[float]:
    size, linked = len(side.expected) + 1, np.minimum(links.sum(1), 1)
    expected, explained = side.expected.clip(0.02, 0.95), side.explained
    by_chance = 0.15 * explained + 0.85 * (1 - explained)
    by_right = expected * explained + (1 - expected) * (1 - explained) + 0.05
    faults = (
        -side.evidence.clip(-3, 2) / 2,
        np.log(by_chance / by_right) / 2,
        0.5 - linked,
        side.missed - explained / 2,
    )
    means = np.sum([np.minimum(side.evidence, 0), explained, side.expected, linked], axis=1) / size
    return [*_worst(np.array(faults), round(DAMAGED_SHARE * len(linked))), *means]


def _worst(faults: Floats, size: int) -> Floats:
    """For each row, a soft maximum over the stretches of so many words."""
    size, sums = max(size, 1), np.zeros((len(faults), max(faults.shape[1], 1) + 1))
    sums[:, 1 : 1 + faults.shape[1]] = faults.cumsum(1)
    stretches = sums[:, size:] - sums[:, :-size]
    worst: Floats = np.logaddexp.reduce(stretches, axis=1) - np.log(stretches.shape[1])
    return worst
