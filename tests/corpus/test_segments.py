"""Every format that is filled in place: what it offers, and that all else stays as it was."""

import random
import re
from pathlib import Path

import pytest

from fewpair.common.errors import InputError
from fewpair.corpus import ReadOptions, Segmented, limits
from fewpair.corpus import open_document as opened
from fewpair.corpus.formats.fieldwork.books import DRAFT_REMARK
from fewpair.corpus.output import kind_of_output

DOCUMENTS = Path(__file__).parent / "documents"
TEXTS = {
    "book.usfm": [
        *("The King", "The first book", "The king goes to the city", "Mark"),
        *("The king went<g1/> to the city.", "Or", "the house", "of the king"),
        *("The people saw the <g1>Lord</g1>.", "The land is <g1>good</g1>,", "and the water is good."),
        *("The man said, <g1>“Go to the <g2>house</g2>.”</g1>", "She ate\xa0bread.", "The tree"),
        *("A song", "Sons", "Daughters", "It was night."),
    ],
    "film.srt": [
        *("Open the file.", "Could not open the folder.", "Delete the file?", "No."),
        *("When the rain came, we <g1>all</g1> went home.", "A quiet song"),
    ],
    "film.vtt": ["Salt & pepper are on the <g1>table</g1>.", "Thank you."],
    "page.md": [
        *("Open a file", "See <g1>the help</g1> and <g2>delete</g2> the <g3/>, or visit <g4/>."),
        *("A quote that runs over two lines.", "First <g1>step</g1>", "second line"),
        *("A task with snake_case and a * star", "Press <g1/> now", "A red door"),
        *("Name", "What it does", "Lists a | b", "Use <g1>the guide</g1> or <g2/>."),
        *("Raw <g1>block</g1>", "Underlined", "Note"),
    ],
    "page.html": [
        *("A page", "About files", "Open the <g1>new file</g1> & run <g2/> now.", 'The "file"'),
        *("Second line", "Whole item", "See <g1/> the <g2/>", "Door"),
    ],
    "strings.json": ['Open the "file"', "First file", "Second file", "Enter a valid date."],
    "app.arb": ["Hello {name}"],
    "messages.json": ["Open the file"],
    "en.yml": [
        *("Open the file", "Delete the file %{name}", "It's here", "First", "Second"),
        *("Line one\nLine two", "Folded text\nNew part", "The end"),
    ],
    "strings.xml": [
        *("Open the <g1>new</g1> file", "Can't open the file\nTry again", "Delete <g1/> & go?", "It's  here"),
        *('Read <a href="x">this</a>', "One file", "Small", "Large"),
    ],
    "app.properties": ["Open the file", "Delete the café", "Can't open {0}"],
    "app.strings": ['Open the "file"', "Delete %@\nnow"],
    "app.ftl": [
        *("Open Box", "Hello { $name }, this is { -brand }", "Save the file", "One new message"),
        *("<g1/> new messages", "First line\nsecond line"),
    ],
}
SAVED_AS = {
    "clean": lambda text: text.encode(),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}
# What each format would take for its own syntax. Subtitles and USFM have no way to escape theirs.
WORDS = ["wört", "字", "🙂", "l'eau", '"so"', "a&b", "x: y", "#1", "1.", "-", "no", "a,b", "@", "=", "100%"]
SYNTAX = ["<i>", "*", "_a_", "`", "[x](y)", "|", "\\", "{", "}", "&amp;", "]]>", "~"]


def open_document(path, read_options=None):
    """From English into English, so that no declared language or plural form changes."""
    return opened(path, read_options or ReadOptions(source_lang="en", target_lang="en"))


def sample(name):
    return (DOCUMENTS / name).read_text(encoding="utf-8")


def scrambled(text, words, draw):
    """Other words between the same tags. Each stretch starts and ends with a letter, as Markdown needs."""

    def other(match):
        return " ".join(["a", *draw.choices(words, k=draw.randrange(1, 5)), "z"]) if match[1] else match[0]

    return re.sub(r"</?g\d+/?>|([^\W\d](?:(?!</?g\d).)*[^\W\d])", other, text)


