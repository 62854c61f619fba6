"""`Translator.score`, `rerank` and `with_weights`."""

import json
import math
from itertools import pairwise
from pathlib import Path

import pytest

import fewpair

FIXTURES = Path(__file__).parents[1] / "fixtures"
SAVED = {
    name: (file.parent / name, answers)
    for file in sorted(FIXTURES.glob("format-1*/translations.json"))
    for name, answers in json.loads(file.read_text(encoding="utf-8")).items()
}


@pytest.mark.parametrize("name", SAVED)
def test_every_kind_of_model_scores_and_reranks(name):
    folder, answers = SAVED[name]
    model, source, own = fewpair.load(folder), answers[0]["source"], answers[0]["text"]
    candidates = [f"{own} zq xq vq {own} jq wq", own, ""]
    rows = model.score([(source, text) for text in candidates])
    assert all(row.keys() >= {"direct", "channel", "language_model", "length", "total"} for row in rows)
    assert all(math.isfinite(value) for row in rows for value in row.values())
    assert rows[0]["direct"] < rows[1]["direct"] <= 0
    assert rows[0]["language_model"] < rows[1]["language_model"] < 0
    ranked = model.rerank(source, candidates)
    assert [each.scores for each in ranked] == sorted(rows, key=lambda row: -row["total"])
    assert sum(each.confidence for each in ranked) == pytest.approx(1)


@pytest.mark.parametrize("reverse", [False, True])
def test_the_right_translation_comes_first(toy, toy_model, reverse):
    pairs, firsts = [pair[::-1] if reverse else pair for pair in toy.test[:21]], 0
    for (source, target), (_, other) in pairwise(pairs):
        words = target.split()
        wrong = [other, " ".join(words[:2]), f"{target} {other}", " ".join(reversed(words))]
        firsts += toy_model.rerank(source, [*wrong, target], reverse=reverse)[0].text == target
    assert firsts >= 18


def test_users_set_the_weights_and_plug_in_their_own_models(toy, toy_model):
    (source, target), (_, other) = toy.test[:2]

    def best(**options):
        return toy_model.rerank(source, [other, target], **options)[0]

    def mine(pairs):
        return [0.0 if text == other else -10_000.0 for _, text in pairs]

    assert (best().text, bool(best().alignment)) == (target, True)
    assert best(weights={"channel": -1000}).text == other
    assert (best(scorers={"direct": mine}).text, best(scorers={"direct": mine}).scores["direct"]) == (
        other,
        0,
    )
    assert best(scorers={"style": mine}).text == other
    assert best(scorers={"style": mine}, weights={"style": 0}).text == target


def test_a_copy_with_other_weights_translates_with_them_and_keeps_them(toy, toy_model, tmp_path):
    sources, before = [source for source, _ in toy.test[:10]], toy_model.describe()["weights"]
    toy_model.with_weights({"language_model": -5}).save(tmp_path / "odd")
    odd = fewpair.load(tmp_path / "odd")
    assert odd.describe()["weights"] == before | {"forward": before["forward"] | {"language_model": -5}}
    assert [each.text for each in odd.translate(sources)] != [
        each.text for each in toy_model.translate(sources)
    ]
    assert toy_model.describe()["weights"] == before


def test_mistakes_are_named(toy_model):
    assert toy_model.score([]) == toy_model.rerank("Na.", []) == []
    for call, cause in [
        (lambda: toy_model.score(("Na", "So")), "Pair 1 is 'Na'"),
        (lambda: toy_model.rerank("Na.", "The."), "a list of candidates"),
        (lambda: toy_model.rerank("Na.", ["na " * 2000]), "over 1,000 words"),
        (lambda: toy_model.rerank("Na.", ["The."], weights={"chanel": 1}), "no score named 'chanel'"),
        (lambda: toy_model.rerank("Na.", ["The."], scorers={"direct": lambda _: []}), "one number for each"),
        (lambda: toy_model.with_weights({"chanel": 1}), "no score named 'chanel'"),
        (lambda: toy_model.with_weights({"channel": math.nan}), "finite"),
    ]:
        with pytest.raises(fewpair.InputError, match=cause):
            call()
