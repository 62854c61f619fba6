"""Chooses a phrase-based system's design by trials on the dev pairs, and tunes it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from fewpair.common.progress import task
from fewpair.phrase_based.calibration import (
    MIN_DEV_PAIRS,
    at_reference_length,
    drafting_metric,
    with_word_biases,
)
from fewpair.phrase_based.decoder.proposer import PhraseProposer
from fewpair.phrase_based.preordering import share_in_order
from fewpair.scoring.overlap import Metric
from fewpair.scoring.protocols import parts_of, with_parts
from fewpair.scoring.system import System
from fewpair.scoring.tune import tune
from fewpair.translation.back_translation import SyntheticPairs
from fewpair.translation.job import Job, Trained
from fewpair.translation.monolingual import MonolingualCorpus
from fewpair.translation.options import CountsOptions
from fewpair.translation.phrase_system import Design, SystemBuilder

MAX_DEV_PAIRS, TRIAL_DEV_PAIRS = 1000, 300
TUNING_SECONDS, TRIAL_SECONDS, BACK_TRANSLATION_SECONDS = 10, 40, 90
# These were set on the dev files of the captions and of the five real sets.
STEM_LENGTHS = (6, 4)
# Of pairs of words, 0.9 keep their order between English and German, and 0.7 between English and Hindi.
MAX_IN_ORDER_TO_PREORDER, MAX_IN_ORDER_TO_WIDEN = 0.9, 0.8
WIDE_BEAM = 24
MIN_GAIN = 0.001  # Of the metric, for a design that takes more work.
BLEU_SHARES = {"bleu": 0.6, "chrf": 0.25}
CANDIDATES = 30
BACK_TRANSLATED_LINES, MAX_PAIRS_TO_BACK_TRANSLATE = 8000, 600


@dataclass(frozen=True)
class Tuned:
    builder: SystemBuilder
    design: Design
    system: System

    @classmethod
    def of(cls, builder: SystemBuilder, design: Design, rounds: int = 3) -> "Tuned":
        job = builder.job
        dev, rounds = job.data.dev[:MAX_DEV_PAIRS], rounds if job.budget.left() > TUNING_SECONDS else 1
        if not builder.writes_sentences:
            return cls(builder, design, tune(builder.system(design), dev, job.metric, rounds))
        calibrate = partial(at_reference_length, dev=dev)
        return cls(
            builder,
            design,
            tune(builder.system(design), dev, _objective(builder.job), rounds, CANDIDATES, calibrate),
        )

    def score(self) -> float:
        sources, references = zip(*self.builder.job.data.dev[:MAX_DEV_PAIRS], strict=True)
        return _objective(self.builder.job)(self.system.best(sources), references)

    def with_back_translation(self, opposite: System) -> "Tuned":
        """If it wins. The targets are real and the sources made up, so mistakes are learned only as input."""
        job, text = self.builder.job, self.builder.job.data.target_text
        is_few = len(job.data.pairs) <= MAX_PAIRS_TO_BACK_TRANSLATE and len(text) >= BACK_TRANSLATED_LINES
        if not (is_few and _has_trials(self.builder, BACK_TRANSLATION_SECONDS)):
            return self
        synthetic = SyntheticPairs(text[:: len(text) // BACK_TRANSLATED_LINES])
        synthetic.renew(opposite.best, BACK_TRANSLATED_LINES)
        taught = Tuned.of(self.builder, replace(self.design, back_translated=synthetic.pairs()))
        return taught if taught.score() > self.score() + MIN_GAIN else self

    def trained(self) -> Trained:
        """The word biases fit the dev pairs closely, so scores and confidence are measured without them."""
        builder, job = self.builder, self.builder.job
        kept = self.system
        if builder.writes_sentences and job.budget.left() > TUNING_SECONDS:
            kept = with_word_biases(kept, job.data.dev[:MAX_DEV_PAIRS])
        if job.data.held_out:
            whole = replace(job, data=job.data.whole())
            source = (
                MonolingualCorpus.of(whole, whole.data.all_source_lines(), builder.source.tokeniser)
                if builder.names
                else builder.source
            )
            target = MonolingualCorpus.of(whole, whole.data.all_target_lines(), builder.target.tokeniser)
            refitted = SystemBuilder(whole, source, target, builder.dictionary).system(self.design)
            biases = next(parts_of(kept, PhraseProposer)).word_biases
            refitted = with_parts(refitted, PhraseProposer, lambda part: replace(part, word_biases=biases))
            kept = replace(refitted, weights=kept.weights)
        return Trained(self.system, kept, builder.source.model)


def choose_design(builder: SystemBuilder) -> Design:
    """One choice at a time, each beside the best so far, with the starting weights."""
    best = first_design(builder)
    if not _has_trials(builder, TRIAL_SECONDS):
        return best
    dev, objective = builder.job.data.dev[:TRIAL_DEV_PAIRS], _objective(builder.job)

    def score(design: Design) -> float:
        return objective(at_reference_length(builder.system(design), dev)[1], [target for _, target in dev])

    changes = list(_changes(builder, best))
    with task("Trying stems and word orders", len(changes)) as advance:
        best_score = score(best) if changes else 0.0
        for change in changes:
            design = replace(best, **change)
            if (found := score(design)) > best_score + MIN_GAIN:
                best, best_score = design, found
            advance(1)
    return best


def first_design(builder: SystemBuilder) -> Design:
    return Design(STEM_LENGTHS[0] if builder.source.morphology and builder.writes_sentences else None)


def _changes(builder: SystemBuilder, first: Design) -> Iterator[dict[str, Any]]:
    if first.stem_length:
        yield from ({"stem_length": length} for length in (None, *STEM_LENGTHS[1:]))
    options = builder.job.options.counts
    in_order = share_in_order(*builder.aligned(first)) if options.window != 0 else 1
    if in_order < MAX_IN_ORDER_TO_PREORDER:
        yield {"preorders": True}
    if in_order < MAX_IN_ORDER_TO_WIDEN and options.beam == CountsOptions.beam:
        yield {"beam": WIDE_BEAM}


def _has_trials(builder: SystemBuilder, seconds: float) -> bool:
    job = builder.job
    return builder.writes_sentences and len(job.data.dev) >= MIN_DEV_PAIRS and job.budget.left() > seconds


def _objective(job: Job) -> Metric:
    is_mixed = job.options.metric == "auto" and job.metric_name in BLEU_SHARES
    return drafting_metric(BLEU_SHARES[job.metric_name]) if is_mixed else job.metric
