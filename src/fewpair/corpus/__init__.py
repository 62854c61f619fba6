"""Users' files: the one reader, and the writers that fill a file in. See docs/reference/files.md."""

from fewpair.corpus.answers.labelled import read_any, read_labelled
from fewpair.corpus.answers.labels import merge_labels
from fewpair.corpus.documents import Catalogue, Document, Segmented, Table
from fewpair.corpus.guard import check_output
from fewpair.corpus.reader import (
    read_aligned,
    read_pairs,
    read_references,
    read_terms,
    read_text,
)
from fewpair.corpus.rows import Labelled, ReadOptions, Referenced, Rows
from fewpair.corpus.streams import open_document

__all__ = [
    "Catalogue",
    "Document",
    "Labelled",
    "ReadOptions",
    "Referenced",
    "Rows",
    "Segmented",
    "Table",
    "check_output",
    "merge_labels",
    "open_document",
    "read_aligned",
    "read_any",
    "read_labelled",
    "read_pairs",
    "read_references",
    "read_terms",
    "read_text",
]
