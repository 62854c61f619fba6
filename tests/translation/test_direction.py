"""What stands between users' text and a system, shown with one that translates word by word."""

import pickle
import re
import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewpair.common.types import Pair
from fewpair.ngram.kneser_ney import learn_language_model
from fewpair.scoring.protocols import Candidate
from fewpair.scoring.system import System
from fewpair.text.edits import linked
from fewpair.text.glossary import Glossary
from fewpair.text.profile import learn_tokeniser
from fewpair.text.protected import KINDS
from fewpair.text.restoring.spans import keeps_spans
from fewpair.text.tokens.casing import capitalised, opening

WORDS = {"open": "öffne", "the": "die", "file": "Datei", "files": "Dateien", "size": "Größe", "not": "nicht"}
WORDS |= {"of": "de l'", "12": "zwölf", "1": "hundert"}
STORED = {"Shut the door’s lock.": "Schließ ab."}


class WordByWord:
    def propose(self, queries, count, weights):
        return [[self.candidate(query.text, query.terms)] for query in queries]

    def candidate(self, source, terms):
        words = WORDS | {source[start:end].lower(): target for start, end, target in terms}
        pieces = [(word, words.get(word.lower(), word)) for word in re.findall(r"\w+", source)]
        text = re.sub(r"(?<![\w#%\\])\w+(?:,\d+)?", lambda word: words.get(word[0].lower(), word[0]), source)
        text = (capitalised(text) if opening(source) == "upper" else text).replace("' ", "'")
        links = linked(
            source, text, [(one, other, "copied" if one == other else None) for one, other in pieces]
        )
        return Candidate(text, {}, lambda: links, proposer="words")


@pytest.fixture(scope="module")
def direction(toy_model):
    usual, lines = toy_model.direction(reverse=False), ["so " + " ".join(WORDS) + " NATO"]
    source_model = learn_language_model(learn_tokeniser(lines, "word"), lines, order=2)
    counts = [dict.fromkeys(WORDS, 1), {}]
    confidence = replace(usual.confidence, source_model=source_model, word_counts=counts)
    return replace(usual, system=System({"words": WordByWord()}), confidence=confidence, memory=STORED)


def translated(direction, text, glossary=None):
    return direction.translate([text], 1, glossary and Glossary(glossary.items()))[0]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "{n, plural, one {Open # file} other {Open # files}}",
            "{n, plural, one {Öffne # Datei} other {Öffne # Dateien}}",
        ),
        (
            "Open {n, plural, offset:1 =0 {} other {{size, select, file {# file} other {the files}}}}.",
            "Öffne {n, plural, offset:1 =0 {} other {{size, select, file {# Datei} other {die Dateien}}}}.",
        ),
        ("{k, select, other {size of {file}}}", "{k, select, other {Größe de l’{file}}}"),
        ("{#0} {k, select, other {file}}", "{#0} {k, select, other {Datei}}"),
        ("{n, plural, file}", "{n, plural, file}"),
        ("File\tSize  \tFiles", "Datei\tGröße  \tDateien"),
        ("  -f, --file=FILE      open the file\n", "  -f, --file=FILE      öffne die Datei\n"),
        ("1. Open\n  - [x] Open\n> Open", "1. Öffne\n  - [x] Öffne\n> Öffne"),
        ("{\\an8}♪ Open\\Nthe file ♪", "{\\an8}♪ Öffne\\Ndie Datei ♪"),
        ("IV. Open\nB) Open", "IV. Öffne\nB) Öffne"),
        ("Open\\nThe file", "Öffne\\nDie Datei"),
        ("\u200fOpen the file\u200f", "\u200fÖffne die Datei\u200f"),
        ("Open the fi\xadle", "Öffne die Datei"),
        ("Open\u2060 the\xa0file\xad.", "Öffne die Datei."),
        ("<b>O</b>pen the fi<g1/>le.", "<b>Öffne</b> die Datei<g1/>."),
        ("<g1>Op</g1><g2>en</g2> the <g3>fi</g3>le", "<g1>Öffne</g1><g2></g2> die <g3>Datei</g3>"),
        ("Open<br/>the <b>file</b>size", "Öffne<br/>die <b>Datei</b> Größe"),
        ("**Open the file. Open** the _size_.", "**Öffne die Datei. Öffne** die _Größe_."),
        ("Open H<sub>2</sub>O, 20<g1/>24", "Öffne H<sub>2</sub>O, 2024<g1/>"),
        ("Open <file>, “<b>the file</b>”", "Öffne <file>, “<b>die Datei</b>”"),
        ("Open।The file।", "Öffne। Die Datei।"),
        ("OPEN THE FILE %s <b>SIZE</b>", "ÖFFNE DIE DATEI %s <b>GRÖSSE</b>"),
        ("Open NOT the file", "Öffne NICHT die Datei"),
        ("NATO", "NATO"),
        ("{% if a %}the file{% else %}Open{% endif %}", "{% if a %}die Datei{% else %}Öffne{% endif %}"),
        ("Open the _file", "Ö_ffne die Datei"),
        ("<range>", "<range>"),
    ],
)
def test_layout_and_syntax_stay(direction, source, expected):
    assert translated(direction, source).text == expected


