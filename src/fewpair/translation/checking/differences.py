"""The numbers, names, negations and protected spans that only one side of a pair has.

Each finding has a strength, which orders findings of its kind. How much one weighs is learned from how often
right pairs have a stronger one. The strengths of names and negations are logistic regressions, which were
fitted once to faults planted in the dev files of benchmarks/check.py, for all six language pairs together.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fewpair.common.compute import Floats
from fewpair.phrase_based.word_aligner import Comparison, Side
from fewpair.text.protected import find_spans
from fewpair.text.spelling import FAINTLY_SIMILAR, VERY_SIMILAR, name_similarity
from fewpair.text.words import Words
from fewpair.translation.checking.languages import Language

# Set on the dev files of benchmarks/check.py.
MIN_EXPLAINED, MIN_NAME_LIFT = 0.5, 10
LIKELY = 0.45  # That a word negates. A listed hedge stays below it.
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
        possible = _possible_names(source, languages[0]), _possible_names(target, languages[1])
        names = _unmatched_names(source, target, *possible), _unmatched_names(target, source, *possible[::-1])
        wanted, written = (spans_in(side.words.text, set(copied) - {"number"}) for side in (source, target))
        spans = [*(wanted - written), *(written - wanted)]
        return cls(
            _both(
                unmatched_numbers(source, links, *numbers),
                unmatched_numbers(target, links.T, *numbers[::-1]),
            ),
            _both(
                _names(source, target, languages[0], *names),
                _names(target, source, languages[1], *names[::-1]),
            ),
            _negations(source, links, *negations),
            _negations(target, links.T, *negations[::-1]),
            Finding(spans, float(bool(spans))),
        )


def spans_in(text: str, kinds: Sequence[str] | set[str]) -> Counter[str]:
    """3,5 and 3.5 are one number."""
    spans = find_spans(text, sorted(kinds))
    return Counter(Words.key(span.text) if span.kind == "number" else span.text for span in spans)


def unmatched_numbers(side: Side, links: Floats, own: Numbers, other: Numbers) -> Finding:
    """`own` and `other` hold the two sides' numbers, by position."""
    left, strengths = Counter(other.values()), {}
    for at, value in own.items():
        left[value] -= 1
        in_digits = side.words.keys[at][0].isdecimal()
        # One side may have "twenty-five" or "25" where the other has "twenty" and "five".
        is_matched = (
            (left[value] >= 0 if in_digits else value in left.keys() & other.values())
            or _spelled_with(value, other)
            or any(value in _spelled_with(each, own) for each in other.values())
        )
        is_spelled = side.explained[at] > MIN_EXPLAINED and links[at].argmax() not in other
        if not (is_matched or is_spelled or (value == 1 and not in_digits)):  # That is often an article.
            sureness = 1.0 if in_digits else 0.3 + 0.7 * float(side.expected[at])
            strengths[at] = sureness * (2 + _literalness(side, at))
    return Finding(side.words.written(sorted(strengths)), max(strengths.values(), default=0.0))


