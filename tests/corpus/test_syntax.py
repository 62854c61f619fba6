"""What looks like text and is not: templates, Markdown's extensions, settings and markers."""

import re

import pytest

from fewpair.common.errors import InputError
from fewpair.corpus import ReadOptions, open_document, read_terms
from fewpair.corpus.formats.fieldwork.books import DRAFT_REMARK
from fewpair.corpus.formats.prose.subtitles import converted
from fewpair.corpus.lexicon import read_lexicon

INTO_GERMAN = ReadOptions(source_lang="en", target_lang="de")
# Each stretch between ⟦ and ⟧ is translated, and nothing else. Those in one segment are joined by ⟨ and ⟩.
MARKED = [
    ("a.html", "<p>{% if user %}⟦A man⟧{% else %}⟦A dog⟧{% endif %}</p>{#- a `note` -#}{#b#}"),
    ("a.html", "<p><%= name %> ⟦runs⟧<% if a < b %>⟦now⟧<% end %></p>"),
    ("a.html", '<a title="⟦See⟩ {{ _("it") }} ⟨now⟧" {% if a > b %}hidden{% endif %}>⟦Go⟧</a>'),
    ("a.html", "<p>{{#each all}}⟦One⟧{{else}}⟦None⟧{{/each}}{{ if .A }}⟦Two⟧{{ end }}</p>"),
    (
        "a.html",
        "---\nlayout: page\n---\n<?php if ($a > 1): ?>⟦One⟧<?php endif ?>{% raw %}{{ a }} b{% endraw %}",
    ),
    ("a.html", "<p>@if ($a)\n⟦One⟧\n@endif {#if a}⟦Two⟧{/if} ⟦Ask⟩ ${user.name} ⟨now⟧</p>"),
    ("a.md", '!!! note "⟦Dog⟧"\n    ⟦A dog runs⟧\n\n    ⟦More⟧\n\n=== "⟦Cat⟧"\n    ⟦A cat⟧\n'),
    ("a.md", '???+ tip inline end "⟦Dog⟧"\n\n    ⟦A dog⟧\n\n!!! warning\n    ⟦A cat⟧\n'),
    ("a.md", ":::note[⟦Dog⟧]\n⟦A dog⟧\n:::\n\n::: tip ⟦Cat⟧\n⟦A cat⟧\n:::\n"),
    ("a.md", "⟦Dog⟧\n: ⟦An animal⟧\n:   ⟦A friend⟧\n\n> [!NOTE] ⟦Mind⟧\n> ⟦The gap⟧\n"),
    ("a.md", "import Tabs from '@theme/Tabs';\n\n[TOC]\n\n*[API]: ⟦An interface⟧\n--8<-- \"part.md\"\n"),
    ("a.md", '{% if a %}\n⟦One⟧\n{% else %}\n⟦Two⟧\n{% endif %}\n\n{{< figure src="a b" >}}\n'),
    ("a.md", "⟦See⟩ [[Main page]] :smile: [@young] ==⟨this⟩== [⟨link⟩]({{ site.url }}/a){ .button } ⟨now⟧"),
    (
        "a.md",
        "⟦Write⟩ `{%` ⟨and then⟩ `%}` ⟨again⟧\n\n[^note]: ⟦Below⟧\n\n    ⟦On⟧\n\n::: pkg.mod\n    a: b\n",
    ),
    (
        "a.mdx",
        "---\ntitle: a\n---\nimport {A} from './a'\n"
        "export const b = {\n  c: 'd e',\n}\n\n# ⟦Dogs⟧ {/* #id */}\n",
    ),
    (
        "a.mdx",
        '<Tabs\n  items={["a > b", {c: 1}]}\n>\n    <Tab label="x">\n      ⟦A dog⟧\n    </Tab>\n</Tabs>\n',
    ),
    (
        "a.mdx",
        '⟦Press⟩ <Key of={a} /> ⟨for⟩ <Hi color="red">⟨the dog⟩</Hi> ⟨of⟩ {user.name} ⟨now⟧\n\n{/* a */}\n',
    ),
    (
        "a.mdx",
        "<details>\n<summary>⟦Dog⟧</summary>\n\n```js\n<A b={\n```\n\n:::tip\n⟦A cat⟧\n:::\n</details>",
    ),
    ("a.yml", 'long: "%e. %B %Y"\nflag: Off\norder:\n  - year\n  - month\nand: " ⟦and⟧ "\n'),
    ("a.json", '{"faq": [{"title": "⟦Dogs⟧", "icon": "home", "type": "⟦Type⟧", "bgColor": "red"}]}'),
    ("a.json", '{"a": "#ff00aa", "b": "user_name", "c": "/help/dogs", "d": "dd.MM.yyyy", "e": "⟦red⟧"}'),
    (
        "a.json",
        '{"type": "⟦type⟧", "a": "a.png", "b": "12px", "c": "⟦Yes⟧", "d": "⟦and/or⟧", "e": "⟦%d days⟧"}',
    ),
    ("a.xml", '<resources><string name="a">\\u0020⟦One⟧\\u0020</string></resources>'),
    (
        "a.xml",
        '<resources><string-array name="a"><item translatable="false">Id</item><item>⟦One⟧</item>'
        '</string-array><string name="b">⟦Go⟩ <![CDATA[<a href="%1$s">⟨here⟩</a>]]> ⟨now⟧</string>'
        '<string name="c"><Data><![CDATA[<style>a { color: red }</style><p>⟦Two⟧</p>]]></Data></string>'
        '<string name="e"><![CDATA[<p>⟦One⟧</p><p>⟦Two⟧</p>]]></string>'
        '<string name="d">⟦Go⟩ <![CDATA[<b>]]>⟨on⟩<![CDATA[</b>]]> ⟨now⟧</string></resources>',
    ),
    ("a.usfm", "\\c 1\n\\p\n\\v 1 ⟦He said,⟩ <<⟨She said,⟩ <⟨Go⟩> >> ⟨and left⟧\n\\v 2 <<⟦Come⟧>>"),
    ("a.usfm", "\\c 1\n\\p\n\\v 1 ⟦A dog⟩\\fm \\f + \\ft ⟦A note⟧\\f* ⟨runs⟧\n\\v ⟦Girls play⟧\n\\v 3⟦Go⟧"),
    ("a.usfm", "\\c 1\n\\r (⟦Mark⟧ 1:1; 1 ⟦Kings⟧ 2:3; Is 4:5)\n\\p\n\\v 1 ⟦He said⟩ \\tl Eli\\tl* ⟨aloud⟧"),
    ("a.usfm", "\\c 1\n\\p\n\\v 1 ⟦Go⟧\\x - \\xo 1:1 \\xt ⟦Song of Songs⟧ 2:1; MAT 3:1\\x*"),
]


