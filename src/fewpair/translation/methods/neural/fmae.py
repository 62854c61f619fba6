"""`--method fmae`: a feature matching auto-encoder, from two or more texts, from pairs, or from both."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from fewpair.common import distributed
from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.common.types import DomainPair
from fewpair.neural.decoding.word_for_word import FEATURE
from fewpair.neural.models.configs import CopyingConfig, TransformerConfig
from fewpair.neural.training.likelihood import Examples, PairBatches
from fewpair.neural.training.loop import seeded
from fewpair.neural.training.optimiser import Slowed
from fewpair.neural.training.options import MatchingOptions
from fewpair.neural.training.unpaired.batch import DomainBatch, supervision, ways_in_turn
from fewpair.neural.training.unpaired.denoising import back_translation, denoising
from fewpair.neural.training.unpaired.feature_matching import FeatureMatching
from fewpair.neural.training.unpaired.free_run import Relaxation
from fewpair.neural.training.unpaired.token_matching import TokenMatching
from fewpair.scoring.system import System
from fewpair.translation.methods import counts
from fewpair.translation.methods.neural.mappings import UnsupervisedTrainer, unsupervised_training
from fewpair.translation.methods.neural.seq2seq import resumed_plan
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
COPYING_SHAPE = {"width": 96, "layers": 1, "heads": 2, "expansion": 2, "dropout": 0.0}
BACK_TRANSLATING_SHAPE = {"expansion": 2}
SLOW_BODY = {"learning_rate": 0.008, "warmup": 100, "decays": False, "clip": 100.0}
SLOW_BODY |= {"check_every": 250, "average": 0.05}
BODY_WARMUP = 1200
PAIRS_ALONE = 250  # Steps before back-translation, whose outputs would be noise until then.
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
    options = _settled(job)
    mapping = options.mapping
    with _training(job, options) as trainer:
        if mapping == "transformer":
            chosen = _train(job, options, trainer, _counts_as_teacher(job, options.warm_share))
            yield trainer.outcome(chosen, trainer.systems())
            return
        proposers = learn_tables(job, trainer, TABLES_ALONE_SHARE if mapping == "table" else TABLES_SHARE)
        tables = {way: System({"table": each}, weights={FEATURE: 1.0}) for way, each in proposers.items()}
        title = f"{TITLE} of word tables, from a random start"
        yield trainer.outcome(title, tables)
        if mapping == "both":
            chosen = _train(job, options, trainer, Teacher("word tables", lambda: tables, TEACHING_SHARE))
            rivals = (title, tables), (chosen, trainer.systems())
            scores = distributed.from_leader(
                lambda: [trainer.judge({way: each[way].best for way in each}) for _, each in rivals]
            )
            yield trainer.outcome(*rivals[scores.index(max(scores))])


def _settled(job: Job) -> MatchingOptions:
    """The options, with defaults from the run that is resumed or else by the data."""
    options, plan = job.options.matching, resumed_plan(job)
    additions = plan.get("additions") if options.additions is None else options.additions
    mapping = plan.get("mapping", "transformer") if options.mapping == "auto" else options.mapping
    return replace(options, additions=additions, mapping=mapping).settled(bool(job.data.pairs))


def _counts_as_teacher(job: Job, share: float | None) -> Teacher | None:
    def systems() -> dict[DomainPair, System]:
        return {way: each.system for way, each in counts.learn(job).directions.items()}

    return Teacher("counts", systems, share) if share else None


def _training(job: Job, options: MatchingOptions) -> AbstractContextManager[UnsupervisedTrainer]:
    has = options.has
    shape: dict[str, Any] = {
        "two_tables": not has("sharing"),
        "attention_temperature": None if has("plain-attention") else ATTENTION_TEMPERATURE,
    }
    if has("copying-start"):
        return unsupervised_training(job, CopyingConfig, False, **shape | COPYING_SHAPE)
    shape |= BACK_TRANSLATING_SHAPE if has("back-translation") else {}
    return unsupervised_training(job, TransformerConfig, not has("optimiser"), **shape)


def _train(job: Job, options: MatchingOptions, trainer: UnsupervisedTrainer, teacher: Teacher | None) -> str:
    """Train the Transformers. Returns what they then are."""
    mappings, scores = trainer.mappings, trainer.scores
    if max(options.layers) > mappings.config.layers:
        raise InputError(
            f"Option 'matching.layers' goes up to {mappings.config.layers}, the number of layers."
        )
    schedule: dict[str, Any] = {} if options.has("optimiser") else dict(AS_PUBLISHED)
    if options.has("slow-body"):
        schedule |= SLOW_BODY | {"slowed": Slowed(mappings.body(), options.body_pace, BODY_WARMUP)}
    if not (teacher and trainer.has_text and warm_start(job, trainer, teacher)):
        _match(job, options, trainer, schedule, is_warm=False)
        return TITLE
    warm = deepcopy(mappings.state_dict())
    _match(job, options, trainer, schedule | AFTER_A_WARM_START, is_warm=True)
    if scores[WARM_START] > scores[job.options.method]:
        mappings.load_state_dict(warm)
        return f"a network taught by {teacher.name}, which feature matching did not improve"
    return f"{TITLE}, started from {teacher.name}"


def _match(
    job: Job, options: MatchingOptions, trainer: UnsupervisedTrainer, schedule: dict[str, Any], is_warm: bool
) -> None:
    has_pairs = bool(job.data.pairs)
    relaxation = Relaxation(options.temperature, options.outputs == "gumbel", options.outputs != "soft")
    grows = options.has("growth") and not (has_pairs or is_warm)  # Which have taught all the tokens.
    free_run = trainer.free_run(relaxation, options.doubling if grows else None)
    with seeded(job.options.seed):
        matching = (TokenMatching if options.has("token-critic") else FeatureMatching)(free_run, options)
    matching.critics.requires_grad_(bool(options.penalty))
    objectives, first_step = matching.objectives(), None
    if options.has("back-translation"):
        objectives[0] = back_translation(trainer.mappings, free_run.shortlists)
        first_step = PAIRS_ALONE if has_pairs and not is_warm else 0
    if options.has("denoising") and not is_warm:  # It only gives the mappings a start.
        objectives.append(denoising(trainer.mappings, has_pairs))
    trainer.learn(objectives, [matching.critics], free_run.shortlists.advance, first_step, **schedule)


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
