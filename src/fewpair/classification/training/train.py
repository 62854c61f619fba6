"""Trains a classifier: prepares the task, runs a method's recipe, and joins its members into a model."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

import numpy as np

from fewpair.classification.features.documents import without_optional_marks
from fewpair.classification.methods import Recipe, is_neural, recipe_for
from fewpair.classification.methods.discriminative import ridge
from fewpair.classification.methods.zero_shot import name_hints, related_hints, seed_new_classes
from fewpair.classification.model import ClassifierModel
from fewpair.classification.options import LINEAR_METHODS, ClassifierOptions
from fewpair.classification.scores import f1_scores
from fewpair.classification.training.finish import finish
from fewpair.classification.training.prior import looks_balanced, set_prior
from fewpair.classification.training.stacking import SHOWS_SHARES, is_clearly_worse, weigh
from fewpair.classification.training.task import NO_LABEL, Task
from fewpair.common.compute import Floats, Ints, thread_count
from fewpair.common.errors import InputError, require_extra
from fewpair.common.progress import log
from fewpair.common.progress import task as announce
from fewpair.corpus.answers.labels import Example, label_key, labels_of, spelled_as

EMBEDDED_AT_ONCE = 1000
MIN_FOR_OUTLOOK = 30


def train_classifier(
    examples: Sequence[Example],
    options: ClassifierOptions,
    unlabelled: Sequence[str] = (),
    dev: Sequence[Example] = (),
    weights: Floats | None = None,
) -> ClassifierModel:
    """`weights` says how much each of the `examples` counts, relative to the others."""
    started = time.monotonic()
    recipe = recipe_for(options.method)
    if options.steps and not is_neural(options.method):
        log.warning("--steps limits only the LSTM methods, not %s.", options.method)
    if weights is not None and np.ptp(weights) and options.method not in LINEAR_METHODS:
        raise InputError(f"The method {options.method} cannot weigh examples. Use auto, or no sample_weight.")
    if options.pretrained:
        require_extra("pretrained", "transformers", "--pretrained")
    with _torch_threads(options):
        model = _train(prepare(examples, options, unlabelled, dev, weights=weights), recipe)
    model.record["options"]["new_classes"] = options.new_classes  # Not those that a codebook added
    if never := model.record["never_predicted"]:
        log.warning(
            "The model never predicts %s. Label more texts of that kind.", ", ".join(map(repr, never))
        )
    model.record["seconds"] = round(time.monotonic() - started, 1)
    return model


def _train(task: Task, recipe: Recipe) -> ClassifierModel:
    options, validated = task.options, recipe(task)
    stack, alone = weigh(task, validated), None
    if len(task.unlabelled) and not (options.new_classes or is_neural(options.method)):
        # Even the features and the prior depend on the unlabelled text, so a fair rival starts afresh.
        set_prior(bare := task.without_unlabelled())
        alone = weigh(bare, bare_validated := recipe(bare))
        if is_clearly_worse(stack, alone):
            log.warning("The unlabelled text did harm on held-out labels, so the model leaves it out.")
            task, validated, stack = bare, bare_validated, alone
    model = finish(task, validated, stack)
    scores = model.record["held_out"]
    scores["accuracy_without_unlabelled"] = alone.accuracy(stack.importance) if alone else None
    if len(stack.overlaps) >= MIN_FOR_OUTLOOK:
        scores["gain_from_doubling"] = min(_gain_from_doubling(task), 100 - scores["macro_f1"])
    return model


def _gain_from_doubling(task: Task) -> float:
    """The held-out macro F1 of ridge regression on the training labels, less that on either half of them."""
    random, real = np.random.default_rng(task.options.seed), slice(task.label_count)

    def predict(rows: Ints, held_out: Ints) -> Floats:
        rows = np.concatenate([rows, task.hints])
        texts, targets = task.matrix[rows], task.targets(rows)[:, real]
        used = np.unique(texts.indices)
        return np.asarray(
            task.matrix[held_out][:, used] @ ridge(texts[:, used], targets - targets.mean(axis=0))
        )

    def macro_f1(folds: Sequence[Floats]) -> float:
        scores = np.concatenate(folds)
        ranks = (-scores).argsort(axis=0).argsort(axis=0)  # Each class gets as many texts as it has.
        return float(f1_scores(truth, ranks < truth.sum(axis=0), np.ones(len(truth)))["macro_f1"])

    truth, by_fold = task.indicators[np.concatenate([held for _, held in task.splits]), real], []
    for train, held_out in task.splits:
        rows = train[np.lexsort([random.random(len(train)), task.classes[train]])]
        by_fold.append([predict(part, held_out) for part in (rows, rows[::2], rows[1::2])])
    whole, *halves = map(macro_f1, zip(*by_fold, strict=True))
    return whole - float(np.mean(halves))


def prepare(
    examples: Sequence[Example],
    options: ClassifierOptions,
    unlabelled: Sequence[str],
    dev: Sequence[Example],
    all_folds: bool = False,
    weights: Floats | None = None,
) -> Task:
    examples = spelled_as(list(options.classes), examples)
    options = _with_codebook(options, examples)
    labels = _labels(examples, options)
    dev = spelled_as(labels, dev)
    if strange := sorted({label for row in dev for label in labels_of(row)} - set(labels)):
        raise InputError(f"The dev data has the label '{strange[0]}', which the labelled data lacks.")
    hints = name_hints(labels, options) + related_hints(options)
    if not all(map(labels_of, [*examples, *dev])):
        labels.append(NO_LABEL)
    examples, named, dev = (
        [row._replace(text=without_optional_marks(row.text)) for row in rows]
        for rows in (examples, hints, dev)
    )
    pool = list(map(without_optional_marks, unlabelled))
    task = Task.prepare(options, labels, examples, named, pool, dev, all_folds)
    if weights is not None:
        task.weights[task.labelled] = weights / weights.mean()
    if options.pretrained:
        _add_encoder(task, str(options.pretrained))
    if options.new_classes:
        seed_new_classes(task)
    set_prior(task)
    return task


def _with_codebook(options: ClassifierOptions, examples: Sequence[Example]) -> ClassifierOptions:
    """A class of the codebook that has no examples is sought in the text, unless a sample lacks it."""
    counts = Counter(label for row in examples for label in labels_of(row))
    if options.classes and (strange := sorted(counts.keys() - options.classes.keys())):
        log.warning("These labels are not in the codebook: %s.", ", ".join(map(repr, strange)))
    missing = [name for name in options.classes if name not in counts and name not in options.new_classes]
    is_sample = not looks_balanced(np.array([*counts.values()]))
    if is_sample and len(examples) >= SHOWS_SHARES * len(options.classes):
        described = {name: options.classes[name] or name for name in missing}
        return replace(options, classes=options.classes | described)
    return replace(options, new_classes=[*options.new_classes, *missing])


def _add_encoder(task: Task, name: str) -> None:
    """Texts are embedded now, where the wait can be shown, and are remembered."""
    from fewpair.classification.scorers.encoder import SentenceEncoder
    from fewpair.neural.models.devices import find_device

    device = find_device(task.options.device)
    task.encoder = SentenceEncoder.fetch(name)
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


def _labels(examples: Sequence[Example], options: ClassifierOptions) -> list[str]:
    new_classes = options.new_classes
    labels = sorted(
        {label for row in examples for label in labels_of(row)} | {*options.classes} - {*new_classes}
    )
    if not labels and not options.classes:
        raise InputError("There are no labelled texts to learn from.")
    for name in new_classes:
        if not name.strip():
            raise InputError("A new class needs a name.")
        if label_key(name) in map(label_key, labels):
            raise InputError(f"There is a class '{name}' already. A new class is one that has no examples.")
        labels.append(name)
    if len(labels) < 2 and all(map(labels_of, examples)):
        raise InputError(
            f"Every text has the label '{labels[0]}', and a classifier needs two classes or more. "
            "Add examples of another, or name one with --new-class. "
            "A label such as -1 or NA counts as missing, unless --classes lists it."
        )
    return sorted(labels)
