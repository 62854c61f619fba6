"""The stack decoder (Koehn 2004): the best ways to cover a source with phrases, in any order that is allowed.

Stack c holds hypotheses that cover c source tokens. Those that no later step can tell apart are merged, and
each keeps its best few paths with distinct outputs, which gives n-best lists.
"""

from typing import NamedTuple

import numpy as np

from fewpair.common.compute import GOLDEN, Floats, Ints, compiled, compiled_step
from fewpair.ngram.model import ROOT, Automaton, advance
from fewpair.phrase_based.decoder.hypotheses import (
    HYPOTHESIS,
    PATH,
    STACK,
    find_slot,
    insert_path,
    raise_floor,
)
from fewpair.text.vocabulary import END

WIDEST_WINDOW = 30  # With the longest phrase, it must fit the bits of `covered`.
HELP_FROM_CONTEXT = 0.7  # The share of an option's first word's surprise that the words before it may remove.
ROUNDING = 1e-3

# `estimate` adds the language model without context to `score`. `hope` allows for help from context.
OPTION = np.dtype(
    [
        ("start", "i4"),
        ("end", "i4"),
        ("first", "i4"),
        ("past", "i4"),
        ("score", "f4"),
        ("estimate", "f4"),
        ("hope", "f4"),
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
    """While this position is the gap, a phrase that leaves it open must end by here."""
    orientations: Floats
    """[position, entering or leaving, kind of jump]."""


class Beam(NamedTuple):
    size: int
    width: float
    """Hypotheses that fall this far behind the best are dropped."""
    paths: int
    fluency: float
    """The weight of the language model."""
    distortion: float


@compiled
def rank_options(
    options: np.ndarray, by_span: Ints, words: Ints, model: Automaton, fluency: float, most: int
) -> Ints:
    """Fill in each option's estimates, and return the best few of each span in the lattice's order."""
    slots, suffix, backoff, _ = model
    kept, size, first_of_span = np.empty_like(by_span), 0, 0
    start = end = -1
    for index in by_span:
        option, state, total, opening = options[index], ROOT, 0.0, 0.0
        for at in range(option["first"], option["past"]):
            score, state = advance(slots, suffix, backoff, state, words[at])
            opening = score if at == option["first"] else opening
            total += score
        option["estimate"] = option["score"] + fluency * total
        option["hope"] = option["estimate"] - max(fluency, 0.0) * opening * HELP_FROM_CONTEXT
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
    hypotheses[0, 0]["gap"] = hypotheses[0, 0]["last"] = begin
    hypotheses[0, 0]["state"] = model.start
    paths[0, 0, 0]["score"] = paths[0, 0, 0]["output"] = 0
    future = _future_scores(lattice, begin, size)
    for done in range(size):
        for _ in range(stacks[done]["size"]):  # The best first, so that the floors ahead rise early.
            best = 0
            for slot in range(stacks[done]["size"]):
                best = slot if hypotheses[done, slot]["merit"] > hypotheses[done, best]["merit"] else best
            if hypotheses[done, best]["merit"] < stacks[done]["floor"]:
                break
            _expand(lattice, model, beam, future, begin, stacks, hypotheses, paths, done, best)
            hypotheses[done, best]["merit"] = -np.inf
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
    slots, suffix, backoff, _ = model
    old, size = hypotheses[done, slot], len(stacks) - 1
    best = paths[done, slot, 0]["score"]
    for start in range(old["gap"], max(reach[old["gap"]], old["gap"] + 1)):
        kind = _jump_kind(old["last"], start)
        jump = orientations[start, 0, kind] - beam.distortion * abs(start - old["last"])
        jump += orientations[old["last"] - 1, 1, kind] if done else 0
        end, gap, covered, rest = -1, 0, 0, 0.0
        for index in range(first_options[start], first_options[start + 1]):
            option = options[index]
            if option["end"] != end:
                end = option["end"]
                span = ((1 << end - start) - 1) << (start - old["gap"])
                if old["covered"] & span or (start > old["gap"] and end > reach[old["gap"]]):
                    break
                gap, covered = old["gap"], old["covered"] | span
                while covered & 1:
                    gap, covered = gap + 1, covered >> 1
                rest = _future_of(future, gap - begin, covered)
                if gap < begin + size:  # The gap must be returned to, most likely next.
                    back = _jump_kind(end, gap)
                    rest += orientations[end - 1, 1, back] + orientations[gap, 0, back]
                    rest -= beam.distortion * abs(end - gap)
            now = done + end - start
            if best + jump + option["hope"] + rest < stacks[now]["floor"]:
                continue
            state, fluency = old["state"], 0.0
            to_spare = best + jump + option["score"] + rest - stacks[now]["floor"]
            for at in range(option["first"], option["past"]):
                score, state = advance(slots, suffix, backoff, state, words[at])
                fluency += score
                if beam.fluency > 0 and beam.fluency * fluency < -to_spare - ROUNDING:
                    break
            last = end
            if now == size:  # All finished hypotheses merge into one.
                fluency, state, last = fluency + advance(slots, suffix, backoff, state, END)[0], 0, 0
            gain = jump + option["score"] + beam.fluency * fluency
            if best + gain + rest < stacks[now]["floor"]:
                continue
            place = find_slot(stacks, hypotheses, now, gap, covered, last, state)
            new = hypotheses[now, place]
            for rank in range(old["paths"]):
                score, output = paths[done, slot, rank]["score"] + gain, paths[done, slot, rank]["output"]
                if new["paths"] == beam.paths and score <= paths[now, place, -1]["score"]:
                    break
                for at in range(option["first"], option["past"]):
                    output = (output + outputs[at] + 1) * GOLDEN
                new["paths"] = insert_path(paths, now, place, new["paths"], output, score, index, slot, rank)
            new["merit"] = paths[now, place, 0]["score"] + rest
            raise_floor(stacks, hypotheses, now, new["merit"] - beam.width)


@compiled_step
def _future_of(future: Floats, gap: int, covered: int) -> float:
    total, start, at = 0.0, gap, gap
    while covered:
        if covered & 1:
            total += future[start, at]
            start = at + 1
        at, covered = at + 1, covered >> 1
    return total + float(future[start, -1])
