"""Learning a pair at once, and completing what a user types."""

import pytest
from toy import LEXICON

import fewpair

MEANING = dict(LEXICON)


@pytest.fixture(scope="module")
def sentences(toy, toy_model):
    """Two pairs that the model gets right without a guess, with the same subject."""
    results = toy_model.translate([source for source, _ in toy.test])
    right = [
        pair
        for pair, result in zip(toy.test, results, strict=True)
        if result.text == pair.target and " wa " in pair.source and not result.marks["guessed"]
    ]
    return next((a, b) for a in right for b in right if a != b and a.source.split()[1] == b.source.split()[1])


def drafted(model, source):
    return model.translate([source])[0].text


def test_a_correction_outweighs_old_evidence_in_other_sentences(toy_model, sentences, tmp_path):
    first, other = sentences
    old = MEANING[first.source.split()[1]]
    model = fewpair.update(toy_model, pairs=[(first.source, first.target.replace(old, "lynx"))])
    assert drafted(model, other.source) == other.target.replace(old, "lynx")
    assert drafted(toy_model, other.source) == other.target
    model.save(tmp_path)
    assert drafted(fewpair.load(tmp_path), other.source) == other.target.replace(old, "lynx")
    for newest in ("bobcat", old):
        model = fewpair.update(model, pairs=[(first.source, first.target.replace(old, newest))])
        assert drafted(model, other.source) == other.target.replace(old, newest)


@pytest.mark.parametrize(("word", "translation"), [("luchs", "lynx"), ("Paulus", "Pavel")])
def test_a_new_word_or_name_is_learned_in_both_directions(toy_model, sentences, word, translation):
    subject = sentences[0].source.split()[1]
    first, other = (
        (source.replace(subject, word), target.replace(MEANING[subject], translation))
        for source, target in sentences
    )
    model = fewpair.update(toy_model, pairs=[first])
    assert drafted(model, other[0]) == other[1]
    assert word in model.translate([other[1]], reverse=True)[0].text
    assert model.translations_of(word)[0][0] == translation


def test_a_word_alone_is_a_correction_too(toy_model, sentences):
    source, target = sentences[0]
    subject = source.split()[1]
    assert drafted(fewpair.update(toy_model, pairs=[(subject, "lynx")]), source) == target.replace(
        MEANING[subject], "lynx"
    )


def test_many_pairs_rebuild_the_phrases_unless_told_otherwise(toy, toy_model):
    for incremental in (None, True):
        model = fewpair.update(toy_model, pairs=toy.test[:21], incremental=incremental)
        proposer, old = (each.forward.system.proposers["phrases"] for each in (model, toy_model))
        assert (proposer.table is old.table) == bool(incremental)


def test_completion_goes_on_from_what_was_typed(toy_model, sentences):
    source, target = sentences[0]
    the, adjective, noun, *rest = target.split()
    assert toy_model.complete(source, target[:6]) == target[6:]
    assert toy_model.complete(source, f"{the} {noun} {adjective} ") == " ".join(rest)
    assert toy_model.complete(source, f"{the} {noun} {adjective[:4]}") == " ".join([adjective[4:], *rest])
    assert toy_model.complete(source, f"{the} {adjective} lynx").split() == rest
    assert toy_model.complete("", "anything") == ""


def test_a_word_has_its_translations_and_an_unknown_one_has_none(toy_model, sentences):
    subject = sentences[0].source.split()[1]
    (best, probability), *_ = toy_model.translations_of(subject)
    assert best == MEANING[subject]
    assert 0.3 < probability <= 1
    assert toy_model.translations_of("xyzzy") == []
