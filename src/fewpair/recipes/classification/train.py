"""Trains a classifier."""

import time
from collections.abc import Sequence

from fewpair.classifier import ClassifierModel, label_key, spelled_as
from fewpair.corpus import Labelled
from fewpair.errors import InputError
from fewpair.progress import log
from fewpair.recipes.classification.finish import finish
from fewpair.recipes.classification.methods import is_neural, recipe_for
from fewpair.recipes.classification.options import ClassifierOptions
from fewpair.recipes.classification.prior import learn_prior
from fewpair.recipes.classification.stacking import is_clearly_worse, weigh
from fewpair.recipes.classification.task import Task
from fewpair.recipes.classification.zero_shot import name_hints, related_hints, seed_new_classes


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
    task = prepare(examples, options, unlabelled, dev)
    validated = recipe(task)
    stack, alone = weigh(task, validated), None
    if len(task.unlabelled) and not (options.new_classes or is_neural(options.method)):
        # Even the features depend on the unlabelled text, so a fair rival starts again without it.
        bare = task.without_unlabelled()
        alone = weigh(bare, bare_validated := recipe(bare))
        if is_clearly_worse(stack, alone):
            log.warning("The unlabelled text did harm on held-out labels, so the model leaves it out.")
            task, validated, stack = bare, bare_validated, alone
    model = finish(task, validated, stack)
    model.record["held_out"]["accuracy_without_unlabelled"] = alone and alone.accuracy
    model.record["seconds"] = round(time.monotonic() - started, 1)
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
    if options.new_classes:
        seed_new_classes(task)
    if options.prior == "learn":
        task.prior = learn_prior(task)
    return task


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
