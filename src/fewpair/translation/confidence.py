"""How far to trust a translation: a ridge regression to the quality of the dev pairs' outputs.

It goes by each part's score, by p(x), and for sentences by how often the pairs had the words.
"""

import math
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fewpair.common.compute import Floats
from fewpair.common.types import Pair, Query
from fewpair.ngram.language_model import LanguageModel
from fewpair.scoring.metrics import sentence_chrf
from fewpair.scoring.overlap import plain_words, written_words
from fewpair.scoring.protocols import Candidate, parts_of
from fewpair.scoring.system import Replay, System
from fewpair.text.spelling import marked_names

FALSE_ALARM_RATE = 0.02
# Set on the dev files of benchmarks/estimates.py.
RIDGE = 30.0
HALF_LEARNED = 3  # Uses in the pairs.
MAX_UNKNOWN_SLOPE = -0.15
GARBLED, MAX_GARBLED_SHARE = 40, 0.6  # Dev pairs, and of their words.
TRUSTED_BEYOND = 0.5  # Nats a token, below the least familiarity, where the words' evidence still holds.
WORD_FEATURES = 5


class Trust(NamedTuple):
    confidence: Floats
    familiarity: Floats


@dataclass(eq=False)
class Confidence:
    source_model: LanguageModel
    names: list[str]
    """Of the scores that count."""
    slopes: Floats
    intercept: float
    least_familiarity: float
    """Inputs like the held-out ones fall below this at the false alarm rate."""
    word_counts: list[dict[str, int]] | None = None
    """The uses of each word in the sources and in the targets, if the quality is a sentence's chrF."""

    def __post_init__(self) -> None:
        if self.slopes.shape != (2 + len(self.names) + (WORD_FEATURES if self.word_counts else 0),):
            raise ValueError("the confidence model's arrays do not fit together")

    @classmethod
    def fit(
        cls,
        source_model: LanguageModel,
        sources: Sequence[str],
        outputs: Sequence[Candidate],
        quality: Floats,
    ) -> "Confidence":
        names = list(outputs[0].scores)
        evidence = _evidence(source_model, names, None, sources, outputs)
        return cls(source_model, names, *_calibrated(_ridge(evidence, quality), evidence, quality))

    @classmethod
    def of_sentences(
        cls,
        source_model: LanguageModel,
        system: System,
        pairs: Sequence[Pair],
        dev: Sequence[Pair],
        outputs: Sequence[Candidate],
    ) -> "Confidence":
        """The chrF to expect of a system that learned from `pairs`, and wrote `outputs` for `dev`.

        The dev pairs may have few unknown words, so some are translated again with words garbled.
        """
        # Where several parts propose, which scores an output has depends on the part that was at hand.
        names, word_counts = [] if outputs[0].proposer else list(outputs[0].scores), _count_words(pairs)
        generator = random.Random(0)
        # A slow system has searched the dev pairs once, and a replay of that can answer nothing else.
        again = [] if any(parts_of(system, Replay)) else dev[:GARBLED]
        garbled = [Pair(_garbled(source, generator), target) for source, target in again]
        outputs = [*outputs, *(pool[0] for pool in system.search([Query(source) for source, _ in garbled]))]
        sources, references = zip(*dev, *garbled, strict=True)
        quality = sentence_chrf([each.text for each in outputs], references) / 100
        evidence = _evidence(source_model, names, word_counts, sources, outputs)
        slopes = _ridge(evidence, quality)
        if slopes[-1] > MAX_UNKNOWN_SLOPE:
            rest = _ridge(evidence[:, :-1], quality - MAX_UNKNOWN_SLOPE * evidence[:, -1])
            slopes = np.append(rest, MAX_UNKNOWN_SLOPE)
        return cls(
            source_model, names, *_calibrated(slopes, evidence[: len(dev)], quality[: len(dev)]), word_counts
        )

    def with_more(self, pairs: Sequence[Pair]) -> "Confidence":
        """For a system that has since learned from these too."""
        if not (self.word_counts and pairs):
            return self
        counts = zip(self.word_counts, _count_words(pairs), strict=True)
        return replace(
            self, word_counts=[old | {w: old.get(w, 0) + n for w, n in new.items()} for old, new in counts]
        )

    def judge(self, sources: Sequence[str], outputs: Sequence[Candidate]) -> Trust:
        evidence = _evidence(self.source_model, self.names, self.word_counts, sources, outputs)
        familiarity = evidence[:, 0]
        expected = np.clip(evidence @ self.slopes + self.intercept, 0.01, 1)
        # The regression has seen no unfamiliar input, so its word counts for less and less there.
        least = self.least_familiarity - (TRUSTED_BEYOND if self.word_counts else 0)
        return Trust(expected * np.exp(np.minimum(familiarity - least, 0)), familiarity)


