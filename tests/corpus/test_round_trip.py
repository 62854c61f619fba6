"""Whatever is exported reads back as it was, and no text becomes a formula."""

import csv
import io
import re

import openpyxl
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from fewpair.corpus import read_pairs
from fewpair.corpus.answers.labelled import read_examples
from fewpair.corpus.answers.labels import label_cell, labels_of
from fewpair.corpus.output import write_table
from fewpair.corpus.rows import clean

PIECES = [*"=+-@'\",;|#[]{}<>&\\\t\n ", "|||", "wort", "字", "🙂", "1", "NA", "null", "SUM(A1)", "_x000A_"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join).map(clean).filter(bool)
TABLES = [".csv", ".tsv", ".psv", ".xlsx", ".jsonl", ".json"]
CLASSES = ["=new", "+ praise", "a, b", "C#", "NA", "-1", "x;y", "[]", "'quoted'", "plain"]


def holds_a_formula(path):
    if path.suffix == ".xlsx":
        return any(cell.data_type == "f" for row in openpyxl.load_workbook(path).active for cell in row)
    separator = {".csv": ",", ".tsv": "\t", ".psv": "|"}.get(path.suffix)
    rows = csv.reader(io.StringIO(path.read_text("utf-8-sig")), delimiter=separator) if separator else []
    return any(re.match(r"\s*([=@]|[+-].*[^\d.,])", cell) for row in rows for cell in row)


@pytest.mark.parametrize("suffix", [*TABLES, ".tmx"])
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    pairs=st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=4),
    labels=st.lists(st.lists(st.sampled_from(CLASSES), unique=True, max_size=3), min_size=4, max_size=4),
    multi_label=st.booleans(),
)
@example(
    pairs=[("- Ein Mann singt.", "'- A man"), ("@anna", "=1\t+\n1")], labels=[[], ["=new"]], multi_label=True
)
def test_an_export_reads_back_as_it_was(tmp_path, suffix, pairs, labels, multi_label):
    path = tmp_path / f"export{suffix}"
    write_table(["de", "en"], pairs, path)
    assert (read_pairs(path).items, holds_a_formula(path)) == (pairs, False)
    if suffix in TABLES:
        labels = labels if multi_label else [each[:1] or ["plain"] for each in labels]
        rows = [
            (f"{text} {n}", chosen) for n, ((text, _), chosen) in enumerate(zip(pairs, labels, strict=False))
        ]
        cells = [(text, label_cell(chosen, CLASSES, multi_label)) for text, chosen in rows]
        write_table(["text", "label"], cells, path)
        found = read_examples(path, None, multi_label, CLASSES).items
        assert [(row.text, list(labels_of(row))) for row in found] == rows
        assert not holds_a_formula(path)
