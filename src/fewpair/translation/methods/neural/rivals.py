"""The methods that the paper on feature matching compares itself with, and the one that it must face."""

from collections.abc import Iterator

from fewpair.neural.models.configs import GruConfig, TransformerConfig
from fewpair.neural.training.loop import seeded
from fewpair.neural.training.unpaired.denoising import back_translation, denoising
from fewpair.neural.training.unpaired.free_run import Relaxation
from fewpair.neural.training.unpaired.rivals import (
    RELAXATION,
    CrossAlignment,
    LatentMatching,
    LatentVariables,
)
from fewpair.translation.methods.neural.mappings import unsupervised_training
from fewpair.translation.training.job import Job, Outcome

GREEDY = Relaxation(temperature=1, is_noisy=False, is_hard=True)


def run_denoising(job: Job) -> Iterator[Outcome]:
    """`--method denoising`: denoising with online back-translation (Lample et al. 2018)."""
    with unsupervised_training(job, TransformerConfig) as trainer:
        round_trip = back_translation(trainer.mappings, trainer.free_run(GREEDY).shortlists)
        trainer.learn([denoising(trainer.mappings, bool(job.data.pairs)), round_trip], back_translates_from=0)
        yield trainer.outcome("denoising with online back-translation", trainer.systems())


def run_latent(job: Job) -> Iterator[Outcome]:
    """`--method latent`: a variational auto-encoder for each domain, with one prior over their codes."""
    with unsupervised_training(job, TransformerConfig) as trainer:
        with seeded(job.options.seed):
            model = LatentVariables(trainer.mappings, job.options.matching)
        trainer.learn(model.objectives(), [model.log_variance])
        yield trainer.outcome("a latent variable model", trainer.systems())


def run_latent_matching(job: Job) -> Iterator[Outcome]:
    """`--method latent-matching`: an auto-encoder for each domain, with a critic on their codes."""
    with unsupervised_training(job, TransformerConfig) as trainer:
        with seeded(job.options.seed):
            model = LatentMatching(trainer.mappings, job.options.matching)
        trainer.learn(model.objectives(), [model.critics])
        yield trainer.outcome("latent variable matching", trainer.systems())


def run_cross_aligned(job: Job) -> Iterator[Outcome]:
    """`--method cross-aligned`: the cross-aligned auto-encoder of Shen et al. 2017."""
    with unsupervised_training(job, GruConfig) as trainer:
        with seeded(job.options.seed):
            model = CrossAlignment(trainer.free_run(RELAXATION), job.options.matching.penalty)
        trainer.learn(model.objectives(), [model.discriminators], optimiser="adam", learning_rate=0.004)
        yield trainer.outcome("a cross-aligned auto-encoder", trainer.systems())