@pytest.mark.parametrize("way", SAVED_AS)
@pytest.mark.parametrize("name", TEXTS)
def test_only_the_text_is_offered_and_it_comes_back_byte_for_byte(name, way, write):
    content = SAVED_AS[way](sample(name))
    document = open_document(write(name, content))
    assert document.texts == TEXTS[name]
    assert len(set(document.keys)) == len(document.texts)
    assert document.filled(document.texts) == (content, [])


@pytest.mark.parametrize("name", TEXTS)
def test_any_words_go_in_as_text_and_leave_all_else_as_it_was(name, write):
    draw = random.Random(0)
    is_subtitles = name.startswith("film")
    words = WORDS if is_subtitles or name.endswith("usfm") else WORDS + SYNTAX
    for way in list(SAVED_AS.values()) * 3:
        document = open_document(write(name, way(sample(name))))
        translations = [scrambled(text, words, draw) for text in document.texts]
        content, failed = document.filled(translations)
        again = open_document(write(name, content))
        assert failed == []
        assert again.parsed.skeleton() == document.parsed.skeleton()
        assert again.filled(again.texts).content == content
        if not is_subtitles:  # There, new punctuation may group the cues otherwise.
            read_back = dict(zip(again.keys, again.texts, strict=True))
            written = zip(document.keys, translations, strict=True)
            assert all(read_back[key] == text for key, text in written if not key.endswith("\\r"))


def test_a_file_with_upper_case_words_differs_in_nothing_else(write):
    for name in "book.usfm", "film.srt", "strings.json", "app.strings", "app.ftl":
        text = sample(name).replace("saw\nthe", "saw the")
        document = open_document(write(name, text))
        shouted = [
            re.sub(r"<[^>]+>|\{[^}]+\}|(\w)", lambda m: m[1].upper() if m[1] else m[0], each)
            for each in document.texts
        ]
        result = document.with_translations(shouted).decode().replace(f"\n{DRAFT_REMARK}", "")
        assert (result != text, result.lower()) == (True, text.lower())


@pytest.mark.parametrize(
    ("name", "text", "translation", "expected"),
    [
        ("a.md", "Some text\n", "1. # Not a list", "1\\. # Not a list\n"),
        ("a.md", "a * b\n", "b * a", "b * a\n"),
        ("a.html", "<p>Some text</p>", "<script>&", "<p>&lt;script>&amp;</p>"),
        ("a.html", "<img alt=Door>", '" onload="x', '<img alt="&quot; onload=&quot;x">'),
        ("a.yml", "a: Some text\n", "No", 'a: "No"\n'),
        ("a.yml", "a: Some text\n", "Achtung: nein", 'a: "Achtung: nein"\n'),
        ("a.properties", "a=Some text\n", "schön 🙂", "a=sch\\u00f6n \\ud83d\\ude42\n"),
        ("a.properties", "a=früh\n", "schön", "a=schön\n"),
        ("a.properties", "a=Open {0}\n", "l'un {0}", "a=l''un {0}\n"),
        ("a.json", '{"a": "caf\\u00e9"}', "Tür", '{"a": "T\\u00fcr"}'),
        (
            "a.xml",
            "<resources><string>a</string></resources>",
            "@a's",
            "<resources><string>\\@a\\'s</string></resources>",
        ),
        ("a.ftl", "a = Some text\n", "*a {b}", 'a = { "*" }a { "{" }b{ "}" }\n'),
    ],
)
def test_a_translation_is_escaped_as_its_format_needs(name, text, translation, expected, write):
    assert open_document(write(name, text)).with_translations([translation]).decode() == expected