@pytest.mark.parametrize("long", ["file-" * 5000 + "x", f'<a b="{"file " * 1000}"/>'], ids=["token", "tag"])
def test_a_huge_token_is_copied(direction, long):
    assert translated(direction, f"Open {long} files").text == f"Öffne {long} Dateien"


def test_a_model_that_has_not_learned_code_keeps_it_too(direction):
    older = replace(direction, policy=replace(direction.policy, copy=list(KINDS[:5])))
    result = translated(older, "Open the file /usr/file with --size")
    assert result.text == "Öffne die Datei /usr/file with --size"


def test_terms_stay_as_written_in_capitals(direction):
    assert translated(direction, "OPEN THE FILE", {"file": "eFile"}).text == "ÖFFNE DIE eFile"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Shut  the\xa0door's lock .", "Schließ ab."),
        ("shut the door’s lock.", "Schließ ab."),
        ("Shut the door’s lock", "Schließ ab"),
        ("- Shut the door’s lo\xadck.", "- Schließ ab."),
        ("Shut the door’s lock?", "Shut die door’s lock?"),
    ],
)
def test_a_stored_translation_is_found_however_it_was_typed(direction, source, expected):
    assert translated(direction, source).text == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Open 12 files", "Öffne zwölf Dateien"),
        ("Open 1 file", "Öffne 1 Datei"),
        ("1,412 files", "1,412 Dateien"),
    ],
)
def test_a_number_that_the_pairs_cannot_spell_is_copied(direction, source, expected):
    memory = {"12 a": "zwölf", "12 b": "zwölf", "1,400 a": "viele"} | dict.fromkeys("abcdef", "x")
    spelling = replace(direction, memory=memory, policy=replace(direction.policy, copy=["tag"]))
    assert translated(spelling, source).text == expected


def test_marks_and_the_proposer_survive_joining(direction):
    result = pickle.loads(pickle.dumps(translated(direction, "Open Oslo. OPEN BERN. Shut the door’s lock.")))
    marks = {"copied": ["Oslo", "BERN"], "transliterated": [], "guessed": [], "dropped": [], "negated": []}
    assert result.as_json().items() >= {"marks": marks, "proposer": "words, memory"}.items()
    assert Pair("OPEN", "ÖFFNE") in result.alignment


@pytest.mark.parametrize(
    "source",
    [
        "Open Oslo. - OPEN <b>BE</b>RN, Os\xadlo.",
        " <p>Open &Oslo</p>",
        "Ope\u0301n {n, plural, one {# Oslo} other {# BERN /usr/x}} Oslo",
    ],
)
def test_links_are_offsets_into_the_text_as_it_was_given(direction, source):
    result = translated(direction, source)
    pieces = [
        (source[slice(*link.source)], result.text[slice(*link.output)], link.mark) for link in result.links
    ]
    copied = [
        [re.sub("</?b>|[&\xad]", "", side) for side in piece[:2]] for piece in pieces if piece[2] == "copied"
    ]
    assert len(copied) == len(re.findall("Os|BE|e\u0301", source))
    assert all(unicodedata.normalize("NFC", word) == output for word, output in copied)


PARTS = ["Open", "the", "FILE", "%s", "<b>", "</b>", "-5", "--size", "(", ")", '"', ".", "\\n", "♪", "- "]
PARTS += ["{n, plural, other {# files}}", "{", "\u200f", "\t", "\n", " ", " ", " ", "   "]


@given(st.lists(st.sampled_from(PARTS), max_size=12).map(" ".join))
def test_spans_tabs_and_line_breaks_always_survive(direction, source):
    output = translated(direction, source).text
    assert keeps_spans(source, output, KINDS)
    assert re.findall("[\t\n]", output) == re.findall("[\t\n]", source if source.strip() else "")
