"""Reads the estimator's `X` and `y`, in the shapes that scikit-learn's users pass."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
from scipy.sparse import issparse

from fewpair.common.compute import Floats
from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.corpus import Labelled
from fewpair.corpus.answers.labels import (
    Example,
    MultiLabelled,
    is_unlabelled,
    label_key,
    merge_labels,
    split_cells,
    warn_of_blanks,
)

MIN_CONTINUOUS = 10
_LISTS = (list, tuple, set, frozenset, np.ndarray)


@dataclass(frozen=True)
class Targets:
    labels: list[list[str] | None]
    """The labels of each text, as strings. They are None if it is unlabelled."""
    multi_label: bool
    values: dict[str, Any]
    """The numbers that those strings stand for."""
    columns: list[str] = field(default_factory=list)
    """The label of each column, if they came as an indicator matrix."""

    def examples(self, texts: list[str]) -> dict[int, Example]:
        """The rows that have both a text and a label, by their index."""
        if len(texts) != len(self.labels):
            raise InputError(
                f"There are {len(texts)} texts and {len(self.labels)} labels. They must be equally many."
            )
        rows = {index: labels for index, labels in enumerate(self.labels) if labels is not None}
        if empty := [index for index in rows if not texts[index].strip()]:
            log.warning(
                "%d labelled rows have no text and are left out, first index %d.", len(empty), empty[0]
            )
        return {
            index: MultiLabelled(texts[index], tuple(dict.fromkeys(labels)))
            if self.multi_label
            else Labelled(texts[index], labels[0])
            for index, labels in rows.items()
            if texts[index].strip()
        }

    def renamed(self, columns: list[str]) -> "Targets":
        if len(columns) != len(self.columns):
            raise InputError(
                f"The matrix has {len(self.columns)} columns, and the model {len(columns)} labels."
            )
        names = dict(zip(self.columns, columns, strict=True))
        labels = [row and [names[label] for label in row] for row in self.labels]
        return replace(self, labels=labels, values={}, columns=columns)


def as_texts(texts: Any) -> list[str]:
    """A missing text, such as None or NaN, becomes an empty one."""
    if isinstance(texts, str):
        raise InputError("Expected a list of texts, not one string. Put it in square brackets.")
    if len(getattr(texts, "shape", ())) == 2:
        if texts.shape[1] != 1:
            raise InputError(f"Expected one column of texts, not {texts.shape[1]} of features.")
        texts = np.asarray(texts)[:, 0]
    texts = list(texts)
    for index, text in enumerate(texts):
        if not (isinstance(text, str) or _is_missing(text)):
            raise InputError(f"The text at index {index} is {text!r:.40}, not a string.")
    return [text if isinstance(text, str) else "" for text in texts]


def read_weights(weights: Any, count: int) -> Floats:
    try:
        found = np.broadcast_to(np.asarray(1 if weights is None else weights, float), count)
    except (ValueError, TypeError):
        raise InputError(f"sample_weight must be {count} numbers, one for each text.") from None
    if not (np.isfinite(found) & (found >= 0)).all() or (count and not found.any()):
        raise InputError("sample_weight must be finite, not negative, and not all zero.")
    return found


def read_targets(y: Any, multi_label: bool, classes: Collection[str] = ()) -> Targets:
    """None, NaN, -1, NA and the like mark an unlabelled text, unless they are among `classes`."""
    if not isinstance(y, Iterable) or isinstance(y, str):
        raise InputError("Expected a list of labels, one for each text.")
    names = list(getattr(y, "columns", ()))
    y = np.asarray(y) if names else y.toarray() if issparse(y) else y  # type: ignore[attr-defined]
    rows = [[_plain(each) for each in row] if isinstance(row, _LISTS) else _plain(row) for row in y]
    if _is_indicator_matrix(rows):
        names = names or list(range(len(rows[0])))
        columns = list(map(str, names))
        flagged = [None if is_unlabelled(row[0]) else list(compress(columns, row)) for row in rows]
        return Targets(flagged, True, _values(names), columns)
    if multi_label:
        split = iter(split_cells([row for row in rows if isinstance(row, str) and row.strip()]))
        rows = [next(split) if isinstance(row, str) and row.strip() else row for row in rows]
    rows = [row if isinstance(row, list) else [row] for row in rows]
    marks = [label for row in rows for label in row if not _is_missing(label) and _is_mark(label, classes)]
    warn_of_blanks(map(str, marks))
    for index, row in enumerate(rows):
        if len(row) != 1 and not multi_label:
            raise InputError(f"The text at index {index} has {len(row)} labels. Pass multi_label=True.")
        labels = [label for label in row if not (_is_missing(label) or _is_mark(label, classes))]
        if strange := [label for label in labels if not isinstance(label, str | int | float)]:
            raise InputError(f"The label at index {index} is {strange[0]!r:.40}, not a string or a number.")
        rows[index] = None if row and not labels else labels
    given = [label for row in rows for label in row or ()]
    values = _values(given)
    if len(values) >= max(MIN_CONTINUOUS, len(given) / 2) and any(each % 1 for each in values.values()):
        raise InputError("The labels are continuous numbers, not classes. Group them into ranges first.")
    spelled = iter(_without_stray_spaces(list(map(str, given))))
    return Targets([row and [next(spelled) for _ in row] for row in rows], multi_label, values)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _is_missing(value: Any) -> bool:
    """None, NaN, or the NA of pandas."""
    return not isinstance(value, str | int) and str(value) in ("None", "nan", "<NA>")


def _is_mark(label: Any, classes: Collection[str]) -> bool:
    """A class that was declared as -1 is also -1.0, which a column with a NaN makes of it."""
    return is_unlabelled(label, classes) and not (label == -1 and {"-1", "-1.0"} & set(classes))


def _values(labels: list[Any]) -> dict[str, Any]:
    return {str(label): label for label in labels if not isinstance(label, str)}


def _is_indicator_matrix(rows: list[Any]) -> bool:
    widths = {len(row) if isinstance(row, list) else 0 for row in rows}
    if len(widths) != 1 or min(widths) < 2:
        return False
    return all(
        all(map(is_unlabelled, row)) or all(not _is_missing(each) and each in (0, 1) for each in row)
        for row in rows
    )


def _without_stray_spaces(labels: list[str]) -> list[str]:
    """In a program, `us` and `US` are two classes, as everywhere in scikit-learn. `us ` is a slip."""
    exact = {label for label in labels if label == " ".join(label.split())}
    if len(set(map(label_key, exact))) == len(exact):
        return merge_labels(labels)
    log.warning("Some labels differ only in case. They are kept as separate classes.")
    return [" ".join(label.split()) for label in labels]
