from itertools import combinations, permutations

import numpy as np
from toy import share_right

from fewpair.phrase_based.preordering import Preorderer, best_permutation


def is_separable(order):
    """Nested swaps reach every order that holds neither of these two patterns."""
    patterns = {tuple(np.argsort(np.argsort(four))) for four in combinations(order, 4)}
    return not patterns & {(1, 3, 0, 2), (2, 0, 3, 1)}


def test_the_best_permutation_equals_enumeration():
    orders, generator = list(filter(is_separable, permutations(range(5)))), np.random.default_rng(0)
    for _ in range(20):
        gains = np.triu(generator.normal(size=(5, 5)), 1)
        best = max(orders, key=lambda order, gains=gains: sum(gains[b, a] for a, b in combinations(order, 2)))
        assert tuple(best_permutation(gains)) == best


def test_a_verb_is_carried_to_the_end(story_model, stories):
    assert "preordering" in story_model.describe()["chosen"]
    longest = [pair for pair in stories[750:] if pair.source.count(" wa ") == 3]
    results = story_model.translate([source for source, _ in longest])
    verb_is_last = [
        result.text.split()[-1] == target.split()[-1]
        for result, (_, target) in zip(results, longest, strict=True)
    ]
    assert len(longest) > 10
    assert np.mean(verb_is_last) > 0.9
    assert share_right(story_model, stories[750:]) > 0.7


def test_nothing_moves_across_punctuation_or_between_sentences():
    always_swaps = Preorderer({}, np.ones(4, np.float32))
    order = always_swaps.order(["a", "b", ",", "c", "d", "e", "f", "g"], np.array([0, 6, 8]))
    assert order.tolist() == [1, 0, 2, 5, 4, 3, 7, 6]
