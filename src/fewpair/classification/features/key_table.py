"""A hash table that finds many 64-bit keys at once."""

import numpy as np

from fewpair.classification.features.prefetch import prefetch
from fewpair.common.compute import GOLDEN, Ints, compiled, compiled_step

MISSING = -1
AHEAD = 16


class KeyTable:
    """Open addressing, over keys that are all different."""

    def __init__(self, keys: Ints) -> None:
        self._slots = np.full((3 * len(keys) + 1, 2), MISSING, np.int64)  # Each holds a key and its place.
        _fill(self._slots, keys.astype(np.int64))

    def places(self, keys: Ints) -> Ints:
        """Where each key stood among the table's, or MISSING."""
        return _places(self._slots, keys)


def numbered(keys: Ints) -> tuple[Ints, Ints]:
    """Each key's rank among the different keys, and for each rank the first place that has it."""
    numbers, firsts = _numbered_as_met(keys)
    order, ranks = np.argsort(keys[firsts]), np.empty(len(firsts), np.int32)
    ranks[order] = np.arange(len(order))
    return ranks[numbers], firsts[order]


@compiled_step
def _first_slot(key: int, size: int) -> int:
    return (key * GOLDEN >> 33 & 0x7FFFFFFF) * size >> 31


@compiled_step
def _slot_of(slots: Ints, key: int) -> int:
    """The slot that holds `key`, or the empty one where it would go."""
    slot = _first_slot(key, len(slots))
    while slots[slot, 0] != key and slots[slot, 1] != MISSING:
        slot = slot + 1 if slot + 1 < len(slots) else 0
    return slot


@compiled
def _fill(slots: Ints, keys: Ints) -> None:
    for place, key in enumerate(keys):
        slot = _slot_of(slots, key)
        slots[slot, 0], slots[slot, 1] = key, place


@compiled
def _numbered_as_met(keys: Ints) -> tuple[Ints, Ints]:
    numbers, firsts, count = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64), 0
    slots = np.full((1, 2), MISSING, np.int64)
    for place, key in enumerate(keys):
        if 2 * count + 1 >= len(slots):  # It starts small, to stay in cache.
            slots = np.full((4 * len(slots), 2), MISSING, np.int64)
            _fill(slots, keys[firsts[:count]])
        prefetch(slots, _first_slot(keys[min(place + AHEAD, len(keys) - 1)], len(slots)))
        slot = _slot_of(slots, key)
        if slots[slot, 1] == MISSING:
            slots[slot, 0], slots[slot, 1], firsts[count] = key, count, place
            count += 1
        numbers[place] = slots[slot, 1]
    return numbers, firsts[:count]


@compiled
def _places(slots: Ints, keys: Ints) -> Ints:
    places = np.empty(len(keys), np.int32)
    for index, key in enumerate(keys):
        prefetch(slots, _first_slot(keys[min(index + AHEAD, len(keys) - 1)], len(slots)))
        places[index] = slots[_slot_of(slots, key), 1]
    return places
