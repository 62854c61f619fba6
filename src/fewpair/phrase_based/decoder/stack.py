"""The stack decoder (Koehn 2004): the best ways to cover a source with phrases, in any order that is allowed.

Stack c holds hypotheses that cover c source tokens. Those that no later step can tell apart are merged, and
each keeps its best few paths with distinct outputs, which gives n-best lists.
"""

from typing import NamedTuple

import numpy as np

from fewpair.common.compute import GOLDEN, Floats, Ints, compiled, compiled_step
from fewpair.ngram.model import ROOT, Automaton, advance
from fewpair.text.vocabulary import END

# `first_open` is the first untranslated position, and bit b of `coverage` stands for the position b after it.
# `last` is the end of the latest phrase. `priority` is the best path's score plus the future cost.
HYPOTHESIS = np.dtype(
    [
        ("first_open", "i4"),
        ("last", "i4"),
        ("state", "i4"),
        ("paths", "i4"),
        ("coverage", "i8"),
        ("priority", "f4"),
    ]
)
# A path ends with `option`, and before that is path `rank` of hypothesis `slot`.
# `output` is a hash of its words.
PATH = np.dtype([("output", "i8"), ("score", "f4"), ("option", "i4"), ("slot", "i4"), ("rank", "i4")])
# Nothing below `floor` may enter a stack.
STACK = np.dtype([("size", "i4"), ("worst", "i4"), ("floor", "f4")])


@compiled_step
def find_slot(
    stacks: np.ndarray,
    hypotheses: np.ndarray,
    done: int,
    first_open: int,
    coverage: int,
    last: int,
    state: int,
) -> int:
    """The slot of an equal hypothesis, or else a free one, or else that of the worst."""
    stack = stacks[done]
    for slot in range(stack["size"]):
        other = hypotheses[done, slot]
        if (
            other["state"] == state
            and other["last"] == last
            and other["first_open"] == first_open
            and other["coverage"] == coverage
        ):
            return slot
    slot = stack["size"] if stack["size"] < hypotheses.shape[1] else stack["worst"]
    stack["size"] = max(stack["size"], slot + 1)
    new = hypotheses[done, slot]
    new["first_open"], new["coverage"], new["last"], new["state"], new["paths"] = (
        first_open,
        coverage,
        last,
        state,
        0,
    )
    return int(slot)


@compiled_step
def insert_path(
    paths: np.ndarray,
    done: int,
    place: int,
    count: int,
    output: int,
    score: float,
    option: int,
    slot: int,
    rank: int,
) -> int:
    """Add a path to a hypothesis' sorted list, unless a better one has its output. Returns the new count."""
    at = 0
    while at < count and paths[done, place, at]["output"] != output:
        at += 1
    if at < count and paths[done, place, at]["score"] >= score:
        return count
    at = min(at, paths.shape[2] - 1)
    count = max(count, at + 1)
    while at and paths[done, place, at - 1]["score"] < score:
        paths[done, place, at] = paths[done, place, at - 1]
        at -= 1
    path = paths[done, place, at]
    path["output"], path["score"], path["option"], path["slot"], path["rank"] = (
        output,
        score,
        option,
        slot,
        rank,
    )
    return count


@compiled_step
def raise_floor(stacks: np.ndarray, hypotheses: np.ndarray, done: int, floor: float) -> None:
    stack = stacks[done]
    stack["floor"] = max(stack["floor"], floor)
    if stack["size"] == hypotheses.shape[1] and done < len(stacks) - 1:
        for slot in range(stack["size"]):
            if hypotheses[done, slot]["priority"] < hypotheses[done, stack["worst"]]["priority"]:
                stack["worst"] = slot
        stack["floor"] = max(stack["floor"], hypotheses[done, stack["worst"]]["priority"])


WIDEST_WINDOW = 30  # With the longest phrase, it must fit the bits of `coverage`.
HELP_FROM_CONTEXT = 0.7  # The share of an option's first word's surprise that the words before it may remove.
ROUNDING = 1e-3

