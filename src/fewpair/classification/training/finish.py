"""From validated members to a finished model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from fewpair.classification.calibration import Calibration
from fewpair.classification.decision import Flags, match_prior
from fewpair.classification.expert import Expert
from fewpair.classification.features.documents import Documents
from fewpair.classification.held_out import HeldOutPredictions, text_keys
from fewpair.classification.model import ClassifierModel
from fewpair.classification.record import HeldOut, Record
from fewpair.classification.scorers import ClassScorer
from fewpair.classification.scorers.familiarity import STATISTIC_WEIGHTS, Familiarity, TextModel, lead
from fewpair.classification.scorers.gaussian import Centres, GaussianScorer
from fewpair.classification.scorers.linear import LinearScorer
from fewpair.classification.scorers.ngram_bayes import Rehearsal
from fewpair.classification.scores import class_results, f1_intervals, f1_scores, percent, wilson
from fewpair.classification.training.stacking import Members, Stack, Validated, rule_for
from fewpair.classification.training.task import NO_CLASS, Task
from fewpair.common.compute import Floats, Ints
from fewpair.ngram.kneser_ney import estimate_ngrams

ORDER = 2
REHEARSED_POOL = 5000
BALANCED_FROM = 20
"""The unlabelled texts a class from which their shares can be trusted to follow the prior."""
CUT_TEXTS = 200
SHORT_QUANTILE = 0.1
"""A text counts as short if no more than this share of the held-out texts is shorter."""


def finish(task: Task, validated: Validated, stack: Stack, judged: Ints | None = None) -> ClassifierModel:
    """Familiarity is measured against the held-out rows of the `judged` classes, or of all."""
    scorers, weights, bias = _combine(validated.members, stack)

    def scores(rows: Ints) -> Floats:
        return np.tensordot(weights, [task.scores(each, rows) for each in scorers], axes=1)

    pool, rule, real = task.sample, stack.rule, slice(task.label_count)
    on_pool = scores(pool)
    if len(pool) >= BALANCED_FROM * task.class_count:
        if rule.multi_label:
            bias = _match_rates(on_pool, task.rates, bias)
        else:
            bias = match_prior(on_pool, task.prior, bias)[1]
            rule = rule_for(task, on_pool + bias)
    classes = task.classes.copy()
    classes[pool] = rule.best(rule.probabilities(on_pool + bias))
    rehearsed = np.concatenate([task.labelled, task.hints, pool[:REHEARSED_POOL]])
    rehearsal = Rehearsal.learn(task.documents[rehearsed], classes[rehearsed])

    def logits_of(documents: Documents) -> Floats:
        return (np.tensordot(weights, [each.scores(documents) for each in scorers], axes=1) + bias)[:, real]

    kept = slice(None) if judged is None else np.isin(task.classes[validated.held_out], judged)
    reference = np.concatenate([task.reserved, validated.held_out[kept]])
    logits = np.concatenate([scores(task.reserved) + bias, stack.logits[kept]])[:, real]
    familiarity = _familiarity(task, reference, logits, classes, logits_of)

    on_pool = rule.probabilities((on_pool + bias)[:, real])
    held_out = _held_out_predictions(task, validated.held_out, stack, on_pool, logits[: len(task.reserved)])
    predicted = stack.rule.choose(held_out.probabilities)
    record = _record(task, stack, _held_out_scores(task, stack, held_out.truth, predicted), len(reference))
    typical = np.concatenate([predicted, rule.choose(on_pool)])
    is_never = ~typical.any(axis=0) & (len(typical) >= task.class_count)
    record["never_predicted"] = [task.labels[index] for index in np.flatnonzero(is_never)]
    calibration = _calibration(task, stack, held_out)
    # Tempering would move the labels of a multi-label model across its threshold.
    if not rule.multi_label and any(validated.members[name].is_self_trained for name in stack.weights):
        on_own, on_new = rule.reported(on_pool), rule.reported(rule.probabilities(logits))
        calibration = calibration.with_temperature(task.documents[task.unlabelled], on_own, on_new)
    scorers = [_first_classes(each, task.label_count) for each in scorers]
    expert = Expert(
        scorers, weights, bias[real], np.eye(task.label_count, dtype=bool), familiarity, rehearsal
    )
    return ClassifierModel(task.labels[real], [expert], record, rule, calibration, held_out, drops_marks=True)


def _calibration(task: Task, stack: Stack, held_out: HeldOutPredictions) -> Calibration:
    reported = stack.rule.reported(held_out.probabilities)
    chosen, truth = stack.rule.leading(reported), held_out.truth
    # Classes with one label are never held out. By Good and Turing, as many texts are of classes that no
    # label shows, and all those will be errors.
    is_wrong, unseen = (chosen > truth).any(axis=1), np.sum(task.counts == 1) / max(len(task.labelled), 1)
    weights = stack.importance * (1 + is_wrong * unseen * len(truth) / max(is_wrong.sum(), 1))
    return Calibration(np.zeros(task.label_count, bool)).tested_on(reported, chosen, truth, weights)


def _combine(members: Members, stack: Stack) -> tuple[list[ClassScorer], list[float], Floats]:
    """The stack saw scores that were centred in each row. Linear scorers are centred to match, and summed."""
    scorers = [members[name].scorer for name in stack.weights]
    weights = [weight * members[name].scale for name, weight in stack.weights.items()]
    bias = np.sum([weight * members[name].bias for name, weight in stack.weights.items()], axis=0)
    weighed = dict(zip(scorers, weights, strict=True))
    if linear := [each for each in scorers if isinstance(each, LinearScorer)]:
        total = np.asarray(sum(weighed.pop(each) * each.weights for each in linear))
        weighed[LinearScorer(linear[0].features, _centred(total))] = 1.0
    scorers = [
        replace(each, weights=_centred(each.weights), bias=_centred(each.bias))
        if isinstance(each, GaussianScorer)
        else each
        for each in weighed
    ]
    return scorers, list(weighed.values()), stack.bias + _centred(bias)


def _centred(values: Floats) -> Floats:
    return np.asarray(values - values.mean(axis=-1, keepdims=True))


def _first_classes(scorer: ClassScorer, count: int) -> ClassScorer:
    """A multi-label model does not keep the class of the texts without labels."""
    if isinstance(scorer, GaussianScorer):
        return replace(scorer, weights=scorer.weights[:, :count], bias=scorer.bias[:count])
    return replace(scorer, weights=scorer.weights[:, :count]) if isinstance(scorer, LinearScorer) else scorer


def _match_rates(scores: Floats, rates: Floats, bias: Floats) -> Floats:
    """The bias under which each label's mean probability is its rate."""
    for _ in range(20):
        bias = bias + logit(rates) - logit(expit(scores + bias).mean(axis=0).clip(1e-6, 1 - 1e-6))
    return bias


