"""From validated members to a finished model."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from fewpair.classification.calibration import Calibration
from fewpair.classification.decision import Flags, match_prior
from fewpair.classification.expert import Expert
from fewpair.classification.features.documents import TYPICAL
from fewpair.classification.held_out import HeldOutPredictions, text_keys
from fewpair.classification.model import ClassifierModel
from fewpair.classification.scorers.familiarity import STATISTIC_WEIGHTS, Familiarity, TextModel, lead
from fewpair.classification.scorers.gaussian import Centres, GaussianScorer
from fewpair.classification.scorers.linear import LinearScorer
from fewpair.classification.scorers.ngram_bayes import Rehearsal
from fewpair.classification.scores import HeldOut, Record, held_out_scores, wilson
from fewpair.classification.training.stacking import Members, Stack, Validated, rule_for
from fewpair.classification.training.task import NO_CLASS, Task
from fewpair.common.compute import Floats, Ints
from fewpair.ngram.kneser_ney import estimate_ngrams

BALANCED_FROM = 20
"""The unlabelled texts a class from which their shares can be trusted to follow the prior."""
CUT_TEXTS = 200
SHORT_QUANTILE = 0.1
"""A text counts as short if no more than this share of the held-out texts is shorter."""


def finish(task: Task, validated: Validated, stack: Stack, judged: Ints | None = None) -> ClassifierModel:
    """Familiarity is measured against the held-out rows of the `judged` classes, or of all."""
    expert, rule, pool = _combined(task, validated.members, stack), stack.rule, task.sample
    on_pool = expert.logits(task.documents[pool])
    if len(pool) >= BALANCED_FROM * task.class_count:
        if rule.multi_label:
            shift = _match_rates(on_pool, task.rates[: task.label_count])
        else:
            shift = match_prior(on_pool, task.prior, np.zeros(task.class_count))[1]
            rule = rule_for(task, on_pool + shift)
        expert.bias, on_pool = expert.bias + shift, on_pool + shift
    on_pool, on_reserved = rule.probabilities(on_pool), expert.logits(task.documents[task.reserved])
    classes = task.classes.copy()
    classes[pool] = rule.best(on_pool)
    rehearsed = np.concatenate([task.labelled, task.hints, pool[:TYPICAL]])
    expert.rehearsal = Rehearsal.learn(task.documents[rehearsed], classes[rehearsed])

    kept = slice(None) if judged is None else np.isin(task.classes[validated.held_out], judged)
    reference = np.concatenate([task.reserved, validated.held_out[kept]])
    logits = np.concatenate([on_reserved, stack.logits[kept]])
    expert.familiarity = _familiarity(task, expert, reference, logits, classes)

    held_out = _held_out_predictions(task, validated.held_out, stack, on_pool, on_reserved)
    predicted, calibration = stack.rule.choose(held_out.probabilities), _calibration(task, stack, held_out)
    scores = held_out_scores(task.labels[: task.label_count], held_out.truth, predicted, stack.importance)
    record = _record(task, stack, scores, len(reference), np.concatenate([predicted, rule.choose(on_pool)]))
    # Tempering would move the labels of a multi-label model across its threshold.
    if not rule.multi_label and any(validated.members[name].is_self_trained for name in stack.weights):
        on_own, on_new = rule.reported(on_pool), rule.reported(rule.probabilities(logits))
        calibration = calibration.with_temperature(task.documents[task.unlabelled], on_own, on_new)
    labels = task.labels[: task.label_count]
    return ClassifierModel(labels, [expert], record, rule, calibration, held_out, drops_marks=True)


def _calibration(task: Task, stack: Stack, held_out: HeldOutPredictions) -> Calibration:
    reported = stack.rule.reported(held_out.probabilities)
    chosen, truth = stack.rule.leading(reported), held_out.truth
    # Classes with one label are never held out. By Good and Turing, as many texts are of classes that no
    # label shows, and all those will be errors.
    is_wrong, unseen = (chosen > truth).any(axis=1), np.sum(task.counts == 1) / max(len(task.labelled), 1)
    weights = stack.importance * (1 + is_wrong * unseen * len(truth) / max(is_wrong.sum(), 1))
    return Calibration(np.zeros(task.label_count, bool)).tested_on(reported, chosen, truth, weights)


def _combined(task: Task, members: Members, stack: Stack) -> Expert:
    """The stack saw scores that were centred in each row. Linear scorers are centred to match, and summed."""
    real = slice(task.label_count)  # The class of the texts without labels is not kept.

    def centred(values: Any) -> Floats:
        return np.asarray(values - values.mean(axis=-1, keepdims=True))[..., real]

    weights = {members[name].scorer: weight * members[name].scale for name, weight in stack.weights.items()}
    if linear := [each for each in weights if isinstance(each, LinearScorer)]:
        total = sum(weights.pop(each) * each.weights for each in linear)
        weights[LinearScorer(task.features, centred(total))] = 1.0
    scorers = [
        replace(each, weights=centred(each.weights), bias=centred(each.bias))
        if isinstance(each, GaussianScorer)
        else each
        for each in weights
    ]
    bias = stack.bias[real] + centred(sum(each * members[name].bias for name, each in stack.weights.items()))
    return Expert(scorers, list(weights.values()), bias, np.eye(task.label_count, dtype=bool))


def _match_rates(logits: Floats, rates: Floats) -> Floats:
    """What must be added to the logits so that each label's mean probability is its rate."""
    shift = np.zeros(len(rates))
    for _ in range(20):
        shift += logit(rates) - logit(expit(logits + shift).mean(axis=0).clip(1e-6, 1 - 1e-6))
    return shift


