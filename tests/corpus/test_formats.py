import json
from datetime import datetime

import openpyxl
import polib
import pytest

from fewpair.common.errors import InputError
from fewpair.corpus import ReadOptions, read_labelled, read_pairs

RECORDS = {
    "hub": lambda a, b: {"id": 7, "translation": {"en": b, "de": a}},
    "roles": lambda a, b: {"tgt": b, "meta": {"score": 0.5}, "src": a},
    "lists": lambda a, b: [a, b],
    "unknown keys": lambda a, b: {"x": a, "y": b},
}


@pytest.mark.parametrize("record", RECORDS)
@pytest.mark.parametrize("name", ["pairs.jsonl", "pairs.txt"])
def test_json_as_lines_or_as_a_list(record, name, pairs, write):
    records = [RECORDS[record](*pair) for pair in pairs]
    for text in (
        "\r\n\r\n".join(map(json.dumps, records)),
        json.dumps(records, indent=1),
        json.dumps({"data": records}),
    ):
        assert read_pairs(write(name, text)).items == pairs


@pytest.mark.parametrize(
    "text", ['{"Hund": "dog", "Text": "text"}', '{"de": ["Hund", "Text"], "en": ["dog", "text"]}']
)
def test_a_lone_json_object_may_be_a_mapping_or_hold_columns(text, write):
    assert read_pairs(write("terms.json", text)).items == [("Hund", "dog"), ("Text", "text")]


def test_a_missing_key_drops_its_pair_and_keeps_the_direction(write):
    rows = read_pairs(
        write("pairs.jsonl", '{"de": null, "en": "a"}\n{"de": "b", "en": "c"}\n{"en": 1.50, "de": 7}')
    )
    assert (rows.items, rows.dropped.total()) == ([("b", "c"), ("7", "1.50")], 1)


@pytest.mark.parametrize("bad", ['{"de": "c", "en": ', r'{"de": "\ud83d", "en": "d"}'])
def test_bad_json_names_its_line(bad, write):
    with pytest.raises(InputError, match=r"pairs.jsonl, line 2"):
        read_pairs(write("pairs.jsonl", '{"de": "a", "en": "b"}\n' + bad))


def test_fasttext(write):
    path = write("train.txt", "__label__a one, two\n__label__b , three\nfour __label__a\nno label\n")
    assert read_labelled(path).items == [("one, two", "a"), ("three", "b"), ("four", "a")]
    with pytest.raises(InputError, match="line 1: this text has several labels"):
        read_labelled(write("train.txt", "__label__a __label__b text\n"))


def test_a_workbook_gives_the_sheets_that_are_laid_out_alike(pairs, tmp_path, messages):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for title, rows in ("A", pairs[:3]), ("B", pairs[3:]), ("Hidden", pairs):
        sheet = book.create_sheet(title)
        for row in [("Lesson",), (), (None, "German", "English"), *((None, *row) for row in rows)]:
            sheet.append(row)
    sheet.sheet_state = "hidden"
    book.save(tmp_path / "book.xlsx")
    assert read_pairs(tmp_path / "book.xlsx").items == pairs
    assert "Skipped" in messages.text


def test_cells_read_as_the_spreadsheet_shows_them(tmp_path):
    book = openpyxl.Workbook()
    for value in 7, 12.0, 0.1 + 0.2, True, datetime(2024, 1, 2), "NA", "a_x000D_\nb", "#N/A":
        book.active.append([value, f"as {value}"])
    book.active["A1"].number_format = "000"
    book.save(tmp_path / "book.xlsx")
    sources = [pair.source for pair in read_pairs(tmp_path / "book.xlsx").items]
    assert sources == ["007", "12", "0.3", "TRUE", "2024-01-02", "NA", "a\nb"]


def tmx(*units, encoding="UTF-8"):
    body = "".join(
        "<tu>"
        + "".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in unit.items())
        + "</tu>\n"
        for unit in units
    )
    head = f'<?xml version="1.0" encoding="{encoding}"?>\n<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n'
    return f'{head}<tmx version="1.4"><header srclang="de-DE"/><body>{body}</body></tmx>'


