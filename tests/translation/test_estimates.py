import random

import numpy as np
import pytest
from sacrebleu import sentence_chrf
from toy import made_up_words, write_lines

import fewpair
from fewpair.common.types import Pair
from fewpair.text.policy import Policy
from fewpair.translation.training.data import Data
from fewpair.translation.training.estimates import dev_score
from fewpair.translation.training.job import Job
from fewpair.translation.training.metric_choice import choose_metric
from fewpair.translation.training.options import Options

WORDS = list(zip(made_up_words("ptkm", "aiu", 1), made_up_words("bdlrs", "eo", 2), strict=True))


def line(seed, words=WORDS):
    return Pair(*map(" ".join, zip(*random.Random(seed).sample(words, 10), strict=True)))


def twin(pair):
    return Pair(pair.source + " na", pair.target + " so")


def test_pairs_are_held_out_in_blocks_and_their_twins_are_not_scored():
    pairs = [line(seed) for seed in range(400)] + [twin(line(seed)) for seed in range(100)]
    data = Data.prepare(pairs, None, [], [], seed=0)
    places = sorted(map(pairs.index, data.held_out))
    assert len(places) == 100
    assert np.sum(np.diff(places) > 1) <= 9
    taught = {source.removesuffix(" na") for source, _ in data.pairs}
    assert data.dev == [pair for pair in data.held_out if pair.source.removesuffix(" na") not in taught]
    assert len(data.dev) < len(data.held_out)
    assert sorted(data.whole().pairs) == sorted(pairs)


@pytest.mark.parametrize("shared", ["target", "verse"])
def test_no_held_out_pair_shares_its_target_or_its_verse_with_a_training_pair(shared):
    first, other = ([line(seed + offset) for seed in range(200)] for offset in (0, 1000))
    second = [
        Pair(theirs.source, ours.target.upper() + "!") for ours, theirs in zip(first, other, strict=True)
    ]
    second = second if shared == "target" else other
    verses = {pair: f"LUK 1:{number}" for book in (first, second) for number, pair in enumerate(book)}
    data = Data.prepare(first + second, None, [], [], seed=0, keys=verses if shared == "verse" else None)
    assert {verses[pair] for pair in data.held_out}.isdisjoint(verses[pair] for pair in data.pairs)
    assert (len(data.held_out), len({verses[pair] for pair in data.dev}), len(data.dev)) == (80, 40, 40)


def test_two_translations_of_a_book_are_held_out_by_verse(tmp_path):
    files = []
    for offset in 0, 1000:
        sides = zip(*(line(seed + offset) for seed in range(50)), strict=True)
        books = (
            ["\\id LUK", "\\c 1", "\\p", *(f"\\v {n} {x}" for n, x in enumerate(side, 1))] for side in sides
        )
        files.append([write_lines(tmp_path / f"{offset}-{n}.sfm", book) for n, book in enumerate(books)])
    model = fewpair.train(pair_files=files, counts={"trials": False})
    verses = {line(seed + offset).source: seed for seed in range(50) for offset in (0, 1000)}
    learned = {verses[source] for source, _ in model.pairs[:80]}  # The held-out pairs come last.
    assert (len(model.dev), learned.isdisjoint(verses[source] for source, _ in model.dev)) == (10, True)


def test_a_target_that_many_pairs_have_stays_in_training():
    pairs = [Pair(line(seed).source, "Yes.") for seed in range(50)] + [line(seed) for seed in range(50, 100)]
    data = Data.prepare(pairs, None, [], [], seed=0)
    assert (len(data.pairs), any(target == "Yes." for _, target in data.held_out)) == (90, False)


def test_a_dev_files_twins_and_its_less_familiar_lines_get_estimates_of_their_own():
    pairs = [line(seed, WORDS[:200]) for seed in range(100)]
    twins = [
        *map(twin, pairs[:15]),
        *(Pair(line(500 + n, WORDS[:200]).source, pairs[n].target) for n in range(5)),
    ]
    usual = [line(seed, WORDS[:200]) for seed in range(100, 140)]
    strange = [line(seed, WORDS[200:]) for seed in range(20)]
    job = Job(Data(pairs, twins + usual + strange, [], []), Options(metric="bleu"), Policy.learn([]))
    dev = dev_score(job, [target for _, target in twins + usual] + ["x"] * 20, of_sentences=True)
    assert (dev["twins"], dev["without_twins"]["pairs"], dev["less_familiar"]["pairs"]) == (20, 60, 20)
    assert dev["chrf"] > dev["without_twins"]["chrf"] > dev["less_familiar"]["chrf"] == 0


def test_tuning_leaves_bleu_where_it_is_near_zero():
    pairs = [line(seed, WORDS[:60]) for seed in range(150)]
    backwards = [Pair(source, " ".join(reversed(target.split()))) for source, target in pairs]
    chosen = [
        choose_metric(Data(each[:120], each[120:], [], []), "sentences").name for each in (pairs, backwards)
    ]
    assert chosen == ["bleu", "chrf"]


def test_confidence_is_the_chrf_to_expect(toy, toy_model):
    results = toy_model.translate([source for source, _ in toy.test])
    chrf = [
        sentence_chrf(each.text, [pair.target]).score for each, pair in zip(results, toy.test, strict=True)
    ]
    assert 100 * np.mean([each.confidence for each in results]) == pytest.approx(np.mean(chrf), abs=4)


def test_confidence_falls_with_each_unknown_word(toy, toy_model):
    lines = [source.split() for source, _ in toy.test if " wa " in source][:20]
    means = []
    for count in range(4):
        unknown = ["zorgul", "vrintal", "hefnix"][:count]
        texts = [" ".join([words[0], *unknown, *words[count + 1 :]]) for words in lines]
        means.append(np.mean([each.confidence for each in toy_model.translate(texts)]))
    assert (np.diff(means) < -0.02).all()


def test_the_word_list_and_the_guesses_turn_round_with_the_pairs():
    data = Data([], [], ["a"], ["b"], lexicon=[Pair("a", "b")], guesses=[("c", "d", 0.5)])
    turned = data.with_more([["e"]], seed=0).between(1, 0).whole()
    assert (turned.lexicon, turned.guesses) == ([("b", "a")], [("d", "c", 0.5)])
