"""Tells a model's links, which may be between subwords or letters, in whole words."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence

import regex

from fewpair.common.types import Link, Mark, Pair, Range
from fewpair.text.edits import lowered
from fewpair.text.words import SYLLABLE, WORD

_WORD = regex.compile(rf"(?V1){SYLLABLE}|{WORD}")


def in_whole_words(
    source: str, output: str, links: Iterable[Link], is_new: Callable[[str], bool]
) -> list[Link]:
    """One link for each two words that belong together, in the order of the output.

    All links of a source word have its mark. A word that `is_new` has one, whatever the model did with it.
    What `source` has hidden gets no mark.
    """
    source_words, output_words = ([word.span() for word in _WORD.finditer(text)] for text in (source, output))
    outputs: dict[Range, dict[Range, None]] = {}
    marks: dict[Range, Mark] = {}
    added = []
    for origin, place, mark in links:
        word, place = _widened(origin, source_words), _widened(place, output_words)
        if not source[slice(*word)].strip():
            added += [place] if output[slice(*place)].strip() else []
            continue
        outputs.setdefault(word, {})[place] = None
        if mark and (mark != "dropped" or word not in marks):
            marks[word] = mark
    covered = {at for word in outputs for at in range(*word)}
    missed = [word for word in source_words if word[0] not in covered and is_new(source[slice(*word)])]
    outputs |= {word: {_copy_of(source[slice(*word)], output): None} for word in missed}
    found = []
    for word, places in outputs.items():
        written, filled = source[slice(*word)], [each for each in places if output[slice(*each)].strip()]
        mark = None if filled and marks.get(word) == "dropped" else marks.get(word)
        if not mark and is_new(written):
            is_copy = any(lowered(output[slice(*each)]) == lowered(written) for each in filled)
            mark = "copied" if is_copy else "guessed" if filled or word in missed else "dropped"
        mark = mark if any(map(str.isalpha, written)) else None
        found += [Link(word, place, mark) for place in filled or [(min(places)[0],) * 2]]
    explained = {link.output for link in found}
    found += [Link((0, 0), place) for place in dict.fromkeys(added) if place not in explained]
    return sorted(found, key=lambda link: (link.output, link.source))


def aligned_pieces(source: str, output: str, links: Sequence[Link]) -> list[Pair]:
    """The smallest groups of words that no link leaves, in the order of the output."""
    last = {side: at for at, link in enumerate(links) for side in _sides(link)}
    pairs, first, reach = [], 0, 0
    for at, link in enumerate(links):
        reach = max(reach, at, *map(last.__getitem__, _sides(link)))
        if reach == at:
            group, first = links[first : at + 1], at + 1
            origins, places = {each.source for each in group}, {each.output for each in group}
            pairs.append(Pair(_text_at(source, origins), _text_at(output, places)))
    return pairs


def _sides(link: Link) -> list[tuple[int, Range]]:
    return [
        (side, (start, end)) for side, (start, end) in enumerate((link.source, link.output)) if start < end
    ]


def _text_at(text: str, ranges: Iterable[Range]) -> str:
    """Neighbours keep their spacing."""
    found, done = "", 0
    for start, end in sorted(ranges):
        if end > max(start, done):
            found += (" " if found and start > done else "") + text[max(start, done) : end]
            done = end
    return found


def _widened(place: Range, words: Sequence[Range]) -> Range:
    start, end = place
    if start == end:
        return place
    first, last = (bisect_right(words, at, key=lambda word: word[0]) - 1 for at in (start, end - 1))
    return (
        words[first][0] if first >= 0 and start < words[first][1] else start,
        max(end, words[last][1]) if last >= 0 else end,
    )


def _copy_of(word: str, output: str) -> Range:
    """For a model that does not say what a word became."""
    start = lowered(output).find(lowered(word))
    return (start, start + len(word)) if start >= 0 else (len(output), len(output))
