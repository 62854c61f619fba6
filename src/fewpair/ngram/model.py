"""A back-off n-gram language model, as an automaton whose states are n-grams.

Node 0 is the empty context. Node 1 + w is the word w. Longer n-grams follow, shortest first.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fewpair.common.compute import Floats, Ints, compiled, compiled_step
from fewpair.text.vocabulary import END, START, UNKNOWN, RaggedIds

ROOT = 0
# A state's arcs run from its `first_arc` to that of the next state.
STATE = np.dtype([("first_arc", np.int32), ("suffix", np.int32), ("backoff", np.float32)])
ARC = np.dtype([("word", np.int32), ("log_probability", np.float32), ("state", np.int32)])


class Automaton(NamedTuple):
    states: np.ndarray
    arcs: np.ndarray
    """One for each n-gram, sorted by context and word. A search tries many words after one context, so
    this keeps to the processor's cache, where a hash table would not."""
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
        states, arcs = np.zeros(len(self.word) + 1, STATE), np.empty(len(self.word) - 1, ARC)
        states["suffix"][:-1], states["backoff"][:-1] = self.suffix, self.backoff
        # Our own models are in this order already, and a stable sort sees that in one pass.
        nodes = 1 + np.argsort((self.context[1:].astype(np.int64) << 32) + self.word[1:], kind="stable")
        start = _fill(states, arcs, nodes, self.context, self.word, self.log_probability)
        return Automaton(states, arcs, start)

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


@compiled
def _fill(
    states: np.ndarray, arcs: np.ndarray, nodes: Ints, context: Ints, word: Ints, log_probability: Floats
) -> int:
    for node in nodes:
        states[context[node] + 1]["first_arc"] += 1
    state = np.zeros(len(word), np.int32)
    for node in range(len(word)):
        # An n-gram that nothing extends acts as its suffix. Short states let more hypotheses recombine.
        matters = states[node + 1]["first_arc"] or states[node]["backoff"]
        state[node] = node if matters else state[states[node]["suffix"]]
        states[node + 1]["first_arc"] += states[node]["first_arc"]
    for at, node in enumerate(nodes):
        arc = arcs[at]
        arc["word"], arc["log_probability"], arc["state"] = word[node], log_probability[node], state[node]
    return int(state[1 + START])


@compiled_step
def advance(states: np.ndarray, arcs: np.ndarray, state: int, word: int) -> tuple[float, int]:
    """log p(word | state) and the next state. A word that the model lacks is read as unknown."""
    total = 0.0
    while state != ROOT:
        at = np.int64(states[state]["first_arc"])
        count = states[state + 1]["first_arc"] - at
        while count > 1:  # A binary search, written so that it compiles without branches.
            half = count >> 1
            at += half * (arcs[at + half]["word"] <= word)
            count -= half
        if count and arcs[at]["word"] == word:
            return total + arcs[at]["log_probability"], arcs[at]["state"]
        total += states[state]["backoff"]
        state = states[state]["suffix"]
    if not 0 <= word < states[ROOT + 1]["first_arc"]:
        return total + arcs[UNKNOWN]["log_probability"], ROOT
    return total + arcs[word]["log_probability"], arcs[word]["state"]


@compiled
def _score_tokens(automaton: Automaton, ids: Ints, offsets: Ints) -> Floats:
    states, arcs, start = automaton
    scores = np.empty(len(ids) + len(offsets) - 1)
    for sentence in range(len(offsets) - 1):
        state, end = start, offsets[sentence + 1]
        for position in range(offsets[sentence], end + 1):
            word = ids[position] if position < end else END
            scores[position + sentence], state = advance(states, arcs, state, word)
    return scores


@compiled
def _state_after(automaton: Automaton, ids: Ints) -> int:
    states, arcs, state = automaton
    for word in ids:
        _, state = advance(states, arcs, state, word)
    return state
