"""`--method latent-matching`: an auto-encoder for each domain, with a critic on their codes."""

from collections.abc import Iterator

from fewpair.models.neural.configs import TransformerConfig
from fewpair.recipes.job import Job, Outcome
from fewpair.recipes.mappings.studio import studio_for
from fewpair.training.loop import seeded
from fewpair.training.unpaired.latent import LatentMatching


def run(job: Job) -> Iterator[Outcome]:
    with studio_for(job, TransformerConfig) as studio:
        studio.start()
        with seeded(job.options.seed):
            model = LatentMatching(studio.mappings, job.options.matching)
        studio.learn(model.objectives(), [model.critics])
        yield studio.outcome("latent variable matching")
