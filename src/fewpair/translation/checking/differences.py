"""The numbers, names and protected spans that only one side of a pair has."""

from collections import Counter
from collections.abc import Sequence

import regex

from fewpair.common.compute import Floats
from fewpair.common.types import Pair
from fewpair.phrase_based.word_aligner import Comparison, Side
from fewpair.text.protected import find_spans
from fewpair.text.spelling import name_likeness
from fewpair.text.words import Words

# Set on the dev files of benchmarks/check.py.
MIN_EXPLAINED, MIN_NAME_LIFT, MIN_LIKENESS = 0.5, 10, 0.55
ENDING = 2  # Letters past a name's length that are still compared with it.
MAX_CAPITALISED = 0.22  # Of the words. German, which capitalises nouns, has 0.3.
_INSIDE_SENTENCE = regex.compile(r"(?<=[\p{L}\p{M}\d][,;]?[ -]\(?)")


def differing_numbers(found: Comparison) -> list[str]:
    return [
        *unmatched_numbers(found.source, found.target, found.links),
        *unmatched_numbers(found.target, found.source, found.links.T),
    ]


def unmatched_numbers(ours: Side, theirs: Side, links: Floats) -> list[str]:
    """A number that the other side spells out, as the pairs taught, is matched."""
    unmatched, left = [], Counter(theirs.words.keys)
    for at, key in enumerate(ours.words.keys):
        if not key[0].isdecimal():
            continue
        left[key] -= 1
        is_spelled = ours.explained[at] > MIN_EXPLAINED and theirs.words.keys[links[at].argmax()][0].isalpha()
        if left[key] < 0 and not is_spelled:
            unmatched += ours.words.written([at])
    return unmatched


def differing_spans(found: Comparison, copied: Sequence[str]) -> list[str]:
    kinds = [kind for kind in copied if kind != "number"]
    ours, theirs = (
        Counter(span.text for span in find_spans(side.words.text, kinds))
        for side in (found.source, found.target)
    )
    return [*(ours - theirs), *(theirs - ours)]


class Names:
    """A name is capitalised inside a sentence, and the pairs never have it in lower case."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        self._capitalised: list[Counter[str]] = []
        self._lower: list[Counter[str]] = []
        for side in zip(*pairs, strict=True):
            words = [(each, at) for each in map(Words.of, side) for at in range(len(each.keys))]
            inside = [(each, at) for each, at in words if _is_inside(each, at)]
            self._capitalised.append(
                Counter(each.keys[at] for each, at in inside if _is_capitalised(each, at))
            )
            self._lower.append(Counter(each.keys[at] for each, at in words if not _is_capitalised(each, at)))
        self._marks_nouns = [
            upper.total() > MAX_CAPITALISED * (upper.total() + lower.total())
            for upper, lower in zip(self._capitalised, self._lower, strict=True)
        ]

    def differing(self, found: Comparison) -> list[str]:
        sides = (found.source, found.target), (found.target, found.source)
        return [
            name
            for number, (ours, theirs) in enumerate(sides)
            for at in range(len(ours.words.keys))
            if self._is_name(number, ours.words, at) and not _has_counterpart(ours, at, theirs)
            for name in ours.words.written([at])
        ]

    def _is_name(self, side: int, words: Words, at: int) -> bool:
        key = words.keys[at]
        if len(key) < 2 or not _is_capitalised(words, at) or self._lower[side][key]:
            return False
        if self._marks_nouns[side]:  # Only the other language can tell a name from a noun.
            return not self._marks_nouns[1 - side] and key in self._capitalised[1 - side]
        return _is_inside(words, at) or key in self._capitalised[side]


def _has_counterpart(ours: Side, at: int, theirs: Side) -> bool:
    """By what the pairs taught, or else by sound, among the words that nothing else explains."""
    name = max(ours.words.keys[at].split("'"), key=len)  # Without an ending, as in "York'ta".
    if ours.lift[at] > MIN_NAME_LIFT:
        return True
    free = [
        key[: len(name) + ENDING]
        for key, explained in zip(theirs.words.keys, theirs.explained, strict=True)
        if explained < MIN_EXPLAINED or name.startswith(key[:ENDING])
    ]
    return bool(free) and bool(name_likeness([name] * len(free), free).max() > MIN_LIKENESS)


def _is_capitalised(words: Words, at: int) -> bool:
    return words.text[words.spans[at][0]].isupper()


def _is_inside(words: Words, at: int) -> bool:
    return bool(_INSIDE_SENTENCE.match(words.text, words.spans[at][0]))
