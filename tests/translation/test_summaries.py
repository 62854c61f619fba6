import random
from itertools import pairwise, product

import numpy as np
import pytest
from toy import LEXICON, share_right

import fewpair
from fewpair.common.types import Pair
from fewpair.phrase_based.summary.extractor import PRICES, RUN_COSTS, _selections
from fewpair.phrase_based.summary.salience import BEFORE, MOVES, move_probabilities
from fewpair.translation.update import add_pairs


def report(generator):
    def words(count):
        return " ".join(generator.choice(LEXICON)[1] for _ in range(count))

    gist = words(generator.randint(3, 6))
    opening = f"Yesterday at {generator.randrange(24)} {words(2)}, the" if generator.random() < 0.5 else "The"
    return Pair(f"{opening} {gist} because {words(generator.randint(5, 9))}.", f"The {gist}.")


def test_summaries_keep_the_gist_and_drop_numbers(tmp_path):
    generator = random.Random(0)
    pairs = [report(generator) for _ in range(400)]
    sources, targets = zip(*pairs[200:], strict=True)
    fewpair.train(pairs[:150], source_text=sources[:100], target_text=targets[100:], output=tmp_path / "m")
    model = fewpair.load(tmp_path / "m")
    assert model.describe()["dev"]["metric"] == "rouge"
    assert share_right(model, pairs[150:200]) > 0.9
    assert share_right(add_pairs(model, pairs[:1]), pairs[150:200]) > 0.9


def test_marginals_equal_enumeration():
    scores = np.random.default_rng(0).normal(size=(4, len(MOVES)))
    expected = np.zeros_like(scores)
    for moves in product(range(len(MOVES)), repeat=4):
        if MOVES[moves[0], 0] == BEFORE and all(MOVES[a, 1] == MOVES[b, 0] for a, b in pairwise(moves)):
            expected[range(4), moves] += np.exp(scores[range(4), moves].sum())
    probabilities, log_total = move_probabilities(scores, np.array([0, 4]))
    np.testing.assert_allclose(probabilities, expected / expected[0].sum())
    assert log_total == pytest.approx(np.log(expected[0].sum()))


def test_selections_equal_exhaustive_search():
    probabilities = np.random.default_rng(1).random(8) ** 2
    every = np.array(list(product([0, 1], repeat=8)))
    runs = (np.diff(every, prepend=0) > 0).sum(axis=1)
    best = [
        every[np.argmax(every @ (probabilities - price) - cost * runs)]
        for price, cost in zip(PRICES, RUN_COSTS, strict=True)
    ]
    np.testing.assert_array_equal(_selections(probabilities), best)
