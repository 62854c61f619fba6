"""Files with keys: what a translation lacks, and that adding it changes nothing else."""

import random
from pathlib import Path

import pytest

from fewpair.common.errors import InputError
from fewpair.corpus import formats
from fewpair.corpus.sources import Source

DOCUMENTS = Path(__file__).parent / "documents"


def parsed(name, text, language="de"):
    source = Source(name, text.encode(), Path(name).suffix, languages=("en", language))
    form = formats.document_format_of(source) or formats.format_of(source)
    return formats.parse(source, form), form


def draft(name, text, language="de"):
    return formats.localised(*parsed(name, text, language))


def versions(difference):
    """Lines with a minus are only in the first, and those with a plus only in the second."""
    lines = difference.lstrip("\n").split("\n")
    return ["\n".join(line[1:] for line in lines if line[:1] != other) for other in "+-"]


FILLED = {
    "a.json": (
        '{\n  "new": "A",\n  "menu": {\n    "open": "B",\n    "shut": "C",\n    "days": ["D", "E"]\n  },\n'
        '  "blank": "F",\n  "box": {\n    "size": 3,\n    "name": "G"\n  }\n}',
        """
 {
+\t"new": "A",
 \t"menu": {
 \t\t"open": "Auf", // ours
-\t\t"days": ["Mo"]
+\t\t"shut": "C",
+\t\t"days": ["Mo", "E"]
 \t},
-\t"blank": null,
+\t"blank": "F",
+\t"box": {
+\t  "size": 3,
+\t  "name": "G"
+\t},
 \t"only": "hier"
 }
""",
    ),
    "a.arb": (
        '{\n  "@@locale": "en",\n  "a": "A",\n  "b": "B",\n  "@b": {},\n  "c": "C"\n}',
        """
 {
   "@@locale": "de",
+  "a": "A",
   "b": "Be",
-  "@b": {}
+  "@b": {},
+  "c": "C"
 }
""",
    ),
    "a.yml": (
        "en:\n  a: &a\n    b: B\n    c: |\n      One\n      Two\n  d: D\n  e:\n    f: F\n  g: *a\n"
        "  h:\n  - i: I\n    j: J\n  - K\n  sep: ','\n",
        """
 # ours
 de:
     a:
         b: Be # checked
-    d:
+        c: |
+          One
+          Two
+    d: D
+    e:
+      f: F
     h:
     - i: Ih
+      j: J
+    - K
     sep: ' '
""",
    ),
    "a.xml": (
        '<resources xmlns:xliff="x">\n  <string name="a">A</string>\n'
        '  <string name="id" translatable="false">I</string>\n'
        '  <string name="b">B <xliff:g>%s</xliff:g></string>\n  <string name="c">C</string>\n'
        '  <string-array name="d">\n    <item>D</item>\n    <item>E</item>\n  </string-array>\n</resources>',
        """
-<resources>
+<resources xmlns:xliff="x">
     <string name="a">Ah</string> <!-- ours -->
-    <string name="c" formatted="false"/>
+    <string name="b">B <xliff:g>%s</xliff:g></string>
+    <string name="c" formatted="false">C</string>
     <string-array name="d">
         <item>De</item>
+        <item>E</item>
     </string-array>
 </resources>
""",
    ),
    "a.properties": ("a=A\nb=B\nc=C\n", "\n # ours\n a : Ah\n-c=\n+b=B\n+c=C\n z=Zett"),
    "a.strings": (
        '"a" = "A";\n\n/* for b */\n"b" = "B";\n\n"c" = "C";\n',
        '\n /* for b */\n "b" = "Be"; // ours\n-"c" = "";\n+"c" = "C";\n+\n+"a" = "A";\n',
    ),
    "a.ftl": (
        "a = A\n    .title = T\nb =\n    { $n ->\n        [one] One\n       *[other] Many\n    }\nc = C\n",
        "\n a = Ah\n+    .title = T\n+b =\n+    { $n ->\n+        [one] One\n+       *[other] Many\n+    }\n"
        " # ours\n c = Ce\n",
    ),
    "a.po": (
        'msgid "a"\nmsgstr "a"\n\n#: b.c:1\nmsgctxt "menu"\nmsgid "a"\nmsgstr "a"\n',
        """
 msgid ""
 msgstr "Language: de\\n"
 
 msgid "a"
 msgstr "Ah"
+
+#: b.c:1
+msgctxt "menu"
+msgid "a"
+msgstr ""
 
 #~ msgid "gone"
 #~ msgstr "weg"
""",  # noqa: W293
    ),
    "a.xlf": (
        '<xliff><file><body>\n<trans-unit id="a"><source>A</source></trans-unit>\n'
        '<trans-unit id="b"><source>B</source><target>B</target></trans-unit>\n</body></file></xliff>',
        """
 <xliff><file target-language="de"><body>
   <trans-unit id="a"><source>A</source><target>Ah</target></trans-unit>
+  <trans-unit id="b"><source>B</source></trans-unit>
 </body></file></xliff>
""",
    ),
    "a.ts": (
        "<TS><context><name>N</name>\n<message><source>A</source><translation/></message>\n"
        "<message><source>B</source><translation>B</translation></message>\n</context></TS>",
        """
 <TS language="de"><context><name>N</name>
   <message><source>A</source><translation>Ah</translation></message>
+  <message><source>B</source><translation type="unfinished"></translation></message>
 </context></TS>
""",
    ),
    "a.usfm": (
        "\\id RUT\n\\h Ruth\n\\c 1\n\\p\n\\v 1 A\n\\v 2 B\n\\s Head\n\\p\n\\v 3 C\n\\q1 D\n\\v 4 E\n\\v 5 F\n"
        "\\s Theirs\n\\p\n\\v 6 G\n\\v 7 H\n\\c 2\n\\p\n\\v 1 I\n"
        "\\c 3\n\\p\n\\v 1 J\n\\v 2-3 K\n\\c 4\n\\v 1 L\n",
        """
 \\id RUT ours
 \\c 1
 \\p
+\\v 1 A
 \\v 2 Be
+\\s Head
+\\p
+\\v 3 C
+\\q1 D
 \\v 4-5 Eh und Eff
 \\s Ours
 \\p
-\\v 6 
+\\v 6 G
+\\v 7 H
+\\c 2
+\\p
+\\v 1 I
 \\c 3
 \\v 1 \\f + \\ft Only a note.\\f*
-\\v 2
-\\v 3
+\\v 2-3 K
+
+\\c 4
+\\v 1 L
""",  # noqa: W291
    ),
}


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", FILLED)
def test_only_what_is_missing_or_empty_is_added(name, end):
    source = draft(name, FILLED[name][0])
    before, after = (each.replace("\n", end) for each in versions(FILLED[name][1]))
    target, _ = parsed(name, before)
    assert target.with_entries(source, target.lacking(source)) == after
    assert target.with_entries(source, []) == before


