"""Learning a pair at once, and completing what a user types."""

from dataclasses import replace

import pytest

import fewpair
from fewpair.common.types import Pair


@pytest.fixture(scope="module")
def sentences(stories, story_model):
    """The first noun with its translation, and two new pairs with it that the model gets right."""
    noun, translation = stories[0].source.rstrip(".").split()[4], stories[0].target.split()[3]
    pairs = [
        Pair(source.replace(source.split()[4], noun), target.replace(target.split()[3], translation))
        for source, target in stories[750:]
        if source.count(" wa ") == 2
    ]
    return (
        noun,
        translation,
        *[pair for pair in pairs if drafted(story_model, pair.source) == pair.target][:2],
    )


def drafted(model, source):
    return model.translate([source])[0].text


def test_a_correction_outweighs_old_evidence_in_other_sentences(story_model, sentences, tmp_path):
    _, old, first, other = sentences
    model = fewpair.update(story_model, pairs=[(first.source, first.target.replace(old, "λυνξ"))])
    assert drafted(model, other.source) == other.target.replace(old, "λυνξ")
    assert drafted(story_model, other.source) == other.target
    model.save(tmp_path)
    assert drafted(fewpair.load(tmp_path), other.source) == other.target.replace(old, "λυνξ")
    for newest in ("γατα", old):
        model = fewpair.update(model, pairs=[(first.source, first.target.replace(old, newest))])
        assert drafted(model, other.source) == other.target.replace(old, newest)


@pytest.mark.parametrize(("word", "translation"), [("chuchs", "λυνξ"), ("Paulus", "Πωλ")])
def test_a_new_word_or_name_is_learned_in_both_directions(story_model, sentences, word, translation):
    noun, old, *pairs = sentences
    first, other = (
        Pair(source.replace(noun, word), target.replace(old, translation)) for source, target in pairs
    )
    model = fewpair.update(story_model, pairs=[first])
    assert drafted(model, other.source) == other.target
    assert word in model.translate([other.target], reverse=True)[0].text
    assert model.translations_of(word)[0][0] == translation


def test_a_corrected_word_is_no_longer_copied_however_loose_the_pair(story_model, sentences):
    noun, old, first, other = sentences
    loose = first.source.replace(noun, "Chuchs"), first.target.replace(old, "λυνξ")
    model = fewpair.update(
        story_model,
        pairs=[[f"{side} {words}" for side, words in zip(loose, ("xa ya za qa", "ξω ψω"), strict=True)]],
    )
    (result,) = model.translate([other.source.replace(noun, "Chuchs")])
    assert result.text == other.target.replace(old, "λυνξ")
    assert result.marks["copied"] == []


def test_a_replaced_word_is_completed_and_looked_up_and_yields_to_a_glossary(story_model, sentences):
    noun, old, first, (source, target) = sentences
    model = fewpair.update(story_model, pairs=[(first.source, first.target.replace(old, "λυνξ"))])
    (result,) = model.translate([source])
    assert (noun, "λυνξ") in [(source[slice(*at)], result.text[slice(*to)]) for at, to, _ in result.links]
    assert model.translations_of(noun)[0][0] == "λυνξ"
    assert "λυνξ" in model.complete(source, "Ξ ")
    assert model.translate([source], glossary={noun: old})[0].text == target


def test_a_word_alone_is_a_correction_too(story_model, sentences):
    noun, old, (source, target), _ = sentences
    assert drafted(fewpair.update(story_model, pairs=[(noun, "λυνξ")]), source) == target.replace(old, "λυνξ")


def test_many_pairs_rebuild_the_phrases_unless_told_otherwise(toy, toy_model):
    for incremental in (None, True):
        model = fewpair.update(toy_model, pairs=toy.test[:21], incremental=incremental)
        proposer, old = (each.forward.system.proposers["phrases"] for each in (model, toy_model))
        assert (proposer.table is old.table) == bool(incremental)


def test_corrections_that_have_piled_up_are_aligned_with_the_old_pairs(toy, toy_model):
    model = fewpair.update(toy_model, pairs=toy.test[:20])
    assert model.forward.unaligned == 20
    many = replace(model, forward=replace(model.forward, unaligned=len(model.pairs)))
    assert fewpair.update(many, pairs=toy.test[20:21]).forward.unaligned == 0


def test_completion_goes_on_from_what_was_typed(story_model, sentences):
    _, old, (source, target), _ = sentences
    before, after = target.split(old)
    assert story_model.complete(source, target[:6]) == target[6:]
    assert story_model.complete(source, f"{before}λυνξ") == after
    assert story_model.complete(source, f"{before}λυνξ ") == after[1:]
    assert story_model.complete(source, f"{before}λυνξ{after[:9]}") == after[9:]
    assert story_model.complete("", "anything") == ""


def test_a_word_has_its_translations_and_an_unknown_one_has_none(story_model, sentences):
    (best, probability), *_ = story_model.translations_of(sentences[0])
    assert best == sentences[1]
    assert 0.3 < probability <= 1
    assert story_model.translations_of("xyzzy") == []


def test_a_correction_survives_a_large_update_until_it_is_corrected(story_model, sentences):
    _, old, first, (source, target) = sentences
    others = [Pair(*pair) for pair in story_model.pairs[:30] if old not in pair[1]]
    model = fewpair.update(story_model, pairs=[(first.source, first.target.replace(old, "λυνξ"))])
    model = fewpair.update(model, pairs=others, incremental=False)
    assert drafted(model, source) == target.replace(old, "λυνξ")
    model = fewpair.update(model, pairs=[*others, first], incremental=False)
    assert drafted(model, source) == target
