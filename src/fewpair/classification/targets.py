"""Reads the estimator's `X` and `y`, in the shapes that scikit-learn's users pass."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
from scipy.sparse import issparse

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.corpus import Labelled
from fewpair.corpus.labels import Example, MultiLabelled, label_key, merge_labels, split_cells

MIN_CONTINUOUS = 10
_LISTS = (list, tuple, set, frozenset, np.ndarray)


@dataclass(frozen=True)
class Targets:
    labels: list[list[str]]
    """The labels of each text, as strings."""
    multi_label: bool
    values: dict[str, Any]
    """The numbers that those strings stand for."""
    columns: list[str] = field(default_factory=list)
    """The label of each column, if they came as an indicator matrix."""

    def examples(self, texts: list[str], may_be_empty: bool = False) -> list[Example]:
        if len(texts) != len(self.labels):
            raise InputError(
                f"There are {len(texts)} texts and {len(self.labels)} labels. They must be equally many."
            )
        for index, text in enumerate(texts):
            if not (text.strip() or may_be_empty):
                raise InputError(f"The text at index {index} is empty. Remove it, with its label.")
        return [
            MultiLabelled(text, tuple(dict.fromkeys(labels)))
            if self.multi_label
            else Labelled(text, labels[0])
            for text, labels in zip(texts, self.labels, strict=True)
        ]

    def renamed(self, columns: list[str]) -> "Targets":
        if len(columns) != len(self.columns):
            raise InputError(
                f"The matrix has {len(self.columns)} columns, and the model {len(columns)} labels."
            )
        names = dict(zip(self.columns, columns, strict=True))
        labels = [[names[label] for label in row] for row in self.labels]
        return replace(self, labels=labels, values={}, columns=columns)


def as_texts(texts: Any) -> list[str]:
    if isinstance(texts, str):
        raise InputError("Expected a list of texts, not one string. Put it in square brackets.")
    if len(getattr(texts, "shape", ())) == 2:
        if texts.shape[1] != 1:
            raise InputError(f"Expected one column of texts, not {texts.shape[1]} of features.")
        texts = np.asarray(texts)[:, 0]
    texts = list(texts)
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"The text at index {index} is {text!r:.40}, not a string.")
    return list(texts)


def read_targets(y: Any, multi_label: bool) -> Targets:
    if not isinstance(y, Iterable) or isinstance(y, str):
        raise InputError("Expected a list of labels, one for each text.")
    names = list(getattr(y, "columns", ()))
    y = np.asarray(y) if names else y.toarray() if issparse(y) else y  # type: ignore[attr-defined]
    rows = [[_plain(each) for each in row] if isinstance(row, _LISTS) else _plain(row) for row in y]
    if _is_indicator_matrix(rows):
        names = names or list(range(len(rows[0])))
        columns = list(map(str, names))
        return Targets([list(compress(columns, row)) for row in rows], True, _values(names), columns)
    if multi_label:
        split = iter(split_cells([row for row in rows if isinstance(row, str)]))
        rows = [next(split) if isinstance(row, str) and row.strip() else row for row in rows]
    rows = [row if isinstance(row, list) else [row] for row in rows]
    for index, row in enumerate(rows):
        if len(row) != 1 and not multi_label:
            raise InputError(f"The text at index {index} has {len(row)} labels. Pass multi_label=True.")
        for label in row:
            if not isinstance(label, str | int | float) or label != label or not str(label).strip():
                raise InputError(
                    f"The text at index {index} has no usable label ({label!r:.40}). "
                    "Give it one string or number, or pass it in 'unlabelled'."
                )
    given = [label for row in rows for label in row]
    values = _values(given)
    if len(values) >= max(MIN_CONTINUOUS, len(given) / 2) and any(each % 1 for each in values.values()):
        raise InputError("The labels are continuous numbers, not classes. Group them into ranges first.")
    spelled = iter(_without_stray_spaces(list(map(str, given))))
    return Targets([[next(spelled) for _ in row] for row in rows], multi_label, values)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _values(labels: list[Any]) -> dict[str, Any]:
    return {str(label): label for label in labels if not isinstance(label, str)}


def _is_indicator_matrix(rows: list[Any]) -> bool:
    widths = {len(row) if isinstance(row, list) else 0 for row in rows}
    return len(widths) == 1 and min(widths) > 1 and all(each in (0, 1) for row in rows for each in row)


def _without_stray_spaces(labels: list[str]) -> list[str]:
    """In a program, `us` and `US` are two classes, as everywhere in scikit-learn. `us ` is a slip."""
    exact = {label for label in labels if label == " ".join(label.split())}
    if len(set(map(label_key, exact))) == len(exact):
        return merge_labels(labels)
    log.warning("Some labels differ only in case. They are kept as separate classes.")
    return [" ".join(label.split()) for label in labels]