SAMPLES = ["book.usfm", "strings.json", "app.arb", "en.yml", "strings.xml", "app.properties", "app.strings"]


@pytest.mark.parametrize("name", [*SAMPLES, "app.ftl", "messages.json"])
def test_any_entries_that_are_left_out_can_be_put_back(name):
    source, draw = draft(name, (DOCUMENTS / name).read_text(encoding="utf-8")), random.Random(0)
    texts = {key: entry.text for key, entry in source.entries.items() if entry.text}
    for share in 0, 0.2, 0.5, 0.5, 0.8, 1:
        gone = [key for key in texts if draw.random() < share and key != "GEN"]
        target, _ = parsed(name, source.without(gone))
        assert not any(target.entries[key].text for key in gone if key in target.entries)
        again, _ = parsed(name, target.with_entries(source, target.lacking(source)))
        assert {key: entry.text for key, entry in again.entries.items() if entry.text} == texts


@pytest.mark.parametrize(
    ("name", "source", "empty", "filled"),
    [
        ("a.json", '{\n  "a": "A"\n}', "{}\n", '{\n  "a": "A"\n}\n'),
        ("a.yml", "en:\n  a: A\n", "de:\n", "de:\n  a: A\n"),
        ("a.yml", "en:\n  a: A\n", "# ours", "# ours\nde:\n  a: A\n"),
        ("a.properties", "a=A", "# ours\n", "# ours\na=A\n"),
        (
            "a.xml",
            '<resources><string name="a">A</string></resources>',
            "<resources />",
            '<resources ><string name="a">A</string></resources>',
        ),
    ],
)
def test_a_file_without_entries_is_filled(name, source, empty, filled):
    source, (target, _) = draft(name, source), parsed(name, empty)
    assert target.with_entries(source, target.lacking(source)) == filled


@pytest.mark.parametrize(
    "target",
    [
        '{"a": "Ah", "n": {"one": "Ein", "other": "Viele"}}',
        '{"a.b": "Ah", "n": "Viele"}',
        '{"a": {"b": {"c": "Ce"}}, "n": {"other": "Viele"}}',
    ],
)
def test_another_shape_is_a_persons_choice(target):
    source = draft("a.json", '{"a": {"b": "B"}, "n": {"one": "One", "other": "Many"}}', "pl")
    assert parsed("a.json", target)[0].lacking(source) == []


