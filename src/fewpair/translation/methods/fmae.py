"""`--method fmae`: a feature matching auto-encoder, from two or more texts, from pairs, or from both."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from copy import deepcopy
from functools import partial
from typing import Any

from fewpair.common import distributed
from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.common.types import DomainPair
from fewpair.neural.models.configs import TransformerConfig
from fewpair.neural.training.likelihood import Examples, PairBatches
from fewpair.neural.training.loop import seeded
from fewpair.neural.training.unpaired.batch import DomainBatch, supervision, ways_in_turn
from fewpair.neural.training.unpaired.denoising import denoising
from fewpair.neural.training.unpaired.feature_matching import FeatureMatching
from fewpair.neural.training.unpaired.free_run import Relaxation
from fewpair.translation.back_translation import SyntheticPairs
from fewpair.translation.job import Job, Outcome
from fewpair.translation.methods import counts
from fewpair.translation.methods.mappings import UnsupervisedTrainer, unsupervised_training
from fewpair.translation.methods.synthetic import examples_of, restore_round, save_round, with_real_pairs

TITLE, WARM_START = "a feature matching auto-encoder", "warm start"
ATTENTION_TEMPERATURE = 0.1
AS_PUBLISHED = {"optimiser": "adam", "learning_rate": 0.001, "weight_decay": 0.0}

# Measured by benchmarks.fmae.
MAX_LINES = 100_000
TOKENS_A_LINE = 10  # With --steps, a line is back-translated for so many tokens that will be trained on.
BACK_TRANSLATING_SHARE = 0.1
AFTER_A_WARM_START = {"learning_rate": 0.0007, "warmup": 20, "check_every": 50}


def run(job: Job) -> Iterator[Outcome]:
    with matching_training(job) as trainer:
        chosen, tried = train(job, trainer)
        yield trainer.outcome(chosen, tried=tried)


def matching_training(job: Job) -> AbstractContextManager[UnsupervisedTrainer]:
    options = job.options.matching
    temperature = None if "plain-attention" in options.additions else ATTENTION_TEMPERATURE
    shares = "sharing" in options.additions
    as_published = "optimiser" not in options.additions
    return unsupervised_training(
        job, TransformerConfig, as_published, two_tables=not shares, attention_temperature=temperature
    )


def train(
    job: Job, trainer: UnsupervisedTrainer, by_counts: Outcome | None = None
) -> tuple[str, dict[str, float]]:
    """Returns what the mappings then are, and the score of each stage."""
    options, mappings, scores = job.options.matching, trainer.mappings, trainer.scores
    if max(options.layers) > mappings.config.layers:
        raise InputError(
            f"Option 'matching.layers' goes up to {mappings.config.layers}, the number of layers."
        )
    schedule: dict[str, Any] = {} if "optimiser" in options.additions else dict(AS_PUBLISHED)
    is_warm = (
        "counts" in options.additions and trainer.has_text and start_from_counts(job, trainer, by_counts)
    )
    warm = deepcopy(mappings.state_dict())

    relaxation = Relaxation(options.temperature, options.outputs == "gumbel", options.outputs != "soft")
    with seeded(job.options.seed):
        matching = FeatureMatching(trainer.free_run(relaxation), options)
    # Denoising only gives the mappings a start, which they may have had.
    helping = [denoising(mappings)] if "denoising" in options.additions and not is_warm else []
    schedule |= AFTER_A_WARM_START if is_warm else {}
    trainer.learn([*matching.objectives(), *helping], [matching.critics], **schedule)

    tried = {name: round(100 * score, 2) for name, score in scores.items()}
    if not is_warm:
        return TITLE, tried
    if scores[WARM_START] > scores[job.options.method]:
        mappings.load_state_dict(warm)
        return "a network taught by counts, which feature matching did not improve", tried
    return f"{TITLE}, started from counts", tried


def start_from_counts(job: Job, trainer: UnsupervisedTrainer, by_counts: Outcome | None = None) -> bool:
    """Train on what the counts make of each text (Artetxe et al. 2019), if they have anything to teach."""
    options, encode = job.options.network, partial(Examples.of, trainer.subwords)
    batches_a_step = options.accumulate * distributed.size()
    sides = {way: SyntheticPairs(job.data.domains[way[1]].text) for way in trainer.ways}
    if not restore_round(trainer.setup, list(sides.values())):
        try:
            teachers = (by_counts or counts.learn(job)).directions
        except InputError as error:
            log.warning(f"The counts give no warm start, so the mappings begin at random. {error}")
            return False
        seconds = BACK_TRANSLATING_SHARE * job.budget.left() / len(sides)
        tokens = (job.options.steps or MAX_LINES) * batches_a_step * options.batch_tokens
        lines = min(MAX_LINES * batches_a_step, tokens // len(sides) // TOKENS_A_LINE + 1)
        for (source, target), side in sides.items():
            side.renew(teachers[target, source].system.best, lines, seconds)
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
    trainer.train(WARM_START, [objective], batch, job.options.matching.warm_share)
    return True