def _familiarity(task: Task, expert: Expert, rows: Ints, logits: Floats, classes: Ints) -> Familiarity:
    """Each row is judged under a text model that lacks it, and lacks at most about a tenth of the rest."""
    whole = task.documents[rows]
    versions, lengths = [(whole, logits)], []
    if len(rows):
        short = int(np.quantile(whole.words.lengths, SHORT_QUANTILE))
        lengths = sorted({max(short >> halvings, 1) for halvings in range(short.bit_length() + 1)})
        some = whole[np.arange(min(len(rows), CUT_TEXTS))]
        # The final model has seen the labelled rows, and is surer of them than their folds' models were.
        unseen, seen = lead(logits[: len(some)]), lead(expert.logits(some))
        is_labelled = np.arange(len(some)) >= len(task.reserved)
        discount = np.where(is_labelled, unseen[is_labelled].sum() / (seen[is_labelled].sum() + 1e-9), 1)
        versions += [(cut, discount[:, None] * expert.logits(cut)) for cut in map(some.cut, lengths[:-1])]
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
    ngrams, background = (estimate_ngrams(documents.words, len(documents.vocabulary), n) for n in (2, 1))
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
    by_folds = stack.rule.probabilities(stack.pool_logits)
    return HeldOutPredictions(
        probabilities=stack.rule.probabilities(stack.logits),
        truth=task.indicators[rows, real],
        keys=text_keys(texts[row] for row in rows),
        lengths=lengths[rows],
        counts=task.counts[real],
        trained_keys=text_keys(texts[row] for row in task.labelled),
        pool=by_folds.astype(np.float32),
        pool_lengths=lengths[task.compared[: len(by_folds)]],
        drift=(on_pool[: len(by_folds)] - by_folds).sum(axis=0) / max(len(by_folds), 1),
        trained_truth=task.indicators[task.labelled, real],
        pool_keys=text_keys(texts[len(task.labelled) + len(task.names) + len(task.dev) :]),
        reserved=stack.rule.probabilities(reserved_logits),
        reserved_by_folds=stack.rule.probabilities(stack.reserved_logits),
    )


def _record(task: Task, stack: Stack, held_out: HeldOut, reference_size: int, chosen: Flags) -> Record:
    """`chosen` holds the labels that typical texts get."""
    is_never = ~chosen.any(axis=0) & (len(chosen) >= task.class_count)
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
        "never_predicted": [task.labels[index] for index in np.flatnonzero(is_never)],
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
