import random
from itertools import product

import pytest
from toy import made_up_words

import fewpair
from fewpair.common.types import Pair, Query
from fewpair.phrase_based.glossing.glosser import Glosser

STEMS = list(
    zip(made_up_words("ptkm", "aiu", 1), ["run", "eat", "see", "go.out", "sit", "sing"], strict=False)
)
PREFIXES = [("", ""), ("ne", "NEG-"), ("so", "FUT-")]
SUFFIXES = [("", ""), ("l", "-1SG"), ("ser", "-2SG"), ("do", "-3PL"), ("ne", "=Q")]
VERBS = [tuple(map("".join, zip(*each, strict=True))) for each in product(PREFIXES, STEMS, SUFFIXES)]
random.Random(0).shuffle(VERBS)
SEEN, UNSEEN = VERBS[:70], VERBS[70:]


def sentence(generator, verbs):
    """`ba` is "and" between verbs, and a vocative at the start."""
    (first, first_gloss), (second, second_gloss) = generator.sample(verbs, 2)
    return Pair(f"ba {first} ba {second} .", f"VOC {first_gloss} and {second_gloss} .")


PAIRS = [sentence(random.Random(seed), SEEN) for seed in range(120)]


@pytest.fixture(scope="module")
def model():
    return fewpair.train(PAIRS, dev=[sentence(random.Random(seed), VERBS) for seed in range(200, 230)])


def test_unseen_words_are_cut_into_morphemes_and_seen_ones_read_in_context(model):
    test = [sentence(random.Random(seed), UNSEEN) for seed in range(20)]
    assert model.describe()["chosen"].startswith("glossing")
    assert fewpair.evaluate(model, test)["word_accuracy"] == 100


@pytest.mark.parametrize(
    "text", ["ba Xerxes. Ba 3-5 ?! (ba) %s", "- BA BA", "ba " * 300, "x" * 200, "1. ba\tba"]
)
def test_each_word_has_one_gloss(model, text):
    assert len(model.translate([text])[0].text.split()) == len(text.split())


def test_new_words_are_marked(model):
    (result,) = model.translate([f"ba {UNSEEN[0][0]} ba Xerxes ."])
    assert result.text == f"VOC {UNSEEN[0][1]} and Xerxes ."
    assert (list(result.marks["guessed"]), list(result.marks["copied"])) == ([UNSEEN[0][0]], ["Xerxes"])
    assert result.alignment[1] == UNSEEN[0]


def test_an_update_teaches_a_stem(model):
    better = fewpair.update(model, pairs=[("ba wowol .", "VOC fly-1SG .")])
    assert better.translate(["ba sowowodo ."])[0].text == "VOC FUT-fly-3PL ."


def test_punctuation_stays_off_the_glosses_if_the_pairs_leave_it_off():
    glosser = Glosser.learn([Pair("Mira, tolo.", "cat dog"), Pair("Tolo mira!", "dog cat")])
    assert glosser.propose([Query("Tolo, mira?")], 1, {})[0][0].text == "dog cat"


def test_equal_word_counts_do_not_make_a_translation_a_gloss(toy_model):
    assert toy_model.describe()["chosen"].startswith("counts")


def test_markup_changes_no_gloss(model):
    word, gloss = SEEN[0]
    (result,) = model.translate([f"ba {word}<br/> ba <b>{word}</b> ."])
    assert result.text == f"VOC {gloss}<br/> and <b>{gloss}</b> ."
    assert result.marks == model.translate([f"ba {word} ba {word} ."])[0].marks
