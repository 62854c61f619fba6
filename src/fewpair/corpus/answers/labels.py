"""Labels as people type them: in slightly different spellings, or several to a cell."""

import ast
import json
import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Container, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from fewpair.common.progress import log
from fewpair.corpus.rows import Labelled

SEPARATORS = [re.compile(each) for each in ("\n", r"\|", r"(?<=\S)#(?=[^\W\d])|(?<=\d)#(?=\d)", ";", ",")]
"""What may separate the labels of a cell, the least likely to stand inside a label first. `C#` is a label."""
_BLANK = re.compile(r"|-1(\.0)?|None|(?i:na|#?n/a|<na>|nan|null)")
MULTI_LABEL_ADVICE = "Train with --multi-label, or keep one label for each text."


class MultiLabelled(NamedTuple):
    text: str
    labels: tuple[str, ...]


Example = Labelled | MultiLabelled
Row = TypeVar("Row", bound=Example)


def labels_of(row: Example) -> tuple[str, ...]:
    return row.labels if isinstance(row, MultiLabelled) else (row.label,)


def label_key(label: str) -> str:
    """Labels with the same key are the same class."""
    return " ".join(unicodedata.normalize("NFKC", label).lower().split())


def spelled_as(labels: Sequence[str], rows: Sequence[Row]) -> list[Row]:
    """`rows`, with the labels that differ from one of `labels` only in case or spacing made equal to it."""
    spelling, exact = {label_key(label): label for label in labels}, set(labels)

    def respelled(row: Example) -> Any:
        found = [each if each in exact else spelling.get(label_key(each), each) for each in labels_of(row)]
        if isinstance(row, MultiLabelled):
            return MultiLabelled(row.text, tuple(dict.fromkeys(found)))
        return Labelled(row.text, found[0])

    return list(map(respelled, rows))


def is_unlabelled(value: object, classes: Iterable[str] = ()) -> bool:
    """Whether a value marks a missing label, as None, NaN, -1 and NA do unless they are among `classes`."""
    if value is None or (isinstance(value, float) and value != value):
        return True
    text = str(value).strip()
    return bool(_BLANK.fullmatch(text)) and label_key(text) not in map(label_key, classes)


def warn_of_blanks(labels: Iterable[str]) -> None:
    """Names the marks among `labels` that stand for a missing label, since one could be meant as a class."""
    for label, count in Counter(filter(None, labels)).items():
        if is_unlabelled(label):
            message = "'%s' (%d of the rows) marks a missing label, unless --classes lists it as a class."
            log.warning(message, label, count)


def label_cell(labels: Sequence[str], classes: Collection[str], multi_label: bool) -> str:
    """Some of `classes` as one cell that is read back as these labels: plainly, or else as a JSON list."""
    if multi_label:
        is_plain = bool(labels) and not any(re.search("[\n|#;,]", label) for label in labels)
    else:
        is_plain = not any(label in _joined(frozenset(classes)) for label in labels)
    cell = ",".join(labels)
    if is_plain and not any(map(is_unlabelled, labels)) and listed_in(cell) is None:
        return cell
    return json.dumps(list(labels), ensure_ascii=False)


def listed_in(cell: str) -> list[str] | None:
    """The labels of a cell that holds a list as JSON, Python or Label Studio writes it."""
    if not cell.startswith(("[", "{")):
        return None
    try:
        value = ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
    value = value.get("choices") if isinstance(value, dict) else value
    if isinstance(value, list | set) and all(isinstance(each, str | int) for each in value):
        return [str(each).strip() for each in value if str(each).strip()]
    return None


def split_cells(cells: Sequence[str], classes: Iterable[str] = ()) -> list[list[str]]:
    """The labels of each cell of a column. The name of one of `classes` is never split.

    The column has one main separator, so that `Yes, often; No` is two labels. Another one separates only
    where it leaves a label that occurs elsewhere.
    """
    listed = {cell: listed_in(cell) for cell in dict.fromkeys(cells)}
    plain = [cell for cell, labels in listed.items() if labels is None]
    whole = {label_key(label) for labels in (classes, *listed.values()) for label in labels or ()}
    used = [each for each in SEPARATORS if any(len(_parts(cell, each, whole)) > 1 for cell in plain)]
    found = {cell: _parts(cell, used[0], whole) if used else [cell] for cell in plain}
    for separator in used[1:]:
        known = whole | {label_key(label) for labels in found.values() for label in labels}
        for cell, labels in found.items():
            pieces = [_parts(label, separator, whole) for label in labels]
            needed = all if len(labels) > 1 else any
            found[cell] = [
                each
                for label, parts in zip(labels, pieces, strict=True)
                for each in (parts if needed(label_key(part) in known for part in parts) else [label])
            ]
    return [list(found.get(cell) or listed[cell] or ()) for cell in cells]


def with_several_labels(cells: Sequence[str], classes: Iterable[str] = ()) -> list[int]:
    """The cells that hold a list, or that join labels which also stand alone or in other company."""
    whole = set(map(label_key, classes))
    several = {cell for cell in _joined(frozenset(cells)) if label_key(cell) not in whole}
    return [index for index, cell in enumerate(cells) if cell in several]


@lru_cache(maxsize=1)
def _joined(cells: frozenset[str]) -> set[str]:
    alone = set(map(label_key, cells))
    several = {cell for cell in cells if len(listed_in(cell) or ()) > 1}
    for separator in SEPARATORS:
        parts = {cell: list(map(label_key, _parts(cell, separator))) for cell in cells}
        joined = {cell: each for cell, each in parts.items() if len(each) > 1}
        # In "Yes, always" and "Yes, often" a part recurs too, but never changes its place.
        firsts = {each[0] for each in joined.values()}
        known = alone | ({part for each in joined.values() for part in each[1:]} & firsts)
        several |= {cell for cell, each in joined.items() if set(each) <= known}
    return several


def _parts(cell: str, separator: re.Pattern[str], whole: Container[str] = ()) -> list[str]:
    """The pieces between separators. Neighbours that together are one of `whole` stay joined."""
    ends = [*(match.start() for match in separator.finditer(cell)), len(cell)]
    parts, start = [], 0
    while ahead := ends[bisect_left(ends, start) :][:10]:
        end = next((end for end in ahead[::-1] if label_key(cell[start:end]) in whole), ahead[0])
        parts.append(cell[start:end].strip())
        start = end + 1
    return list(filter(None, parts))


def merge_labels(labels: Sequence[str], kind: str = "labels") -> list[str]:
    """Labels that differ only in case, spacing or character width all take their commonest spelling."""
    chosen: dict[str, str] = {}
    merged = {}
    for label, _ in Counter(labels).most_common():
        merged[label] = chosen.setdefault(label_key(label), label.strip())
    if changes := [
        f"{label!r} into {kept!r}" for label, kept in merged.items() if _differs(label, kept, merged)
    ]:
        more = f" and {len(changes) - 5} more" if len(changes) > 5 else ""
        log.warning(
            "Merged %s that differ only in case or spacing: %s%s.", kind, ", ".join(changes[:5]), more
        )
    return [merged[label] for label in labels]


def _differs(label: str, kept: str, merged: dict[str, str]) -> bool:
    return label.strip() != kept or (label != kept and kept in merged)
