"""Other libraries write the files here, so that the reader is not its own oracle."""

import csv
import io
import json
import random
import unicodedata
from contextlib import suppress
from xml.sax.saxutils import escape

import openpyxl
import polib
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from fewpair.common.errors import InputError
from fewpair.corpus import (
    Catalogue,
    ReadOptions,
    Table,
    open_document,
    read_any,
    read_labelled,
    read_pairs,
    read_references,
    read_text,
)

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
texts = st.text("ab äя字🙂\u0308\u200c\u2028\x85\"',;|\t\n\\<&=#0", min_size=1, max_size=12).filter(str.strip)
tables = st.lists(st.tuples(texts, texts), min_size=1, max_size=6, unique_by=lambda pair: pair[0])
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])


def delimited(separator):
    def save(pairs):
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerows([("source", "target"), *pairs])
        return text.getvalue()

    return save


def as_po(pairs):
    catalogue = polib.POFile(wrapwidth=0)
    catalogue.extend(polib.POEntry(msgid=a, msgstr=b) for a, b in pairs)
    return str(catalogue)


def as_xliff(pairs):
    units = (
        f"<trans-unit><source>{escape(a)}</source><target>{escape(b)}</target></trans-unit>" for a, b in pairs
    )
    return f'<xliff version="1.2"><file><body>{"".join(units)}</body></file></xliff>'


def as_workbook(pairs):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [("source", "target"), *pairs]:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


WRITERS = {
    "commas.csv": delimited(","),
    "semicolons.csv": delimited(";"),
    "tabs.tsv": delimited("\t"),
    "a.jsonl": lambda pairs: "\n".join(json.dumps({"de": a, "en": b}, ensure_ascii=False) for a, b in pairs),
    "a.po": as_po,
    "a.xlf": as_xliff,
}


def cleaned(rows):
    return [tuple(unicodedata.normalize("NFC", cell.strip()) for cell in row) for row in rows]


@pytest.mark.parametrize("name", WRITERS)
@seeded
@given(rows=tables, encoding=encodings)
def test_what_was_saved_is_read_back(name, write, rows, encoding):
    # Such a cell cannot be told from two rows with stray quotes, and no row may be swallowed.
    assume(name != "tabs.tsv" or not any({"\t", "\n"} <= set(cell) for row in rows for cell in row))
    # In a table, an apostrophe before what looks like a formula is its escape.
    assume(name[-2:] != "sv" or not any(cell.startswith("'") for row in rows for cell in row))
    assert read_pairs(write(name, WRITERS[name](rows).encode(encoding))).items == cleaned(rows)


@seeded
@given(rows=tables, answer=texts)
def test_a_filled_csv_keeps_its_cells_and_gains_one_a_row(write, rows, answer):
    table = open_document(write("a.csv", delimited(",")(rows)))
    filled = table.with_columns({"new": [f"x{answer}"] * len(rows)}).decode()
    assert list(csv.reader(io.StringIO(filled, newline="")))[1:] == [[*row, f"x{answer}"] for row in rows]


@pytest.mark.parametrize("name", ["a.po", "a.xlf"])
@seeded
@given(rows=tables)
def test_a_filled_catalogue_holds_the_translations(name, write, rows):
    catalogue = open_document(write(name, WRITERS[name]([(source, "") for source, _ in rows])))
    filled = catalogue.with_translations([target for _, target in rows]).decode()
    reviewed = filled.replace("#, fuzzy\n", "").replace("needs-review-translation", "final")
    assert read_pairs(write(name, reviewed)).items == cleaned(rows)


@pytest.mark.parametrize("name", [*WRITERS, "a.xlsx", "a.mo"])
def test_a_damaged_file_is_read_or_refused_and_never_crashes(name, pairs, write):
    binary = {"a.xlsx": as_workbook(pairs), "a.mo": polib.pofile(as_po(pairs)).to_binary()}
    content = binary.get(name) or WRITERS[name](pairs).encode()
    draw, survived = random.Random(0), 0
    for _ in range(60):
        start = draw.randrange(len(content))
        end = draw.choice([start, start + 1, start + 20, len(content)])
        path = write(
            name,
            content[:start] + draw.choice([b"", b'"', b"\n", b"\t", b"\xff", b"\0", b"{"]) + content[end:],
        )
        with suppress(InputError):
            survived += bool(read_pairs(path).items)
    assert survived


@settings(seeded, max_examples=120)
@given(
    text=st.lists(
        st.sampled_from([*'ab1 ,;|\t\n\n\r"#:', "de", "en", "id", "text", "label", "source", "|||"])
    ).map("".join),
    name=st.sampled_from(["a.csv", "a.tsv", "a.txt"]),
    read_options=st.sampled_from(
        [ReadOptions(), ReadOptions(columns="2"), ReadOptions(columns="de,1"), ReadOptions(target_lang="en")]
    ),
)
def test_any_text_is_read_or_refused(write, text, name, read_options):
    path = write(name, text)
    for read in read_pairs, read_labelled, read_references, read_text, read_any:
        with suppress(InputError):
            assert all(read(path, read_options).items)
    with suppress(InputError):
        document = open_document(path, read_options)
        assert not isinstance(document, Catalogue)
        if isinstance(document, Table):
            assert document.with_columns({"new": ["§"] * len(document.texts)}).count("§".encode()) == len(
                document.texts
            )
