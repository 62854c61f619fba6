"""Users' files: the one reader, and the writers that fill a file in."""

from fewpair.corpus.reader import read_aligned, read_labelled, read_pairs, read_references, read_text
from fewpair.corpus.rows import Labelled, Reading, Referenced, Rows

__all__ = [
    "Labelled",
    "Reading",
    "Referenced",
    "Rows",
    "read_aligned",
    "read_labelled",
    "read_pairs",
    "read_references",
    "read_text",
]
