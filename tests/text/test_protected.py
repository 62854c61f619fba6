import pytest

from fewpair.text.edits import Edited
from fewpair.text.protected import KINDS, find_spans, with_enclosed_values
from fewpair.text.restoring.spans import keeps_spans
from fewpair.text.segmenting.accelerators import find_accelerator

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
    assert [span[2:] for span in with_enclosed_values(find_spans(f"See {text}, then ({text})."))] == [
        (kind, text)
    ] * 2


@pytest.mark.parametrize(
    "text",
    [
        "a < b > c",
        "He said, <<Go, and say <A man stands here> >>",
        "<<Stop>> <Go home.>",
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
    "text", ["https://example.org/a", "www.example.org", "me@example.org", "$HOME", "42", "%s"]
)
def test_a_span_is_found_in_text_without_spaces(text):
    assert [span.text for span in find_spans(f"请看{text}了解更多。")] == [text]


def test_kinds_that_the_policy_does_not_copy_are_left_alone():
    assert [span.text for span in find_spans("<b>42</b>", ["tag"])] == ["<b>", "</b>"]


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
    accelerator, output = find_accelerator(source), Edited(translation)
    output.apply(accelerator.placed_in(translation))
    assert (source[: accelerator.at] + source[accelerator.at + 1 :], output.text) == (plain, marked)


@pytest.mark.parametrize(
    "text", ["R&D", "Tom & Jo", "&amp;", "set my_name", "_private", "_Big_", "LC_ALL", "Read_me.txt"]
)
def test_other_marks_are_no_accelerators(text):
    assert find_accelerator(text) is None


def test_a_known_word_in_lower_case_can_have_an_accelerator():
    assert find_accelerator("Use _default name", {"default"}) == (4, "_", "d")
    assert find_accelerator("Use my_name", {"default"}) is None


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


def test_the_last_check_lets_markup_leave_a_number_but_not_the_text():
    assert keeps_spans("In 20<g1/>24", "Im Jahr 2024<g1/>", KINDS)
    assert not keeps_spans("In 20<g1/>24", "Im Jahr 2024", KINDS)
    assert not keeps_spans("In 20<g1/>24", "Im Jahr 2025<g1/>", KINDS)
