"""An output explains its input: nothing is invented or lost in silence, and a guess is marked."""

import re

import numpy as np
import pytest
from toy import LEXICON

import fewpair
from fewpair.common.types import Pair
from fewpair.phrase_based.alignment.bitext import Bitext, Links
from fewpair.phrase_based.lexicon.contexts import Contexts
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.phrase_based.lexicon.guards import safe_guesses
from fewpair.phrase_based.training.calibration import at_reference_length
from fewpair.phrase_based.training.estimation import learn_phrases
from fewpair.text.tokens.analyser import Analyser
from fewpair.text.tokens.tokeniser import Tokeniser
from fewpair.text.tokens.vocabulary import Vocabulary

PLAIN = Tokeniser()


def bitext_of(pairs):
    return Bitext.of([Pair(*pair) for pair in pairs], Analyser(PLAIN), PLAIN, Dictionary())


def contexts_of(lines):
    filler = [f"w{a}{b}" for a in "abcdefghijklmnopq" for b in "abcdefghijklmnopq"] * 30
    return Contexts.of(*Vocabulary.learn([*(line.split() for line in lines), filler]))


def test_a_guess_adds_no_negation_digit_or_name_and_swaps_no_unit():
    source = contexts_of(
        ["20 Pfund", "3 Millionen Rubel", "5 Millionen Euro", "Luchs : Mio Hutmann Italien oft"] * 9
    )
    target = contexts_of(["20 yen", "7 euros", "lynx pants 8million Miller Italy weight"] * 9 + ["not"] * 99)
    safe = {("Luchs", "lynx"), ("Italien", "Italy"), ("Euro", "euros")}
    unsafe = {
        ("Pfund", "yen"),
        ("Rubel", "weight"),
        (":", "pants"),
        ("Mio", "8million"),
        ("Hutmann", "Miller"),
        ("oft", "not"),
    }
    bitext = bitext_of([("nicht", "not")] * 3)
    guesses = Dictionary.of(dict.fromkeys(safe | unsafe, 0.9))
    assert safe_guesses(guesses, source, target, bitext).entries().keys() == safe


def translations(pairs, unlinked, last=1):
    """Words are linked in order, but for those in `unlinked`, which stand in the last pairs."""
    bitext = bitext_of(pairs)
    ours, theirs = (
        [
            at
            for at, word in enumerate(side.ids)
            if at < side.offsets[-1 - last] or words.tokens[word] not in unlinked
        ]
        for side, words in ((bitext.source, bitext.forms), (bitext.target, bitext.targets))
    )
    table = learn_phrases(
        bitext, Links(np.array(ours), np.array(theirs), np.ones(len(ours))), Dictionary(), 4
    )
    return {" ".join(table.row(row)[0]) for row in range(len(table.features))}


def test_no_phrase_takes_in_a_stray_negation():
    pairs = [("not good", "nicht gut")] * 5 + [("open it", "nicht öffne es")]
    assert {"nicht gut", "öffne es"} <= (found := translations(pairs, {"nicht"}))
    assert "nicht öffne" not in found


def test_a_negation_stays_with_the_word_that_calls_for_it_though_it_has_no_link():
    pairs = [(f"cannot v{n}", f"kann nicht w{n}") for n in range(12)] + [("good", "gut")] * 40
    bitext = bitext_of(pairs)
    theirs = np.flatnonzero(bitext.target.ids != bitext.targets.ids["nicht"])
    table = learn_phrases(
        bitext, Links(np.arange(len(theirs)), theirs, np.ones(len(theirs))), Dictionary(), 4
    )
    found = {" ".join(table.row(row)[0]) for row in range(len(table.features))}
    assert {"kann nicht", "kann nicht w1", "w1"} <= found
    assert "nicht w1" not in found


def test_runs_of_spaces_in_the_references_are_not_made_up_for_with_words(toy, toy_model):
    spread = [Pair(source, target.replace(" ", "    ")) for source, target in toy.dev]
    plain, wide = (at_reference_length(toy_model.forward.system, dev)[0].weights for dev in (toy.dev, spread))
    assert wide == plain


@pytest.mark.parametrize(("name", "pronoun"), [("Yesuusi", "i"), ("यीशु", "वह")])
def test_a_pronoun_does_not_become_the_name_that_it_once_stood_for(name, pronoun):
    pairs = [("Jesus wept", f"{name} x")] * 5 + [("he sang", f"{pronoun} y")] * 9
    assert f"{name} x" in (found := translations([*pairs, *[("he ran", f"{name} z")] * 2], set()))
    assert f"{name} z" not in found


