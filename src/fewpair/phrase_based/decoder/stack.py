"""The stack decoder (Koehn 2004): the best ways to cover a source with phrases, in any order that is allowed.

Stack c holds hypotheses that cover c source tokens. Those that no later step can tell apart are merged, and
each keeps its best few paths with distinct outputs, which gives n-best lists. The best path is the same
however many are kept.
"""

from typing import NamedTuple

import numpy as np

from fewpair.common.compute import GOLDEN, Floats, Ints, compiled, compiled_step
from fewpair.ngram.model import ROOT, advance, backed_off, may_follow
from fewpair.text.tokens.vocabulary import END

WIDEST_WINDOW = 30  # With the longest phrase, it must fit the bits of `coverage`.
HELP_FROM_CONTEXT = 0.7  # The share of an option's first word's surprise that the words before it may remove.

# A phrase at one place, with the words `first:past`. `estimate` adds the automata alone to `score`.
OPTION = np.dtype(
    [(name, "i4") for name in ("start", "end", "phrase", "first", "past", "next_span")]
    + [("score", "f4"), ("estimate", "f4")]
)
# A phrase's first word in one automaton, and how much a fitting context may add to its estimate.
OPENING = np.dtype([("word", "i4"), ("help", "f4")])
# `first_open` is the first untranslated position, and bit b of `coverage` stands for the position b after it.
# `last` is the end of the latest phrase.
HYPOTHESIS = np.dtype([("coverage", "i8"), ("first_open", "i4"), ("last", "i4"), ("paths", "i8")])
# A path ends with `option`, and before that is path `rank` of hypothesis `slot`. `output` hashes its words.
PATH = np.dtype([("output", "i8"), ("score", "f4"), ("option", "i4"), ("slot", "i4"), ("rank", "i4")])
# Nothing below `floor` may enter a stack.
STACK = np.dtype([("size", "i4"), ("worst", "i4"), ("floor", "f4")])
# One automaton in the hypothesis that is being extended: what `backed_off` says, and its next state.
CONTEXT = np.dtype([("backoff", "f4"), ("last", "i4"), ("next", "i4"), ("may_fit", "i4")])
# What `advance` gave for a state and a word. A search asks for most of them several times.
STEP = np.dtype([("key", "i8"), ("score", "f4"), ("state", "i4")])


class WeightedAutomaton(NamedTuple):
    """A score with a state. Its first three fields are those of an `NgramModel`."""

    states: np.ndarray
    arcs: np.ndarray
    followers: np.ndarray
    words: Ints
    """Of all phrases, in its own vocabulary."""
    starts: Ints
    """Its state at the start of each source."""
    weight: float


Automata = tuple[WeightedAutomaton, ...]


class Lattice(NamedTuple):
    """Many sources end to end, and the options for translating their spans. Scores are already weighted."""

    offsets: Ints
    options: np.ndarray
    """Sorted by start, then end, then estimate from the best."""
    openings: np.ndarray
    """[phrase, automaton]."""
    outputs: Ints
    """The words of all phrases, for telling outputs apart."""
    first_options: Ints
    """Of each position."""
    reach: Ints
    """While this is the first open position, a phrase that leaves it open must end by here."""
    orientations: Floats
    """[position, entering or leaving, kind of jump]."""
    distortion: float
    """The cost of jumping over one token."""


class Beam(NamedTuple):
    size: int
    width: float
    """Hypotheses that fall this far behind the best are dropped."""
    paths: int


class _Stacks(NamedTuple):
    """All but the first are indexed by stack and slot."""

    stacks: np.ndarray
    hypotheses: np.ndarray
    keys: Ints
    """Equal for hypotheses that no later step can tell apart."""
    priorities: Floats
    """The best path's score plus the future cost."""
    states: Ints
    paths: np.ndarray