@pytest.mark.parametrize(
    ("name", "head", "body"),
    [
        ("a.html", '<meta charset="iso-8859-1"><p>', "{}</p>"),
        (
            "a.xml",
            '<?xml version="1.0" encoding="iso-8859-1"?><resources><string>',
            "{}</string></resources>",
        ),
    ],
)
def test_a_letter_that_a_declared_encoding_lacks_becomes_a_reference(name, head, body, write):
    document = open_document(write(name, (head + body.format("früh")).encode("latin-1")))
    assert document.with_translations(["ü字"]) == (head + body.format("ü&#23383;")).encode("latin-1")


@pytest.mark.parametrize(
    "bad", ["", "no tags", "</g1>turned<g1>", "<g1>twice</g1> <g1>x</g1>", "<g1>y:</g1>z"]
)
def test_a_draft_that_would_damage_the_file_leaves_its_source(bad, write):
    document = open_document(write("a.md", "One\n\nTwo **bold** words\n\nThree\n"))
    assert document.filled(["Eins", bad, "Drei"]) == (b"Eins\n\nTwo **bold** words\n\nDrei\n", [1])


def cues(*texts, gap=0):
    times = [f"00:00:{(2 + gap) * n:02},000 --> 00:00:{(2 + gap) * n + 2:02},000" for n in range(len(texts))]
    return "\n".join(f"{n + 1}\n{times[n]}\n{text}\n" for n, text in enumerate(texts))


@pytest.mark.parametrize(
    ("before", "translation", "after"),
    [
        (
            ["When it rained", "we all went\nback home."],
            "Als es regnete, gingen wir alle heim.",
            ["Als es regnete,", "gingen wir\nalle heim."],
        ),
        (["<i>When it rained</i>", "we left."], "下雨的时候我们走了。", ["<i>下雨的时候我</i>", "们走了。"]),
        (["You are\nvery welcome."], "Bitte.", ["Bitte."]),
        (["I think...", "...that it is so."], "Ja.", ["Ja.", "…"]),
        (
            ["It is", "so <b>very good</b> now."],
            "<g1>Sehr gut so</g1> jetzt.",
            ["<b>Sehr gut so</b>", "jetzt."],
        ),
    ],
)
def test_a_sentence_over_several_cues_is_translated_as_one_and_shared_out(before, translation, after, write):
    assert open_document(write("a.srt", cues(*before))).with_translations([translation]).decode() == cues(
        *after
    )


def test_a_pause_or_a_new_speaker_ends_a_sentence(write):
    assert open_document(write("a.srt", cues("so we", "went on", gap=5))).texts == ["so we", "went on"]
    assert open_document(write("a.srt", cues("so we", "BEN: wait", "[door]"))).texts == [
        "so we",
        "BEN: wait",
        "[door]",
    ]


@pytest.mark.parametrize(
    "name", ["book.usfm", "film.srt", "film.vtt", "page.html", "strings.json", "strings.xml"]
)
def test_a_format_is_told_by_its_content(name, write):
    assert open_document(write("input", sample(name))).texts == TEXTS[name]


def test_json_may_hold_comments_and_trailing_commas(write):
    text = '// "a": "b"\n{\n/* "c" */ "link": "See https://a.org/*x*/", // "d"\n"e": ["One",],\n}'
    document = open_document(write("a.json", text))
    assert document.keys == ["link", "e.1"]
    assert document.with_translations([None, "Eins"]).decode() == text.replace("One", "Eins")


def test_the_format_can_be_named(write):
    path = write("input", sample("en.yml"))
    assert open_document(path, ReadOptions(format="yaml")).texts == TEXTS["en.yml"]
    assert not isinstance(open_document(DOCUMENTS / "page.md", ReadOptions(format="text")), Segmented)


