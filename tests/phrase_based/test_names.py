import pytest

import fewpair
from fewpair.common.types import Pair
from fewpair.text.spelling import name_similarity


def test_a_new_name_is_transliterated_the_same_way_in_any_sentence(story_model, stories):
    sources = [source.replace(source.split()[1], "Mirolu") for source, _ in stories[750:760]]
    for result in story_model.translate(sources):
        assert result.marks["transliterated"] == ["Mirolu"]
        assert Pair("Mirolu", "Μιρολυν") in result.alignment
        assert result.text.count("Μιρολυν") == 1


def test_new_names_come_out_right_in_both_directions(story_model, stories):
    for reverse in (False, True):
        pairs = [pair[::-1] if reverse else pair for pair in stories[750:]]
        results = story_model.translate([source for source, _ in pairs], reverse=reverse)
        right = [target.split()[1] in result.text for result, (_, target) in zip(results, pairs, strict=True)]
        assert sum(right) >= 0.9 * len(right)


def test_a_name_with_letters_that_no_name_had_is_copied(story_model, stories):
    source = stories[750].source
    (result,) = story_model.translate([source.replace(source.split()[1], "Xyzzy")])
    assert "Xyzzy" in result.text
    assert "Xyzzy" in result.marks["copied"]


def test_too_few_names_get_a_note_and_are_copied(stories):
    model = fewpair.train(stories[:12])
    assert any("too few names" in note for note in model.describe()["notes"])
    assert (
        "Mirolu"
        in model.translate([stories[0].source.replace(stories[0].source.split()[1], "Mirolu")])[0].text
    )


@pytest.mark.parametrize("kind", ["a known word", "two known words", "nearly a known word"])
def test_a_name_is_never_split_or_translated(toy, toy_model, kind):
    source = next(source for source, _ in toy.test if " wa " in source)
    first, second = (word.capitalize() for word in toy.pairs[0].source.split()[1:3])
    name = {
        "a known word": f"{first}n",
        "two known words": first + second.lower(),
        "nearly a known word": f"{first[:5]}o",
    }[kind]
    (result,) = toy_model.translate([source.replace(" wa ", f" wa {name} ")])
    assert Pair(name, name) in result.alignment
    assert name in result.marks["copied"]


def test_names_sound_alike_across_scripts():
    alike = name_similarity(["Jerusalem", "Paul", "Moscow"], ["यरूशलेम", "PHauloosi", "Москва"])
    assert (alike > 0.55).all()
    assert (name_similarity(["Jerusalem", "Paul", "Moscow"], ["दाऊद", "Yesuusi", "Киев"]) < 0.45).all()
