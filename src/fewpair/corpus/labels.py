"""Labels as people type them: in slightly different spellings, or several to a cell."""

import ast
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from fewpair.common.progress import log
from fewpair.corpus.rows import Labelled

SEPARATORS = "\n|#;,"
"""What may part the labels of a cell, the least likely to stand inside a label first."""
BLANK_MARKS = {"-1", "-1.0", "na", "n/a", "#n/a", "<na>", "nan", "null"}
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


def warn_of_blanks(labels: Iterable[str]) -> None:
    """Other tools mark a row as unlabelled with -1 or NA. Here those are labels like any other."""
    for label, count in Counter(labels).items():
        if label.casefold() in BLANK_MARKS:
            log.warning(
                "The label '%s' (%d of the rows) is trained as a class. If it marks unlabelled rows, leave "
                "their label blank in the file, or pass their texts as unlabelled.",
                label,
                count,
            )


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


def split_cells(cells: Sequence[str]) -> list[list[str]]:
    """The labels of each cell of a column. The whole column has one separator."""
    plain = [cell for cell in cells if listed_in(cell) is None]
    separator = next(
        (each for each in SEPARATORS if any(len(_parts(cell, each)) > 1 for cell in plain)), None
    )

    def split(cell: str) -> list[str]:
        if (listed := listed_in(cell)) is not None:
            return listed
        if separator and (len(parts := _parts(cell, separator)) > 1 or separator != "#"):
            return parts
        return [cell]  # C# is one label.

    return list(map(split, cells))


def with_several_labels(cells: Sequence[str]) -> list[int]:
    """The cells that hold a list, or that join labels which also stand alone or in other company."""
    distinct = set(cells)
    alone = set(map(label_key, distinct))
    several = {cell for cell in distinct if len(listed_in(cell) or ()) > 1}
    for separator in SEPARATORS:
        parts = {cell: list(map(label_key, _parts(cell, separator))) for cell in distinct}
        joined = {cell: each for cell, each in parts.items() if len(each) > 1}
        # In "Yes, always" and "Yes, often" a part recurs too, but never changes its place.
        firsts = {each[0] for each in joined.values()}
        movable = {part for each in joined.values() for part in each[1:]} & firsts
        several |= {cell for cell, each in joined.items() if set(each) <= alone | movable}
    return [index for index, cell in enumerate(cells) if cell in several]


def _parts(cell: str, separator: str) -> list[str]:
    return [part.strip() for part in cell.split(separator) if part.strip()]


def merge_labels(labels: Sequence[str]) -> list[str]:
    """Labels that differ only in case, spacing or character width all take their commonest spelling."""
    chosen: dict[str, str] = {}
    merged = {}
    for label, _ in Counter(labels).most_common():
        merged[label] = chosen.setdefault(label_key(label), label.strip())
    if changes := [
        f"{label!r} into {kept!r}" for label, kept in merged.items() if _differs(label, kept, merged)
    ]:
        more = f" and {len(changes) - 5} more" if len(changes) > 5 else ""
        log.warning("Merged labels that differ only in case or spacing: %s%s.", ", ".join(changes[:5]), more)
    return [merged[label] for label in labels]


def _differs(label: str, kept: str, merged: dict[str, str]) -> bool:
    return label.strip() != kept or (label != kept and kept in merged)
