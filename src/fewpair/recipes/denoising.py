"""`--method denoising`: denoising with online back-translation (Lample et al. 2018)."""

from collections.abc import Iterator

from fewpair.models.neural.configs import TransformerConfig
from fewpair.recipes.job import Job, Outcome
from fewpair.recipes.mappings.studio import studio_for
from fewpair.training.unpaired.denoising import back_translation, denoising
from fewpair.training.unpaired.free_run import Relaxation

GREEDY = Relaxation(temperature=1, is_noisy=False, is_hard=True)


def run(job: Job) -> Iterator[Outcome]:
    with studio_for(job, TransformerConfig) as studio:
        studio.start()
        studio.learn([denoising(studio.mappings), back_translation(studio.free_run(GREEDY))])
        yield studio.outcome("denoising with online back-translation")