def _familiarity(
    task: Task, rows: Ints, logits: Floats, classes: Ints, logits_of: Callable[[Documents], Floats]
) -> Familiarity:
    """Each row is judged under a text model that lacks it, and lacks at most about a tenth of the rest."""
    whole = task.documents[rows]
    versions, lengths = [(whole, logits)], []
    if len(rows):
        short = int(np.quantile(whole.words.lengths, SHORT_QUANTILE))
        lengths = sorted({max(short >> halvings, 1) for halvings in range(short.bit_length() + 1)})
        some = whole[np.arange(min(len(rows), CUT_TEXTS))]
        # The final model has seen the labelled rows, and is surer of them than their folds' models were.
        unseen, seen = lead(logits[: len(some)]), lead(logits_of(some))
        is_labelled = np.arange(len(some)) >= len(task.reserved)
        discount = np.where(is_labelled, unseen[is_labelled].sum() / (seen[is_labelled].sum() + 1e-9), 1)
        versions += [(cut, discount[:, None] * logits_of(cut)) for cut in map(some.cut, lengths[:-1])]
    statistics: list[Floats] = [
        np.zeros((len(documents), len(STATISTIC_WEIGHTS))) for documents, _ in versions
    ]
    parts = min(int(np.ceil(10 * len(rows) / len(task.seen))), 10, len(rows))
    for part in range(parts):
        model = _text_model(task, np.setdiff1d(task.seen, rows[part::parts]), classes)
        for found, (documents, scores) in zip(statistics, versions, strict=True):
            own = np.arange(part, len(documents), parts)
            found[own], _ = model.statistics(documents[own], scores[own])
    return Familiarity(_text_model(task, task.seen, classes), statistics[0], statistics[1:], lengths)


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


