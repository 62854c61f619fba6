"""A pool of texts to label, which may be a sheet that has other columns and some labels already."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from fewpair.common.files import Output, write_lines, writing
from fewpair.common.progress import log
from fewpair.corpus import reader
from fewpair.corpus.labels import label_key, split_cells
from fewpair.corpus.output import write_table
from fewpair.corpus.rows import ReadOptions
from fewpair.corpus.sources import suffix_of
from fewpair.corpus.tables.columns import named_columns, text_column
from fewpair.corpus.tables.layout import Layout, is_datum
from fewpair.corpus.tables.roles import Role, role_of


@dataclass
class Pool:
    rows: dict[str, Sequence[str]] = field(default_factory=dict)
    """The cells of each text that has no label yet."""
    names: list[str] = field(default_factory=list)
    """The header, if there is one."""
    suffix: str = ""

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
    """A row counts as labelled if it has a cell in a column that holds one of `labels` or has its name."""
    pool, known, label_columns = Pool(), set(map(label_key, labels)), set[int]()
    if isinstance(data, str | os.PathLike):
        pool.suffix = suffix_of(data)

    def holds_labels(layout: Layout, column: int) -> bool:
        name, cells = layout.names[column], list(layout.profiles[column].values)
        found = {label_key(label) for each in split_cells(cells) for label in each}
        # Numbers stand in many columns, so only a column's name can show that they are labels.
        has_labels = any(role_of(name) is Role.LABEL or not is_datum(each) for each in found & known)
        return has_labels or label_key(name) in known

    def choose(layout: Layout, options: ReadOptions) -> list[int]:
        named = (
            named_columns(layout, options.named_columns, "the text", range(1, layout.width + 1))
            if layout.width > 1
            else []
        )
        found = named[1:] or [column for column in layout.used if holds_labels(layout, column)]
        [text] = named[:1] or text_column(layout, options, side=0)
        label_columns.update(set(found) - {text})
        pool.names = layout.names
        return [text, text, *range(layout.width)]

    rows = reader.built(reader.read_cells(data, read_options, "text", choose), "text", tuple)
    cells = [(row[0], row[2:] or row[:1]) for row in rows.items]
    done = {text for text, row in cells if any(row[column] for column in label_columns)}
    if done and len(done) == len(dict(cells)):
        log.warning("Every row of %s has a label already. The choice is among all of them.", rows.name)
        done = set()
    elif done:
        log.info("%s: skipped the %s texts that have a label.", rows.name, f"{len(done):,}")
    for text, row in cells:
        if text not in done:
            pool.rows.setdefault(text, row)
    return pool
