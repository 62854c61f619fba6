"""Large models that others trained: `--pretrained NAME`, whose kind decides its job, and `--llm URL`."""

from collections.abc import Iterator

from fewpair.common.errors import InputError
from fewpair.translation.training.job import Job, Outcome, Recipe


def with_pretrained(recipe: Recipe, job: Job) -> Iterator[Outcome]:
    """The outcomes of `recipe`, and then those with the large models that the options name."""
    options = job.options
    if options.llm or options.llm_model:
        from fewpair.translation.methods.pretrained.chatting import with_chat_model

        recipe = with_chat_model(recipe, job)
    if options.pretrained is None:
        _refuse_options_for_translation_models(job)
        yield from recipe(job)
        return
    from fewpair.neural.pretrained.model import Pretrained

    model = Pretrained.fetch(options.pretrained, "language model", "encoder-decoder", "encoder")
    from fewpair.neural.models.devices import torch_threads
    from fewpair.translation.methods.pretrained import dictionary, reranking, translating

    if options.llm and model.role != "encoder":
        raise InputError(f"{model.name} and --llm would both choose the output. Give one of them.")
    with torch_threads(options.threads):
        if model.role == "encoder-decoder":
            yield from translating.run(job, options.pretrained, model)
            return
        _refuse_options_for_translation_models(job)
        run = reranking.run if model.role == "language model" else dictionary.run
        yield from run(job, model, recipe)


def _refuse_options_for_translation_models(job: Job) -> None:
    options = job.options
    if options.source_tag or options.target_tag:
        raise InputError("--source-tag and --target-tag need a translation model. Give --pretrained NAME.")
    if not (options.fine_tune or options.pretrained):
        raise InputError("--no-fine-tune is for a pretrained model. Give --pretrained NAME.")
