"""Merges labels that were typed in slightly different ways."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

from fewpair.common.progress import log
from fewpair.corpus.rows import Labelled


def label_key(label: str) -> str:
    """Labels with the same key are the same class."""
    return " ".join(unicodedata.normalize("NFKC", label).lower().split())


def spelled_as(labels: Sequence[str], rows: Sequence[Labelled]) -> list[Labelled]:
    """`rows`, with the labels that differ from one of `labels` only in case or spacing made equal to it."""
    spelling = {label_key(label): label for label in labels}
    exact = set(labels)
    return [
        row if row.label in exact else Labelled(row.text, spelling.get(label_key(row.label), row.label))
        for row in rows
    ]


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
