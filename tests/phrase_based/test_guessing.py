import random

import pytest
from toy import made_up_words

import fewpair
from fewpair.common.types import Link
from fewpair.phrase_based.guessing.guesser import Guesser
from fewpair.text.restoring.links import with_negations
from fewpair.translation.checking.languages import Language, added_negations

SOUNDS = str.maketrans("ptk", "bdg")
STEMS = made_up_words("ptkm", "aiu", 1)
LEXICON = list(zip(STEMS, made_up_words("bdlrsvznfgh", "eoyäö", 2), strict=True))


def trained(words):
    """On sentences of four of these pairs of words."""
    generator = random.Random(0)
    words = generator.sample(words + words[::2] * 2, 2 * len(words))
    pairs = [tuple(map(" ".join, zip(*words[at : at + 4], strict=True))) for at in range(0, len(words), 4)]
    return fewpair.train(pairs, dev=pairs[:5], unit="word", counts={"trials": False})


@pytest.fixture(scope="module")
def unrelated():
    """The ending -s keeps a word's meaning, and -le makes another word."""
    words = [(source + ending, target) for source, target in LEXICON[:150] for ending in ("", "s")]
    words += [(LEXICON[at][0] + "le", LEXICON[at + 200][1]) for at in range(150)]
    return trained([*words, *LEXICON[160:200] * 4])


def test_a_usual_ending_is_guessed_and_marked(unrelated):
    assert not unrelated.forward.system.proposers["phrases"].guesser.capitalises_nouns
    outputs = unrelated.translate([source + "s" for source, _ in LEXICON[160:200]])
    right = [each for each, (_, target) in zip(outputs, LEXICON[160:200], strict=True) if each.text == target]
    assert len(right) >= 30
    assert all(each.marks["guessed"] for each in right)


def test_a_word_is_not_taken_for_one_whose_ending_changes_the_meaning(unrelated):
    phrases = unrelated.forward.system.proposers["phrases"]
    for unseen in (
        [word + "le" for word in STEMS[160:200]],
        [f"{word.title()}pians" for word in STEMS[160:200]],
    ):
        assert sum(bool(phrases.guesser.relative(word, phrases.table.sorted_words)) for word in unseen) <= 4


def test_a_relatives_unseen_words_are_spelled_by_letters_in_a_model_of_words():
    model = trained([(stem, stem.translate(SOUNDS) + "o") for stem in STEMS[:380]])
    outputs = model.translate(STEMS[380:])
    assert (
        sum(each.text == s.translate(SOUNDS) + "o" for each, s in zip(outputs, STEMS[380:], strict=True))
        >= 17
    )
    assert all(each.marks["guessed"] for each in outputs)


def test_a_noun_with_a_capital_is_guessed_like_any_word():
    model = trained([(stem.title(), stem.translate(SOUNDS) + "o") for stem in STEMS[:380]])
    phrases = model.forward.system.proposers["phrases"]
    assert phrases.guesser.capitalises_nouns
    known = [f"{STEMS[0]}mamama".title()]
    assert Guesser(capitalises_nouns=True).relative(known[0] + "n", known) == known[0]
    assert Guesser().relative(known[0] + "n", known) is None


def test_an_added_negation_marks_the_word_beside_it():
    languages = [Language({cue: 1.0}, {}, {}, {}, False) for cue in ("<not>", "<não>")]
    source, draft = "they knew him", "não sabiam dele"
    links = [Link((0, 0), (0, 3)), Link((5, 9), (4, 10)), Link((10, 13), (11, 15))]
    marked = with_negations(links, added_negations(languages, source, draft))
    assert [each.mark for each in marked] == [None, "negated", None]
    assert added_negations(languages, "they did not know him", draft) == []
