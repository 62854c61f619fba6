"""Decides what kind of job the data is, and the metric that tuning maximises, before anything is trained."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from fewpair.common.mapped import evenly
from fewpair.common.types import Pair
from fewpair.scoring.overlap import METRICS, MetricName, plain_words
from fewpair.text.policy import summarises
from fewpair.text.profile import Profile
from fewpair.text.segmenting.documents import dice_lexicon
from fewpair.translation.training.data import Data
from fewpair.translation.training.held_out import MAX_HELD_OUT

RICH_MORPHOLOGY = 0.33  # The share of words seen once, above which whole words seldom match.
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
    sample = tuple(evenly(data.pairs)), tuple(data.dev[:MAX_HELD_OUT])
    if all(sample) and draft_bleu(*sample) < MIN_DRAFT_BLEU:
        return MetricChoice("chrf", "too few phrases match for BLEU to tell drafts apart")
    return MetricChoice("bleu", "whole words and phrases often match")


@lru_cache(4)  # Each stage of training makes its own copy of the job.
def draft_bleu(pairs: Sequence[Pair], dev: Sequence[Pair]) -> float:
    """The BLEU of putting for each word the one that stands opposite it most, by Dice's coefficient."""
    best = dice_lexicon([(plain_words(source), plain_words(target)) for source, target in pairs])
    drafts = [" ".join(best.get(word, word) for word in plain_words(source)) for source, _ in dev]
    return METRICS["bleu"](drafts, [" ".join(plain_words(target)) for _, target in dev])
