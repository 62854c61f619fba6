"""A back-off n-gram language model, as an automaton whose states are n-grams.

Node 0 is the empty context. Node 1 + w is the word w. Longer n-grams follow, shortest first.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fewpair.common.compute import GOLDEN, Floats, Ints, compiled, compiled_step
from fewpair.text.vocabulary import END, START, RaggedIds

ROOT = 0
# One slot is 16 bytes, so that a look-up touches one cache line.
SLOT = np.dtype([("key", np.int64), ("log_probability", np.float32), ("state", np.int32)])


class Automaton(NamedTuple):
    slots: np.ndarray
    """An open-addressed hash table of n-grams, by context and word."""
    suffix: Ints
    backoff: Floats
    start: int


@dataclass(eq=False)
class NgramModel:
    """Each array has one entry for each node. Logarithms are natural."""

    order: int
    context: Ints
    """The node without its last word."""
    word: Ints
    suffix: Ints
    """The node without its first word."""
    log_probability: Floats
    backoff: Floats

    def __post_init__(self) -> None:
        # Compiled code does not check bounds, so a loaded model must not be able to point outside itself.
        earlier = np.maximum(np.arange(len(self.word)), 1)
        if not len(self.word) == len(self.log_probability) == len(self.backoff) > 1 + END or any(
            ((links < 0) | (links >= earlier)).any() for links in (self.context, self.suffix)
        ):
            raise ValueError("the language model's arrays do not fit together")

    @cached_property
    def automaton(self) -> Automaton:
        slots = np.zeros(2 * len(self.word), SLOT)
        start = _fill(slots, self.context, self.word, self.suffix, self.log_probability, self.backoff)
        return Automaton(slots, self.suffix, self.backoff, start)

    def state_after(self, ids: Ints) -> int:
        """The state once a sentence has opened with these words."""
        return _state_after(self.automaton, ids)

    def score_tokens(self, sentences: RaggedIds) -> Floats:
        """The log-probability of each token, and after each sentence's tokens that of its end."""
        return _score_tokens(self.automaton, sentences.ids, sentences.offsets)

    def score(self, sentences: RaggedIds) -> Floats:
        """The log-probability of each sentence, with its end."""
        firsts = sentences.offsets[:-1] + np.arange(sentences.size)
        return np.add.reduceat(self.score_tokens(sentences), firsts)


@compiled_step
def _key(context: int, word: int) -> int:
    return (np.int64(context) << 32) + word + 1  # type: ignore[return-value]


@compiled_step
def _find(slots: np.ndarray, key: int) -> int:
    """The slot that holds `key`, or the empty one where it would go."""
    slot = (key * GOLDEN >> 33 & 0x7FFFFFFF) * len(slots) >> 31
    while slots[slot]["key"] != key and slots[slot]["key"] != 0:
        slot = slot + 1 if slot + 1 < len(slots) else 0
    return slot


@compiled
def _fill(
    slots: np.ndarray, context: Ints, word: Ints, suffix: Ints, log_probability: Floats, backoff: Floats
) -> int:
    # An n-gram that nothing extends acts as its suffix. Short states let more hypotheses recombine.
    matters = backoff != 0
    for node in context:
        matters[node] = True
    state = np.zeros(len(word), np.int32)
    for node in range(1, len(word)):
        state[node] = node if matters[node] else state[suffix[node]]
        key = _key(context[node], word[node])
        slot = slots[_find(slots, key)]
        slot["key"], slot["log_probability"], slot["state"] = key, log_probability[node], state[node]
    return int(state[1 + START])


@compiled_step
def advance(slots: np.ndarray, suffix: Ints, backoff: Floats, state: int, word: int) -> tuple[float, int]:
    """log p(word | state) and the next state. A word that the model lacks is read as unknown."""
    total = 0.0
    while True:
        slot = slots[_find(slots, _key(state, word))]
        if slot["key"] != 0:
            return total + slot["log_probability"], slot["state"]
        if state == ROOT:
            return total + slots[_find(slots, _key(ROOT, 0))]["log_probability"], ROOT
        total += backoff[state]
        state = suffix[state]


@compiled
def _score_tokens(automaton: Automaton, ids: Ints, offsets: Ints) -> Floats:
    slots, suffix, backoff, start = automaton
    scores = np.empty(len(ids) + len(offsets) - 1)
    for sentence in range(len(offsets) - 1):
        state, end = start, offsets[sentence + 1]
        for position in range(offsets[sentence], end + 1):
            word = ids[position] if position < end else END
            scores[position + sentence], state = advance(slots, suffix, backoff, state, word)
    return scores


@compiled
def _state_after(automaton: Automaton, ids: Ints) -> int:
    slots, suffix, backoff, state = automaton
    for word in ids:
        _, state = advance(slots, suffix, backoff, state, word)
    return state
