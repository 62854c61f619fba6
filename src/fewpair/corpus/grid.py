"""The shape that every format is read into, before a header and columns are looked for."""

from dataclasses import dataclass, field

from fewpair.corpus.rows import Languages


@dataclass
class Grid:
    name: str
    rows: list[list[str]]
    lines: list[int]
    """The line on which each row starts."""
    understood: dict[str, str] = field(default_factory=dict)
    names: list[str] | None = None
    """Of the columns, where the format names them. Otherwise one of the rows may be a header."""
    languages: Languages = (None, None)
    """Those of source and target, where the format declares them."""
    left_out: list[tuple[str, int]] = field(default_factory=list)
    """The reason and the line of each entry that the file itself marks as unusable."""
    separator: str | None = None
    """Of delimited text, where a stray or missing one shifts the cells of a row."""
    is_catalogue: bool = False

    @classmethod
    def catalogue(cls, name: str, understood: dict[str, str], languages: Languages) -> "Grid":
        """For a format with one source and one target. Fill it with `add`."""
        return cls(name, [], [], understood, ["source", "target"], languages, is_catalogue=True)

    def add(self, row: list[str], line: int) -> None:
        self.rows.append(row)
        self.lines.append(line)
