import gzip
import struct
import zipfile

import openpyxl
import pytest

from fewpair.common.errors import InputError
from fewpair.corpus import limits, open_document, read_pairs, read_text

MEMORY = """<tmx version="1.4"><body><tu>
<tuv lang="de"><seg>{}</seg></tuv><tuv lang="en"><seg>b</seg></tuv></tu></body></tmx>"""


def test_a_line_past_the_limit_is_refused_and_one_at_it_is_whole(write):
    longest = "a" * limits.LONGEST_TEXT
    assert read_text(write("text.txt", f"b\n{longest}\n")).items == ["b", longest]
    for name, text in (
        ("text.txt", f"b\n{longest}a\n"),
        ("text.jsonl", f'{{"text": "b"}}\n{{"text": "{longest}a"}}'),
    ):
        for read in read_text, open_document:
            with pytest.raises(InputError, match=r"line 2: .* limit of 1,000,000"):
                read(write(name, text))


def test_a_table_of_too_many_columns_is_refused_unless_they_are_empty(write):
    assert read_pairs(write("pairs.csv", "a,b" + "," * 2000)).items == [("a", "b")]
    with pytest.raises(InputError, match="limit of 1,000 columns"):
        read_pairs(write("pairs.csv", "a,b" * 2000))


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED", 100_000)


def workbook_with(tmp_path, change):
    book = openpyxl.Workbook()
    book.active.append(["a", "b"])
    book.save(tmp_path / "plain.xlsx")
    with zipfile.ZipFile(tmp_path / "plain.xlsx") as old, zipfile.ZipFile(tmp_path / "book.xlsx", "w") as new:
        for member in old.infolist():
            new.writestr(
                member, change(old.read(member)) if "sheet1" in member.filename else old.read(member)
            )
    return tmp_path / "book.xlsx"


def test_files_that_expand_too_far_are_refused(small_limit, write, tmp_path):
    repeated = struct.pack("<5I", 0x950412DE, 0, 1000, 20, 20) + struct.pack("<2I", 8000, 0) * 1000
    for path in (
        write("pairs.gz", gzip.compress(b"a\tb\n" * 100_000)),
        write("de.mo", repeated),
        workbook_with(tmp_path, lambda sheet: sheet + b" " * 2_000_000),
    ):
        with pytest.raises(InputError, match="expands past the limit"):
            read_pairs(path)


@pytest.mark.parametrize("depth", [300, 100_000])
def test_deep_nesting_is_refused(depth, write):
    for path in (
        write("pairs.jsonl", '{"a":' * depth + "1" + "}" * depth),
        write("memory.tmx", MEMORY.format("<hi>" * depth + "</hi>" * depth)),
    ):
        with pytest.raises(InputError, match="nested deeper"):
            read_pairs(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_entities_are_never_expanded_or_fetched(encoding, write):
    outside, definitions = write("outside.txt", "private"), write("outside.dtd", '<!ENTITY e "private">')
    for doctype in (
        '[<!ENTITY e "private">]',
        f'[<!ENTITY e SYSTEM "{outside.as_uri()}">]',
        f'SYSTEM "{definitions}"',
    ):
        with pytest.raises(InputError, match="never expanded") as refusal:
            read_pairs(
                write("memory.tmx", f"<!DOCTYPE tmx {doctype}>{MEMORY.format('&e;')}".encode(encoding))
            )
        assert "private" not in str(refusal.value)


def test_entities_in_a_workbook_are_refused(tmp_path):
    with pytest.raises(InputError, match="never expanded"):
        read_pairs(workbook_with(tmp_path, lambda sheet: b'<!DOCTYPE x [<!ENTITY e "a">]>' + sheet))
