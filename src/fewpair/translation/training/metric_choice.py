"""Decides what kind of job the data is, and the metric that tuning maximises, before anything is trained."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from fewpair.common.types import Pair
from fewpair.scoring.coverage import Matrix, ngram_matrix
from fewpair.scoring.overlap import METRICS, MetricName, plain_words
from fewpair.text.policy import summarises
from fewpair.text.profile import Profile
from fewpair.text.tokens.vocabulary import Vocabulary
from fewpair.translation.training.data import Data

RICH_MORPHOLOGY = 0.33  # The share of words seen once, above which whole words seldom match.
SAMPLE_PAIRS, SAMPLE_DEV = 2000, 300
# On the dev files, captions and German news have 0.09 to 0.16, and the other real sets 0.002 to 0.046.
MIN_DRAFT_BLEU = 0.05

Kind = Literal["words", "summaries", "expansions", "sentences"]
"""Expansions are summaries in reverse."""


class MetricChoice(NamedTuple):
    name: MetricName
    reason: str
    """A clause that follows "because"."""


def kind_of(data: Data) -> Kind:
    if any(Profile.of(side).single_words for side in data.samples()):
        return "words"
    if summarises(data.pairs):
        return "summaries"
    return "expansions" if summarises(data.swapped().pairs) else "sentences"


def choose_metric(data: Data, kind: Kind) -> MetricChoice:
    if kind == "words":
        return MetricChoice("accuracy", "the lines are single words")
    if kind == "summaries":
        return MetricChoice("rouge", "the targets are summaries")
    target = Profile.of(data.samples()[1])
    if not target.spaced:
        return MetricChoice("chrf", "the target has no spaces between its words")
    if target.novelty >= RICH_MORPHOLOGY:
        return MetricChoice("chrf", "the target's words have many forms")
    if data.pairs and data.dev:
        sample = data.pairs[:: 1 + len(data.pairs) // SAMPLE_PAIRS]
        if draft_bleu(tuple(sample), tuple(data.dev[:SAMPLE_DEV])) < MIN_DRAFT_BLEU:
            return MetricChoice("chrf", "too few phrases match for BLEU to tell drafts apart")
    return MetricChoice("bleu", "whole words and phrases often match")


@lru_cache(4)  # Each stage of training makes its own copy of the job.
def draft_bleu(pairs: Sequence[Pair], dev: Sequence[Pair]) -> float:
    """The BLEU of putting for each word the one that stands opposite it most, by Dice's coefficient."""
    (sources, in_source), (targets, in_target) = map(_occurrences, zip(*pairs, strict=True))
    dice = (in_source.T @ in_target).tocoo()
    dice.data /= in_source.sum(0)[dice.row] + in_target.sum(0)[dice.col]
    best = dict(zip(sources, np.array(targets, object)[dice.argmax(axis=1).ravel()], strict=True))
    drafts = [" ".join(best.get(word, word) for word in plain_words(source)) for source, _ in dev]
    return METRICS["bleu"](drafts, [" ".join(plain_words(target)) for _, target in dev])


def _occurrences(lines: Sequence[str]) -> tuple[list[str], Matrix]:
    """The words, and a matrix of [lines, words]."""
    words = list(map(plain_words, lines))
    return Vocabulary.of(words).tokens, ngram_matrix(words, 1)