def shouted(document):
    texts = [re.sub(r"(</?g\d+/?>|%d)|\w", lambda m: m[1] or m[0].upper(), each) for each in document.texts]
    content, failed = document.filled(texts)
    assert failed == []
    return content.decode()


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("name", "marked"), MARKED)
def test_only_the_text_changes_and_each_text_stays_in_its_place(name, marked, end, write):
    marked = marked.replace("\n", end)
    document = open_document(write(name, re.sub("[⟦⟧⟨⟩]", "", marked)), INTO_GERMAN)
    expected = re.sub("[⟦⟨](.*?)[⟧⟩]", lambda found: found[1].upper().replace("%D", "%d"), marked)
    assert (shouted(document), len(document.texts)) == (expected, marked.count("⟦"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.conllu", "# text = A dog\n1\tA\ta\tDET\t_\t_\t2\tdet\t_\t_\n"),
        (
            "a.txt",
            "# text = A dog\n1\tA\ta\tDET\t_\t_\t2\tdet\t_\t_\n2\tdog\tdog\tNOUN\t_\t_\t0\troot\t_\t_\n",
        ),
        ("a.txt.j2", "Dear {{ name }}"),
        ("a.txt", "Hello\n{% if a %}One{% else %}Two{% endif %}"),
    ],
)
def test_a_file_that_translating_would_damage_is_refused(name, text, write):
    with pytest.raises(InputError, match="cannot fill"):
        open_document(write(name, text))