def _held_out_predictions(
    task: Task, rows: Ints, stack: Stack, on_pool: Floats, reserved_logits: Floats
) -> HeldOutPredictions:
    real, texts, lengths = slice(task.label_count), task.documents.texts, task.documents.words.lengths
    by_folds = stack.rule.probabilities(stack.pool_logits[:, real])
    return HeldOutPredictions(
        probabilities=stack.rule.probabilities(stack.logits[:, real]),
        truth=task.indicators[rows, real],
        keys=text_keys(texts[row] for row in rows),
        lengths=lengths[rows],
        counts=task.counts[real],
        trained_keys=text_keys(texts[row] for row in task.labelled),
        pool=by_folds.astype(np.float32),
        pool_lengths=lengths[task.compared],
        drift=(on_pool[: len(by_folds)] - by_folds).sum(axis=0) / max(len(by_folds), 1),
        trained_truth=task.indicators[task.labelled, real],
        pool_keys=text_keys(texts[len(task.labelled) + len(task.names) + len(task.dev) :]),
        reserved=stack.rule.probabilities(reserved_logits),
        reserved_by_folds=stack.rule.probabilities(stack.reserved_logits[:, real]),
    )


def _held_out_scores(task: Task, stack: Stack, truth: Flags, predicted: Flags) -> HeldOut:
    weights = stack.importance
    if (accuracy := stack.accuracy(weights)) is None:
        return {"texts": 0, "accuracy": None}

    def f1(guesses: Flags) -> dict[str, float]:
        return {name: float(each[0]) for name, each in f1_scores(truth, guesses, weights[None]).items()}

    commonest = np.zeros_like(truth)
    commonest[:, (weights @ truth).argmax()] = True
    scores, effective_count = f1(predicted), weights.sum() ** 2 / (weights @ weights)
    return {
        "texts": len(truth),
        "accuracy": accuracy,
        "macro_f1": scores["macro_f1"],
        "micro_f1": scores["micro_f1"],
        "intervals": f1_intervals(truth, predicted, weights)
        | {"accuracy": percent(wilson(accuracy / 100, effective_count))},
        "commonest_class": f1(commonest),
        "classes": class_results(task.labels[: task.label_count], truth, predicted, weights),
    }


def _record(task: Task, stack: Stack, held_out: HeldOut, reference_size: int) -> Record:
    prior = (task.rates if task.options.multi_label else task.prior)[: task.label_count]
    names = "prior", "new_classes", "steps", "multi_label", "classes"
    return {
        "method": task.options.method,
        "seed": task.options.seed,
        "options": {name: getattr(task.options, name) for name in names}
        | ({"pretrained": task.encoder.pretrained.name} if task.encoder else {}),
        "members": {name: round(share, 3) for name, share in stack.shares.items()},
        "prior": dict(zip(task.labels, prior.round(4).tolist(), strict=False)),
        "labelled": len(task.labelled),
        "label_counts": dict(zip(task.labels[: task.label_count], map(int, task.counts), strict=False)),
        "unlabelled": len(task.documents) - len(task.labelled) - len(task.names) - len(task.dev),
        "held_out": held_out,
        "familiarity_reference": reference_size,
        "far_from_labels": _far_from_labels(task),
    }


def _far_from_labels(task: Task) -> list[str]:
    """A quarter of the labels gives an interval of four standard errors."""
    if not (task.matches_prior and task.options.prior == "learn"):
        return []
    count = len(task.labelled)
    bounds = (wilson(share, count / 4) for share in task.weighted_counts / count)
    classes = zip(task.labels, task.prior, task.counts, bounds, strict=True)
    return [label for label, share, has, (low, high) in classes if has and not low <= share <= high]
