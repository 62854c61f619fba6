"""A pool of texts to label, which may be a sheet that has other columns and some labels already."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from random import Random

from fewpair.common.files import Output, write_lines, writing
from fewpair.common.progress import log
from fewpair.corpus import reader
from fewpair.corpus.documents import unused_names
from fewpair.corpus.output import write_table
from fewpair.corpus.rows import ReadOptions
from fewpair.corpus.sources import suffix_of
from fewpair.corpus.tables.label_columns import LabelColumns, labels_beside
from fewpair.corpus.tables.layout import Layout


@dataclass
class Pool:
    rows: dict[str, Sequence[str]] = field(default_factory=dict)
    """The cells of each text that has no label yet."""
    names: list[str] = field(default_factory=list)
    """The header, if there is one."""
    suffix: str = ""
    texts: list[str] = field(default_factory=list)
    """Those of `rows`, each as often as the pool has it."""
    has_labels: bool = False
    """Whether it has a column for them."""

    def sample(self, count: int) -> list[str]:
        """Different texts, drawn at random. A larger sample starts with the smaller one."""
        return list(dict.fromkeys(Random(0).sample(self.texts, len(self.texts))))[:count]

    def with_label_column(self) -> "Pool":
        """With an empty column to type labels into, unless it has one or has no header to name it in."""
        names = self.names if max(map(len, self.rows.values()), default=1) > 1 else ["text"]
        if self.has_labels or not any(names):
            return self
        rows: dict[str, Sequence[str]] = {text: [*row, ""] for text, row in self.rows.items()}
        return replace(self, rows=rows, names=[*names, *unused_names(["label"], names)])

    def write(self, texts: Sequence[str], output: Output) -> None:
        """The rows of `texts`, or for a .txt file the texts alone."""
        rows = [self.rows[text] for text in texts]
        suffix = suffix_of(output) if isinstance(output, str | os.PathLike) else ""
        if suffix == ".txt" or max(map(len, self.rows.values()), default=1) == 1:
            write_table(["text"], [[text] for text in texts], output)
        elif not any(self.names) and suffix in ("", ".tsv"):
            with writing(output) as stream:
                write_lines(stream, map("\t".join, rows))
        elif str(output) == "-":
            with writing(output) as stream:
                write_table(
                    self.names, rows, stream, like=".tsv" if self.suffix.startswith(".xls") else self.suffix
                )
        else:
            names = [name or f"column {number}" for number, name in enumerate(self.names, 1)]
            write_table(names, rows, output, like=self.suffix)


def read_pool(data: reader.Data, read_options: ReadOptions, labels: Sequence[str]) -> Pool:
    """The rows that have none of `labels` yet. Without `labels`, any column named for labels counts."""
    pool, found = Pool(), list[LabelColumns]()
    if isinstance(data, str | os.PathLike):
        pool.suffix = suffix_of(data)

    def choose(layout: Layout, options: ReadOptions) -> list[int]:
        found.append(labels_beside(layout, options, labels))
        pool.names = layout.names
        return [*found[-1].to_select, *range(layout.width)]

    rows = reader.built(reader.read_cells(data, read_options, "text", choose), "text", tuple)
    columns = found[-1] if found else LabelColumns(0, [])
    width = len(columns.to_select)
    done = {
        row[0]
        for index, row in enumerate(rows.items)
        if columns.cell_of(row[:width], labels, f"{rows.name}, line {rows.place_of(index)}") is not None
    }
    if done and len(done) == len({row[0] for row in rows.items}):
        log.warning("Every row of %s has a label already. The choice is among all of them.", rows.name)
        done = set()
    elif done:
        log.info("%s: skipped the %s texts that have a label.", rows.name, f"{len(done):,}")
    pool.has_labels = bool(columns.labels)
    for row in rows.items:
        if row[0] not in done:
            pool.texts.append(row[0])
            pool.rows.setdefault(row[0], row[width:] or row[:1])
    return pool
