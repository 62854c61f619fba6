"""A back-off n-gram language model, as an automaton whose states are n-grams.

Node 0 is the empty context. Node 1 + w is the word w. Longer n-grams follow, shortest first.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fewpair.common.compute import GOLDEN, Floats, Ints, compiled, compiled_step
from fewpair.text.tokens.vocabulary import END, START, UNKNOWN, RaggedIds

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
    """Its fields are searched as they are stored. Logarithms are natural."""

    order: int
    states: np.ndarray
    arcs: np.ndarray
    """See `Automaton`. Arc n is node n + 1. The last nodes, which nothing extends, have no state."""
    followers: np.ndarray
    """A Bloom filter of the words that follow each state. See `may_follow`."""

    def __post_init__(self) -> None:
        # Compiled code does not check bounds, so a loaded model must not be able to point outside itself.
        firsts, suffixes, reached = self.states["first_arc"], self.states["suffix"], self.arcs["state"]
        if not (
            (self.states.dtype, self.arcs.dtype, self.followers.dtype) == (STATE, ARC, np.dtype(np.uint8))
            and len(self.followers).bit_count() == 1
            and 0 == firsts[0] <= END < firsts[1] <= firsts[-1] == len(self.arcs)
            and (firsts[:-1] <= firsts[1:]).all()
            and (suffixes.view(np.uint32)[1:] < np.arange(1, len(suffixes), dtype=np.uint32)).all()
            and reached.view(np.uint32).max() < len(self.states) - 1
        ):
            raise ValueError("the language model's arrays do not fit together")

    @classmethod
    def of_nodes(
        cls, order: int, context: Ints, word: Ints, suffix: Ints, log_probability: Floats, backoff: Floats
    ) -> "NgramModel":
        """Each array has an entry for each node, shortest first. `context` is the node without its last
        word, and `suffix` the node without its first."""
        earlier = np.maximum(np.arange(len(word)), 1)
        if not len(word) == len(log_probability) == len(backoff) > 1 + END or any(
            ((links < 0) | (links >= earlier)).any() for links in (context, suffix)
        ):
            raise ValueError("the language model's arrays do not fit together")
        for _ in range(order):  # Each pass puts one more length in order.
            keys = (context[1:].astype(np.int64) << 32) + word[1:]
            if (keys[:-1] <= keys[1:]).all():
                break
            nodes = np.append(ROOT, 1 + np.argsort(keys, kind="stable"))
            moved = np.argsort(nodes).astype(np.int32)
            context, suffix = moved[context[nodes]], moved[suffix[nodes]]
            word, log_probability, backoff = word[nodes], log_probability[nodes], backoff[nodes]
        arc_counts = np.bincount(context[1:], minlength=len(word))
        is_state = (arc_counts > 0) | (backoff != 0)
        size = 1 + max(np.flatnonzero(is_state)[-1], arc_counts[ROOT])
        states, arcs = np.zeros(size + 1, STATE), np.empty(len(word) - 1, ARC)
        states["first_arc"][1:] = np.cumsum(arc_counts[:size])
        states["suffix"][:-1], states["backoff"][:-1] = suffix[:size], backoff[:size]
        arcs["word"], arcs["log_probability"] = word[1:], log_probability[1:]
        bigrams = int(arc_counts[1 : 1 + arc_counts[ROOT]].sum())
        followers = np.zeros(1 << bigrams.bit_length() + 1, np.uint8)  # From 16 to 32 bits for each.
        _connect(states, arcs, followers, context, suffix, is_state)
        return cls(order, states, arcs, followers)

    @property
    def automaton(self) -> Automaton:
        return Automaton(self.states, self.arcs, int(self.arcs[START]["state"]))

    @cached_property
    def context(self) -> Ints:
        """This and the next three have an entry for each node."""
        arc_counts = np.diff(self.states["first_arc"])
        return np.insert(np.repeat(np.arange(len(arc_counts), dtype=np.int32), arc_counts), 0, ROOT)

    @cached_property
    def word(self) -> Ints:
        return np.insert(self.arcs["word"], 0, 0)

    @cached_property
    def log_probability(self) -> Floats:
        return np.insert(self.arcs["log_probability"], 0, 0)

    @cached_property
    def backoff(self) -> Floats:
        return np.pad(self.states["backoff"][:-1], (0, len(self.arcs) + 2 - len(self.states)))

    def state_after(self, ids: Ints) -> int:
        """The state once a sentence has opened with these words."""
        return _state_after(self.automaton, ids)

    def score_tokens(self, sentences: RaggedIds, starts: Ints | None = None) -> Floats:
        """The log-probability of each token, and after each sentence's tokens that of its end.

        `starts` has a state for each sentence, where they do not begin at their beginning.
        """
        starts = np.full(sentences.size, self.automaton.start) if starts is None else starts
        return _score_tokens(self.states, self.arcs, starts, sentences.ids, sentences.offsets)

    def score(self, sentences: RaggedIds, starts: Ints | None = None) -> Floats:
        """The log-probability of each sentence, with its end."""
        firsts = sentences.offsets[:-1] + np.arange(sentences.size)
        return np.add.reduceat(self.score_tokens(sentences, starts), firsts)


@compiled
def _connect(
    states: np.ndarray,
    arcs: np.ndarray,
    followers: np.ndarray,
    context: Ints,
    suffix: Ints,
    is_state: np.ndarray,
) -> None:
    for node in range(1, len(context)):
        arc = arcs[node - 1]
        # An n-gram that nothing extends acts as its suffix. Short states let more hypotheses recombine.
        arc["state"] = node if is_state[node] else arcs[suffix[node] - 1]["state"] if suffix[node] else ROOT
        if context[node] != ROOT:
            bit = _bit(followers, backed_off(states, context[node])[1], arc["word"])
            followers[bit >> 3] |= 1 << (bit & 7)


@compiled_step
def backed_off(states: np.ndarray, state: int) -> tuple[float, int]:
    """What it costs to back off from a state to the root, and the last state on the way."""
    total, last = 0.0, state
    while state != ROOT:
        total, last, state = total + states[state]["backoff"], state, states[state]["suffix"]
    return total, last


@compiled_step
def may_follow(followers: np.ndarray, last: int, word: int) -> bool:
    """If not, no state that backs off through `last` has an arc for the word, and it need not be sought."""
    bit = _bit(followers, last, word)
    return bool(followers[bit >> 3] >> (bit & 7) & 1)


@compiled_step
def _bit(followers: np.ndarray, state: int, word: int) -> int:
    return ((state << 24) + word) * GOLDEN >> 30 & 8 * len(followers) - 1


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
def _score_tokens(states: np.ndarray, arcs: np.ndarray, starts: Ints, ids: Ints, offsets: Ints) -> Floats:
    scores = np.empty(len(ids) + len(offsets) - 1)
    for sentence in range(len(offsets) - 1):
        state, end = starts[sentence], offsets[sentence + 1]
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
