"""The key of a letter cipher, by simulated annealing under the language model. A few lines are enough."""

import numpy as np

from fewpair.common.compute import Ints, compiled
from fewpair.ngram.model import Automaton, advance
from fewpair.phrase_based.decipher.evidence import Text
from fewpair.phrase_based.decipher.seed import UNMATCHED
from fewpair.text.tokens.vocabulary import START, UNKNOWN

SAMPLE, LARGER_SAMPLE = 400, 4000  # Letters.
RESTARTS, SWAPS = 12, 12_000
HEAT = 0.04  # Nats a letter, at the start.
USES_OF_A_RARE_LETTER, AROUND = 10, 3


def letter_key(cipher: Text, plain: Text, seed: int) -> Ints:
    """As `seed_key`. A key is a permutation of slots, so a letter of either side may go without a partner."""
    letters, plain_letters = cipher.ids[cipher.ids != START], plain.ids[plain.ids != START]
    slots = np.full(max(len(letters), len(plain_letters)), UNKNOWN, np.int32)
    slots[: len(plain_letters)] = plain_letters  # By frequency, to begin with.
    slot_of = np.zeros(len(cipher.vocabulary), np.int32)
    slot_of[letters] = np.arange(len(letters))
    text, model = slot_of[cipher.sentences.ids], plain.ngrams.automaton
    random = np.random.default_rng(seed)

    def annealed(sample: Ints, start: Ints, heat: float, swaps: int) -> tuple[float, Ints]:
        moves = np.column_stack(
            [random.choice(np.unique(sample), swaps), random.integers(len(slots), size=swaps)]
        )
        allowances = -np.log(random.random(swaps)) * np.linspace(heat * len(sample), 0, swaps)
        key = start.copy()
        return _anneal(model, sample, key, moves, allowances), key

    _, best = max((annealed(text[:SAMPLE], slots, HEAT, SWAPS) for _ in range(RESTARTS)), key=lambda x: x[0])
    # Rare letters are settled last, on a sample that has some uses of each.
    places = np.concatenate(
        [np.flatnonzero(text == slot)[:USES_OF_A_RARE_LETTER] for slot in range(len(letters))]
    )
    near = np.clip(places[:, None] + np.arange(-AROUND, AROUND + 1), 0, len(text) - 1)
    _, best = annealed(text[np.union1d(near, np.arange(min(LARGER_SAMPLE, len(text))))], best, 0, 2 * SWAPS)

    row_of = np.full(len(plain.vocabulary), UNMATCHED)
    row_of[plain.ids] = np.arange(len(plain.ids))
    return np.where(cipher.ids == START, row_of[START], row_of[best[slot_of[cipher.ids]]])


@compiled
def _anneal(model: Automaton, text: Ints, key: Ints, moves: Ints, allowances: np.ndarray) -> float:
    """Try each swap on `key`, and keep it if it loses less than its allowance. Returns the last score."""
    states, arcs, _ = model
    kept = -np.inf
    for move in range(len(moves)):
        one, other = moves[move]
        key[one], key[other] = key[other], key[one]
        total, state, least = 0.0, 0, kept - allowances[move]
        for letter in text:
            score, state = advance(states, arcs, state, key[letter])
            total += score
            if total < least:
                break
        if total >= least:
            kept = total
        else:
            key[one], key[other] = key[other], key[one]
    return kept
