import random

import pytest
from toy import LEXICON, Toy, share_right

import fewpair
from fewpair.common.types import Pair
from fewpair.translation.methods.counts.phrase_system import count_rescorers
from fewpair.translation.training.data import Data


def test_unpaired_text_helps_in_both_directions(toy, toy_model):
    alone = fewpair.train(toy.pairs, dev=toy.dev)
    for reverse in (False, True):
        assert share_right(toy_model, toy.test, reverse) > max(
            0.7, share_right(alone, toy.test, reverse) + 0.2
        )
    record = toy_model.describe()
    assert record["dev_score_without_unpaired"] == alone.describe()["dev"]["score"] < record["dev"]["score"]


def test_training_is_repeatable_on_any_number_of_threads(toy):
    first, second = (fewpair.train(toy.pairs, threads=threads).describe() for threads in (1, 2))
    assert first["weights"] == second["weights"]


def test_held_out_pairs_are_learned_in_the_end_and_dev_pairs_never(toy):
    pairs = [Pair(f"Na kotu{letter} wa.", f"The word{letter} a.") for letter in "abcdefghijklmnopqrst"]
    held_out = fewpair.train(toy.pairs + pairs)
    assert all(f"word{source[7]}" in held_out.translate([source[:-1]])[0].text for source, _ in pairs)
    with_dev = fewpair.train(toy.pairs, dev=pairs)
    assert not any("word" in each.text for each in with_dev.translate([source for source, _ in pairs]))


def test_dev_sentences_are_kept_out_of_the_unpaired_text(toy):
    data = Data.prepare(toy.pairs, toy.dev, [], [toy.dev[0].target, "Other text."], seed=0)
    assert data.target_text == ["Other text."]


def test_spelling_is_learned_letter_by_letter():
    def old_spelling(word):
        return ("v" + word[1:] if word[0] == "p" else word).replace("k", "ck").replace("i", "y")

    pairs = [Pair(old_spelling(word), word) for word, _ in LEXICON]
    model = fewpair.train(pairs[:100], target_text=[word for _, word in pairs[100:300]])
    assert model.describe()["units"] == ("char", "char")
    assert share_right(model, pairs[300:]) > 0.95
    assert model.translate(["mamaж"])[0].text == "mamaж"


def test_a_language_without_spaces():
    toy = Toy.make(pairs=600, unpaired=2000)
    pairs, test = (
        [Pair(source.replace(" ", ""), target) for source, target in each] for each in (toy.pairs, toy.test)
    )
    model = fewpair.train(
        pairs, source_text=[line.replace(" ", "") for line in toy.source_text], target_text=toy.target_text
    )
    assert model.describe()["units"] == ("subword", "word")
    assert share_right(model, test) > 0.4
    assert not any(
        " " in each.text for each in model.translate([f"{b} {b}" for _, b in pairs[:20]], reverse=True)
    )


def test_sentences_in_another_spelling_are_respelled_though_no_word_was_seen():
    generator = random.Random(0)
    lines = [" ".join("".join(generator.choices("ptkaiu", k=6)) for _ in range(4)) for _ in range(120)]
    pairs = [Pair(line.replace("k", "c"), line) for line in lines]
    model = fewpair.train(pairs[:100])
    assert share_right(model, pairs[100:]) == 1


@pytest.mark.parametrize("unit", ["word", "subword", "char"])
def test_the_fewest_pairs_train_in_every_unit(toy, unit):
    model = fewpair.train(toy.pairs[:10], source_text=toy.source_text[:3], target_text=["x"], unit=unit)
    assert model.translate([toy.test[0].source])[0].text


def test_the_word_channel_prefers_an_output_that_explains_its_source(toy, toy_model):
    source, target = toy.pairs[0]
    channel = count_rescorers(toy_model.forward.system)["word_channel"]
    whole, cut, other = channel.rescore(
        [Pair(source, text) for text in (target, target.rsplit(" ", 2)[0], toy.pairs[1].target)]
    )
    assert whole > cut > other
