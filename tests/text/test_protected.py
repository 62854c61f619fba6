import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewpair.common.types import Pair, Query
from fewpair.text.accelerators import without_accelerator
from fewpair.text.protected import KINDS, find_spans
from fewpair.text.repair import keeps_spans, repaired

SPANS = {
    "placeholder": [
        *[
            "%s",
            "%1$s",
            "%-10.2f",
            "%(name)s",
            "%lld",
            "%Zu",
            "%<PRIu64>",
            "%@",
            "%%",
            "%1",
            "%dms",
            "$1",
            "$HOME",
            *["%name%", "%1%", "%L1", "%<file>s", "%#@files@", "%PRODUCTNAME", "%Y-%m-%d", "%H:%M:%S"],
            *["$t(folder)", "$(CC)", "@file", "~a", "__count__", "&lt;name&gt;"],
            *["{ name }", "{ NUMBER($size) }", "<g1>7</g1>", "\u2068%s\u2069"],
        ],
        *[
            "{}",
            "{0}",
            "{name!r:>5}",
            "{name}s",
            "${x}",
            "{{user.name}}",
            "{{ a | b }}",
            "{% if a %}",
            "{ $n }",
        ],
        *[
            "{n, plural, one {# file} other {# files}}",
            ":name",
            "&amp;",
            "&#228;",
            "<b>42</b>",
            '<a href="x">%s</a>',
        ],
    ],
    "tag": [
        "<b>",
        "</b>",
        "<br/>",
        '<a href="x y">',
        "<0>",
        "<!-- a -->",
        '<a b="c > d">',
        r"{\an8}",
        r"\N",
        "♪",
    ],
    "url": ["https://example.org/a_(b)?c=1&d=%20", "www.example.org", "a.b+c@example.org"],
    "emoji": ["🙂", "👍🏽", "👩\u200d🔬", "🇩🇪", "❤\ufe0f", "1\ufe0f\u20e3"],
    "number": [
        "42",
        "3.14",
        "1,000.5",
        "12:30",
        "-120,50",
        "3–5",
        "2024-01-15",
        "12 345 678",
        "+49 30 1234567",
        "(030) 123 4567",
        *["123 456-78", "1 000–2 000", "1.5e-7", "10²", "3½"],
        "1.2.x",
        "v2.0-rc1",
        "2024-01-15T10:00:00Z",
    ],
    "code": [
        *["-b", "-rf", "--no-name", "--file=NAME", "--color[=WHEN]", "`open file`", "km/h", "°C", "main()"],
        *["/usr/share/list.txt", "~/.profile", r"C:\new\table.txt", "src/main.py", "user.name", "*.txt"],
    ],
}


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind in SPANS for text in SPANS[kind]])
def test_a_span_is_found_whole(kind, text):
    assert [span[2:] for span in find_spans(f"See {text}, then ({text}).")] == [(kind, text)] * 2


@pytest.mark.parametrize(
    "text",
    [
        "a < b > c",
        "half % done",
        "R&D; more",
        "Note: this",
        "A4 and MP3",
        "{ a b }",
        "and/or",
        "z.B. the U.S., e.g. a Ph.D.",
        "ended.Then",
        "well--known",
        "Ein- und -ausgänge",
        "use `this' or `that'",
    ],
)
def test_prose_is_not_protected(text):
    assert find_spans(text) == []


@pytest.mark.parametrize(
    ("source", "output", "mended"),
    [
        ("Open %s now.", "Jetzt %s öffnen.", "Jetzt %s öffnen."),
        ("Open the file %s.", "Öffne die Datei.", "Öffne die Datei %s."),
        ("Open %s.", "Öffne %s %s 🙂.", "Öffne %s."),
        ("Open {file} now.", "Jetzt {name} öffnen.", "Jetzt {file} öffnen."),
        ("%d files in %s", "In %s sind %d Dateien", "In %d sind %s Dateien"),
        ("%1$d files in %2$s", "In %2$s sind %1$d Dateien", "In %2$s sind %1$d Dateien"),
        ("<i>a <b>b</b></i> c", "</b> x <i> y </i> z <b> w", "<i>x <b>y</b> z</i> w"),
        ("He is 42.", "Er ist 24.", "Er ist 42."),
        ("Twelve dogs.", "12 Hunde.", "12 Hunde."),
        ("%d percent", "%d % {fertig", "%d  fertig"),
        ("See www.example.org now", "Siehe www.example.org-Seite", "Siehe www.example.org -Seite"),
        ("Here are %d new files", "这里有新文件", "这里有 %d 新文件"),
        ("From 2 to 3 days", "2-3 Tage", "2-3 Tage"),
        ("Between -5 and 10", "Zwischen 5 und 10", "Zwischen -5 und 10"),
        ("An iPhone 12.", "一个iPhone12。", "一个iPhone 12。"),
        ("He won 3 2020 medals", "他32020medals", "他3 2020 medals"),
        ("See <b>the</b> dog", "Sieh <b></b> Hund", "Sieh <b>Hund</b>"),
        ("See dog <b>the</b>.", "Sieh Hund <b></b>.", "Sieh <b>Hund</b>."),
        ("<i>a</i><b>dog</b>", "<i></i><b>Hund</b>", "<i>a</i><b>Hund</b>"),
        (r"It runs\Nover it", r"Es läuft \N darüber", r"Es läuft\Ndarüber"),
        ("Two dogs", "\u0f7cཀི \u093fक", "ཀི क"),
        ("Yes &amp; no %s", "Ja, nein &amp;", "Ja, nein &amp; %s"),
    ],
)
def test_repair(source, output, mended):
    assert repaired(Query(source), output, KINDS) == mended


