"""Carries places in a source over to its output, by the links between their words.

Tags, quotes, and the spans and terms that a model lost are all placed so. Each marker has a cost in each gap
between two words of the output: the links that would be on its wrong side. Dynamic programming finds the
cheapest gaps that keep the markers in order.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex

from fewpair.common.types import Range
from fewpair.text.edits import Edit
from fewpair.text.restoring.draft import Draft
from fewpair.text.segmenting.markup import Marker
from fewpair.text.words import COMPOUND

_GAP = regex.compile(r"(?s)(?P<closing>.*?)\s*(?P<opening>(?<=\s)\S*|[\p{Ps}\p{Pi}¿¡]*)")
_MARKS_BEFORE, _MARKS_AFTER = regex.compile(r"(?r)[^\w\0]*"), regex.compile(r"[^\w\0]*")
HAS_WORDS = re.compile(r"[^\W_]|\0").search


class Gap(NamedTuple):
    """What stands between two words: marks that close the first, space, and marks that open the second."""

    start: int
    closed: int
    opened: int
    end: int


def insert_marks(draft: Draft, markers: Sequence[Marker], hints: Sequence[int] = ()) -> bool:
    """Put in markup or punctuation. Returns whether the links leave no doubt about its places."""
    gaps, is_clear = _project(draft, markers, hints)
    source, edits, done = draft.sentence.plain, [], 0
    for marker, gap in zip(markers, gaps, strict=True):
        start, end = (gap.closed, gap.opened) if marker.is_space else [_place(marker, source, gap)] * 2
        edits.append(Edit(max(start, done), max(end, done), marker.text))
        done = edits[-1].end
    draft.apply(edits)
    growth = 0
    for marker, (start, end, text) in zip(markers, edits, strict=True):
        if marker.start < marker.end:
            draft.link(marker[:2], (start + growth, start + growth + len(text)))
        growth += len(text) - (end - start)
    return is_clear


def insert_words(draft: Draft, markers: Sequence[Marker]) -> None:
    """Put in spans or terms, with spaces around them."""
    gaps, _ = _project(draft, markers, ())
    for marker, gap in reversed(list(zip(markers, gaps, strict=True))):
        at = _place(marker, draft.sentence.plain, gap) if gap.start else gap.end
        before = " " if gap.start else ""
        after = " " if HAS_WORDS(draft.plain[at : at + 1]) else ""
        draft.apply([Edit(at, at, before + marker.text + after)])
        draft.link(marker[:2], (at + len(before), at + len(before + marker.text)))


def _place(marker: Marker, source: str, gap: Gap) -> int:
    """Inside as many of the gap's marks as it is in the source."""
    before, after = _marks_around(marker, source)
    inner, outer = (
        (after.strip(), before[-1:].strip()) if marker.leans_right else (before.strip(), after[:1].strip())
    )
    passed = len(inner) if outer or not inner else gap.end
    return max(gap.end - passed, gap.opened) if marker.leans_right else min(gap.start + passed, gap.closed)


def _marks_around(marker: Marker, source: str) -> tuple[str, str]:
    return _MARKS_BEFORE.match(source, 0, marker.start)[0], _MARKS_AFTER.match(source, marker.end)[0]


def _project(draft: Draft, markers: Sequence[Marker], hints: Sequence[int]) -> tuple[list[Gap], bool]:
    """A gap for each marker, and whether no link is on a wrong side."""
    words, source = _words(draft), draft.sentence.plain
    starts, ends = [start for start, _ in words], [end for _, end in words]
    origins: list[set[int]] = [set() for _ in words]
    for (origin, past), (start, end), _ in draft.links():
        for word in range(bisect_right(ends, start), bisect_left(starts, end)) if start < end else ():
            origins[word] |= {origin} if HAS_WORDS(source, origin, past) else set()
    gaps = [_gap(draft.text, *each) for each in zip([0, *ends], [*starts, len(draft.text)], strict=True)]
    costs = [_costs(marker, source, origins, gaps) for marker in markers]
    for number, at in enumerate(hints):
        costs[number] = [100 * abs(gap - bisect_right(ends, at)) for gap in range(len(words) + 1)]
    for origin, at in _anchors(draft, markers):
        word = bisect_left(starts, at)
        for marker, row in zip(markers, costs, strict=True):
            for gap in range(word + 1) if origin < marker.start else range(word + 1, len(row)):
                row[gap] += 1e6
    # Markers that had words between them should keep some, and those that touched should touch.
    sharing = [0.0]
    for one, other in pairwise(markers):
        sharing.append(10 if HAS_WORDS(source, one.end, other.start) else -0.5 * (one.end == other.start))
    chosen = _cheapest(costs, sharing)
    is_emptied = any(cost > 0 and chosen[at - 1] == chosen[at] for at, cost in enumerate(sharing))
    is_clear = any(origins) and not is_emptied and not _crosses(markers, chosen, origins)
    return [gaps[at] for at in chosen], is_clear


