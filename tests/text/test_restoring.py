"""The repairs, on outputs that are given here in place of a model's."""

import re
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewpair.common.types import Link, Pair
from fewpair.text.edits import Edit, Edited
from fewpair.text.policy import Policy
from fewpair.text.protected import KINDS
from fewpair.text.restoring.assembly import assembled
from fewpair.text.restoring.conventions import Conventions
from fewpair.text.restoring.passes import restored
from fewpair.text.sentence import Reader
from fewpair.text.tokens.casing import Truecaser

POLICY = Policy(list(KINDS), True, 60, restores_end_mark=True)
GERMAN = [Pair('Open "a".', "„a“ öffnen."), Pair("Open", "Öffnen"), Pair("So, yes: go", "Also, ja: los")]


def repaired(source, output, pairs=(), policy=POLICY, words=None, is_whole=False):
    """`words` says what some words of the source became. A further sentence gets the same output."""
    passages = Reader(policy, Truecaser({}), True, pairs).read(source, is_whole=is_whole)

    def text_of(sentence):
        places = [(sentence.text.index(one), one, output.index(other), other) for one, other in words or ()]
        links = [Link((at, at + len(one)), (to, to + len(other))) for at, one, to, other in places]
        return restored(sentence, output, lambda: links, Conventions(pairs, policy, Truecaser({}))).text

    return assembled(passages, map(text_of, passages[0].sentences), True, True)[0]


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("Open %s now.", "Jetzt %s öffnen.", "Jetzt %s öffnen."),
        ("Open the file %s.", "Öffne die Datei.", "Öffne die Datei %s."),
        ("Open %s.", "Öffne %s %s 🙂.", "Öffne %s."),
        ("Open {file} now.", "Jetzt {name} öffnen.", "Jetzt {file} öffnen."),
        ("%d files in %s", "In %s sind %d Dateien", "In %d sind %s Dateien"),
        ("%1$d files in %2$s", "In %2$s sind %1$d Dateien", "In %2$s sind %1$d Dateien"),
        ("He is 42.", "Er ist 24.", "Er ist 42."),
        ("Twelve dogs.", "12 Hunde.", "12 Hunde."),
        ("%d percent", "%d % {fertig", "%d fertig"),
        ("See www.example.org now", "Siehe www.example.org-Seite", "Siehe www.example.org"),
        ("Here are %d new files", "这里有新文件", "这里有 %d 新文件"),
        ("日本語 bird {name} runs far", "日本語 x", "日本語 {name} x"),
        ("From 2 to 3 days", "2-3 Tage", "2-3 Tage"),
        ("Between -5 and 10", "Zwischen 5 und 10", "Zwischen -5 und 10"),
        ("An iPhone 12.", "一个iPhone12。", "一个iPhone 12。"),
        ("He won 3 2020 medals", "他32020medals", "他3 2020 medals"),
        ("Two dogs", "\u0f7cཀི \u093fक", "ཀི क"),
        ("Yes &amp; no %s", "Ja, nein &amp;", "Ja, nein &amp; %s"),
    ],
)
def test_repair(source, output, expected):
    assert repaired(source, output) == expected


def test_kinds_that_the_policy_does_not_copy_are_left_alone():
    assert repaired("Buy 3 for <b>%s</b>", "Kaufe drei", policy=replace(POLICY, copy=["url"])) == "Kaufe drei"


def test_a_lost_span_goes_where_the_links_say():
    words = [("Open", "Öffnen Sie doch bitte einmal"), ("now", "jetzt")]
    output = repaired("Open %s now", "Öffnen Sie doch bitte einmal jetzt", words=words)
    assert output == "Öffnen Sie doch bitte einmal %s jetzt"


@pytest.mark.parametrize(
    ("source", "marked"),
    [
        ("Now <b>open</b> red doors.", "Nun die roten Türen <b>öffnen</b>."),
        ("Now open <b>red doors</b>.", "Nun die <b>roten Türen</b> öffnen."),
        ("Now <i>open <b>red</b> doors.</i>", "Nun <i>die <b>roten</b> Türen öffnen.</i>"),
        ("<b>Now open red doors</b>.", "<b>Nun die roten Türen öffnen</b>."),
        ("Now<g1/> open red doors.", "Nun<g1/> die roten Türen öffnen."),
        ("Now open **red** doors.", "Nun die **roten** Türen öffnen."),
        (r"Now\Nopen red doors.", r"Nun\Ndie roten Türen öffnen."),
        ('Now open "red" doors.', 'Nun die "roten" Türen öffnen.'),
    ],
)
def test_markup_goes_around_what_its_words_became(source, marked):
    words = [("Now", "Nun"), ("open", "öffnen"), ("red", "roten"), ("doors", "Türen")]
    assert repaired(source, "Nun die roten Türen öffnen.", words=words) == marked


