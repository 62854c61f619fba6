import pytest

from fewpair.common.types import Pair
from fewpair.evaluation.faithfulness import excess_words, new_names
from fewpair.translation.result import Translation


def test_excess_words_are_a_frequent_words_uses_beyond_twice_the_references():
    outputs = ["He said go."] * 30 + ["rare"] * 10
    references = ["He said go."] * 5 + ["He says go."] * 35
    assert excess_words(outputs, references).value == pytest.approx(100 * (30 - 2 * 5) / 100)
    assert excess_words(references, references).value == 0


def test_a_new_name_is_right_copied_or_wrong():
    source = "we saw Paul, Lydia, Titus, Silas and Peter" + " and so on" * 10
    alignment = [Pair("Paul", "Phauloosa"), Pair("Lydia", "Lydia"), Pair("Titus", "Yaaqooba")]
    output = Translation("Phauloosa Lydia Yaaqooba", alignment=alignment)
    scores = new_names([Pair(source, "Phauloosi Liido Tiita Sillaasa")], [output], ["Peter came"])
    assert {name: each.value for name, each in scores.items()} == {
        "new_names_right": 25,
        "new_names_copied": 25,
        "new_names_wrong": 50,
    }


@pytest.mark.parametrize(("reference", "fate"), [("vimos Paulo", "copied"), ("vimos Paul", "right")])
def test_a_copied_name_is_right_only_if_the_reference_copies_it(reference, fate):
    output = Translation("vimos Paul", alignment=[Pair("Paul", "Paul")])
    scores = new_names([Pair("and so on and on we saw Paul", reference)], [output], [])
    assert [name for name, each in scores.items() if each.value] == [f"new_names_{fate}"]


def test_capitalised_nouns_are_not_taken_for_names():
    assert new_names([Pair("ein Hund im Park", "a dog in the park")], [Translation("a dog")], []) == {}