def test_another_book_is_refused():
    with pytest.raises(InputError, match="holds MRK, and not RUT"):
        parsed("a.usfm", "\\id MRK\n")[0].lacking(draft("a.usfm", "\\id RUT\n\\c 1\n\\v 1 A"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.po", 'msgid "a"\nmsgstr "Ah"\n'),
        ("a.xlf", '<xliff><trans-unit id="a"><source>{}</source><target>Ah</target></trans-unit></xliff>'),
        (
            "a.xlf",
            '<xliff><file><unit id="a"><segment state="final"><source>{}</source><target>Ah</target>'
            "</segment></unit></file></xliff>",
        ),
        (
            "a.ts",
            '<TS><context><message id="a"><source>{}</source><translation>Ah</translation></message>'
            "</context></TS>",
        ),
    ],
)
def test_a_catalogue_marks_a_stale_translation_or_makes_room_for_a_new_one(name, text):
    (target, _), (source, _) = parsed(name, text.format("old")), parsed(name, text.format("a"))
    assert (target.entries["a"].is_marked, len(target.entries["a"].pairs)) == (False, 1)
    stale = parsed(name, target.marked_stale(source, ["a"]))[0].entries["a"]
    assert (stale.source, stale.text, stale.is_marked, stale.segments) == ("a", "Ah", True, [])
    blank = parsed(name, target.with_entries(source, ["a"]))[0].entries["a"]
    assert (blank.text, [each.text for each in blank.segments]) == ("", ["a"])


@pytest.mark.parametrize(
    ("name", "language", "difference"),
    [
        ("a.yml", "pt-BR", "\n-en:\n+pt-BR:\n   a: A"),
        ("a.yml", "no", '\n-en:\n+"no":\n   a: A'),
        ("a.yml", None, "\n-en:\n+und:\n   a: A"),
        ("a.arb", "pt-BR", '\n-{"@@locale": "en",\n+{"@@locale": "pt_BR",\n "a": "A"}'),
        ("a.json", "German", '\n-{"locale": "en-US",\n+{"locale": "de",\n "a": "A"}'),
        ("a.json", "de", '\n {"app": {"a": "A"}}'),
        ("a.yml", "ja", "\n n:\n   zero: None\n-  one: One\n   other: Many"),
        ("a.yml", "wal", "\n n:\n   one: One\n   other: Many"),
        ("a.yml", "pl", "\n n:\n   male: He\n   one: One\n   other: They"),
        ("a.yml", "pl", "\n n:\n   one: One\n+  few: Many\n+  many: Many\n   other: Many"),
        (
            "a.yml",
            "ru",
            "\n n:\n-  one: A file\n+  one: '%{count} files'\n+  few: '%{count} files'\n"
            "+  many: '%{count} files'\n   other: '%{count} files'",
        ),
        (
            "a.json",
            "ro",
            '\n {\n "n_one": "{{count}} a",\n+"n_few": "{{count}} b",\n "n_other": "{{count}} b"\n }',
        ),
        (
            "a.xml",
            "he",
            '\n <resources><plurals name="n">\n <item quantity="one">A</item>\n'
            '+<item quantity="two">%d B</item>\n <item quantity="other">%d B</item>\n </plurals></resources>',
        ),
        (
            "a.ftl",
            "he",
            "\n a = { $n ->\n     [0] None\n     [one] A\n+    [two] B\n    *[other] B\n }",
        ),
        ("a.ts", "de", '\n-<TS>\n+<TS language="de">\n </TS>'),
        (
            "a.pot",
            "ja",
            '\n msgid ""\n msgstr ""\n-"Language: \\n"\n+"Language: ja\\n"\n'
            '+"Plural-Forms: nplurals=1; plural=0;\\n"'
            '\n \n msgid "a"\n msgid_plural "b"\n msgstr[0] ""',
        ),
    ],
)
def test_a_draft_has_the_language_and_the_plural_forms_of_the_target(name, language, difference):
    before, after = versions(difference)
    assert draft(name, before, language).text == after


@pytest.mark.parametrize(
    ("language", "message", "expected"),
    [
        ("ja", "{n, plural, =0 {No} one {A} other {# b}}!", "{n, plural, =0 {No} other {# b}}!"),
        ("ro", "{n,plural,one{A}other{# {x}}}", "{n,plural,one{A}few{# {x}}other{# {x}}}"),
        ("de", "{n, selectordinal, one {#st} other {#th}}", "{n, selectordinal, other {#th}}"),
        ("ja", "{a,plural,other{{b,plural,one{A}other{B}}}}", "{a,plural,other{{b,plural,other{B}}}}"),
        ("ja", "{g, select, one {A} other {B}}", "{g, select, one {A} other {B}}"),
    ],
)
def test_an_icu_message_gets_the_targets_plural_forms(language, message, expected):
    assert draft("a.arb", f'{{"a": "{message}"}}', language).segments[0].text == expected