@pytest.mark.parametrize(
    ("source", "output", "marked"),
    [
        ("See now <b>the</b> dog", "Sieh Hund", "Sieh <b>Hund</b>"),
        ("<i>a <b>b</b></i> c", "</b> x <i> y </i> z <b> w", "<i>x <b>y z</b></i> w"),
        ("Put %s <b>in</b> %d", "Lege hinein %s %d dort", "Lege hinein %s <b></b>%d dort"),
    ],
)
def test_markup_keeps_its_order_and_some_words_without_any_links(source, output, marked):
    assert repaired(source, output) == marked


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
    expected = repaired(source, output)
    values = "|".join(map(re.escape, VALUES[:-2]))
    assert Counter(re.findall(values, expected)) == Counter(re.findall(values, source))
    assert all(expected.count(number) >= source.count(number) for number in VALUES[-2:])
    for ordered in r"</?[bi]>", r"%[sd]":
        assert re.findall(ordered, expected) == re.findall(ordered, source)


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ('"Open it"', "»Öffne es»", "»Öffne es«"),
        ('"Open it"', '„Öffne es"', "„Öffne es“"),
        ('"Open it"', "„Öffne es", "„Öffne es“"),
        ('"Open it"', "„Öffne es “", "„Öffne es“"),
        ('"Open it"', "« Ouvre ça »", "« Ouvre ça »"),
        ("Open '%s' now.", "Öffne %s jetzt.", "Öffne „%s“ jetzt."),
        ("Open %s now", "Öffne „%s jetzt", "Öffne %s jetzt"),
        ("Open %s", "„%s“ öffnen", "„%s“ öffnen"),
        ("He said, “Go home.", "Er sagte: „Geh heim.“", "Er sagte: „Geh heim."),
        ("Come back.”", "Komm zurück.", "Komm zurück.“"),
        ("The dogs' toys", "Der Hunde Spielzeug", "Der Hunde Spielzeug"),
        ("A man (in parks) runs.", "Ein Mann in Parks) rennt.", "Ein Mann (in Parks) rennt."),
        ("It runs (to.)", "Es rennt (.)", "Es (rennt.)"),
        ("A man runs", "Ein Mann rennt :)", "Ein Mann rennt :)"),
        ('<a b="c">It</a>', "Es", '<a b="c">Es</a>'),
        ("Where is the dog?", "Der Hund? Where ist", "Der Hund Where ist?"),
        ("(It is here!)", "(Es ist! hier)", "(Es ist hier!)"),
        ("It runs.", "Es rennt", "Es rennt."),
        ("It runs።", "Es rennt", "Es rennt።"),
        ("Delete %s?", "? Lösche %s.", "Lösche %s?"),
        ("<b>“Go home.”</b>", "«, geh heim.”", "<b>«Geh heim.»</b>"),
        ("Open it", "Öffne es.", "Öffne es"),
        ("It runs", "Es rennt", "Es rennt"),
        ("The Mind of Christ", "A mente de Cristo,", "A mente de Cristo"),
        ("“Look at us!”", ": eis que nós!", "„Eis que nós!“"),
        ("They asked, and said", "Perguntaram, e ,disseram", "Perguntaram, e, disseram"),
        ("He said, “Love.”", "Disse, : „amai.“", "Disse: „amai.“"),
        ("He went .", "Er ging .", "Er ging ."),
    ],
)
def test_marks_are_repaired(source, output, expected):
    assert repaired(source, output, GERMAN) == expected


def test_a_language_without_quotes_and_closing_marks_gets_none():
    assert repaired('Open "it".', "es öffnen", [Pair('Open "a".', "a öffnen")] * 50) == "es öffnen"


@given(st.text("ab \"'“”„()[].?中", min_size=1), st.text("XY \"'“”„()[].?中", min_size=1))
def test_repairing_changes_no_letter(source, output):
    expected = repaired(source, output, GERMAN, is_whole=True)
    assert expected.strip() == source.strip() or [c for c in expected if c.isalpha()] == [
        c for c in output if c.isalpha()
    ]


def test_a_line_that_continues_a_sentence_gets_no_capital_though_each_verse_has_one():
    verses = [Pair("And he went not to God", "E não foi a Deus")] * 3 + [Pair("and he went", "E foi")]
    assert repaired("did not consider", "Não considerou", verses) == "não considerou"
    assert repaired("whom God sent", "Deus enviou", verses) == "Deus enviou"
    assert repaired("did not consider", "Não considerou", verses[3:]) == "Não considerou"


@given(st.lists(st.tuples(st.text("ab", max_size=3), st.text("cd", max_size=3), st.text("ef", max_size=3))))
def test_what_stands_between_edits_is_found_on_both_sides_of_them(parts):
    text, edits, kept = "", [], []
    for same, old, new in parts:
        kept += [(len(text), len(text + same))] if same else []
        edits.append(Edit(len(text + same), len(text + same + old), new))
        text += same + old
    edited = Edited(text)
    edited.apply(edits)
    for start, end in kept:
        assert edited.text[slice(*edited.forward(start, end))] == text[start:end]
        assert edited.back(*edited.forward(start, end)) == (start, end)


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("Open the file", "Öffne die DATEI", "Öffne die Datei"),
        ("List", "LISTE", "Liste"),
        ("Open the FILE", "Öffne die DATEI", "Öffne die DATEI"),
        ("A list", "Eine LISTE", "Eine liste"),
        ("It is american", "Es ist US", "Es ist US"),
    ],
)
def test_a_word_is_in_capitals_only_where_its_source_is(source, output, expected):
    pairs = [("read FILE", "lies DATEI"), ("a LIST", "eine LISTE"), ("the USA", "die US")]
    pairs.append(("so list us a file", "so liste us eine Datei"))
    assert repaired(source, output, pairs, words=[(source.split()[-1], output.split()[-1])]) == expected
