"""From validated members to a finished model."""

import numpy as np

from fewpair.classification.methods.self_training import match_prior
from fewpair.classification.model import ClassifierModel
from fewpair.classification.record import Record
from fewpair.classification.scorers import ClassScorer
from fewpair.classification.scorers.familiarity import STATISTIC_WEIGHTS, Familiarity, TextModel
from fewpair.classification.scorers.gaussian import Centres
from fewpair.classification.scorers.linear import LinearScorer
from fewpair.classification.scorers.rehearsal import Rehearsal
from fewpair.classification.stacking import Members, Stack, Validated
from fewpair.classification.task import NO_CLASS, Task
from fewpair.common.compute import Floats, Ints
from fewpair.ngram.kneser_ney import estimate_ngrams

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
