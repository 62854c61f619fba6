"""`--method cross-aligned`: the cross-aligned auto-encoder of Shen et al. 2017."""

from collections.abc import Iterator

from fewpair.models.neural.configs import GruConfig
from fewpair.recipes.job import Job, Outcome
from fewpair.recipes.mappings.studio import studio_for
from fewpair.training.loop import seeded
from fewpair.training.unpaired.cross_aligned import RELAXATION, CrossAlignment


def run(job: Job) -> Iterator[Outcome]:
    with studio_for(job, GruConfig) as studio:
        studio.start()
        with seeded(job.options.seed):
            model = CrossAlignment(studio.free_run(RELAXATION), job.options.matching.penalty)
        studio.learn(model.objectives(), [model.discriminators], optimiser="adam", learning_rate=0.008)
        yield studio.outcome("a cross-aligned auto-encoder")
