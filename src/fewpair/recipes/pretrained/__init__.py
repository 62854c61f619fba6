"""`--pretrained NAME` for translators. The kind of model that is named decides what becomes of it."""

from collections.abc import Iterator

from fewpair.recipes.job import Job, Outcome, Recipe


def with_pretrained(recipe: Recipe, job: Job) -> Iterator[Outcome]:
    if job.options.pretrained is None:
        yield from recipe(job)
        return
    from fewpair.models.pretrained.model import Pretrained

    model = Pretrained.fetch(job.options.pretrained, "language model", "encoder-decoder")
    from fewpair.models.neural.devices import torch_threads
    from fewpair.recipes.pretrained import fine_tuning, reranking

    with torch_threads(job.options.threads):
        if model.role == "language model":
            yield from reranking.run(job, model, recipe)
        else:
            yield from fine_tuning.run(job, model)