def _words(draft: Draft) -> list[Range]:
    """Each span and each term is one word. So is a copied run of a script without spaces."""
    words: list[Range] = []
    found = [word.span() for word in COMPOUND.finditer(draft.plain)]
    copied = () if draft.sentence.markup else draft.sentence.text.split()
    found += [run.span() for run in re.finditer(r"\S+", draft.text) if run[0].isalpha() and run[0] in copied]
    for start, end in sorted([*found, *(span[:2] for span in draft.spans), *draft.terms]):
        if words and start < words[-1][1]:
            words[-1] = words[-1][0], max(end, words[-1][1])
        else:
            words.append((start, end))
    return words


def _gap(text: str, start: int, end: int) -> Gap:
    if not start:
        return Gap(0, 0, text.rfind(" ", 0, end) + 1, end)
    if end == len(text):
        return Gap(start, end, end, end)
    match = _GAP.fullmatch(text, start, end)
    return Gap(start, match.end("closing"), match.start("opening"), end)


def _anchors(draft: Draft, markers: Sequence[Marker]) -> list[tuple[int, int]]:
    """Where the spans that keep their order start, in the source and in the output. No marker passes one."""
    lost = {marker[:2] for marker in markers}
    wanted = [span.start for span in draft.sentence.spans if span.keeps_order and span[:2] not in lost]
    return list(zip(wanted, (span.start for span in draft.spans if span.keeps_order), strict=False))


def _costs(marker: Marker, source: str, origins: Sequence[set[int]], gaps: Sequence[Gap]) -> list[float]:
    """For each gap. `origins` has, for each word of the output, where its source words start."""
    here = marker.start
    # What each word adds to the cost by standing before the marker, and not after it.
    weights: list[float] = [sum(1 if origin >= here else -1 for origin in each) for each in origins]
    if marker.partner not in (None, here) and any(origins):
        # A pair goes wherever its own words went. It takes in a word without a link only at the text's edge.
        first, last = sorted([here, marker.partner])
        sign, outside = (1, source[:here]) if here == first else (-1, source[marker.end :])
        unlinked = -0.1 if HAS_WORDS(outside) else 0.1
        inside = [sum(2 if first <= origin < last else -1 for origin in each) for each in origins]
        weights = [
            sign * (count if each else unlinked) + crossed / 100
            for count, each, crossed in zip(inside, origins, weights, strict=True)
        ]
    # Where the links do not decide, it goes about as far into the output as it was into the source.
    before, after = (
        len(COMPOUND.findall(side.replace("\0", "x"))) for side in (source[:here], source[marker.end :])
    )
    expected = len(origins) * before / max(1, before + after)
    # Beside a comma in the source, it would rather be beside one in the output.
    at_pause = "".join(_marks_around(marker, source)).strip() != ""
    return [
        cost + abs(at - expected) / 1000 - 0.3 * (at_pause and gap.start < gap.closed)
        for at, (cost, gap) in enumerate(zip(accumulate(weights, initial=0.0), gaps, strict=True))
    ]


def _cheapest(costs: Sequence[Sequence[float]], sharing: Sequence[float]) -> list[int]:
    """Rising gaps of the least total cost. Each marker pays its `sharing` to be in the gap of the last."""
    totals, steps = [0.0] * len(costs[0]), []
    for row, price in zip(costs, sharing, strict=True):
        earlier = [(1e9, 0), *accumulate(((total, gap) for gap, total in enumerate(totals)), min)]
        best = [min(earlier[gap], (total + price, gap)) for gap, total in enumerate(totals)]
        totals = [cost + total for cost, (total, _) in zip(row, best, strict=True)]
        steps.append([gap for _, gap in best])
    chosen = [totals.index(min(totals))]
    for step in reversed(steps[1:]):
        chosen.append(step[chosen[-1]])
    return chosen[::-1]


def _crosses(markers: Sequence[Marker], chosen: Sequence[int], origins: Sequence[set[int]]) -> bool:
    """Whether a link leaves a pair of markers, or crosses a lone one."""
    gap_at = {marker.start: gap for marker, gap in zip(markers, chosen, strict=True)}
    return any(
        ((origin < marker.start) != (origin < other)) != ((word < gap) != (word < gap_at.get(other, 0)))
        for marker, gap in zip(markers, chosen, strict=True)
        for other in [-1 if marker.partner is None else marker.partner]
        for word, each in enumerate(origins)
        for origin in each
    )