def _calibrated(slopes: Floats, evidence: Floats, quality: Floats) -> tuple[Floats, float, float]:
    """The slopes, the intercept and the least familiarity."""
    intercept = float(quality.mean() - evidence.mean(axis=0) @ slopes)
    return slopes, intercept, float(np.quantile(evidence[:, 0], FALSE_ALARM_RATE, method="lower"))


def _garbled(text: str, generator: random.Random) -> str:
    """With the letters of some words in reverse order."""
    share = generator.uniform(0, MAX_GARBLED_SHARE)
    words = [word for word in text.split() if word.lower() == word and written_words(word) == [word]]
    chosen = set(generator.sample(words, math.ceil(share * len(words))))
    return " ".join(word[::-1] if word in chosen else word for word in text.split())


def _ridge(evidence: Floats, quality: Floats) -> Floats:
    scale = np.maximum(evidence.std(axis=0), 0.05)
    standard = (evidence - evidence.mean(axis=0)) / scale
    penalty = RIDGE * np.eye(standard.shape[1])
    slopes: Floats = np.linalg.solve(standard.T @ standard + penalty, standard.T @ quality) / scale
    return slopes


def _evidence(
    source_model: LanguageModel,
    names: Sequence[str],
    word_counts: Sequence[Mapping[str, int]] | None,
    sources: Sequence[str],
    outputs: Sequence[Candidate],
) -> Floats:
    familiarity, lengths = source_model.familiarity(sources)
    scores = np.array([[each.scores.get(name, 0.0) for name in names] for each in outputs])
    columns = [familiarity, np.log(lengths), np.nan_to_num(scores, neginf=-1e4) / lengths[:, None]]
    if word_counts:
        texts = zip(sources, outputs, strict=True)
        columns.append(np.array([_of_words(word_counts, source, output.text) for source, output in texts]))
    return np.column_stack(columns)


def _of_words(word_counts: Sequence[Mapping[str, int]], source: str, output: str) -> list[float]:
    """The ratio of the lengths, and shares of the letters. That of the unknown words comes last."""
    words = written_words(source)
    # Names and numbers tend to come out right without being seen in training.
    marked = set(marked_names(source).values())
    are_names = [word[0].isdigit() or word in marked for word in words]
    names = sum(len(word) for word, is_name in zip(words, are_names, strict=True) if is_name)
    lower = [word.lower() for word in words]
    unknown = sum(
        len(word)
        for word, is_name in zip(lower, are_names, strict=True)
        if not (is_name or word in word_counts[0])
    )
    size = max(sum(map(len, words)), 1)
    return [
        np.log((len(output) + 5) / (len(source) + 5)),
        _share_learned(word_counts[0], lower),
        _share_learned(word_counts[1], plain_words(output)),
        names / size,
        unknown / size,
    ]


def _share_learned(uses: Mapping[str, int], words: Sequence[str]) -> float:
    unlearned = sum(len(word) * HALF_LEARNED / (uses.get(word, 0) + HALF_LEARNED) for word in words)
    return 1 - unlearned / max(sum(map(len, words)), 1)


def _count_words(pairs: Sequence[Pair]) -> list[dict[str, int]]:
    return [dict(Counter(plain_words("\n".join(side)))) for side in zip(*pairs, strict=True)]
