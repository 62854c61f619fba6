"""`--method latent`: a variational auto-encoder for each domain, with one prior over their codes."""

from collections.abc import Iterator

from fewpair.models.neural.configs import TransformerConfig
from fewpair.recipes.job import Job, Outcome
from fewpair.recipes.mappings.studio import studio_for
from fewpair.training.loop import seeded
from fewpair.training.unpaired.latent import LatentVariables


def run(job: Job) -> Iterator[Outcome]:
    with studio_for(job, TransformerConfig) as studio:
        studio.start()
        with seeded(job.options.seed):
            model = LatentVariables(studio.mappings, job.options.matching)
        studio.learn(model.objectives(), [model.log_variance])
        yield studio.outcome("a latent variable model")
