import random

import pytest

import fewpair

OPPOSITES = {
    "soup": ("cold", "hot"),
    "bread": ("stale", "fresh"),
    "waiter": ("rude", "kind"),
    "room": ("dirty", "clean"),
}
OPENINGS = ["we thought that", "last week", "as always", "in the end", "my aunt said that", "on monday"]
CLOSINGS = ["", " today", " again", " at noon", " for us", " as well", " this time", " at night", " there"]


def reviews(style, count, seed):
    generator = random.Random(seed)
    things = generator.choices(list(OPPOSITES), k=count)
    return [
        f"{generator.choice(OPENINGS)} the {it} was {OPPOSITES[it][style]}{generator.choice(CLOSINGS)} ."
        for it in things
    ]


@pytest.fixture(scope="module")
def model():
    return fewpair.train(source_text=reviews(0, 600, 1), target_text=reviews(1, 600, 2))


def test_two_styles_are_recognised_and_only_the_markers_change(model):
    assert model.describe()["relation"] == "style"
    harsh, kind = reviews(0, 30, 3), reviews(1, 30, 3)
    assert [each.text for each in model.translate(harsh)] == kind
    assert [each.text for each in model.translate(kind, reverse=True)] == harsh


def test_names_and_numbers_stay(model):
    [found] = model.translate(["at Zorba 12 the soup was cold ."])
    assert found.text == "at Zorba 12 the soup was hot ."


def test_no_strength_changes_nothing(model, cli, tmp_path):
    model.save(tmp_path)
    line = "last week the soup was cold .\n"
    assert cli("translate", tmp_path, stdin=line).out != line
    assert cli("translate", tmp_path, "--strength", 0, stdin=line).out == line


def test_strength_is_refused_where_it_means_nothing(toy_model):
    with pytest.raises(fewpair.InputError, match="changes style"):
        toy_model.translate(["Na"], strength=2)


def test_corrections_are_looked_up_and_the_rest_is_kept(model, cli, tmp_path):
    model.save(tmp_path / "old")
    (tmp_path / "new.tsv").write_text("never again .\tsee you soon .\nso so .\tfine .\n")
    assert (
        cli("update", tmp_path / "old", "--pairs", tmp_path / "new.tsv", "-o", tmp_path / "new").status == 0
    )
    found = fewpair.load(tmp_path / "new").translate(["never again .", "last week the soup was cold ."])
    assert [each.text for each in found] == ["see you soon .", "last week the soup was hot ."]
