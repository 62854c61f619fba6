import pytest

from fewpair.common.errors import InputError
from fewpair.common.types import Query
from fewpair.text.glossary import Glossary
from fewpair.text.protected import find_spans
from fewpair.text.restoring.spans import with_terms

TERMS = Glossary(
    [
        ("Hund", "hound"),
        ("roter Hund", "red setter"),
        ("Essen", "Essen"),
        ("essen", "eat"),
        ("C++", "C++20"),
        ("猫", "cat"),
    ]
)


def query(text):
    return Query(text, tuple(TERMS.find(text, find_spans(text))))


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("Ein HUND, zwei Hunde, Hund.", ["hound", "hound"]),
        ("Ein roter\u00a0Hund", ["red setter"]),
        ("In Essen essen", ["Essen", "eat"]),
        ("Mit C++.", ["C++20"]),
        ("我的猫很好", ["cat"]),
        ("{Hund} www.example.org/Hund <Hund>", []),
    ],
)
def test_the_longest_whole_term_is_found_outside_protected_spans(text, targets):
    assert [term.target for term in query(text).terms] == targets


@pytest.mark.parametrize(
    ("source", "output", "mended"),
    [
        ("Der Hund bellt.", "The hound barks.", "The hound barks."),
        ("Der Hund bellt.", "The Hound barks.", "The hound barks."),
        ("Der Hund bellt.", "Barking is the Hund.", "Barking is the hound."),
        ("Der Hund bellt.", "The barks.", "The hound barks."),
        ("Hund und Hund", "hound and", "hound and hound"),
        ("Ein roter Hund mit 猫 und so weiter", "A red setter barks", "A red setter cat barks"),
    ],
)
def test_a_missing_term_gets_a_sensible_place(source, output, mended):
    assert with_terms(query(source), output) == mended


@pytest.mark.parametrize(
    ("entries", "message"), [([("a", "b"), ("a", "c")], "both 'b' and 'c'"), ([("a", " ")], "blank")]
)
def test_a_faulty_glossary_is_refused(entries, message):
    with pytest.raises(InputError, match=message):
        Glossary(entries)


def test_a_term_in_capitals_leaves_other_words_alone():
    glossary = Glossary([("MIT", "M.I.T."), ("AN", "ON")])
    assert glossary.find("Mit einem Hund an der Bank, mit dem MIT") == [(36, 39, "M.I.T.")]


def test_a_term_is_found_with_either_apostrophe():
    assert Glossary([("l’eau", "water")]).find("de l'eau") == [(3, 8, "water")]
    assert Glossary([("l’eau", "water"), ("l'eau", "lake")]).find("l'eau") == [(0, 5, "lake")]


@pytest.mark.parametrize(("line", "warnings"), [("w1 w2 and w3", 1), ("a long line with only w1 in it", 0)])
def test_a_general_word_list_gets_one_warning(line, warnings, caplog):
    glossary = Glossary((f"w{number}", "x") for number in range(200))
    for _ in range(2):
        glossary.warn_of_word_list([line])
    assert caplog.text.count("--lexicon") == warnings
