"""Puts a source into the target language's word order before it is translated (Tromble and Eisner 2009).

A logistic regression says of each two words how likely they are to change places. Of the orders that nested
swaps of neighbouring spans can reach, the one that agrees with it most is found by CKY. So a verb can travel
to the end of its clause, which is beyond the decoder's window. Nothing moves across punctuation.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from zlib import crc32

import numpy as np

from fewpair.common.compute import CACHED_WORDS, GOLDEN, Floats, Ints, compiled, compiled_step
from fewpair.phrase_based.alignment.bitext import Bitext, Links
from fewpair.text.spelling import is_name, is_punctuation
from fewpair.text.tokens.tokeniser import MASK
from fewpair.text.tokens.vocabulary import RaggedIds

LONGEST_CLAUSE = 40  # Tokens. A longer one is reordered in parts, since CKY takes cubic time.
TEMPLATES = 16
MAX_BITS = 19
EPOCHS, LEARNING_RATE = 2, 0.05
WORD, CLASS, ENDING = range(3)


@dataclass(eq=False)
class Preorderer:
    classes: dict[str, int]
    """Words of a class stand in like places, much as parts of speech do."""
    weights: Floats
    """By the hash of a feature. Their number is a power of two."""

    def __post_init__(self) -> None:
        if self.weights.ndim != 1 or len(self.weights).bit_count() != 1:
            raise ValueError("the preordering weights are not a hash table")

    @classmethod
    def learn(cls, bitext: Bitext, links: Links, classes: dict[str, int], seed: int) -> "Preorderer":
        forms = [bitext.forms.tokens[form] for form in bitext.source.ids[: bitext.first_listed].tolist()]
        clauses = _clauses(forms, bitext.source.offsets)
        examples = int((np.diff(clauses) ** 2).sum())
        model = cls(classes, np.zeros(1 << min(examples.bit_length(), MAX_BITS), np.float32))
        order = np.random.default_rng(seed).permuted(np.tile(np.arange(len(clauses)), (EPOCHS, 1)), axis=1)
        places = _places(bitext, links)
        _train(model.weights, model._traits(forms), clauses[order.ravel()], places, LEARNING_RATE)
        return model

    def order(self, forms: Sequence[str], offsets: Ints) -> Ints:
        """The positions of sentences that stand end to end, in their new order."""
        return _best_order(self.weights, self._traits(forms), _clauses(forms, offsets))

    def reordered(self, bitext: Bitext, links: Links) -> tuple[Bitext, Links]:
        ids, offsets = bitext.source
        order = self.order([bitext.forms.tokens[form] for form in ids.tolist()], offsets)
        moved = np.argsort(order)[links.source]
        by_source = np.argsort(moved, kind="stable")
        links = Links(moved[by_source], links.target[by_source], links.probability[by_source])
        return replace(bitext, source=RaggedIds(ids[order], offsets)), links

    def _traits(self, forms: Sequence[str]) -> Ints:
        """[position, trait]."""
        traits = {}
        for form in set(forms):
            unknown_class = -2 if is_name(form) else -1
            traits[form] = _hash(form), self.classes.get(form, unknown_class), _hash(form[-2:])
        return np.array([traits[form] for form in forms], np.int64).reshape(-1, 3)


def share_in_order(bitext: Bitext, links: Links) -> float:
    """Of the pairs of linked words within a clause: Kendall's tau, on a scale from 0 to 1."""
    forms = [bitext.forms.tokens[form] for form in bitext.source.ids[: bitext.first_listed].tolist()]
    places, kept, total = _places(bitext, links), 1, 1
    for start, end in _clauses(forms, bitext.source.offsets).tolist():
        steps = np.triu(places[start:end] - places[start:end, None])
        kept, total = kept + int((steps > 0).sum()), total + int((steps != 0).sum())
    return float(kept / total)


@lru_cache(CACHED_WORDS)
def _hash(text: str) -> int:
    return crc32(text.encode(errors="replace"))


@lru_cache(CACHED_WORDS)
def _is_fixed(form: str) -> bool:
    return is_punctuation(form) or f"{MASK}tag" in form


def _clauses(forms: Sequence[str], offsets: Ints) -> Ints:
    """Rows of start and end: each run of two or more tokens that may move."""
    fixed = np.flatnonzero(list(map(_is_fixed, forms)))
    edges = np.unique(np.concatenate([fixed, fixed + 1, offsets[offsets <= len(forms)]]))
    clauses = [
        (first, min(first + LONGEST_CLAUSE, end))
        for start, end in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True)
        for first in range(start, end - 1, LONGEST_CLAUSE)
    ]
    return np.array(clauses, np.int64).reshape(-1, 2)


