"""`fewpair.inspect`."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from fewpair.common.errors import InputError
from fewpair.corpus import ReadOptions, Rows
from fewpair.corpus.answers.labelled import Sheet, read_any
from fewpair.corpus.answers.labels import labels_of
from fewpair.corpus.diagnosis import Finding, cells_of, diagnose
from fewpair.corpus.reader import Data
from fewpair.corpus.rows import Columns

if TYPE_CHECKING:
    from fewpair.classification.estimator import Classifier
    from fewpair.translation.translator import Translator

SHOWN_ROWS = 3


@dataclass(frozen=True)
class Inspection:
    """How data was understood and what is wrong with it, or what a model holds."""

    name: str
    kind: Literal["pairs", "labelled texts", "texts", "model"]
    rows: list[tuple[str, ...]] = field(default_factory=list, repr=False)
    """The rows as training gets them."""
    understood: dict[str, Any] = field(default_factory=dict)
    """The format, encoding, header and columns of a file, or the description of a model."""
    languages: tuple[str | None, str | None] = (None, None)
    labels: dict[str, int] = field(default_factory=dict)
    """How many texts have each label, commonest first."""
    dropped: dict[str, int] = field(default_factory=dict)
    """How many rows were left out, for each reason."""
    _diagnose: Callable[[], list[Finding]] = field(default=list, repr=False, compare=False)
    keys: list[str] = field(default_factory=list, repr=False)
    """The verse or key of each row, if the data has such."""

    @cached_property
    def findings(self) -> list[Finding]:
        """Problems in the rows that were kept, such as duplicates. They are looked for on first use."""
        return self._diagnose()

    def as_json(self) -> dict[str, Any]:
        """The report that `fewpair inspect --json` prints."""
        if self.kind == "model":
            return self.understood
        return {
            "name": self.name,
            "kind": self.kind,
            "rows": len(self.rows),
            "understood": self.understood,
            "languages": self.languages,
            **({"labels": self.labels} if self.labels else {}),
            "first_rows": self.rows[:SHOWN_ROWS],
            "dropped": self.dropped,
            "findings": [finding._asdict() for finding in self.findings],
        }


def inspect(
    data: "Data | Translator | Classifier",
    *,
    dev: Data | None = None,
    source_lang: str | None = None,
    target_lang: str | None = None,
    encoding: str | None = None,
    columns: Columns | None = None,
) -> Inspection:
    """Show how data is understood and what is wrong with it, or what a model holds.

    Args:
        data: A file, a folder of files, "-" for standard input, rows in memory, a model or a model's folder.
        dev: More data, which is checked for overlap with `data`.
        source_lang: Picks the source side of a file.
        target_lang: Picks the target side of a file.
        encoding: The files' encoding, if it is not found.
        columns: The columns to read, by name or number, as in "de,en".

    Raises:
        InputError: The data cannot be read, or holds no rows.
    """
    is_saved = isinstance(data, str | os.PathLike) and (Path(data) / "manifest.json").exists()
    if is_saved or not isinstance(data, Iterable | os.PathLike):
        return _of_model(data, dev)
    read_options = ReadOptions(encoding, columns, source_lang, target_lang)
    read = _read(data, read_options)
    rows = cells_of(read)
    labels = Counter(label for item in read.items if isinstance(read, Sheet) for label in labels_of(item))
    return Inspection(
        read.name,
        "labelled texts" if labels else "pairs" if len(rows[0]) == 2 else "texts",
        rows,
        read.understood,
        read.languages,
        dict(labels.most_common()),
        dict(read.dropped),
        partial(diagnose, read, None if dev is None else _read(dev, read_options)),
        read.keys,
    )


def _read(data: Data, read_options: ReadOptions) -> Rows[Any]:
    rows = read_any(data, read_options)
    if isinstance(rows, Sheet) and not rows.items:
        return Rows(rows.name, rows.unlabelled, rows.dropped, rows.understood, rows.unlabelled_lines)
    if isinstance(rows, Sheet) and rows.unlabelled:
        rows.understood["unlabelled"] = f"{len(rows.unlabelled):,} more rows"
    return rows


def _of_model(model: Any, dev: Data | None) -> Inspection:
    from fewpair.api.load import as_model, name_of  # Slow to import, and data files do not need it.

    if dev is not None:
        raise InputError(f"{name_of(model)} is a model, and --dev is for data files.")
    return Inspection(name_of(model), "model", understood=as_model(model).describe())
