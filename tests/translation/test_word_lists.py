import pytest
from toy import LEXICON, write_lines

import fewpair


def words_right(model, pairs):
    """A word list cannot say where its words stand, so their order is not judged."""
    results = model.translate([source for source, _ in pairs])
    right = [
        sorted(result.text.split()) == sorted(target.split())
        for result, (_, target) in zip(results, pairs, strict=True)
    ]
    return sum(right) / len(right)


@pytest.fixture(scope="module")
def listed(toy):
    return fewpair.train(toy.pairs[:60], dev=toy.dev[:20], lexicon=[*LEXICON, ("mimi tutu", "polar bear")])


def test_a_word_list_teaches_words_and_phrases_that_the_pairs_lack(toy, listed):
    assert (
        words_right(listed, toy.test)
        > 0.8
        > 2 * words_right(fewpair.train(toy.pairs[:60], dev=toy.dev[:20]), toy.test)
    )
    assert "polar bear" in listed.translate([f"Na mimi tutu {toy.pairs[0].source.split()[-3]}."])[0].text
    assert listed.describe()["data"]["lexicon"][0]["used"] == len(LEXICON) + 1


def test_it_matches_an_inflected_form(listed):
    source, target = LEXICON[200]
    (result,) = listed.translate([f"Na {source}nen."])
    assert target in result.text


def test_it_outlives_a_rebuild(toy, listed):
    assert words_right(fewpair.update(listed, pairs=toy.pairs[60:90]), toy.test) > 0.8


def test_it_is_evidence_and_the_pairs_outweigh_it(toy):
    model = fewpair.train(toy.pairs[:60], dev=toy.dev[:20], lexicon=[*LEXICON, ("wa", "one")])
    assert not any(" one " in each.text for each in model.translate([source for source, _ in toy.test]))


def test_one_in_the_wrong_direction_is_turned_round(toy, listed, cli, tmp_path):
    pairs, dev = (
        write_lines(tmp_path / "pairs.tsv", toy.pairs[:60]),
        write_lines(tmp_path / "dev.tsv", toy.dev[:20]),
    )
    words = write_lines(tmp_path / "words.tsv", [entry[::-1] for entry in LEXICON])
    result = cli("train", "--pairs", pairs, "--dev", dev, "--lexicon", words, "-o", tmp_path / "model")
    assert "words.tsv runs from the target to the source language" in result.err
    assert words_right(fewpair.load(tmp_path / "model"), toy.test) > 0.8


def test_a_method_that_cannot_use_it_says_so(toy):
    with pytest.raises(fewpair.InputError, match="--lexicon needs"):
        fewpair.train(toy.pairs, lexicon=LEXICON, method="transformer")