def _parts(value: int | str) -> set[int | str]:
    """The numbers whose words make up this one's: 2, 100, 40 and 5 for 245, and 2 for 2:00."""
    if isinstance(value, str):
        parts: set[int | str] = {int(part[:20]) for part in value.split(".") if part.isdecimal()}
        return parts - {0} or {value}
    for unit in 10**6, 1000, 100:
        if value > unit:
            return ({unit} | _parts(value // unit) | _parts(value % unit)) - {0, 1}
    if 10 < value < 100 and value % 10:
        return {value - value % 10, value % 10}
    return {value}


def _spelled_with(value: int | str, numbers: Numbers) -> set[int | str]:
    """The parts of `value`, if it has others than itself and `numbers` hold them all. 70 may be 7 and 10."""
    present, parts = set(numbers.values()), _parts(value)
    tens = {each for each in parts - present if isinstance(each, int) and each in range(20, 100, 10)}
    parts = parts - tens | {part for each in tens for part in (each // 10, 10)}
    return parts if parts != {value} and parts <= present else set()


class _Name(NamedTuple):
    is_sure: bool
    similarity: float
    """That of the word on the other side that sounds most like it."""


def _possible_names(side: Side, language: Language) -> dict[int, bool]:
    """Those that the pairs do not link to the other side. Without capitals, any rare word may be one."""
    return {
        at: is_sure
        for at, is_sure in language.names_in(side.words).items()
        if (is_sure or side.words.text[side.words.spans[at][0]].isupper() or side.uses[at] < 2)
        and not (side.lift[at] > MIN_NAME_LIFT and side.explained[at] > MIN_EXPLAINED / 2)
    }


def _unmatched_names(
    side: Side, other: Side, own: Mapping[int, bool], others: Mapping[int, bool]
) -> dict[int, _Name]:
    """A name is matched by sound, among the words that nothing explains. For another name, less will do."""
    found, keys = {}, other.words.keys
    for at, is_sure in own.items():
        name = max(side.words.keys[at].split("'"), key=len)  # Without an ending, as in "York'ta".
        free = [
            each
            for each, key in enumerate(keys)
            if (other.explained[each] < MIN_EXPLAINED or each in others or name.startswith(key[:ENDING]))
            and (len(key) > ENDING or key == name)
        ]
        words = [keys[each][: len(name) + ENDING] for each in free]
        similarities = (
            name_similarity([name[: len(word) + ENDING] for word in words], words) if free else np.zeros(0)
        )
        least = [FAINTLY_SIMILAR if each in others else VERY_SIMILAR for each in free]
        if np.less_equal(similarities, least).all():
            found[at] = _Name(is_sure, float(max(similarities, default=0)))
    return found


def _names(
    side: Side, other: Side, language: Language, own: Mapping[int, _Name], others: Mapping[int, _Name]
) -> Finding:
    """A common name often stands for a pronoun, and several together are often a translated title."""
    places = [at for at, name in own.items() if name.is_sure]
    in_its_place = max((other.expected[at] ** 4 for at, name in others.items() if name.is_sure), default=0)
    log_odds = {
        at: 2.8 * in_its_place
        + 1.1 * bool(others)
        + 3.3 * side.expected[at]
        - 5.4 * side.uses[at] / (side.uses[at] + 5)
        - 4.5 * side.explained[at]
        - 1.2 * own[at].similarity
        - 1.4 * math.log(len(places))
        - 2.6 * (len(side.words.keys[at]) <= 3)
        - 2.1 * (side.words.keys[at] not in language.is_name)
        for at in places
    }
    return Finding(side.words.written(places), sum(map(math.exp, log_odds.values())))


def _negations(side: Side, links: Floats, own: Mapping[int, float], others: Mapping[int, float]) -> Finding:
    """It says less where the other side may deny too, above all among the same words, and in a question."""
    if sum(own.values()) < sum(others.values()) + 0.1:
        return Finding([], 0.0)

    def nearby(at: int, other: int) -> float:
        return min(float(links[max(at - 2, 0) : at + 3, max(other - 2, 0) : other + 3].sum()) / 2, 1)

    left, unpaired = {at: chance for at, chance in own.items() if chance > LIKELY}, dict(others)
    for other, chance in others.items():
        if chance > LIKELY and len(left) > 1:
            _, counterpart = max((nearby(at, other) + 2 * links[at, other], at) for at in left)
            del left[counterpart], unpaired[other]
    log_odds = {
        at: 0.6 * math.log(chance / (1.01 - chance))
        - 0.5 * math.log(sum(unpaired.values()) + 0.02)
        - 3.0 * max((nearby(at, other) * each for other, each in unpaired.items()), default=0)
        - 0.9 * (len(unpaired) < len(others))
        + 1.6 * _literalness(side, at)
        - 0.6 * side.explained[at]
        - 0.5 * ("?" in side.words.text)
        for at, chance in left.items()
    }
    likeliest = sorted(log_odds, key=log_odds.__getitem__)[-1:]
    return Finding(side.words.written(likeliest), sum(map(math.exp, log_odds.values())))


def _literalness(side: Side, at: int) -> float:
    """How well the words around this one are explained. Where they are not, a difference says less."""
    around = side.explained[max(at - 2, 0) : at + 4]
    return float(around.sum() - side.explained[at]) / max(len(around) - 1, 1)


def _both(source: Finding, target: Finding) -> Finding:
    """One thing in the place of another says more than one that is merely left out."""
    return Finding(source.words + target.words, source.strength + target.strength)
