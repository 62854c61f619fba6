"""The neural stage of `--method auto` for two languages without pairs."""

from dataclasses import replace

from fewpair.common.types import DomainPair
from fewpair.neural.decoding.proposers import NeuralRescorer
from fewpair.neural.models.configs import TransformerConfig
from fewpair.translation.methods.neural import fmae
from fewpair.translation.methods.neural.hybrid import MIXES, START_WEIGHTS, joined
from fewpair.translation.methods.neural.mappings import UnsupervisedTrainer, unsupervised_training
from fewpair.translation.training.combination import COUNTS
from fewpair.translation.training.job import Job, Outcome, Trained
from fewpair.translation.training.selection import CLEAR_GAIN

SECONDS_TO_CHOOSE = 60


def improve(job: Job, by_counts: Outcome) -> Outcome:
    """A network learns from the counts' back-translations, and the round trip chooses a mix of the two."""
    job = job.reserving(SECONDS_TO_CHOOSE)
    systems = {way: each.system for way, each in by_counts.directions.items()}
    with unsupervised_training(job, TransformerConfig) as trainer:
        if not fmae.warm_start(job, trainer, fmae.Teacher(COUNTS, lambda: systems, share=1.0)):
            return by_counts
        tried = {COUNTS: by_counts.directions}
        tried |= {name: _mix(job, trainer, by_counts, is_pooled) for name, is_pooled in MIXES.items()}
        scores = {
            name: trainer.criterion({way: each.system.best for way, each in directions.items()})
            for name, directions in tried.items()
        }
        chosen = max(scores, key=lambda name: scores[name] + CLEAR_GAIN * (name == COUNTS))
        record = by_counts.record | trainer.record()
        record["tried"] = trainer.tried() | {name: round(100 * score, 2) for name, score in scores.items()}
        if chosen != COUNTS:
            record |= {
                "chosen": f"{chosen}, without pairs",
                "checks": {trainer.criterion.name: scores[chosen]},
            }
        return Outcome(tried[chosen], record)


def _mix(
    job: Job, trainer: UnsupervisedTrainer, by_counts: Outcome, is_pooled: bool
) -> dict[DomainPair, Trained]:
    networks = {way: trainer.proposer(way) for way in trainer.ways}
    mixed = {}
    for (source, target), counts in by_counts.directions.items():
        channel = NeuralRescorer(networks[target, source].model, "channel")
        system = joined(counts.system, networks[source, target], channel, START_WEIGHTS, is_pooled)
        mixed[source, target] = replace(counts, system=system)
    return mixed
