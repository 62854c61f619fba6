"""A replaced or respelt word carries over, with each later use's own ending."""

import pytest

from fewpair.common.types import Pair
from fewpair.text.restoring.replacements import learn_replacements, replaced

PAIRS = [
    *[Pair("Peter came", f"PHeexiroos{ending} yiis") for ending in ("i", "a", "anne", "ara", "i")],
    *[Pair("der Mann singt", "the man sings"), Pair("die Männer singen", "the men sing")] * 3,
    *[Pair("viele singen", "many sing"), Pair("Titus came", "Tiitoosi yiis")],
]


def learned(source, draft, target, known=()):
    return learn_replacements(known, Pair(source, target), draft, lambda: PAIRS)


@pytest.mark.parametrize(
    ("new", "expected"),
    [("Petiroosanne", "Petiroosara"), ("Pheexiroosanne", "Pheexiroosara"), ("Simooni", "Simoonara")],
)
def test_each_use_keeps_its_ending_and_nothing_else_is_learned(new, expected):
    replacements, lesson = learned("Peter", "ha PHeexiroosanne yiis", f"ha {new} yiis")
    assert replaced(replacements, "with Peter's", "ta PHeexiroosara") == f"ta {expected}"
    assert replaced(replacements, "with him", "ta PHeexiroosara") == "ta PHeexiroosara"
    assert (lesson is None) == new.endswith("anne")


def test_a_name_carries_over_from_a_verse_that_is_rewritten():
    replacements, lesson = learned("Peter", "ha PHeexiroosanne yiis", "Petiroosanne iyo goodiis")
    assert replaced(replacements, "Peter", "PHeexiroosi") == "Petiroosi"
    assert lesson.target == "PHeexiroosanne iyo goodiis"


def test_a_word_that_only_begins_alike_stays_and_the_old_word_can_come_back():
    replacements, _ = learned("Mann", "the man sings", "the fellow sings")
    assert replaced(replacements, "der Mann", "Man of many, man") == "Fellow of many, fellow"
    assert learned("Mann", "the fellow sings", "the man sings", replacements) == ([], None)


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [("Peter", "PHeexiroosi", "PHeexiroosa"), ("Titus", "Tiitoosi", "Tiitoosa"), ("Mann", "man", "men")],
)
def test_another_form_of_the_word_replaces_nothing(source, old, new):
    assert learned(source, f"ha {old} yiis", f"ha {new} yiis") == ([], Pair(source, f"ha {new} yiis"))