@pytest.mark.parametrize(
    ("name", "language", "before", "after"),
    [
        (
            "a.html",
            "de",
            '<html lang="en-US"><p lang=en>A</p><p lang="fr">1</p><a hreflang="en">',
            '<html lang="de"><p lang=de>A</p><p lang="fr">1</p><a hreflang="en">',
        ),
        ("a.html", "ar", "<html lang='en'>A", "<html dir=\"rtl\" lang='ar'>A"),
        ("a.html", "de", '<html lang="{{ lang }}">A', '<html lang="{{ lang }}">A'),
        ("a.md", "de", "---\nlang: en\n---\nA", "---\nlang: de\n---\nA"),
        ("a.vtt", "de", "WEBVTT\nLanguage: en\n", "WEBVTT\nLanguage: de\n"),
        (
            "a.md",
            "de",
            "# Big dogs!\n\n## Cats\n\n[See](#big-dogs)",
            '# <a id="big-dogs"></a>BIG DOGS!\n\n## CATS\n\n[SEE](#big-dogs)',
        ),
        ("a.strings", "de", '"One";\nb = two;\nc = "x\\012y";', '"One" = "ONE";\nb = "TWO";\nc = "X\\nY";'),
        (
            "a.usfm",
            "de",
            '\\id RUT\n\\c 1\n\\p\n\\v 1 A \\w dog|hound\\w* \\w runs|lemma="run" strong="H1"\\w*',
            f'\\id RUT\n{DRAFT_REMARK}\n\\c 1\n\\p\n\\v 1 A \\w DOG\\w* \\w RUNS|strong="H1"\\w*',
        ),
        (
            "a.usfm",
            "de",
            "\\c 1\n\\p\n\\v 1 " + '\\w a|strong="H1"\\w* ' * 11 + '\n\\v 2 \\w OBED|strong="H2"\\w*.',
            "\\c 1\n\\p\n\\v 1 " + "A " * 11 + "\n\\v 2 OBED.",
        ),
        (
            "a.ts",
            "pl",
            '<TS language="pl"><context><message numerus="yes"><source>a<byte value="x1b"/>b</source>'
            "<translation/></message></context></TS>",
            '<TS language="pl"><context><message numerus="yes"><source>a<byte value="x1b"/>b</source>'
            '<translation type="unfinished">'
            + '<numerusform>A<byte value="x1b"/>B</numerusform>' * 3
            + "</translation></message></context></TS>",
        ),
    ],
)
def test_what_describes_the_source_is_made_right_for_the_draft(name, language, before, after, write):
    assert shouted(open_document(write(name, before), ReadOptions(None, None, "en", language))) == after


def test_a_damaged_marker_names_its_line(write):
    notes = open_document(write("a.usfm", "\\c 1\n\\v Girls play\n\\v 3 A dog\\fm runs")).parsed.notes
    assert [note[:21] for note in notes] == ["In line 2, \\v has no ", "In line 3, \\fm is nev"]


def test_subtitles_keep_every_word_in_the_other_format():
    srt = "1\n00:00:01,000 --> 00:00:02,000\nA dog < a man & a woman > <i>a child</i>\n<laughs>\n\n"
    vtt = "WEBVTT\n\n1\n00:00:01.000 --> 00:00:02.000\nA dog &lt; a man &amp; a woman &gt; <i>a child</i>\n"
    vtt += "&lt;laughs&gt;\n\n"
    assert (converted(srt, ".vtt"), converted(vtt, ".srt")) == (vtt, srt)


@pytest.mark.parametrize(
    "status", ['<termNote type="administrativeStatus">forbidden</termNote>', "<descrip>Deprecated</descrip>"]
)
def test_a_forbidden_term_is_not_enforced(status, write):
    text = '<martif><termEntry><langSet xml:lang="en"><tig><term>dog</term></tig></langSet>'
    text += '<langSet xml:lang="de">'
    text += (
        f"<tig><term>Köter</term>{status}</tig><tig><term>Hund</term></tig></langSet></termEntry></martif>"
    )
    assert read_terms(write("a.tbx", text), INTO_GERMAN).items == [("dog", "Hund")]


def test_the_headwords_of_a_dictionary_are_its_source_and_affixes_no_words(write):
    def entry(word, gloss, kind):
        glosses = "".join(f'<gloss lang="{each}"><text>{gloss}</text></gloss>' for each in ("en", "tpi"))
        form = f'<lexical-unit><form lang="tww"><text>{word}</text></form></lexical-unit>'
        return f'<entry>{form}<trait name="morph-type" value="{kind}"/><sense>{glosses}</sense></entry>'

    path = write("a.lift", f"<lift>{entry('taba', 'wild.dog', 'stem')}{entry('ku', 'INF', 'prefix')}</lift>")
    assert read_lexicon(path).items == [("taba", "wild dog")]