@pytest.mark.parametrize(
    ("name", "text", "named"),
    [
        ("a.ass", "Dialogue: 0,Hello", ".ass"),
        ("a.ts", "export const a = 'b';", ".ts"),
        ("a.ipynb", '{"cells": [{"cell_type": "code"}], "nbformat": 4}', ".ipynb"),
        ("a.resx", "<root><data>a</data></root>", ".resx"),
        ("a.txt", '<?xml version="1.0"?><book>a</book>', "XML"),
        ("a.txt", "<book>\n  <p>a</p>\n</book>\n", "XML"),
        ("a", "[Script Info]\nTitle: a", "SubStation"),
        ("a", "[menu]\nopen = Open\n", "INI"),
        ("a.sfm", "\\lx kana\n\\ge dog\n", "Toolbox"),
    ],
)
def test_an_unknown_structured_file_is_refused_by_name(name, text, named, write):
    with pytest.raises(InputError, match=rf"cannot fill \({named}\).*--format text"):
        open_document(write(name, text))
    assert open_document(write(name, text), ReadOptions(format="text")).texts[0] == text.split("\n")[0]


@pytest.mark.parametrize("text", ["<b>A dog</b>\n<b>A cat</b>", "{name} is here", "[1] A note", "1\n2"])
def test_prose_that_starts_with_markup_is_still_prose(text, write):
    assert open_document(write("a.txt", text)).texts == text.split("\n")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{"a": "b",\n"c": }'),
        ("a.yml", "a: b\n c: d"),
        ("a.strings", '"a" = "b";\n"c" = "d"'),
        ("a.ftl", "a = b\nc = {"),
        ("a.xml", "<resources>\n<string></resources>"),
        ("a.srt", "1\n00:01 --> 00:02\nText"),
        ("a.vtt", "WEBVTT\n:00:04.000 --> 00:00:06.000\nText"),
        ("a.html", "<p>a</p>\n<!-- b"),
        ("a.mdx", "a\n{b"),
        ("a.html", '<p>a</p>\n<a b="c>d</a><p>e</p>'),
        pytest.param("a.html", f"<p>a</p>\n<img alt='&#{'9' * 5000};'>", id="reference"),
    ],
)
def test_a_damaged_file_names_its_line(name, text, write):
    with pytest.raises(InputError, match=rf"{name}, line 2"):
        open_document(write(name, text))


@pytest.mark.parametrize("name", TEXTS)
def test_a_damaged_file_is_refused_or_comes_back_whole(name, write):
    draw, text, survived = random.Random(0), sample(name), 0
    for _ in range(25):
        start = draw.randrange(len(text))
        damaged = (
            text[:start] + draw.choice(["", *'"\n\t\r\0\\<>{[|*&']) + text[start + draw.choice([0, 1, 20]) :]
        )
        try:
            document = open_document(write(name, damaged))
        except InputError:
            continue
        if isinstance(document, Segmented):
            assert document.with_translations(document.texts).decode() == document.parsed.text
            assert document.parsed.text == damaged or document.parsed.languages[0]  # It declares the target.
            document.with_translations([text.replace("e", "ë") for text in document.texts])
            survived += 1
    assert survived


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{"a":' * 300 + '"b"' + "}" * 300),
        ("a.json", '{"a":' * 100_000),
        ("a.yml", "a: " + "[" * 300 + "]" * 300),
        ("a.xml", "<resources>" + "<b>" * 300),
        ("a.md", "> " * 300 + "a"),
        ("a.md", "[" * 5000),
        ("a.ftl", "a = " + "{ " * 5000),
    ],
    ids=lambda value: value[:6],
)
def test_deep_nesting_is_refused(name, text, write):
    with pytest.raises(InputError, match="nested deeper"):
        open_document(write(name, text))


def test_a_document_past_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_DOCUMENT", 1 << 20)
    with pytest.raises(InputError, match="limit of 1 MiB"):
        open_document(write("a.md", "word\n\n" * 200_000))


