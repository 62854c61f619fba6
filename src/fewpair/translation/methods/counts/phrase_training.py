"""Chooses a phrase-based system's hyperparameters by trials on the dev pairs, and tunes it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from fewpair.common.progress import task
from fewpair.phrase_based.decoder.proposer import PhraseProposer
from fewpair.phrase_based.preordering import share_in_order
from fewpair.phrase_based.training.calibration import (
    MIN_DEV_PAIRS,
    at_reference_length,
    drafting_metric,
    remembering,
    with_word_biases,
)
from fewpair.scoring.overlap import Metric
from fewpair.scoring.protocols import parts_of, with_parts
from fewpair.scoring.system import System
from fewpair.scoring.tune import tune
from fewpair.translation.methods.counts.phrase_system import STEM_LENGTHS, Hyperparameters, SystemBuilder
from fewpair.translation.training.back_translation import SyntheticPairs
from fewpair.translation.training.held_out import MAX_HELD_OUT
from fewpair.translation.training.job import STAGE_SECONDS, Job, Trained
from fewpair.translation.training.options import CountsOptions
from fewpair.translation.training.selection import MAX_DEV_PAIRS, Selection, refitted

TUNING_SECONDS = 10
# These were set on the dev files of the captions and of the five real sets.
# Of pairs of words, 0.9 keep their order between English and German, and 0.7 between English and Hindi.
MAX_IN_ORDER_TO_PREORDER, MAX_IN_ORDER_TO_WIDEN = 0.9, 0.8
MIN_GAIN = 0.001  # Of the metric, for a system that takes more work.
BLEU_SHARES = {"bleu": 0.6, "chrf": 0.25}
BACK_TRANSLATED_LINES, MAX_PAIRS_TO_BACK_TRANSLATE = 8000, 600


@dataclass(frozen=True)
class Built:
    """A system, with how it was made."""

    builder: SystemBuilder
    hyperparameters: Hyperparameters
    system: System

    @classmethod
    def of(cls, builder: SystemBuilder, hyperparameters: Hyperparameters | None = None) -> "Built":
        """By default with the likeliest hyperparameters."""
        chosen = hyperparameters or _likeliest(builder)
        return cls(builder, chosen, builder.system(chosen))

    @classmethod
    def by_trials(cls, builder: SystemBuilder) -> "Built":
        """One choice at a time, each beside the best so far, with the starting weights."""
        first = cls.of(builder)
        changes = (
            list(_changes(builder, first.hyperparameters)) if _has_trials(builder, STAGE_SECONDS) else []
        )
        if not changes:
            return first
        dev, objective = builder.job.data.dev[:MAX_HELD_OUT], _objective(builder.job)

        def score(built: Built) -> float:
            return objective(
                at_reference_length(remembering(built.system), dev)[1], [text for _, text in dev]
            )

        with task("Trying stems and word orders", len(changes)) as advance:
            selection = Selection(first, score(first), MIN_GAIN)
            for change in changes:
                rival = selection.best.changed(change)
                selection.offer(rival, score(rival))
                advance(1)
        return selection.best

    def changed(self, change: dict[str, Any]) -> "Built":
        """Another beam needs no other table."""
        chosen = replace(self.hyperparameters, **change)
        if "beam" not in change:
            return Built.of(self.builder, chosen)
        system = with_parts(self.system, PhraseProposer, partial(replace, beam=chosen.beam))
        return Built(self.builder, chosen, system)

    def tuned(self, rounds: int = 3) -> "Built":
        job, system = self.builder.job, remembering(self.system)
        dev, rounds = job.data.dev[:MAX_DEV_PAIRS], rounds if job.budget.left() > TUNING_SECONDS else 1
        if self.builder.writes_sentences:
            system = tune(system, dev, _objective(job), rounds, 30, partial(at_reference_length, dev=dev))
        else:
            system = tune(system, dev, job.metric, rounds)
        return replace(self, system=replace(self.system, weights=system.weights))

    @cached_property
    def score(self) -> float:
        sources, references = zip(*self.builder.job.data.dev[:MAX_DEV_PAIRS], strict=True)
        return _objective(self.builder.job)(self.system.best(sources), references)

    def with_back_translation(self, opposite: System) -> "Built":
        """If it wins. The targets are real and the sources made up, so mistakes are learned only as input."""
        job, text = self.builder.job, self.builder.job.data.target_text
        is_few = len(job.data.pairs) <= MAX_PAIRS_TO_BACK_TRANSLATE and len(text) >= BACK_TRANSLATED_LINES
        if not (is_few and _has_trials(self.builder, 3 * STAGE_SECONDS)):
            return self
        synthetic = SyntheticPairs(text[:: len(text) // BACK_TRANSLATED_LINES])
        synthetic.renew(opposite.best, BACK_TRANSLATED_LINES)
        rival = self.changed({"back_translated": synthetic.pairs()}).tuned()
        return Selection.among([self, rival], lambda each: each.score, MIN_GAIN).best

    def trained(self) -> Trained:
        """The word biases fit the dev pairs closely, so scores and confidence are measured without them."""
        builder, job, kept = self.builder, self.builder.job, self.system
        if builder.writes_sentences and job.budget.left() > TUNING_SECONDS:
            kept = with_word_biases(kept, job.data.dev[:MAX_DEV_PAIRS])

        def build(whole: Job) -> System:
            biases = next(parts_of(kept, PhraseProposer)).word_biases
            system = builder.for_job(whole).system(self.hyperparameters)
            return with_parts(system, PhraseProposer, lambda part: replace(part, word_biases=biases))

        return Trained(self.system, refitted(job, kept.weights, build) or kept, builder.source.model)


def _likeliest(builder: SystemBuilder) -> Hyperparameters:
    return Hyperparameters(
        STEM_LENGTHS[0] if builder.source.morphology and builder.writes_sentences else None
    )


def _changes(builder: SystemBuilder, first: Hyperparameters) -> Iterator[dict[str, Any]]:
    if first.stem_length:
        yield from ({"stem_length": length} for length in (None, *STEM_LENGTHS[1:]))
    options = builder.job.options.counts
    in_order = share_in_order(*builder.aligned(first)) if options.window != 0 else 1
    if in_order < MAX_IN_ORDER_TO_PREORDER:
        yield {"preorders": True}
    if in_order < MAX_IN_ORDER_TO_WIDEN and options.beam == CountsOptions.beam:
        yield {"beam": 2 * options.beam}


def _has_trials(builder: SystemBuilder, seconds: float) -> bool:
    job = builder.job
    has_dev = builder.writes_sentences and len(job.data.dev) >= MIN_DEV_PAIRS
    return job.options.counts.trials and has_dev and job.budget.left() > seconds


def _objective(job: Job) -> Metric:
    is_mixed = job.options.metric == "auto" and job.metric_name in BLEU_SHARES
    return drafting_metric(BLEU_SHARES[job.metric_name]) if is_mixed else job.metric
