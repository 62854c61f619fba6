import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

from fewpair.common.errors import InputError
from fewpair.corpus import read_aligned, read_labelled, read_pairs, read_references, read_text


def test_aligned_files_of_unequal_length_are_refused_with_both_counts(write):
    with pytest.raises(InputError, match=r"de.txt has 3 lines and .*en.txt has 2"):
        read_aligned(write("de.txt", "a\nb\nc\n"), write("en.txt", "x\ny\n"))


def test_a_blank_line_in_aligned_files_shifts_nothing(write):
    rows = read_aligned(
        write("de.txt", "a\tb\n\nc\u2028d\n\n\n"), write("en.txt", "x\r\ny\r\nz".encode("utf-16"))
    )
    assert (rows.items, rows.dropped) == ([("a\tb", "x"), ("c\u2028d", "z")], {"one side is blank": 1})


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a;b\nc;d\n")))
    assert read_pairs(Path("-")).items == [("a", "b"), ("c", "d")]


def test_the_files_of_a_folder_all_run_the_same_way(write, tmp_path, messages):
    write("a.csv", "German,English\nHund,dog\n")
    write("more/b.jsonl", '{"en": "cat", "de": "Katze"}')
    write("z.tsv", "Haus\thouse\n\torphan\n")
    for name in "README.txt", ".git/x.tsv", "~$lock.xlsx", "photo.png":
        write(name, "not data")
    assert read_pairs(tmp_path).items == [("Hund", "dog"), ("Katze", "cat"), ("Haus", "house")]
    assert "photo.png" in messages.text
    assert "z.tsv, line 2" in messages.text


def test_a_folder_for_each_class(write, tmp_path):
    write("bad news/1.txt", "It broke.\r\nTwice.\r\n")
    write("good/1", "It works.")
    assert read_labelled(tmp_path).items == [("It broke.\nTwice.", "bad news"), ("It works.", "good")]


def test_rows_in_memory():
    rows = [("source", "target"), (" a\u0308 ", "b")]
    for data in rows, iter(rows), dict(rows), [{"en": b, "src": a} for a, b in rows], [*rows, (None, "x")]:
        assert read_pairs(data).items == [("source", "target"), ("ä", "b")]
    assert read_text(["a", " ", float("nan"), "b"]).items == ["a", "b"]
    assert read_labelled([("a", 0), ("b", 1)]).items == [("a", "0"), ("b", "1")]
    assert read_references([("a", ["b", "c"]), ("d", "e")]).items == [("a", ("b", "c")), ("d", ("e",))]


@pytest.mark.parametrize("bad", ["ab", ("a",), ("a", "b", "c"), ("a", b"b"), ("a", object())])
def test_a_bad_row_in_memory_is_named(bad):
    with pytest.raises(InputError, match="row 2: expected"):
        read_pairs([("a", "b"), bad])


@pytest.mark.parametrize(
    "name", ["a.tsv", "a.csv", "a.txt", "a.jsonl", "a.po", "a.mo", "a.tmx", "a.xlsx", "a.gz"]
)
@pytest.mark.parametrize(
    "content", [b"", b" \n\n", b"\xef\xbb\xbf", b"\0" * 64, bytes(range(256)), b"%PDF-1.7", b"\x1f\x8b\x08"]
)
def test_a_file_without_data_is_refused_by_name(name, content, write):
    for read in read_pairs, read_text:
        with pytest.raises(InputError, match=name):
            read(write(name, content))


def test_a_missing_file_and_an_empty_folder(tmp_path):
    with pytest.raises(InputError, match="no file named"):
        read_pairs(tmp_path / "absent.tsv")
    with pytest.raises(InputError, match="holds no data file"):
        read_pairs(tmp_path)


def test_plain_files_load_no_library(write):
    script = "import sys, fewpair.corpus as c; c.read_pairs(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output(
        [sys.executable, "-c", script, write("a.csv", "ä,b")], text=True
    ).split()
    assert "fewpair.corpus.reader" in modules
    assert not {"lxml", "openpyxl", "polib", "numpy"} & set(modules)


def test_a_subfolder_that_cannot_be_read_is_an_error(write, monkeypatch):
    folder, scan = write("in/sub/a.txt", "A line.").parents[1], os.scandir

    def scandir(path):  # No permission stops root, who may be running the tests.
        if str(path).endswith("sub"):
            raise PermissionError(13, "Permission denied", path)
        return scan(path)

    monkeypatch.setattr(os, "scandir", scandir)
    with pytest.raises(InputError, match=r"Cannot read .*sub: Permission denied"):
        read_text(folder)