# `estimate` adds the language model without context to `score`. `optimistic` allows for help from context.
OPTION = np.dtype(
    [
        ("start", "i4"),
        ("end", "i4"),
        ("first", "i4"),
        ("past", "i4"),
        ("score", "f4"),
        ("estimate", "f4"),
        ("optimistic", "f4"),
    ]
)


class Lattice(NamedTuple):
    """Many sources end to end, and the options for translating their spans. Scores are already weighted."""

    offsets: Ints
    options: np.ndarray
    """Sorted by start, then end, then estimate from the best. `first:past` indexes the next two."""
    words: Ints
    """For the language model."""
    outputs: Ints
    """For telling outputs apart."""
    first_options: Ints
    """Of each position."""
    reach: Ints
    """While this is the first open position, a phrase that leaves it open must end by here."""
    orientations: Floats
    """[position, entering or leaving, kind of jump]."""


class Beam(NamedTuple):
    size: int
    width: float
    """Hypotheses that fall this far behind the best are dropped."""
    paths: int
    lm_weight: float
    """The weight of the language model."""
    distortion: float


@compiled
def rank_options(
    options: np.ndarray, by_span: Ints, words: Ints, model: Automaton, lm_weight: float, most: int
) -> Ints:
    """Fill in each option's estimates, and return the best few of each span in the lattice's order."""
    states, arcs, _ = model
    kept, size, first_of_span = np.empty_like(by_span), 0, 0
    start = end = -1
    for index in by_span:
        option, state, total, opening = options[index], ROOT, 0.0, 0.0
        for at in range(option["first"], option["past"]):
            score, state = advance(states, arcs, state, words[at])
            opening = score if at == option["first"] else opening
            total += score
        option["estimate"] = option["score"] + lm_weight * total
        option["optimistic"] = option["estimate"] - max(lm_weight, 0.0) * opening * HELP_FROM_CONTEXT
        if option["start"] != start or option["end"] != end:
            first_of_span, start, end = size, option["start"], option["end"]
        at = size
        while at > first_of_span and options[kept[at - 1]]["estimate"] < option["estimate"]:
            kept[at], at = kept[at - 1], at - 1
        kept[at], size = index, min(size + 1, first_of_span + most)
    return kept[:size]


@compiled_step
def _jump_kind(last: int, start: int) -> int:
    return 0 if start == last else 1 if start > last else 2


@compiled
def decode(lattice: Lattice, model: Automaton, beam: Beam) -> tuple[Ints, Ints, Ints]:
    """How many paths each source has, how many options each path has, and those options."""
    found = np.zeros(len(lattice.offsets) - 1, np.int64)
    lengths = np.zeros(len(found) * beam.paths, np.int64)
    chosen = np.zeros(lattice.offsets[-1] * beam.paths, np.int64)
    path_count = option_count = 0
    for source in range(len(found)):
        paths, found[source] = _search(
            lattice, model, beam, lattice.offsets[source], lattice.offsets[source + 1]
        )
        for final in range(found[source]):
            first, done, slot, rank = option_count, len(paths) - 1, 0, final
            while done:
                path = paths[done, slot, rank]
                for at in range(option_count, first, -1):  # The walk is backwards, so each goes in front.
                    chosen[at] = chosen[at - 1]
                chosen[first], option_count = path["option"], option_count + 1
                done -= lattice.options[path["option"]]["end"] - lattice.options[path["option"]]["start"]
                slot, rank = path["slot"], path["rank"]
            lengths[path_count], path_count = option_count - first, path_count + 1
    return found, lengths[:path_count], chosen[:option_count]


