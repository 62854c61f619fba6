"""`--pretrained NAME` for translators. The kind of model that is named decides what becomes of it."""

from collections.abc import Iterator

from fewpair.translation.job import Job, Outcome, Recipe


def with_pretrained(recipe: Recipe, job: Job) -> Iterator[Outcome]:
    if job.options.pretrained is None:
        yield from recipe(job)
        return
    from fewpair.neural.pretrained.model import Pretrained

    model = Pretrained.fetch(job.options.pretrained, "language model", "encoder-decoder")
    from fewpair.neural.models.devices import torch_threads
    from fewpair.translation.methods.pretrained import fine_tuning, reranking

    with torch_threads(job.options.threads):
        if model.role == "language model":
            yield from reranking.run(job, model, recipe)
        else:
            yield from fine_tuning.run(job, model)
