"""Improves the key of a word cipher, and says how sure each entry is.

No example of the key is needed to learn what the evidence is worth. Part of the plain text serves as a
practice cipher whose key changes nothing, and a classifier learns to find that key.
"""

from typing import NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from fewpair.common.compute import Floats, Ints
from fewpair.common.progress import task
from fewpair.phrase_based.decipher.evidence import Guesses, Text, guess
from fewpair.phrase_based.decipher.seed import UNMATCHED

ROUNDS = 4
BALANCING_STEPS = 30
SURE = 0.9
MIN_PROBABILITY_AS_CONTEXT = 0.25


class Key(NamedTuple):
    """Rows of the two texts' contexts, and the probability that they stand for each other."""

    sources: Ints
    targets: Ints
    probabilities: Floats

    def likeliest(self, size: int, least_chance: float = 0) -> Ints:
        key, order = np.full(size, UNMATCHED), np.argsort(self.probabilities, kind="stable")
        order = order[self.probabilities[order] > least_chance]
        key[self.sources[order]] = self.targets[order]
        return key


def improve_key(cipher: Text, plain: Text, key: Ints) -> Key:
    unchanged = cipher.alike_in(plain)
    with task("Improving the key", ROUNDS + 1) as advance:
        judge = _practise(plain, cipher.sentences.size)
        advance(1)
        for _ in range(ROUNDS):
            guesses = guess(cipher, plain, key, [key, unchanged])
            odds = np.exp(judge.decision_function(guesses.evidence))
            is_unchanged = unchanged[guesses.sources] == guesses.targets
            probabilities = balanced_probabilities(guesses, odds)
            # A partial cipher leaves many words as they are. The sure entries tell how many.
            share = is_unchanged[probabilities > SURE].sum() / (1 + (probabilities > SURE).sum())
            odds *= np.where(is_unchanged, 1 - share + share * len(plain.contexts.words), 1 - share)
            found = Key(guesses.sources, guesses.targets, balanced_probabilities(guesses, odds))
            key = found.likeliest(len(key), MIN_PROBABILITY_AS_CONTEXT)
            advance(1)
    return found


def _practise(plain: Text, cipher_lines: int) -> HistGradientBoostingClassifier:
    random = np.random.default_rng(0)
    lines = random.permutation(plain.sentences.size)
    parts = np.split(lines, [min(cipher_lines, len(lines) // 2)])
    mock, rest = (Text(plain.vocabulary, plain.sentences.take(part)) for part in parts)
    right = mock.alike_in(rest)
    # A real key is right only for the commoner words, and adds guesses that have no evidence.
    known = np.where(mock.contexts.counts >= np.median(mock.contexts.counts), right, UNMATCHED)
    guesses = guess(mock, rest, known, [random.permutation(right)])
    judge = HistGradientBoostingClassifier(
        max_iter=80, l2_regularization=1, early_stopping=False, random_state=0
    )
    return judge.fit(guesses.evidence, right[guesses.sources] == guesses.targets)


def balanced_probabilities(guesses: Guesses, odds: Floats) -> Floats:
    """Each word stands for at most one other. Belief propagation gives the probabilities under that rule."""
    sources, targets, _ = guesses
    from_targets = np.ones(len(odds))
    for _ in range(BALANCING_STEPS):
        claims = odds * from_targets
        from_sources = odds / np.maximum(1 + np.bincount(sources, claims)[sources] - claims, 1)
        from_targets = 1 / np.maximum(1 + np.bincount(targets, from_sources)[targets] - from_sources, 1)
    claims = odds * from_targets
    return claims / (1 + np.bincount(sources, claims)[sources])
