"""The numbers, names, negations and protected spans that only one side of a pair has.

Each finding has a strength, which orders findings of its kind. How much one weighs is learned from how often
right pairs have a stronger one.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fewpair.common.compute import Floats
from fewpair.phrase_based.word_aligner import Comparison, Side
from fewpair.text.protected import find_spans
from fewpair.text.spelling import name_similarity
from fewpair.text.words import Words
from fewpair.translation.checking.languages import DENIES, Language

# Set on the dev files of benchmarks/check.py.
MIN_EXPLAINED, MIN_NAME_LIFT, MIN_SOUND_ALIKE = 0.5, 10, 0.75
ENDING = 2  # Letters past a name's length that are still compared with it.

Numbers = Mapping[int, int | str]


class Finding(NamedTuple):
    words: list[str]
    strength: float


class Differences(NamedTuple):
    numbers: Finding
    names: Finding
    dropped_negation: Finding
    added_negation: Finding
    spans: Finding

    @classmethod
    def of(cls, found: Comparison, languages: Sequence[Language], copied: Sequence[str]) -> "Differences":
        """`copied` names the kinds of protected span that a translation should keep."""
        source, target, links = found
        numbers = languages[0].numbers_in(source.words), languages[1].numbers_in(target.words)
        negations = languages[0].negations_in(source.words), languages[1].negations_in(target.words)
        ours, theirs = (spans_in(side.words.text, set(copied) - {"number"}) for side in (source, target))
        spans = [*(ours - theirs), *(theirs - ours)]
        return cls(
            _both(
                unmatched_numbers(source, target, links, *numbers),
                unmatched_numbers(target, source, links.T, *numbers[::-1]),
            ),
            _both(
                _unmatched_names(source, target, languages[0]), _unmatched_names(target, source, languages[1])
            ),
            _unmatched_negation(source, *negations),
            _unmatched_negation(target, *negations[::-1]),
            Finding(spans, float(bool(spans))),
        )


def spans_in(text: str, kinds: Sequence[str] | set[str]) -> Counter[str]:
    """3,5 and 3.5 are one number."""
    spans = find_spans(text, sorted(kinds))
    return Counter(Words.key(span.text) if span.kind == "number" else span.text for span in spans)


def unmatched_numbers(ours: Side, theirs: Side, links: Floats, own: Numbers, other: Numbers) -> Finding:
    """`own` and `other` hold the two sides' numbers, by position."""
    left, strengths = Counter(other.values()), {}
    for at, value in own.items():
        left[value] -= 1
        in_digits = ours.words.keys[at][0].isdecimal()
        # One side may have "twenty-five" or "25" where the other has "twenty" and "five".
        is_matched = (
            (left[value] >= 0 if in_digits else value in left.keys() & other.values())
            or (_parts(value) != {value} and _parts(value) <= set(other.values()))
            or any(value != each and value in _parts(each) <= set(own.values()) for each in other.values())
        )
        is_spelled = ours.explained[at] > MIN_EXPLAINED and links[at].argmax() not in other
        if not (is_matched or is_spelled or (value == 1 and not in_digits)):  # That is often an article.
            sureness = 1.0 if in_digits else 0.3 + 0.7 * float(ours.expected[at])
            strengths[at] = sureness * (2 + _literalness(ours, at))
    return _finding(ours, strengths)


def _parts(value: int | str) -> set[int | str]:
    """The numbers whose words make up this one's: 2, 100, 40 and 5 for 245, and 2 and 0 for 2:0."""
    if isinstance(value, str):
        return {int(part[:20]) for part in value.split(".") if part.isdecimal()} or {value}
    for unit in 10**6, 1000, 100:
        if value > unit:
            return ({unit} | _parts(value // unit) | _parts(value % unit)) - {0, 1}
    if 10 < value < 100 and value % 10:
        return {value - value % 10, value % 10}
    return {value}


def _unmatched_names(ours: Side, theirs: Side, language: Language) -> Finding:
    """A name is matched by the pairs, or else by sound, among the words that nothing else explains."""
    strengths = {}
    for at in language.names_in(ours.words):
        if ours.lift[at] > MIN_NAME_LIFT and ours.explained[at] > MIN_EXPLAINED / 2:
            continue
        name = max(ours.words.keys[at].split("'"), key=len)  # Without an ending, as in "York'ta".
        free = [
            key
            for key, explained in zip(theirs.words.keys, theirs.explained, strict=True)
            if explained < MIN_EXPLAINED or name.startswith(key[:ENDING])
        ]
        shorter = [
            (name[: len(key) + ENDING], key[: len(name) + ENDING]) for key in free if len(key) > ENDING
        ]
        alike = name_similarity([a for a, _ in shorter], [b for _, b in shorter]).max() if shorter else 0.0
        if alike < MIN_SOUND_ALIKE:
            unlike = min(1, 0.5 + 2 * (MIN_SOUND_ALIKE - float(alike)))
            strengths[at] = unlike * (0.6 + 0.4 * float(ours.expected[at])) * (1 + _literalness(ours, at))
    return _finding(ours, strengths)


def _unmatched_negation(ours: Side, own: Mapping[int, float], other: Mapping[int, float]) -> Finding:
    """It says less where the other side denies too, where it is linked, and in a question."""
    excess = min(sum(own.values()) - sum(other.values()), 1) / (1 + sum(other.values()))
    places = [at for at, chance in own.items() if chance >= DENIES]
    if not places or excess <= 0.1:
        return Finding([], 0.0)
    at = min(places, key=lambda at: ours.explained[at])
    weight = (1 - 0.8 * float(ours.explained[at])) * (0.8 if "?" in ours.words.text else 1)
    return _finding(ours, {at: excess * weight * (3 + _literalness(ours, at))})


def _literalness(side: Side, at: int) -> float:
    """How well the words around this one are explained. Where they are not, a difference says less."""
    around = side.explained[max(at - 2, 0) : at + 4]
    return float(around.sum() - side.explained[at]) / max(len(around) - 1, 1)


def _finding(side: Side, strengths: Mapping[int, float]) -> Finding:
    return Finding(side.words.written(sorted(strengths)), max(strengths.values(), default=0.0))


def _both(ours: Finding, theirs: Finding) -> Finding:
    """One thing in the place of another says more than one that is merely left out."""
    return Finding(ours.words + theirs.words, ours.strength + theirs.strength)
