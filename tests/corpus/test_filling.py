import io
import zipfile

import openpyxl
import polib
import pytest
from lxml import etree
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font

from fewpair.common.errors import InputError
from fewpair.corpus import ReadOptions, open_document


def shouted(path, read_options=None):
    table = open_document(path, read_options)
    return table.with_columns({"new": [text.upper() for text in table.texts]})


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "a.csv",
            'Title;;\r\n\r\nid;text;new\r\n007;"a\r\nb";"x"\r\n;;\r\n2;c; d \r\n3;e;f\r\n4;g',
            'Title;;\r\n\r\nid;text;new;new 2\r\n007;"a\r\nb";"x";"A\nB"\r\n;;\r\n'
            "2;c; d ;C\r\n3;e;f;E\r\n4;g;;G",
        ),
        ("a.csv", "text\nyes, a\nb\nc\n", 'text,new\n"yes, a","YES, A"\nb,B\nc,C\n'),
        ("a.csv", "source,target\ra,\rb,\r", "source,target,new\ra,,A\rb,,B\r"),
        ("a.tsv", '"a\tx\nb\ty\n', '"a\tx\t"A\nb\ty\tB\n'),
        (
            "a.jsonl",
            '{"n": 1.50, "text": "ä" }\n\n{}\n',
            '{"n": 1.50, "text": "ä", "new": "Ä" }\n\n{"new": ""}\n',
        ),
        ("a.jsonl", '{"new": {"text": "a"}}', '{"new": {"text": "a"}, "new 2": "A"}'),
        ("a.json", '[\n {"text": "a"}\n]', '[\n {"text": "a", "new": "A"}\n]'),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_table_gains_a_column_and_keeps_every_other_byte(name, before, after, encoding, write):
    assert shouted(write(name, before.encode(encoding)), ReadOptions(encoding=encoding)) == after.encode(
        encoding
    )


def test_a_text_file_is_a_table_only_if_a_column_is_named(write):
    path = write("a.txt", "a\tb\n")
    assert open_document(path).texts == ["a\tb"]
    assert shouted(path, ReadOptions(columns="2")) == b"a\tb\tB\n"


def test_a_row_whose_cells_may_have_shifted_is_refused(write):
    with pytest.raises(InputError, match="line 3: expected 2 cells"):
        open_document(write("a.csv", "id,text\n1,a\n2,b,c\n"))


def test_letters_that_the_old_encoding_lacks_turn_the_file_to_utf8(write, messages):
    table = open_document(write("a.csv", "text\nfrüh\n".encode("cp1252")), ReadOptions(encoding="cp1252"))
    assert table.with_columns({"new": ["早"]}) == "text,new\nfrüh,早\n".encode("utf-8-sig")
    assert "result is in UTF-8" in messages.text


def test_text_never_becomes_a_formula_in_csv(write):
    values = ["=1+1", "@x", "+a", "-2+3", "-1", "-", -0.5]
    filled = open_document(write("a.csv", "a\n" * 7)).with_columns({"new": values}).decode()
    assert [line[2:] for line in filled.split()] == ["'=1+1", "'@x", "'+a", "'-2+3", "-1", "-", "-0.5"]