def test_aliases_and_entities_are_never_expanded(write):
    levels = "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
    assert open_document(write("a.yml", "a0: &a0 Word\n" + levels)).texts == ["Word"]
    definitions = write("a.dtd", '<!ENTITY e "private">')
    for doctype in '[<!ENTITY e "private">]', f'SYSTEM "{definitions}"':
        with pytest.raises(InputError, match="never expanded"):
            open_document(
                write("a.xml", f"<!DOCTYPE resources {doctype}><resources><string>&e;</string></resources>")
            )


@pytest.mark.parametrize("name", ["train.ts", "dev.arb", "test.mkd", "news.sh"])
def test_a_suffix_that_names_a_language_is_plain_text(name, write):
    path = write(name, "One line.\nAnother.\n")
    document = open_document(path)
    assert document.texts == ["One line.", "Another."]
    assert kind_of_output(open_document(["a"]), path, as_json=False) == "lines"


def test_a_footnote_stays_next_to_its_word(write):
    document = open_document(write("a.md", "One[^1] two\n"))
    assert document.with_translations(["Eins <g1/> zwei"]) == b"Eins[^1] zwei\n"


@pytest.mark.parametrize(
    ("page", "texts"),
    [
        ("<p>One <![odd[ a ]]> two</p>", ["One <g1/> two"]),
        ("<p>If x <y then stop.", ["If x <y then stop."]),
        ("<p>Ask R&D", ["Ask R&D"]),
        ("<iframe><p>One &amp; two</p></iframe>", ["One & two"]),
        ("<p>One</p><script>a <b && c > d", ["One"]),
    ],
)
def test_odd_html_is_read_alike_by_every_python(page, texts, write):
    assert open_document(write("a.html", page)).texts == texts


def test_a_reference_of_thousands_of_digits_in_a_cue_is_an_unknown_character(write):
    cue = f"WEBVTT\n\n00:01.000 --> 00:02.000\nSalt &#{'9' * 5000}; pepper\n"
    assert open_document(write("a.vtt", cue)).texts == ["Salt \ufffd pepper"]


XLIFF = '<xliff version="1.2"><file><body><trans-unit id="a">{}</trans-unit></body></file></xliff>'


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.md", "A **big** dog [runs](x) off\n", "Ein [rennt](x) Hund **groß** weg\n"),
        (
            "a.html",
            "<p>A <b>big</b> dog <a href=x>runs</a> off",
            "<p>Ein <a href=x>rennt</a> Hund <b>groß</b> weg",
        ),
        (
            "a.usfm",
            "\\id MRK\n\\c 1\n\\p\n\\v 1 A \\nd big\\nd* dog \\wj runs\\wj* off\n",
            "Ein \\wj rennt\\wj* Hund \\nd groß\\nd* weg\n",
        ),
        (
            "a.xlf",
            XLIFF.format('<source>A <g id="1">big</g> dog <g id="2">runs</g> off</source>'),
            '>Ein <g id="2">rennt</g> Hund <g id="1">groß</g> weg</target>',
        ),
    ],
)
def test_tags_may_change_order(name, text, expected, write):
    document = open_document(write(name, text))
    content, failed = document.filled(["Ein <g2>rennt</g2> Hund <g1>groß</g1> weg"])
    assert (expected in content.decode(), failed) == (True, [])
    assert not document.accepts(0, "<g1>a <g2>b</g1> c</g2>")


def test_markup_that_moves_takes_its_own_translation_along(write):
    document = open_document(write("a.html", '<p>A <a title="Door">dog</a> and <b>a cat</b></p>'))
    translations = {"A <g1>dog</g1> and <g2>a cat</g2>": "<g2>Katze</g2> und <g1>Hund</g1>", "Door": "Tür"}
    content = document.with_translations([translations[text] for text in document.texts])
    assert content.decode() == '<p><b>Katze</b> und <a title="Tür">Hund</a></p>'


def test_spaces_typed_inside_a_pair_of_tags_go_outside(write):
    document = open_document(write("a.md", "Ein **Hund** läuft.\n"))
    assert document.filled(["A<g1> dog </g1>runs."]) == (b"A **dog** runs.\n", [])
