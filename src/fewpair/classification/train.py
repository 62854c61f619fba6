"""Trains a classifier: prepares the task, runs a method's recipe, and joins its members into a model."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from fewpair.classification.methods import Recipe, is_neural, recipe_for
from fewpair.classification.methods.self_training import match_prior
from fewpair.classification.methods.zero_shot import name_hints, related_hints, seed_new_classes
from fewpair.classification.model import ClassifierModel
from fewpair.classification.options import ClassifierOptions
from fewpair.classification.prior import learn_prior
from fewpair.classification.record import Record
from fewpair.classification.scorers import ClassScorer
from fewpair.classification.scorers.familiarity import STATISTIC_WEIGHTS, Familiarity, TextModel
from fewpair.classification.scorers.features import LinearScorer
from fewpair.classification.scorers.gaussian import Centres
from fewpair.classification.scorers.ngram_bayes import Rehearsal
from fewpair.classification.stacking import Members, Stack, Validated, is_clearly_worse, weigh
from fewpair.classification.task import NO_CLASS, Task
from fewpair.common.compute import Floats, Ints, thread_count
from fewpair.common.errors import InputError, require_extra
from fewpair.common.progress import log
from fewpair.common.progress import task as announce
from fewpair.corpus import Labelled
from fewpair.corpus.labels import label_key, spelled_as
from fewpair.ngram.kneser_ney import estimate_ngrams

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


ORDER = 2
REHEARSED_POOL = 5000
BALANCED_FROM = 20
"""The unlabelled texts a class from which their shares can be trusted to follow the prior."""


def finish(task: Task, validated: Validated, stack: Stack, judged: Ints | None = None) -> ClassifierModel:
    """Familiarity is measured against the held-out rows of the `judged` classes, or of all."""
    scorers, weights, bias = _combine(validated.members, stack)

    def scores(rows: Ints) -> Floats:
        return np.tensordot(weights, [task.scores(each, rows) for each in scorers], axes=1)

    pool = task.sample
    on_pool = scores(pool)
    if len(pool) >= BALANCED_FROM * task.class_count:
        bias = match_prior(on_pool, task.prior, bias)[1]
    classes = task.classes.copy()
    classes[pool] = (on_pool + bias).argmax(axis=1)
    rehearsed = np.concatenate([task.labelled, task.hints, pool[:REHEARSED_POOL]])
    rehearsal = Rehearsal.learn(task.documents[rehearsed], classes[rehearsed])

    kept = slice(None) if judged is None else np.isin(task.classes[validated.held_out], judged)
    reference = np.concatenate([validated.held_out[kept], task.reserved])
    logits = np.concatenate([stack.logits[kept], scores(task.reserved) + bias])
    familiarity = Familiarity(
        _text_model(task, task.seen, classes), _statistics(task, reference, logits, classes)
    )
    record = _record(task, stack, len(reference))
    return ClassifierModel(task.labels, scorers, weights, bias, familiarity, rehearsal, record)


def _combine(members: Members, stack: Stack) -> tuple[list[ClassScorer], list[float], Floats]:
    scorers = [members[name].scorer for name in stack.weights]
    weights = [weight * members[name].scale for name, weight in stack.weights.items()]
    bias = stack.bias + sum(weight * members[name].bias for name, weight in stack.weights.items())
    weighed = dict(zip(scorers, weights, strict=True))
    if linear := [each for each in scorers if isinstance(each, LinearScorer)]:
        total = np.asarray(sum(weighed.pop(each) * each.weights for each in linear))
        weighed[LinearScorer(linear[0].features, total - total.mean(axis=1, keepdims=True))] = 1.0
    return list(weighed), list(weighed.values()), bias


def _text_model(task: Task, rows: Ints, classes: Ints) -> TextModel:
    """`classes` holds the known or guessed class of every row of the task that has one."""
    documents, centres = task.documents[rows], None
    ngrams, background = (estimate_ngrams(documents.words, len(documents.vocabulary), n) for n in (ORDER, 1))
    if task.encoder:
        rows = rows[classes[rows] != NO_CLASS]
        texts = task.embed(rows)
        means = [texts[classes[rows] == each].mean(axis=0) for each in np.unique(classes[rows])]
        centres = Centres(task.encoder, np.array(means))
    return TextModel(documents.vocabulary, ngrams, background, centres)


def _statistics(task: Task, rows: Ints, logits: Floats, classes: Ints) -> Floats:
    """Each row's statistics under a text model that lacks it, and at most about a tenth of the rest."""
    statistics = np.zeros((len(rows), len(STATISTIC_WEIGHTS)))
    parts = min(int(np.ceil(10 * len(rows) / len(task.seen))), 10, len(rows))
    for part in range(parts):
        model = _text_model(task, np.setdiff1d(task.seen, rows[part::parts]), classes)
        statistics[part::parts] = model.statistics(task.documents[rows[part::parts]], logits[part::parts])
    return statistics


def _record(task: Task, stack: Stack, reference_size: int) -> Record:
    return {
        "method": task.options.method,
        "seed": task.options.seed,
        "options": {name: getattr(task.options, name) for name in ("prior", "new_classes", "steps")}
        | ({"pretrained": task.encoder.pretrained.name} if task.encoder else {}),
        "members": {name: round(share, 3) for name, share in stack.shares.items()},
        "prior": dict(zip(task.labels, task.prior.round(4).tolist(), strict=True)),
        "labelled": len(task.labelled),
        "unlabelled": len(task.unlabelled) + len(task.reserved),
        "held_out": {"texts": len(stack.hits), "accuracy": stack.accuracy},
        "familiarity_reference": reference_size,
    }