def test_a_workbook_keeps_its_other_parts_and_gains_no_formula(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in ["text", "count"], ["a b", 1], [], ["c d", "=B2+1"]:
        sheet.append(row)
    sheet["C2"].font = sheet["F2"].font = Font(bold=True)
    chart = BarChart()
    chart.add_data(Reference(sheet, 2, 2, 2, 4))
    sheet.add_chart(chart)
    book.create_sheet("Notes").append(["keep me"])
    book.save(tmp_path / "a.xlsx")

    filled = open_document(tmp_path / "a.xlsx").with_columns({"new": ["=1+1", " x\x01"], "p": [0.25, 1]})

    sheet = openpyxl.load_workbook(io.BytesIO(filled)).active
    rows = [row[:4] for row in sheet.values]
    assert rows == [
        ("text", "count", "new", "p"),
        ("a b", 1, "=1+1", 0.25),
        (None,) * 4,
        ("c d", "=B2+1", " x_x0001_", 1),
    ]
    assert (sheet["C2"].data_type, sheet["C2"].font.bold, sheet["B4"].data_type) == ("s", True, "f")
    with zipfile.ZipFile(tmp_path / "a.xlsx") as old, zipfile.ZipFile(io.BytesIO(filled)) as new:
        assert [name for name in old.namelist() if old.read(name) != new.read(name)] == [
            "xl/worksheets/sheet1.xml"
        ]


def translated(path, translate=str.upper):
    catalogue = open_document(path)
    return catalogue.with_translations(list(map(translate, catalogue.texts)))


# Lines with a minus are only in the input, and those with a plus only in the output.
PO_DIFFERENCE = r"""
 msgid ""
 msgstr "Content-Type: text/plain; charset=UTF-8\n"

 #a translator's note
 #: b.c:2 a.c:1
-#, c-format
+#, fuzzy, c-format
 msgctxt "menu"
 msgid "a \"ü\"\n"
 "b\n"
 msgstr ""
+"A \"Ü\"\n"
+"B\n"

 msgid   "done"
 msgstr  "fertig"

 #, fuzzy
 msgid "unsure"
 msgstr "unsicher"

 #. for developers
+#, fuzzy
 #| msgid "old"
 msgid " file "
 msgid_plural "files"
-msgstr[0] ""
-msgstr[1] ""
+msgstr[0] " FILE "
+msgstr[1] "FILES"

 #~| msgid "older"
 #~ msgid "gone"
 #~ msgstr ""
"""


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_po_file_changes_only_in_its_empty_entries(end, write):
    before, after = (
        end.join(line[1:] for line in PO_DIFFERENCE.split("\n") if line[:1] != other) for other in "+-"
    )
    assert translated(write("de.po", before)).decode() == after


@pytest.mark.parametrize(
    ("rule", "forms"),
    [
        ("nplurals=1; plural=0;", ["{N} FILES"]),
        ("nplurals=2; plural=n > 1;", ["A FILE", "{N} FILES"]),
        ("nplurals=3; plural=n==0 ? 0 : n==1 ? 1 : 2;", ["{N} FILES", "A FILE", "{N} FILES"]),
        ("nplurals=2; plural=n%10 != 1;", ["{N} FILES", "{N} FILES"]),
        ("nplurals=INTEGER; plural=EXPRESSION;", ["A FILE", "{N} FILES"]),
    ],
)
def test_each_plural_form_of_the_language_is_filled(rule, forms, write):
    text = f'msgid ""\nmsgstr "Plural-Forms: {rule}\\n"\n\n'
    text += 'msgid "a file"\nmsgid_plural "{n} files"\nmsgstr[0] ""\n'
    [entry] = catalogue = polib.pofile(translated(write("a.po", text)).decode())
    assert catalogue.metadata["Plural-Forms"].startswith(f"nplurals={len(forms)};")
    assert (list(entry.msgstr_plural.values()), entry.fuzzy) == (forms, True)


@pytest.mark.parametrize(
    ("charset", "translation", "result"),
    [
        ("CHARSET", "ü", "UTF-8"),
        ("ISO-8859-1", "ü", "ISO-8859-1"),
        ("ISO-8859-1", "字", "UTF-8"),
        ("ASCII", "ü", "UTF-8"),
    ],
)
def test_the_header_names_the_encoding_of_the_result(charset, translation, result, write):
    text = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset={}\\n"\n\n{}msgid "a"\nmsgstr "{}"\n'
    filled = translated(write("a.pot", text.format(charset, "", "")), lambda _: translation)
    assert filled == text.format(result, "#, fuzzy\n", translation).encode(result)


XLIFF = """<?xml version="1.0" encoding="UTF-8"?>
<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2"><file><body>
  <!-- kept -->
  <trans-unit id="1">
    <source>a <g id="7" ctype="bold">b <ph id="8">%s</ph></g> &lt;g1&gt;</source>{}
    <note><![CDATA[<kept>]]></note>
  </trans-unit>
  <trans-unit id="2"><source>c</source><target>done</target></trans-unit>
  <group translate="no"><trans-unit id="3"><source>d</source></trans-unit></group>
</body></file></xliff>
"""
TARGET = '\n    <target state="needs-review-translation" state-qualifier="mt-suggestion">{}</target>'


@pytest.mark.parametrize("empty", ["", '\n    <target state="new"/>'])
def test_xliff_gains_targets_with_their_inline_elements(empty, write):
    filled = translated(
        write("a.xlf", XLIFF.format(empty)), lambda text: text.replace("a", "x").replace("b", "&")
    )
    content = 'x <g id="7" ctype="bold">&amp; <ph id="8">%s</ph></g> &lt;g1&gt;'
    assert filled.decode() == XLIFF.format(TARGET.format(content))


@pytest.mark.parametrize("broken", ["x", "</gg1>x<gg1><gg2/>", "<gg9/>x"])
def test_a_translation_that_breaks_inline_elements_leaves_the_source_marked(broken, write):
    filled = open_document(write("a.xlf", XLIFF.format(""))).filled([broken])
    source = 'a <g id="7" ctype="bold">b <ph id="8">%s</ph></g> &lt;g1&gt;'
    assert filled.content.decode() == XLIFF.format(
        f'\n    <target state="needs-translation">{source}</target>'
    )
    assert filled.failed == [0]


def test_xliff_2_marks_the_segment(write):
    text = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0"><file id="f"><unit id="1">
    <segment state="initial"><source>a</source></segment></unit></file></xliff>"""
    segment = etree.fromstring(translated(write("a.xlf", text))).find(".//{*}segment")
    assert (segment.findtext("{*}target"), segment.get("subState")) == ("A", "fewpair:needs-review")