@compiled
def _search(lattice: Lattice, model: Automaton, beam: Beam, begin: int, end: int) -> tuple[np.ndarray, int]:
    """The paths of all hypotheses, [stack, slot, rank], and how many the finished one has."""
    size = end - begin
    stacks = np.zeros(size + 1, STACK)
    hypotheses = np.zeros((size + 1, beam.size), HYPOTHESIS)
    paths = np.empty((size + 1, beam.size, beam.paths), PATH)
    for stack in stacks:
        stack["floor"] = -np.inf
    stacks[0]["size"] = hypotheses[0, 0]["paths"] = 1
    hypotheses[0, 0]["first_open"] = hypotheses[0, 0]["last"] = begin
    hypotheses[0, 0]["state"] = model.start
    paths[0, 0, 0]["score"] = paths[0, 0, 0]["output"] = 0
    future = _future_scores(lattice, begin, size)
    for done in range(size):
        for _ in range(stacks[done]["size"]):  # The best first, so that the floors ahead rise early.
            best = 0
            for slot in range(stacks[done]["size"]):
                best = (
                    slot if hypotheses[done, slot]["priority"] > hypotheses[done, best]["priority"] else best
                )
            if hypotheses[done, best]["priority"] < stacks[done]["floor"]:
                break
            _expand(lattice, model, beam, future, begin, stacks, hypotheses, paths, done, best)
            hypotheses[done, best]["priority"] = -np.inf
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
    model: Automaton,
    beam: Beam,
    future: Floats,
    begin: int,
    stacks: np.ndarray,
    hypotheses: np.ndarray,
    paths: np.ndarray,
    done: int,
    slot: int,
) -> None:
    """Offer every allowed extension of one hypothesis to the stack where it belongs."""
    _, options, words, outputs, first_options, reach, orientations = lattice
    states, arcs, _ = model
    old, size = hypotheses[done, slot], len(stacks) - 1
    best = paths[done, slot, 0]["score"]
    for start in range(old["first_open"], max(reach[old["first_open"]], old["first_open"] + 1)):
        kind = _jump_kind(old["last"], start)
        jump = orientations[start, 0, kind] - beam.distortion * abs(start - old["last"])
        jump += orientations[old["last"] - 1, 1, kind] if done else 0
        end, first_open, coverage, rest = -1, 0, 0, 0.0
        for index in range(first_options[start], first_options[start + 1]):
            option = options[index]
            if option["end"] != end:
                end = option["end"]
                span = ((1 << end - start) - 1) << (start - old["first_open"])
                if old["coverage"] & span or (start > old["first_open"] and end > reach[old["first_open"]]):
                    break
                first_open, coverage = old["first_open"], old["coverage"] | span
                while coverage & 1:
                    first_open, coverage = first_open + 1, coverage >> 1
                rest = _future_of(future, first_open - begin, coverage)
                if first_open < begin + size:  # The open position must be returned to, most likely next.
                    back = _jump_kind(end, first_open)
                    rest += orientations[end - 1, 1, back] + orientations[first_open, 0, back]
                    rest -= beam.distortion * abs(end - first_open)
            now = done + end - start
            if best + jump + option["optimistic"] + rest < stacks[now]["floor"]:
                continue
            state, lm_score = old["state"], 0.0
            to_spare = best + jump + option["score"] + rest - stacks[now]["floor"]
            for at in range(option["first"], option["past"]):
                score, state = advance(states, arcs, state, words[at])
                lm_score += score
                if beam.lm_weight > 0 and beam.lm_weight * lm_score < -to_spare - ROUNDING:
                    break
            last = end
            if now == size:  # All finished hypotheses merge into one.
                lm_score, state, last = lm_score + advance(states, arcs, state, END)[0], 0, 0
            gain = jump + option["score"] + beam.lm_weight * lm_score
            if best + gain + rest < stacks[now]["floor"]:
                continue
            place = find_slot(stacks, hypotheses, now, first_open, coverage, last, state)
            new = hypotheses[now, place]
            for rank in range(old["paths"]):
                score, output = paths[done, slot, rank]["score"] + gain, paths[done, slot, rank]["output"]
                if new["paths"] == beam.paths and score <= paths[now, place, -1]["score"]:
                    break
                for at in range(option["first"], option["past"]):
                    output = (output + outputs[at] + 1) * GOLDEN
                new["paths"] = insert_path(paths, now, place, new["paths"], output, score, index, slot, rank)
            new["priority"] = paths[now, place, 0]["score"] + rest
            raise_floor(stacks, hypotheses, now, new["priority"] - beam.width)


@compiled_step
def _future_of(future: Floats, first_open: int, coverage: int) -> float:
    total, start, at = 0.0, first_open, first_open
    while coverage:
        if coverage & 1:
            total += future[start, at]
            start = at + 1
        at, coverage = at + 1, coverage >> 1
    return total + float(future[start, -1])