def test_a_common_word_that_is_always_translated_by_a_name_keeps_it():
    pairs = [("Jesus wept", "Yesuusi x")] * 5 + [("teacher ran", "Yesuusi z")] * 2
    assert "Yesuusi z" in translations(pairs, set())


def test_a_phrase_that_is_usually_translated_with_an_unlinked_word_keeps_it():
    pairs = [("not good", "nicht gut")] * 40 + [("so often", "nicht selten so")] * 2
    assert "nicht selten so" in translations(pairs, {"nicht"}, last=2)


def test_a_stray_link_does_not_make_a_word_of_punctuation():
    found = translations([("a : b", "x : y")] * 5 + [("a : b", "x including y")], set())
    assert "including" not in found
    assert "x : y" in found


def test_marks_name_what_was_guessed_and_copied(toy, toy_model):
    paired = " ".join(source for source, _ in toy.pairs)
    results = toy_model.translate([source for source, _ in toy.test])
    guessed = {word for result in results for word in result.marks["guessed"]}
    assert len(guessed) > 10
    assert sum(word in paired for word in guessed) < len(guessed) / 5
    (result,) = toy_model.translate([toy.pairs[0].source.replace(" ", " xyzzy ", 1)])
    assert result.marks == {
        "copied": ["xyzzy"],
        "transliterated": [],
        "guessed": [],
        "dropped": [],
        "negated": [],
    }


def test_a_dropped_word_is_marked():
    pairs = [
        (f"{source} {'doch ' * (n % 3 == 0)}na", f"{target} the")
        for n, (source, target) in enumerate(LEXICON[:20] * 3)
    ]
    model = fewpair.train([*pairs, *[("doch", "yet")] * 30], dev=pairs[:10])
    (result,) = model.translate([f"na {LEXICON[0][0]} doch na"])
    assert ("yet" in result.text) != (result.marks["dropped"] == ["doch"])


@pytest.mark.parametrize("unit", ["word", "subword"])
def test_the_alignment_is_in_whole_words_whatever_the_units(toy, unit):
    model = fewpair.train(toy.pairs[:60], dev=toy.dev[:10], unit=unit)
    for (source, _), result in zip(
        toy.test[:10], model.translate([each for each, _ in toy.test[:10]]), strict=True
    ):
        for side, text in enumerate((source, result.text)):
            words = [word for pair in result.alignment for word in re.findall(r"[A-Za-z]+", pair[side])]
            assert sorted(words) == sorted(re.findall(r"[A-Za-z]+", text))


def test_a_compound_is_aligned_and_marked_as_it_is_written():
    words = dict(LEXICON[:310])
    pairs = [(f"na {source} wa", f"the {target} a") for source, target in words.items()] * 3
    first, second = list(words)[:2]
    compounds = [f"na {a}{b} wa" for a, b in zip(list(words)[2:], list(words)[3:], strict=False)]
    model = fewpair.train(pairs, dev=pairs[:10], source_text=[source for source, _ in pairs] * 3 + compounds)
    (result,) = model.translate([f"na {first}{second} wa"])
    assert Pair(first + second, f"{words[first]} {words[second]}") in result.alignment


def test_an_unknown_word_after_a_number_is_not_taken_for_one_that_looks_like_it():
    pairs = [
        (f"na {source} {n} wa", f"the {target} {n} a") for n, (source, target) in enumerate(LEXICON[:20])
    ]
    model = fewpair.train([*pairs, *[("na kilogramm wa", "the kilograms a")] * 2], dev=pairs[:5])
    counted, plain = model.translate(["na 20 kilometer wa", "na kilogramms wa"])
    assert "20 kilometer" in counted.text
    assert (plain.text, plain.marks["guessed"]) == ("the kilograms a", ["kilogramms"])


@pytest.mark.parametrize("mark", [": ", "; ", " – ", " = ", "/", " * "])
def test_no_word_moves_across_a_mark_that_parts_a_sentence(toy, toy_model, mark):
    """Without the mark, the adjective goes before its noun."""
    words = next(source.split() for source, _ in toy.pairs if " wa " in source)
    noun, adjective = (dict(LEXICON)[word] for word in words[1:3])
    (result,) = toy_model.translate([" ".join(words).replace(f" {words[2]}", mark + words[2])])
    assert f"{noun}{mark}{adjective}" in result.text