def _places(bitext: Bitext, links: Links) -> Floats:
    """Where each source token's surest link leads. One without a link goes with the token after it."""
    places = np.full(len(bitext.source.ids) + 1, np.inf)
    by_probability = np.argsort(links.probability)
    places[links.source[by_probability]] = links.target[by_probability]
    linked = np.append(np.unique(links.source), len(places) - 1)
    following = linked[np.searchsorted(linked, np.arange(len(places)))]
    return np.where(following == len(places) - 1, -1, places[following])


@compiled_step
def _features(slots: Ints, traits: Ints, start: int, end: int, left: int, right: int, mask: int) -> int:
    """Fills `slots` with the hashed features of two positions, and returns how many there are."""
    one, other = traits[left, CLASS], traits[right, CLASS]
    before_one, after_one = traits[left - 1, CLASS] if left > start else -3, traits[left + 1, CLASS]
    before_other, after_other = traits[right - 1, CLASS], traits[right + 1, CLASS] if right + 1 < end else -3
    distance = right - left if right - left < 4 else 4 if right - left < 8 else 5
    both = (one * 131 + other) * 131
    values = (
        distance,
        both,
        both + distance,
        both + before_one,
        both + after_one,
        both + before_other,
        both + after_other,
        traits[left, WORD] * 131 + other,
        traits[right, WORD] * 131 + one,
        traits[left, WORD] * 131 + distance,
        traits[right, WORD] * 131 + distance,
        traits[left, ENDING] * 131 + other,
        traits[right, ENDING] * 131 + one,
        (one * 131 + before_one) * 131 + distance,
        (other * 131 + before_other) * 131 + distance,
        (other * 131 + after_other) * 131 + distance,
    )
    for template in range(TEMPLATES):
        slots[template] = (values[template] * 64 + template) * GOLDEN >> 33 & mask
    count = TEMPLATES
    for between in range(left + 1, right):  # A conjunction between two words keeps them in order.
        slots[count] = (traits[between, WORD] * 64 + TEMPLATES) * GOLDEN >> 33 & mask
        slots[count + 1] = ((one * 131 + traits[between, CLASS]) * 64 + TEMPLATES + 1) * GOLDEN >> 33 & mask
        count += 2
    return count


@compiled_step
def _swap_probability(weights: Floats, slots: Ints, count: int) -> float:
    total = 0.0
    for at in range(count):
        total += weights[slots[at]]
    return float(1 / (1 + np.exp(-total)))


@compiled
def _train(weights: Floats, traits: Ints, clauses: Ints, places: Floats, rate: float) -> None:
    """Fits the weights to the order of the links, by AdaGrad."""
    squares, slots = np.ones(len(weights)), np.zeros(TEMPLATES + 2 * LONGEST_CLAUSE, np.int64)
    for start, end in clauses:
        for left in range(start, end):
            for right in range(left + 1, end):
                count = _features(slots, traits, start, end, left, right, len(weights) - 1)
                error = (places[left] > places[right]) - _swap_probability(weights, slots, count)
                for slot in slots[:count]:
                    squares[slot] += error * error
                    weights[slot] += rate * error / np.sqrt(squares[slot])


@compiled
def _best_order(weights: Floats, traits: Ints, clauses: Ints) -> Ints:
    order, slots = np.arange(len(traits)), np.zeros(TEMPLATES + 2 * LONGEST_CLAUSE, np.int64)
    for start, end in clauses:
        gains = np.zeros((end - start, end - start))
        for left in range(start, end):
            for right in range(left + 1, end):
                count = _features(slots, traits, start, end, left, right, len(weights) - 1)
                gains[left - start, right - start] = _swap_probability(weights, slots, count) - 0.5
        order[start:end] = start + best_permutation(gains)
    return order


@compiled
def best_permutation(gains: Floats) -> Ints:
    """The order, by nested swaps, with the largest sum of `gains[i, j]` over the i < j that it inverts."""
    size = len(gains)
    sums = np.zeros((size + 1, size + 1))  # Of the rows and columns before these.
    for row in range(size):
        sums[row + 1, 1:] = sums[row, 1:] + np.cumsum(gains[row])
    best = np.zeros((size + 1, size + 1))
    split = np.zeros((size + 1, size + 1), np.int64)  # Negative where the two parts swap.
    for length in range(2, size + 1):
        for start in range(size - length + 1):
            end, best[start, start + length] = start + length, -1.0
            for middle in range(start + 1, end):
                swap = sums[middle, end] - sums[start, end] - sums[middle, middle] + sums[start, middle]
                score = best[start, middle] + best[middle, end] + max(swap, 0.0)
                if score > best[start, end]:
                    best[start, end], split[start, end] = score, -middle if swap > 0 else middle
    order, waiting = [], [(0, size)]
    while waiting:
        start, end = waiting.pop()
        middle = split[start, end]
        if middle == 0:
            order.append(start)
        elif middle > 0:
            waiting.extend([(middle, end), (start, middle)])
        else:
            waiting.extend([(start, -middle), (-middle, end)])
    return np.array(order)
