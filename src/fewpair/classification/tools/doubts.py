"""The labels most likely to be wrong, judged by models that have not seen them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewpair.classification.held_out import text_keys
from fewpair.classification.methods.counts import auto
from fewpair.classification.model import ClassifierModel
from fewpair.classification.options import ClassifierOptions
from fewpair.classification.training.stacking import weigh
from fewpair.classification.training.train import prepare
from fewpair.common.compute import Floats
from fewpair.corpus.answers.labels import Example, labels_of, spelled_as


@dataclass(frozen=True)
class LabelDoubt:
    text: str
    label: str
    """The given label. Several are joined by commas."""
    doubt: float
    """From 0 to 1. Above 0.5, the model finds another answer likelier than the given one."""
    suggestion: str
    reasons: list[str]


def doubt_labels(model: ClassifierModel, rows: Sequence[Example]) -> list[LabelDoubt]:
    """One result for each row, in order."""
    rows = spelled_as(model.labels, rows)
    given: dict[str, set[frozenset[str]]] = {}
    for row in rows:
        given.setdefault(row.text, set()).add(frozenset(labels_of(row)))
    results = []
    for row, probabilities in zip(rows, _out_of_fold(model, rows), strict=True):
        labels = labels_of(row)
        if strange := [label for label in labels if label not in model.labels]:
            doubt, reasons = 1.0, [f"The model has no class '{strange[0]}'."]
        elif np.isnan(probabilities).any():
            doubt, reasons = 0.0, ["No other text has this label, so it could not be checked."]
        else:
            doubt, reasons = _doubt(model, labels, probabilities)
        if len(given[row.text]) > 1:
            doubt, reasons = max(doubt, 0.5), [*reasons, "The same text has another label in another row."]
        suggested = labels
        if not np.isnan(probabilities).any():
            chosen = probabilities > 0.5 if model.multi_label else probabilities == probabilities.max()
            suggested = tuple(model.labels[index] for index in np.flatnonzero(chosen))
        results.append(LabelDoubt(row.text, ",".join(labels), round(doubt, 4), ",".join(suggested), reasons))
    return results


def _doubt(model: ClassifierModel, labels: Sequence[str], probabilities: Floats) -> tuple[float, list[str]]:
    """The probability of the likeliest other answer, as a share of that and the given answer's."""
    is_given = np.isin(model.labels, labels)
    if model.multi_label:
        errors = np.abs(is_given - probabilities)
        reasons = [
            f"'{label}' is {'given' if has else 'missing'}, and has a probability of {probability:.0%}."
            for label, has, probability, error in zip(
                model.labels, is_given, probabilities, errors, strict=True
            )
            if error > 0.5
        ]
        return float(errors.max()), reasons
    own, rival = probabilities[is_given].sum(), np.where(is_given, 0, probabilities)
    other = model.labels[rival.argmax()]
    reason = f"'{other}' has a probability of {rival.max():.0%}, and '{labels[0]}' of {own:.0%}."
    return float(rival.max() / (rival.max() + own)), [reason] if rival.max() > own else []


def _out_of_fold(model: ClassifierModel, rows: Sequence[Example]) -> Floats:
    """Each row's probabilities, or NaN if no model that lacks the row knows its class."""
    texts = [model.as_read(row.text) for row in rows]
    probabilities, keys = model.probabilities(texts), text_keys(texts)
    # A model that keeps no record of some of its texts may have seen any.
    is_seen = model.knows(texts) | (not model.held_out or len(model.trained) > 1)
    if model.held_out and len(model.held_out.counts) == len(model.labels):
        stored = dict(zip(model.held_out.keys.tolist(), model.held_out.probabilities, strict=True))
        for index, key in enumerate(keys.tolist()):
            if key in stored:
                probabilities[index], is_seen[index] = stored[key], False
    if is_seen.any():
        probabilities[is_seen] = _cross_validate(model, rows)[is_seen]
    return probabilities


def _cross_validate(model: ClassifierModel, rows: Sequence[Example]) -> Floats:
    probabilities = np.full((len(rows), len(model.labels)), np.nan)
    known = np.flatnonzero([set(labels_of(row)) <= set(model.labels) for row in rows])
    if len({frozenset(labels_of(rows[index])) for index in known.tolist()}) < 2:
        return probabilities
    options = ClassifierOptions(multi_label=model.multi_label, seed=model.record["seed"])
    task = prepare([rows[index] for index in known.tolist()], options, (), (), all_folds=True)
    validated = auto(task)
    stack, held_out = weigh(task, validated), known[validated.held_out]
    columns = [model.labels.index(label) for label in task.labels[: task.label_count]]
    probabilities[held_out] = 0
    probabilities[held_out[:, None], columns] = stack.rule.probabilities(stack.logits)
    return probabilities
