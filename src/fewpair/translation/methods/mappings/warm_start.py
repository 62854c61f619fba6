"""Starts the mappings off on what the counts make of each text (Artetxe et al. 2019)."""

from functools import partial

from fewpair.common import distributed
from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.common.types import DomainPair
from fewpair.neural.training.likelihood import Examples, PairBatches
from fewpair.neural.training.unpaired.batch import DomainBatch, supervision, ways_in_turn
from fewpair.translation.back_translation import SyntheticPairs
from fewpair.translation.job import Job, Outcome
from fewpair.translation.methods import counts
from fewpair.translation.methods.mappings.trainer import UnsupervisedTrainer
from fewpair.translation.methods.synthetic import examples_of, restore_round, save_round, with_real_pairs

NAME = "warm start"

# Measured by benchmarks.fmae.
MAX_LINES = 100_000
TOKENS_A_LINE = 10  # With --steps, a line is back-translated for so many tokens that will be trained on.
BACK_TRANSLATING_SHARE = 0.1


def start_from_counts(job: Job, trainer: UnsupervisedTrainer, by_counts: Outcome | None = None) -> bool:
    """Returns whether the counts had anything to teach."""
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
    trainer.train(NAME, [objective], batch, job.options.matching.warm_share)
    return True
