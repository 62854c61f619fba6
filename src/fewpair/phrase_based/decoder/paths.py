"""Reads the decoder's paths back: their text, their alignment in whole words, and their marks."""

from bisect import bisect_right
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import regex

from fewpair.common.types import Pair
from fewpair.phrase_based.decoder.lattice import ScoredOptions
from fewpair.phrase_based.decoder.sources import Sources
from fewpair.phrase_based.table import PhraseTable
from fewpair.text.casing import capitalised
from fewpair.text.scripts import UNSPACED
from fewpair.text.tokeniser import GLUE, MASK, SPACE, Token, Tokeniser

MIN_LOST = 0.7  # Nats. A word that the pairs mostly leave untranslated, such as an article, is not marked.
_PART_OF_WORD = regex.compile(rf"(?V1)['’]?[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]|[\p{{M}}\u200c\u200d]")


class Step(NamedTuple):
    """One option, as it is written."""

    start: int
    end: int
    pieces: Sequence[str]
    links: Sequence[int]


class Group(NamedTuple):
    """Source words, by the places where they begin, and the output's pieces that they became."""

    words: set[int]
    pieces: list[str]


@dataclass(frozen=True)
class Batch:
    """What the paths through one lattice share."""

    sources: Sources
    options: ScoredOptions
    table: PhraseTable
    source_tokeniser: Tokeniser
    tokeniser: Tokeniser

    def step(self, option: int) -> Step:
        span, row = self.options.lattice.options[option], int(self.options.rows[option])
        start, end, literal = int(span["start"]), int(span["end"]), row - len(self.table.features)
        pieces: Sequence[str]
        links: Sequence[int]
        if literal < 0:
            pieces, links = self.table.row(row)
        else:
            pieces, links = self.options.extras[literal].pieces, self.options.extras[literal].links
        if any(MASK in piece for piece in pieces):
            originals = [token for token in self.sources.tokens[start:end] if MASK in token.form]
            pieces = [_unmasked(piece, originals) for piece in pieces]
        return Step(start, end, pieces, links)

    @cached_property
    def whole_words(self) -> list[int]:
        """For each of the sources' `words`, which may be subwords or letters: the first one of its word."""
        extents = pairwise(self.sources.forms.offsets.tolist())
        openings = {int(self.sources.word_of[start:end].min()) for start, end in extents if end > start}
        return _first_pieces(self._written, self.source_tokeniser.spaced, openings)

    def source_text(self, firsts: Iterable[int]) -> str:
        """The whole words that begin at these places. Neighbours keep their spacing."""
        runs: list[list[str]] = []
        past = None
        for first in sorted(firsts):
            if first != past:
                runs.append([])
            past = bisect_right(self.whole_words, first)
            runs[-1] += self._written[first:past]
        return " ".join(map(self.source_tokeniser.join, runs))

    @cached_property
    def _written(self) -> list[str]:
        """The sources' `words` as they are written, with glue marks."""
        return [form.replace(form.strip(GLUE), written) for form, written in self.sources.words]


