"""Tells a model's links, which may be between subwords or letters, in whole words."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from operator import attrgetter

import regex

from fewpair.common.types import Link, Mark, Pair, Range
from fewpair.text.edits import lowered
from fewpair.text.words import COMPOUND


def in_whole_words(
    source: str, output: str, links: Iterable[Link], is_new: Callable[[str], bool]
) -> list[Link]:
    """One link for each two words that belong together, in the order of the output.

    All links of a source word have its mark. A word that `is_new` has one, whatever the model did with it.
    What `source` has hidden gets no mark.
    """
    source_words, output_words = _source_words(source), _Words(output)
    outputs: dict[Range, dict[Range, None]] = {}
    marks: dict[Range, Mark] = {}
    added = []
    for origin, place, mark in links:
        word, place = source_words.around(*origin), output_words.around(*place)
        if not source[slice(*word)].strip():
            added += [place] if output[slice(*place)].strip() else []
            continue
        outputs.setdefault(word, {})[place] = None
        if mark and (mark != "dropped" or word not in marks):
            marks[word] = mark
    unlinked = [
        word for word in source_words.ends.items() if word not in outputs and is_new(source[slice(*word)])
    ]
    missed = [word for word in unlinked if not any(start <= word[0] < end for start, end in outputs)]
    outputs |= {word: {_copy_of(source[slice(*word)], output): None} for word in missed}
    found = []
    for word, places in outputs.items():
        written, mark = source[word[0] : word[1]], marks.get(word)
        filled = [(start, end) for start, end in places if output[start:end].strip()]
        mark = None if filled and mark == "dropped" else mark
        if not mark and is_new(written):
            is_copy = any(lowered(output[slice(*each)]) == lowered(written) for each in filled)
            mark = "copied" if is_copy else "guessed" if filled or word in missed else "dropped"
        mark = mark if mark and any(map(str.isalpha, written)) else None
        for place in filled or [(min(places)[0],) * 2]:
            found.append(Link(word, place, mark))
    explained = {link.output for link in found}
    found += [Link((0, 0), place) for place in dict.fromkeys(added) if place not in explained]
    return sorted(found, key=attrgetter("output", "source"))


def with_negations(links: list[Link], negations: Sequence[Range]) -> list[Link]:
    """Marks the source word that became each of these words of the output, or else the nearest."""
    words = [link for link in links if link.source[0] < link.source[1] and link.output[0] < link.output[1]]
    negated = {
        min(words, key=lambda link: abs(sum(link.output) - sum(at))).source for at in negations if words
    }
    return [link._replace(mark="negated") if link.source in negated else link for link in links]


def aligned_pieces(source: str, output: str, links: Sequence[Link]) -> list[Pair]:
    """The smallest groups of words that no link leaves, in the order of the output."""
    last_of_source = {link.source: at for at, link in enumerate(links) if link.source[0] < link.source[1]}
    last_of_output = {link.output: at for at, link in enumerate(links) if link.output[0] < link.output[1]}
    pairs, first, reach = [], 0, 0
    for at, (origin, place, _) in enumerate(links):
        reach = max(reach, last_of_source.get(origin, at), last_of_output.get(place, at))
        if first == reach == at:
            pairs.append(Pair(source[origin[0] : origin[1]], output[place[0] : place[1]]))
        elif reach == at:
            origins, places, _ = zip(*links[first : at + 1], strict=True)
            pairs.append(Pair(_text_at(source, origins), _text_at(output, places)))
        first = at + 1 if reach == at else first
    return pairs


def _text_at(text: str, ranges: Iterable[Range]) -> str:
    """Neighbours keep their spacing."""
    found, done = "", 0
    for start, end in sorted(ranges):
        if end > max(start, done):
            found += (" " if found and start > done else "") + text[max(start, done) : end]
            done = end
    return found


class _Words:
    def __init__(self, text: str) -> None:
        self.ends: dict[int, int] = dict(map(regex.Match.span, COMPOUND.finditer(text)))
        self.starts = list(self.ends)

    def around(self, start: int, end: int) -> Range:
        """A range with the whole of each word that it touches."""
        if start == end or self.ends.get(start) == end:
            return start, end
        first, last = bisect_right(self.starts, start) - 1, bisect_left(self.starts, end) - 1
        if first >= 0 and start < self.ends[self.starts[first]]:
            start = self.starts[first]
        return start, max(end, self.ends[self.starts[last]]) if last >= 0 else end


_source_words = lru_cache(1)(_Words)  # Alternatives have one source.


def _copy_of(word: str, output: str) -> Range:
    """For a model that does not say what a word became."""
    start = lowered(output).find(lowered(word))
    return (start, start + len(word)) if start >= 0 else (len(output), len(output))
