"""The stack decoder's stacks, as record arrays: each holds a few hypotheses, each with a few paths."""

import numpy as np

from fewpair.common.compute import compiled_step

# `gap` is the first untranslated position, bit b of `covered` stands for position gap + b, and `last` is the
# end of the latest phrase. `merit` is the best path's score plus a guess at the score of the rest.
HYPOTHESIS = np.dtype(
    [("gap", "i4"), ("last", "i4"), ("state", "i4"), ("paths", "i4"), ("covered", "i8"), ("merit", "f4")]
)
# A path ends with `option`, and before that is path `rank` of hypothesis `slot`.
# `output` is a hash of its words.
PATH = np.dtype([("output", "i8"), ("score", "f4"), ("option", "i4"), ("slot", "i4"), ("rank", "i4")])
# Nothing below `floor` may enter a stack.
STACK = np.dtype([("size", "i4"), ("worst", "i4"), ("floor", "f4")])


@compiled_step
def find_slot(
    stacks: np.ndarray, hypotheses: np.ndarray, done: int, gap: int, covered: int, last: int, state: int
) -> int:
    """The slot of an equal hypothesis, or else a free one, or else that of the worst."""
    stack = stacks[done]
    for slot in range(stack["size"]):
        other = hypotheses[done, slot]
        if (
            other["state"] == state
            and other["last"] == last
            and other["gap"] == gap
            and other["covered"] == covered
        ):
            return slot
    slot = stack["size"] if stack["size"] < hypotheses.shape[1] else stack["worst"]
    stack["size"] = max(stack["size"], slot + 1)
    new = hypotheses[done, slot]
    new["gap"], new["covered"], new["last"], new["state"], new["paths"] = gap, covered, last, state, 0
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
            if hypotheses[done, slot]["merit"] < hypotheses[done, stack["worst"]]["merit"]:
                stack["worst"] = slot
        stack["floor"] = max(stack["floor"], hypotheses[done, stack["worst"]]["merit"])
