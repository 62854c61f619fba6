"""Trains a classifier."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from fewpair.classification.finish import finish
from fewpair.classification.methods import Recipe, is_neural, recipe_for
from fewpair.classification.methods.zero_shot import name_hints, related_hints, seed_new_classes
from fewpair.classification.model import ClassifierModel
from fewpair.classification.options import ClassifierOptions
from fewpair.classification.prior import learn_prior
from fewpair.classification.stacking import is_clearly_worse, weigh
from fewpair.classification.task import Task
from fewpair.common.compute import thread_count
from fewpair.common.errors import InputError, require_extra
from fewpair.common.progress import log
from fewpair.common.progress import task as announce
from fewpair.corpus import Labelled
from fewpair.corpus.labels import label_key, spelled_as

EMBEDDED_AT_ONCE = 1000


def train_classifier(
    examples: Sequence[Labelled],
    options: ClassifierOptions,
    unlabelled: Sequence[str] = (),
    dev: Sequence[Labelled] = (),
) -> ClassifierModel:
    started = time.monotonic()
    recipe = recipe_for(options.method)
    if options.steps and not is_neural(options.method):
        log.warning("--steps limits only the LSTM methods, not %s.", options.method)
    if options.pretrained:
        require_extra("pretrained", "transformers", "--pretrained")
    with _torch_threads(options):
        model = _train(prepare(examples, options, unlabelled, dev), recipe)
    model.record["seconds"] = round(time.monotonic() - started, 1)
    return model


def _train(task: Task, recipe: Recipe) -> ClassifierModel:
    options, validated = task.options, recipe(task)
    stack, alone = weigh(task, validated), None
    if len(task.unlabelled) and not (options.new_classes or is_neural(options.method)):
        # Even the features depend on the unlabelled text, so a fair rival starts again without it.
        bare = task.without_unlabelled()
        alone = weigh(bare, bare_validated := recipe(bare))
        if is_clearly_worse(stack, alone):
            log.warning("The unlabelled text did harm on held-out labels, so the model leaves it out.")
            task, validated, stack = bare, bare_validated, alone
    model = finish(task, validated, stack)
    model.record["held_out"]["accuracy_without_unlabelled"] = alone.accuracy if alone else None
    return model


def prepare(
    examples: Sequence[Labelled],
    options: ClassifierOptions,
    unlabelled: Sequence[str],
    dev: Sequence[Labelled],
) -> Task:
    labels = _labels(examples, options.new_classes)
    dev = spelled_as(labels, dev)
    if strange := sorted({row.label for row in dev} - set(labels)):
        raise InputError(f"The dev data has the label '{strange[0]}', which the labelled data lacks.")
    hints = name_hints(labels, options.new_classes) + related_hints(options)
    task = Task.prepare(options, labels, examples, hints, unlabelled, dev)
    if options.pretrained:
        _add_encoder(task, str(options.pretrained))
    if options.new_classes:
        seed_new_classes(task)
    if options.prior == "learn":
        task.prior = learn_prior(task)
    return task


def _add_encoder(task: Task, name: str) -> None:
    """Texts are embedded now, where the wait can be shown, and are remembered."""
    from fewpair.classification.scorers.encoder import SentenceEncoder
    from fewpair.neural.models.devices import find_device
    from fewpair.neural.pretrained.model import Pretrained

    device = find_device(task.options.device)
    task.encoder = SentenceEncoder(Pretrained.fetch(name, "encoder"))
    task.encoder.pretrained.network.to(device)
    if len(task.sample) < len(task.unlabelled):
        log.info("The encoder reads a sample of %s unlabelled texts.", f"{len(task.sample):,}")
    rows = np.concatenate([task.labelled, task.hints, task.dev, task.reserved, task.sample])
    with announce("Embedding the texts", len(rows)) as advance:
        for start in range(0, len(rows), EMBEDDED_AT_ONCE):
            advance(len(task.embed(rows[start : start + EMBEDDED_AT_ONCE])))


def _torch_threads(options: ClassifierOptions) -> AbstractContextManager[None]:
    """A limit that was set before PyTorch was loaded has not reached it."""
    if not (options.pretrained or is_neural(options.method)):
        return nullcontext()
    import torch

    from fewpair.neural.models.devices import torch_threads

    return torch_threads(min(thread_count(), torch.get_num_threads()))


def _labels(examples: Sequence[Labelled], new_classes: Sequence[str]) -> list[str]:
    labels = sorted({row.label for row in examples})
    if not labels:
        raise InputError("There are no labelled texts to learn from.")
    for name in new_classes:
        if not name.strip():
            raise InputError("A new class needs a name.")
        if label_key(name) in map(label_key, labels):
            raise InputError(f"There is a class '{name}' already. A new class is one that has no examples.")
        labels.append(name)
    if len(labels) < 2:
        raise InputError(
            f"Every text has the label '{labels[0]}', and a classifier needs two classes or more. "
            "Add examples of another, or name one with --new-class."
        )
    return sorted(labels)