@dataclass(frozen=True)
class Path:
    batch: Batch
    options: Sequence[int]
    is_capitalised: bool

    @cached_property
    def alignment(self) -> list[Pair]:
        """The smallest groups of words that no link leaves, in the order of the output."""
        groups: list[Group] = []
        for group in self._output_words:
            # A source word's outputs go into one group, with all that stands between them.
            while any(group.words & earlier.words for earlier in groups):
                last = groups.pop()
                group = Group(last.words | group.words, last.pieces + group.pieces)
            groups.append(group)
        pairs = [
            Pair(self.batch.source_text(words), self.batch.tokeniser.join(pieces)) for words, pieces in groups
        ]
        opening = next((at for at, pair in enumerate(pairs) if any(map(str.isalnum, pair.target))), None)
        if self.is_capitalised and opening is not None:
            pairs[opening] = pairs[opening]._replace(target=capitalised(pairs[opening].target))
        return [pair for pair in pairs if any(pair)]

    @cached_property
    def marks(self) -> dict[str, list[str]]:
        sources, options = self.batch.sources, self.batch.options
        translated = {word for words, pieces in self._output_words if pieces for word in words}
        marked: dict[int, str] = {}
        for option in self.options:
            step = self.batch.step(option)
            features = options.scores_of(option)
            for at in range(step.start, step.end):
                word = int(sources.word_of[at])
                first = self.batch.whole_words[word]
                if MASK in sources.tokens[at].form or not any(map(str.isalpha, sources.words[word].written)):
                    continue
                if word in sources.names:
                    is_copy = sources.fixed[word] == sources.words[word].written
                    marked[first] = "copied" if is_copy else "transliterated"
                elif features["copied"] and word not in sources.fixed:
                    marked[first] = "copied"
                elif first not in translated and features.get("lost", MIN_LOST) >= MIN_LOST:
                    marked[first] = "dropped"
                elif features["induced"] or sources.is_guessed[at]:
                    marked[first] = "guessed"
        marks: dict[str, list[str]] = {}
        for first, kind in sorted(marked.items()):
            marks.setdefault(kind, []).append(self.batch.source_text([first]))
        return marks

    @cached_property
    def _output_words(self) -> list[Group]:
        """Each whole output word, with its source words. A dropped word stands where it was met."""
        whole, word_of = self.batch.whole_words, self.batch.sources.word_of
        pieces: list[str] = []
        links: list[set[int]] = []
        met: dict[int, int] = {}
        for step in map(self.batch.step, self.options):
            words = [whole[word] for word in word_of[step.start : step.end].tolist()]
            met |= {word: met.get(word, len(pieces)) for word in words}
            pieces += step.pieces
            links += [{word for bit, word in enumerate(words) if bits >> bit & 1} for bits in step.links]
        groups: dict[int, Group] = {}
        for first, piece, linked in zip(
            _first_pieces(pieces, self.batch.tokeniser.spaced), pieces, links, strict=True
        ):
            group = groups.setdefault(first, Group(set(), []))
            group.pieces.append(piece)
            if piece != SPACE:
                group.words.update(linked)
        explained = {word for group in groups.values() for word in group.words}
        dropped = [(place, Group({word}, [])) for word, place in met.items() if word not in explained]
        return [group for _, group in sorted([*dropped, *groups.items()], key=itemgetter(0))]


@dataclass(frozen=True)
class LazyAlignment(Sequence[Pair]):
    """Most callers want only the text, and aligning would take as long as decoding."""

    path: Path

    def __getitem__(self, index: Any) -> Any:
        return self.path.alignment[index]

    def __len__(self) -> int:
        return len(self.path.alignment)


@dataclass(frozen=True)
class LazyMarks(Mapping[str, Sequence[str]]):
    path: Path

    def __getitem__(self, kind: str) -> list[str]:
        return self.path.marks[kind]

    def __iter__(self) -> Iterator[str]:
        return iter(self.path.marks)

    def __len__(self) -> int:
        return len(self.path.marks)


def _unmasked(piece: str, originals: list[Token]) -> str:
    """Takes the first of `originals` that is of the mask's kind."""
    for at, (form, written) in enumerate(originals):
        if form.strip(GLUE) in piece:
            del originals[at]
            return piece.replace(form.strip(GLUE), written, 1)
    return piece


def _first_pieces(pieces: Sequence[str], spaced: bool, openings: Container[int] = ()) -> list[int]:
    """For each piece, the first piece of its word. In a script without spaces, each is a word."""
    firsts: list[int] = []
    for at, piece in enumerate(pieces):
        before = pieces[at - 1] if at and at not in openings else SPACE
        touches = before.endswith(GLUE) or piece.startswith(GLUE) or not spaced
        joins = (
            touches
            and _PART_OF_WORD.match(piece.strip(GLUE))
            and _PART_OF_WORD.search(before.strip(GLUE)[-2:])
        )
        firsts.append(firsts[-1] if joins else at)
    return firsts