@compiled
def rank_options(
    places: Ints, offsets: Ints, scores: Floats, automata: Automata, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """The best few options of each span in the lattice's order, and the openings of the phrases.

    `places` has rows of start, end and phrase, sorted by span. `offsets` and `scores` are of the phrases.
    """
    estimates, openings = scores.copy(), np.zeros((len(scores), len(automata)), OPENING)
    for which, (states, arcs, _, words, _, weight) in enumerate(automata):
        for phrase in range(len(scores)):
            opening, state = openings[phrase, which], ROOT
            opening["word"] = -1
            for at in range(offsets[phrase], offsets[phrase + 1]):
                score, state = advance(states, arcs, state, words[at])
                estimates[phrase] += weight * score
                if at == offsets[phrase]:
                    opening["word"], opening["help"] = words[at], max(-weight * score, 0) * HELP_FROM_CONTEXT
    options, size, first_of_span = np.empty(len(places), OPTION), 0, 0
    for index in range(len(places)):
        start, end, phrase = places[index, 0], places[index, 1], places[index, 2]
        if index and (start != places[index - 1, 0] or end != places[index - 1, 1]):
            first_of_span = size
        at = size
        while at > first_of_span and options[at - 1]["estimate"] < estimates[phrase]:
            options[at], at = options[at - 1], at - 1
        option, size = options[at], min(size + 1, first_of_span + most)
        option["start"], option["end"], option["phrase"] = start, end, phrase
        option["first"], option["past"] = offsets[phrase], offsets[phrase + 1]
        option["score"], option["estimate"] = scores[phrase], estimates[phrase]
    for at in range(size - 1, -1, -1):
        option, later = options[at], options[min(at + 1, size - 1)]
        is_last = at == size - 1 or later["start"] != option["start"] or later["end"] != option["end"]
        option["next_span"] = at + 1 if is_last else later["next_span"]
    return options[:size], openings


@compiled
def decode(lattice: Lattice, automata: Automata, beam: Beam) -> tuple[Ints, Ints, Ints]:
    """How many paths each source has, how many options each path has, and those options."""
    found = np.zeros(len(lattice.offsets) - 1, np.int64)
    lengths = np.zeros(len(found) * beam.paths, np.int64)
    chosen = np.zeros(lattice.offsets[-1] * beam.paths, np.int64)
    path_count, past, steps = len(lengths), len(chosen), np.zeros((len(automata), 1 << 12), STEP)
    for source in range(
        len(found) - 1, -1, -1
    ):  # Paths are read from their ends, so all is filled backwards.
        paths, found[source] = _search(lattice, automata, beam, steps, source)
        for final in range(found[source] - 1, -1, -1):
            done, slot, rank, path_count = len(paths) - 1, 0, final, path_count - 1
            while done:
                path, past = paths[done, slot, rank], past - 1
                chosen[past], slot, rank = path["option"], path["slot"], path["rank"]
                done -= lattice.options[path["option"]]["end"] - lattice.options[path["option"]]["start"]
                lengths[path_count] += 1
    return found, lengths[path_count:], chosen[past:]


@compiled
def _search(
    lattice: Lattice, automata: Automata, beam: Beam, steps: np.ndarray, source: int
) -> tuple[np.ndarray, int]:
    """The paths of all hypotheses, [stack, slot, rank], and how many the finished one has."""
    begin, size = lattice.offsets[source], lattice.offsets[source + 1] - lattice.offsets[source]
    stacks, hypotheses = np.zeros(size + 1, STACK), np.zeros((size + 1, beam.size), HYPOTHESIS)
    keys, priorities = np.zeros((size + 1, beam.size), np.int64), np.zeros((size + 1, beam.size), np.float32)
    states = np.empty((size + 1, beam.size, len(automata)), np.int32)
    paths = np.empty((size + 1, beam.size, beam.paths), PATH)
    work, contexts = (
        _Stacks(stacks, hypotheses, keys, priorities, states, paths),
        np.empty(len(automata), CONTEXT),
    )
    for stack in stacks:
        stack["floor"] = -np.inf
    stacks[0]["size"] = hypotheses[0, 0]["paths"] = 1
    hypotheses[0, 0]["first_open"] = hypotheses[0, 0]["last"] = begin
    for which, automaton in enumerate(automata):
        states[0, 0, which] = automaton.starts[source]
    paths[0, 0, 0]["score"] = paths[0, 0, 0]["output"] = 0
    future = _future_scores(lattice, begin, size)
    for done in range(size):
        for _ in range(stacks[done]["size"]):  # The best first, so that the floors ahead rise early.
            best = 0
            for slot in range(stacks[done]["size"]):
                best = slot if priorities[done, slot] > priorities[done, best] else best
            if priorities[done, best] < stacks[done]["floor"]:
                break
            _expand(lattice, automata, beam.width, future, begin, work, contexts, steps, done, best)
            priorities[done, best] = -np.inf
    return paths, hypotheses[size, 0]["paths"]


@compiled
def _future_scores(lattice: Lattice, begin: int, size: int) -> Floats:
    """[start, end]: the best estimate for translating that span alone."""
    future = np.full((size + 1, size + 1), -1e9, np.float32)
    future[size, size] = 0
    for start in range(size - 1, -1, -1):
        future[start, start], middle = 0, start
        for index in range(lattice.first_options[begin + start], lattice.first_options[begin + start + 1]):
            option = lattice.options[index]
            if option["end"] - begin > middle:  # The first option of a span is its best.
                middle = option["end"] - begin
                for end in range(middle, size + 1):
                    future[start, end] = max(future[start, end], option["estimate"] + future[middle, end])
    return future


@compiled_step
def _expand(
    lattice: Lattice,
    automata: Automata,
    width: float,
    future: Floats,
    begin: int,
    work: _Stacks,
    contexts: np.ndarray,
    steps: np.ndarray,
    done: int,
    slot: int,
) -> None:
    """Offer every allowed extension of one hypothesis to the stack where it belongs."""
    _, options, openings, outputs, first_options, reach, orientations, distortion = lattice
    old, size, best = work.hypotheses[done, slot], len(work.stacks) - 1, work.paths[done, slot, 0]["score"]
    old_open, old_coverage, old_last = old["first_open"], old["coverage"], old["last"]
    for which, automaton in enumerate(automata):
        backoff, contexts[which]["last"] = backed_off(automaton.states, work.states[done, slot, which])
        contexts[which]["backoff"] = automaton.weight * backoff
    for start in range(old_open, max(reach[old_open], old_open + 1)):
        kind = _jump_kind(old_last, start)
        jump = orientations[start, 0, kind] - distortion * abs(start - old_last)
        jump += orientations[old_last - 1, 1, kind] if done else 0
        # After a jump ahead, context is not trusted to add more than half of the beam's width.
        index, next_span, most_help = first_options[start], 0, width / 2 if start > old_open else np.inf
        end, first_open, coverage, now, rest, needed = -1, 0, 0, 0, 0.0, 0.0
        while index < first_options[start + 1]:
            option = options[np.uint64(index)]
            if index >= next_span:
                end, next_span = option["end"], option["next_span"]
                span = ((1 << end - start) - 1) << (start - old_open)
                if old_coverage & span or (start > old_open and end > reach[old_open]):
                    break
                first_open, coverage, now = old_open, old_coverage | span, done + end - start
                while coverage & 1:
                    first_open, coverage = first_open + 1, coverage >> 1
                rest = _future_of(future, first_open - begin, coverage)
                if now < size:  # The open position must be returned to, most likely next.
                    back = _jump_kind(end, first_open)
                    rest += orientations[end - 1, 1, back] + orientations[first_open, 0, back]
                    rest -= distortion * abs(end - first_open)
                needed = work.stacks[now]["floor"] - best - jump - rest
            if option["estimate"] + most_help < needed:
                index = next_span
                continue
            index += 1
            if _optimistic(option, openings, automata, contexts) < needed:
                continue
            gain, last, key = np.float64(option["score"]), end, 0
            for which, (states, arcs, _, words, _, weight) in enumerate(automata):
                context = contexts[which]
                state = work.states[done, slot, which] if context["may_fit"] else ROOT
                gain += 0 if context["may_fit"] else context["backoff"]
                for at in range(np.uint64(option["first"]), np.uint64(option["past"])):
                    score, state = _cached_advance(states, arcs, steps[which], state, words[at])
                    gain += weight * score
                if now == size:  # All finished hypotheses merge into one.
                    gain, state, last = gain + weight * advance(states, arcs, state, END)[0], ROOT, 0
                context["next"], key = state, (key + state) * GOLDEN
            if gain < needed:
                continue
            place = _slot_for(work, now, ((key + coverage) * GOLDEN + (first_open << 32) + last) * GOLDEN)
            new = work.hypotheses[now, place]
            new["first_open"], new["coverage"], new["last"] = first_open, coverage, last
            for which in range(len(automata)):
                work.states[now, place, which] = contexts[which]["next"]
            for rank in range(old["paths"]):
                path = work.paths[done, slot, rank]
                score, output = path["score"] + jump + gain, path["output"]
                if new["paths"] == work.paths.shape[2] and score <= work.paths[now, place, -1]["score"]:
                    break
                for at in range(option["first"], option["past"]):
                    output = (output + outputs[at] + 1) * GOLDEN
                new["paths"] = _insert(
                    work.paths[now, place], new["paths"], output, score, index - 1, slot, rank
                )
            work.priorities[now, place] = work.paths[now, place, 0]["score"] + rest
            needed = _raise_floor(work, now, place, width) - best - jump - rest


@compiled_step
def _optimistic(option: np.void, openings: np.ndarray, automata: Automata, contexts: np.ndarray) -> float:
    """Most options open with a word that was never seen after the last, and then this score is exact."""
    total = option["estimate"]
    for which, automaton in enumerate(automata):
        opening, context = openings[np.uint32(option["phrase"]), which], contexts[which]
        may_fit = may_follow(automaton.followers, context["last"], opening["word"]) | (opening["word"] < 0)
        context["may_fit"] = may_fit
        total += may_fit * opening["help"] + (not may_fit) * context["backoff"]
    return total  # type: ignore[no-any-return]


@compiled_step
def _cached_advance(
    states: np.ndarray, arcs: np.ndarray, steps: np.ndarray, state: int, word: int
) -> tuple[float, int]:
    key = (state + 1 << 32) + word
    step = steps[key * GOLDEN >> 40 & len(steps) - 1]
    if step["key"] != key:
        step["key"], (step["score"], step["state"]) = key, advance(states, arcs, state, word)
    return step["score"], step["state"]


@compiled_step
def _jump_kind(last: int, start: int) -> int:
    return 0 if start == last else 1 if start > last else 2


@compiled_step
def _future_of(future: Floats, first_open: int, coverage: int) -> float:
    total, start, at = 0.0, first_open, first_open
    while coverage:
        if coverage & 1:
            total += future[start, at]
            start = at + 1
        at, coverage = at + 1, coverage >> 1
    return total + float(future[start, -1])


@compiled_step
def _slot_for(work: _Stacks, done: int, key: int) -> int:
    """The slot of an equal hypothesis, or else a free one, or else that of the worst."""
    stack = work.stacks[done]
    for slot in range(stack["size"]):
        if work.keys[done, slot] == key:
            return slot
    slot = stack["size"] if stack["size"] < work.keys.shape[1] else stack["worst"]
    stack["size"], work.keys[done, slot] = max(stack["size"], slot + 1), key
    work.hypotheses[done, slot]["paths"] = 0
    return int(slot)


@compiled_step
def _insert(
    paths: np.ndarray, count: int, output: int, score: float, option: int, slot: int, rank: int
) -> int:
    """Add a path to a hypothesis' sorted list, unless a better one has its output. Returns the new count."""
    at = 0
    while at < count and paths[at]["output"] != output:
        at += 1
    if at < count and paths[at]["score"] >= score:
        return count
    at = min(at, len(paths) - 1)
    count = max(count, at + 1)
    while at and paths[at - 1]["score"] < score:
        paths[at], at = paths[at - 1], at - 1
    path = paths[at]
    path["output"], path["score"], path["option"] = output, score, option
    path["slot"], path["rank"] = slot, rank
    return count


@compiled_step
def _raise_floor(work: _Stacks, done: int, changed: int, width: float) -> float:
    stack, priorities = work.stacks[done], work.priorities[done]
    stack["floor"] = max(stack["floor"], priorities[changed] - width)
    if stack["size"] == len(priorities) and done < len(work.stacks) - 1:
        worst, lowest = 0, priorities[0]
        for slot in range(1, len(priorities)):
            worst, lowest = (slot, priorities[slot]) if priorities[slot] < lowest else (worst, lowest)
        stack["worst"], stack["floor"] = worst, max(stack["floor"], lowest)
    return stack["floor"]  # type: ignore[no-any-return]