@pytest.mark.parametrize(
    "text", ["https://example.org/a", "www.example.org", "me@example.org", "$HOME", "42", "%s"]
)
def test_a_span_is_found_in_text_without_spaces(text):
    assert [span.text for span in find_spans(f"请看{text}了解更多。")] == [text]


def test_kinds_that_the_policy_does_not_copy_are_left_alone():
    assert repaired(Query("Buy 3 for <b>%s</b>"), "Kaufe drei", ["url"]) == "Kaufe drei"
    assert [span.text for span in find_spans("<b>42</b>", ["tag"])] == ["<b>", "</b>"]


VALUES = ["%s", "%d", "%(n)s", "{name}", "{{a.b}}", "$HOME", "https://example.org/a", "🙂", "42", "7"]
WORDS = ["Hund", "a", "字", ",", "."]
sources = st.recursive(
    st.sampled_from(VALUES + WORDS),
    lambda inner: st.lists(inner, min_size=2, max_size=4).map(" ".join) | inner.map("<b>{}</b>".format),
    max_leaves=8,
)
babble = st.lists(st.sampled_from([*VALUES, *WORDS, "<b>", "</b>", "<i>", "%", "{", " ", " ", " "])).map(
    "".join
)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(sources, babble)
def test_whatever_a_model_writes_each_span_comes_out_once_and_tags_nest(source, output):
    mended = repaired(Query(source), output, KINDS)
    values = "|".join(map(re.escape, VALUES[:-2]))
    assert Counter(re.findall(values, mended)) == Counter(re.findall(values, source))
    assert all(mended.count(number) >= source.count(number) for number in VALUES[-2:])
    for ordered in r"</?[bi]>", r"%[sd]":
        assert re.findall(ordered, mended) == re.findall(ordered, source)


@pytest.mark.parametrize(
    ("source", "plain", "translation", "marked"),
    [
        ("&Save", "Save", "Speichern", "&Speichern"),
        ("Save _As...", "Save As...", "Datei sichern...", "D_atei sichern..."),
        ("E&xit %s", "Exit %s", "%s beenden", "%s &beenden"),
        ("&Save...", "Save...", "保存...", "保存(&S)..."),
    ],
)
def test_an_accelerator_is_taken_off_and_put_back(source, plain, translation, marked):
    text, accelerator = without_accelerator(source)
    assert (text, accelerator.placed_in(translation)) == (plain, marked)


@pytest.mark.parametrize(
    "text", ["R&D", "Tom & Jo", "&amp;", "set my_name", "_private", "_Big_", "LC_ALL", "Read_me.txt"]
)
def test_other_marks_are_no_accelerators(text):
    assert without_accelerator(text) == (text, None)


def test_a_known_word_in_lower_case_can_have_an_accelerator():
    assert without_accelerator("Use _default name", {"default"})[0] == "Use default name"
    assert without_accelerator("Use my_name", {"default"})[1] is None


def test_a_lost_span_goes_where_the_alignment_says():
    alignment = [Pair("Open", "Öffnen Sie doch bitte einmal"), Pair("now", "jetzt")]
    output = repaired(Query("Open %s now"), "Öffnen Sie doch bitte einmal jetzt", KINDS, alignment)
    assert output == "Öffnen Sie doch bitte einmal %s jetzt"


@pytest.mark.parametrize(
    ("output", "is_kept"),
    [
        ("%s: {n, plural, one {# Datei} other {# Dateien}}", True),
        ("{n, plural, one {# Datei} other {# Dateien}}", False),
        ("%s: {n, plural, one {Datei} other {# Dateien}}", False),
        ("%s: {n, plural, eins {# Datei} other {# Dateien}}", False),
    ],
)
def test_the_last_check_sees_into_plurals(output, is_kept):
    assert keeps_spans("{n, plural, one {# file} other {# files}} in %s", output, KINDS) is is_kept
