"""Reads the decoder's paths back: their text, and their links by position."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fewpair.common.compute import Ints
from fewpair.common.types import Link, Mark
from fewpair.phrase_based.decoder.lattice import ScoredOptions
from fewpair.phrase_based.decoder.sources import Sources
from fewpair.phrase_based.table import PhraseTable
from fewpair.text.edits import located
from fewpair.text.tokens.tokeniser import GLUE, MASK, SPACE, Token, Tokeniser
from fewpair.text.tokens.vocabulary import RaggedIds

MIN_LOST = 0.7  # Nats. A word that the pairs mostly leave untranslated, such as an article, is not marked.


class Step(NamedTuple):
    """One option, as it is written."""

    start: int
    end: int
    pieces: Sequence[str]
    links: Sequence[int]


@dataclass(frozen=True)
class Batch:
    """What the paths through one lattice share."""

    sources: Sources
    options: ScoredOptions
    table: PhraseTable
    tokeniser: Tokeniser

    def step(self, option: int) -> Step:
        """What an option writes, with the source's spans in place of its masks."""
        (start, end), row = self._spans[option].tolist(), int(self.options.rows[option])
        extra = row - len(self.table.features)
        pieces: Sequence[str]
        links: Sequence[int]
        if extra < 0:
            pieces, links = self.table.row(row)
        else:
            pieces, links = self.options.extras[extra].pieces, self.options.extras[extra].links
        if MASK in "".join(pieces):
            originals = [token for token in self.sources.tokens[start:end] if MASK in token.form]
            pieces = [_unmasked(piece, originals) for piece in pieces]
        return Step(start, end, pieces, links)

    @cached_property
    def _spans(self) -> Ints:
        return np.column_stack([self.options.lattice.options[side] for side in ("start", "end")])

    def texts(self, paths: RaggedIds) -> list[str]:
        """What each path writes."""
        rows, marked = self.options.rows[paths.ids], self.tokeniser.marked
        extras = rows - len(self.table.features)
        listed = self.table.translations.take(np.where(extras < 0, rows, 0))
        forms = list(map(self.table.targets.tokens.__getitem__, listed.ids.tolist()))
        written = [marked(forms[start:end]) for start, end in pairwise(listed.offsets.tolist())]
        for at in np.flatnonzero(extras >= 0).tolist():
            written[at] = marked(self.options.extras[extras[at]].pieces)
        for at in [at for at, text in enumerate(written) if MASK in text]:
            written[at] = marked(self.step(paths.ids[at]).pieces)
        ends = pairwise(paths.offsets.tolist())
        return [self.tokeniser.join(filter(None, written[start:end])) for start, end in ends]

    def links(self, sentence: int, path: Sequence[int], text: str) -> list[Link]:
        """Between the words of a source and the pieces of the `text` that a path wrote for it."""
        origins, steps = self.sources.ranges(sentence), list(map(self.step, path))
        pieces = [
            piece.replace(GLUE, "").replace(SPACE, " ").strip() for step in steps for piece in step.pieces
        ]
        places, links, done = iter(located(text, pieces)), [], 0
        for option, step in zip(path, steps, strict=True):
            written = list(zip(step.links, places, strict=False))
            for bit, word in enumerate(self._word_of[step.start : step.end]):
                own = [place for bits, place in written if bits >> bit & 1]
                mark = self.mark(option, step.start + bit, word, bool(own))
                for place in own or [(done, done)]:
                    links.append(Link(origins[word], place, mark))
            if not all(step.links):
                links += [Link((0, 0), place) for bits, place in written if not bits]
            done = written[-1][1][1] if written else done
        return links

    def mark(self, option: int, token: int, word: int, is_linked: bool) -> Mark | None:
        sources = self.sources
        if word in sources.names:
            return "copied" if sources.fixed[word] == sources.words[word].written else "transliterated"
        if word in sources.fixed:
            return None
        is_copied, may_be_lost, is_guessed = self._doubts
        if is_copied[option]:
            return "copied"
        if not is_linked and may_be_lost[option]:
            return "dropped"
        return "guessed" if is_guessed[option] or sources.is_guessed[token] else None

    @cached_property
    def _doubts(self) -> list[list[bool]]:
        """For each option: whether it copies, loses a word that it leaves out, and guesses."""
        column = self.options.column
        guesses = (column("induced") != 0) | (column("respelled") != 0)
        return [
            each.tolist() for each in (column("copied") != 0, column("lost", MIN_LOST) >= MIN_LOST, guesses)
        ]

    @cached_property
    def _word_of(self) -> list[int]:
        words: list[int] = self.sources.word_of.tolist()
        return words


def _unmasked(piece: str, originals: list[Token]) -> str:
    """Takes the first of `originals` that is of the mask's kind."""
    for at, (form, written) in enumerate(originals):
        if form.strip(GLUE) in piece:
            del originals[at]
            return piece.replace(form.strip(GLUE), written, 1)
    return piece