@pytest.mark.parametrize(
    ("declared", "real"), [("UTF-8",) * 2, ("UTF-16",) * 2, ("ISO-8859-1",) * 2, ("UTF-16", "UTF-8")]
)
def test_tmx_follows_its_source_language_and_keeps_codes(declared, real, write):
    text = tmx(
        {"EN-us": "early", "de-DE": "früh"},
        {
            "de": '<bpt i="1">&lt;b&gt;</bpt>a &amp; <hi>b</hi><ept i="1">&lt;/b&gt;</ept>',
            "en-GB": "c<!-- x -->d",
        },
        {"de": "allein"},
        encoding=declared,
    )
    rows = read_pairs(write("memory.xml", text.encode(real)))
    assert (rows.items, rows.languages) == ([("früh", "early"), ("<b>a & b</b>", "cd")], ("de", "en"))
    assert rows.dropped.total() == 1


def test_tmx_with_several_targets_needs_one_named(write):
    path = write("memory.tmx", tmx({"pt-PT": "p", "de": "d", "pt-BR": "b"}))
    with pytest.raises(InputError, match="Cannot tell"):
        read_pairs(path)
    assert read_pairs(path, ReadOptions(target_lang="pt_BR")).items == [("d", "b")]


def test_xliff_gives_only_finished_units(write):
    old = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
    <file source-language="de" target-language="en"><body><group>
    <trans-unit id="1"><source>a <x id="1" equiv-text="{n}"/></source>
      <target><g id="2">b</g></target></trans-unit>
    <trans-unit id="2"><source>c</source><alt-trans><target>no</target></alt-trans></trans-unit>
    <trans-unit id="3"><source>d</source><target state="needs-review-translation">no</target></trans-unit>
    </group></body></file></xliff>"""
    new = """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="de" trgLang="en">
    <file id="f"><unit id="1"><segment><source>a <ph id="1" equiv="{n}"/></source><target>b</target></segment>
    <ignorable><source> </source></ignorable><segment><source>c</source></segment></unit></file></xliff>"""
    for text in old, new:
        assert read_pairs(write("job.xlf", text)).items == [("a {n}", "b")]
        assert read_pairs(write("job.xlf", text), ReadOptions(source_lang="en")).items == [("b", "a {n}")]


CATALOGUE = r"""# A comment
msgid ""
msgstr ""
"Content-Type: text/plain; charset=ISO-8859-1\n"
"Language: de\n"
"Plural-Forms: nplurals=2; plural=n != 1;\n"

msgid "%d door"
msgid_plural "%d doors"
msgstr[0] "%d Tür"
msgstr[1] "%d Türen"

#, c-format, fuzzy
msgid "Unsure"
msgstr "Falsch"

#, fuzzy
#~ msgid "Gone"
#~ msgstr "Fort"

msgctxt "menu"
msgid ""
"Say \"hi\"\n"
"twice"
msgstr "Grüße\tzweimal"

msgid "Open"
msgstr ""
"""
FINISHED = [("%d door", "%d Tür"), ("%d doors", "%d Türen"), ('Say "hi"\ntwice', "Grüße\tzweimal")]


def test_po_and_mo_give_the_same_finished_entries(write, tmp_path):
    path = write("de.po", CATALOGUE.encode("latin-1"))
    polib.pofile(str(path)).save_as_mofile(str(tmp_path / "de.mo"))
    assert read_pairs(path).items == read_pairs(tmp_path / "de.mo").items == FINISHED
    assert read_pairs(path).dropped.total() == 2
    assert read_pairs(tmp_path).items == FINISHED
    assert read_pairs(path, ReadOptions(source_lang="de")).items == [pair[::-1] for pair in FINISHED]
    with pytest.raises(InputError, match="holds de, not en with fr"):
        read_pairs(path, ReadOptions(source_lang="en", target_lang="fr"))


def test_po_keeps_odd_line_breaks_and_reads_byte_escapes(write):
    assert read_pairs(write("a.po", 'msgid "a\u2028b\fc"\nmsgstr "T\\303\\274r\\x21"')).items == [
        ("a\u2028b\fc", "Tür!")
    ]


@pytest.mark.parametrize(
    "bad", ['msgid "open\nmsgstr ""', 'msgid "a"\nmsgid "b"\nmsgstr ""', 'msgid "a"', "words"]
)
def test_a_broken_catalogue_names_its_line(bad, write):
    with pytest.raises(InputError, match=r"a.po, line [34]"):
        read_pairs(write("a.po", f'msgid "x"\nmsgstr "y"\n{bad}\n'))
