"""`--method fmae`: a feature matching auto-encoder, from two or more texts, from pairs, or from both."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

from fewpair.common import distributed
from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.common.types import DomainPair
from fewpair.neural.decoding.word_for_word import FEATURE
from fewpair.neural.models.configs import TransformerConfig
from fewpair.neural.training.likelihood import Examples, PairBatches
from fewpair.neural.training.loop import seeded
from fewpair.neural.training.unpaired.batch import DomainBatch, supervision, ways_in_turn
from fewpair.neural.training.unpaired.denoising import denoising
from fewpair.neural.training.unpaired.feature_matching import FeatureMatching
from fewpair.neural.training.unpaired.free_run import Relaxation
from fewpair.scoring.system import System
from fewpair.translation.methods import counts
from fewpair.translation.methods.neural.mappings import UnsupervisedTrainer, unsupervised_training
from fewpair.translation.methods.neural.synthetic import (
    examples_of,
    restore_round,
    save_round,
    with_real_pairs,
)
from fewpair.translation.methods.neural.word_tables import learn_tables
from fewpair.translation.training.back_translation import SyntheticPairs
from fewpair.translation.training.job import Job, Outcome

TITLE, WARM_START = "a feature matching auto-encoder", "warm start"
ATTENTION_TEMPERATURE = 0.1
AS_PUBLISHED = {"optimiser": "adam", "learning_rate": 0.001, "weight_decay": 0.0}

# Measured by benchmarks.fmae.
MAX_LINES = 100_000
TOKENS_A_LINE = 10  # With --steps, a line is back-translated for so many tokens that will be trained on.
# Each share is of the time then left.
BACK_TRANSLATING_SHARE, TABLES_SHARE, TABLES_ALONE_SHARE, TEACHING_SHARE = 0.1, 0.6, 0.95, 0.7
AFTER_A_WARM_START = {"learning_rate": 0.0007, "warmup": 20, "check_every": 50}


class Teacher(NamedTuple):
    """What the Transformers learn from first, for a share of the time."""

    name: str
    systems: Callable[[], Mapping[DomainPair, System]]
    share: float


def run(job: Job) -> Iterator[Outcome]:
    options = job.options.matching
    mapping = options.mapping
    if mapping == "auto":
        mapping = "both" if options.additions and not options.warm_share else "transformer"
    with matching_training(job) as trainer:
        if mapping == "transformer" or (options.mapping == "auto" and not trainer.has_text):
            chosen = train(job, trainer, counts_as_teacher(job))
            yield trainer.outcome(chosen, trainer.systems())
            return
        proposers = learn_tables(job, trainer, TABLES_ALONE_SHARE if mapping == "table" else TABLES_SHARE)
        tables = {way: System({"table": each}, weights={FEATURE: 1.0}) for way, each in proposers.items()}
        title = f"{TITLE} of word tables, from a random start"
        yield trainer.outcome(title, tables)
        if mapping == "both":
            chosen = train(job, trainer, Teacher("word tables", lambda: tables, TEACHING_SHARE))
            rivals = (title, tables), (chosen, trainer.systems())
            scores = distributed.from_leader(
                lambda: [trainer.judge({way: each[way].best for way in each}) for _, each in rivals]
            )
            yield trainer.outcome(*rivals[scores.index(max(scores))])


def counts_as_teacher(job: Job, by_counts: Outcome | None = None) -> Teacher | None:
    def systems() -> dict[DomainPair, System]:
        return {way: each.system for way, each in (by_counts or counts.learn(job)).directions.items()}

    options = job.options.matching
    return (
        Teacher("counts", systems, options.warm_share)
        if "counts" in options.additions and options.warm_share
        else None
    )


def matching_training(job: Job) -> AbstractContextManager[UnsupervisedTrainer]:
    options = job.options.matching
    temperature = None if "plain-attention" in options.additions else ATTENTION_TEMPERATURE
    shares = "sharing" in options.additions
    as_published = "optimiser" not in options.additions
    return unsupervised_training(
        job, TransformerConfig, as_published, two_tables=not shares, attention_temperature=temperature
    )


def train(job: Job, trainer: UnsupervisedTrainer, teacher: Teacher | None) -> str:
    """Train the Transformers. Returns what they then are."""
    options, mappings, scores = job.options.matching, trainer.mappings, trainer.scores
    if max(options.layers) > mappings.config.layers:
        raise InputError(
            f"Option 'matching.layers' goes up to {mappings.config.layers}, the number of layers."
        )
    schedule: dict[str, Any] = {} if "optimiser" in options.additions else dict(AS_PUBLISHED)
    if teacher and not (trainer.has_text and warm_start(job, trainer, teacher)):
        teacher = None
    warm = deepcopy(mappings.state_dict())

    relaxation = Relaxation(options.temperature, options.outputs == "gumbel", options.outputs != "soft")
    with seeded(job.options.seed):
        matching = FeatureMatching(trainer.free_run(relaxation), options)
    # Denoising only gives the mappings a start, which they may have had.
    helping = [denoising(mappings)] if "denoising" in options.additions and not teacher else []
    schedule |= AFTER_A_WARM_START if teacher else {}
    trainer.learn([*matching.objectives(), *helping], [matching.critics], **schedule)

    if not teacher:
        return TITLE
    if scores[WARM_START] > scores[job.options.method]:
        mappings.load_state_dict(warm)
        return f"a network taught by {teacher.name}, which feature matching did not improve"
    return f"{TITLE}, started from {teacher.name}"


def warm_start(job: Job, trainer: UnsupervisedTrainer, teacher: Teacher) -> bool:
    """Train on the teacher's back-translations (Artetxe et al. 2019). Returns whether there were any."""
    options, encode = job.options.network, partial(Examples.of, trainer.subwords)
    batches_a_step = options.accumulate * distributed.size()
    sides = {way: SyntheticPairs(job.data.domains[way[1]].text) for way in trainer.ways}
    if not restore_round(trainer.setup, list(sides.values())):
        try:
            teachers = teacher.systems()
        except InputError as error:
            log.warning(f"The {teacher.name} give no warm start, so the mappings begin at random. {error}")
            return False
        seconds = BACK_TRANSLATING_SHARE * job.budget.left() / len(sides)
        tokens = (job.options.steps or MAX_LINES) * batches_a_step * options.batch_tokens
        lines = min(MAX_LINES * batches_a_step, tokens // len(sides) // TOKENS_A_LINE + 1)
        for (source, target), side in sides.items():
            side.renew(teachers[target, source].best, lines, seconds)
        save_round(trainer.setup, 1, list(sides.values()))
    batches: dict[DomainPair, PairBatches] = {}
    for way, side in sides.items():
        examples = with_real_pairs(examples_of(side, encode), encode(job.data.between(*way).pairs))
        if not examples.sources.size:
            log.warning("--minutes left no time for a warm start, so the mappings begin at random.")
            return False
        batches[way] = trainer.batches(examples, len(batches))

    def batch(number: int) -> DomainBatch:
        ways, own_number = ways_in_turn(len(trainer.texts), number), number // (len(trainer.texts) - 1)
        return DomainBatch(number, pairs={way: batches[way](own_number) for way in ways})

    objective = supervision(trainer.mappings, 1, options.label_smoothing)
    trainer.train(WARM_START, [objective], batch, teacher.share)
    return True
