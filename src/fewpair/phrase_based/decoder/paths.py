"""Reads the decoder's paths back: their text, and their links by position."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fewpair.common.types import Link, Mark
from fewpair.phrase_based.decoder.lattice import ScoredOptions
from fewpair.phrase_based.decoder.sources import Sources
from fewpair.phrase_based.table import PhraseTable
from fewpair.text.edits import located
from fewpair.text.tokeniser import GLUE, MASK, SPACE, Token, Tokeniser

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
        span, row = self.options.lattice.options[option], int(self.options.rows[option])
        start, end, extra = int(span["start"]), int(span["end"]), row - len(self.table.features)
        pieces: Sequence[str]
        links: Sequence[int]
        if extra < 0:
            pieces, links = self.table.row(row)
        else:
            pieces, links = self.options.extras[extra].pieces, self.options.extras[extra].links
        if any(MASK in piece for piece in pieces):
            originals = [token for token in self.sources.tokens[start:end] if MASK in token.form]
            pieces = [_unmasked(piece, originals) for piece in pieces]
        return Step(start, end, pieces, links)

    def links(self, sentence: int, path: Sequence[int], text: str) -> list[Link]:
        """Between the words of a source and the pieces of the `text` that a path wrote for it."""
        origins, steps = self.sources.ranges(sentence), list(map(self.step, path))
        pieces = (
            piece.replace(GLUE, "").replace(SPACE, " ").strip() for step in steps for piece in step.pieces
        )
        places, links, done = iter(located(text, pieces)), [], 0
        for option, step in zip(path, steps, strict=True):
            written = [(next(places), bits) for bits in step.links]
            for bit, word in enumerate(self.sources.word_of[step.start : step.end].tolist()):
                own = [place for place, bits in written if bits >> bit & 1]
                mark = self._mark(option, step.start + bit, word, bool(own))
                links += [Link(origins[word], place, mark) for place in own or [(done, done)]]
            links += [Link((0, 0), place) for place, bits in written if not bits]
            done = written[-1][0][1] if written else done
        return links

    def _mark(self, option: int, token: int, word: int, is_linked: bool) -> Mark | None:
        sources, features = self.sources, self.options.scores_of(option)
        if word in sources.names:
            return "copied" if sources.fixed[word] == sources.words[word].written else "transliterated"
        if word in sources.fixed:
            return None
        if features["copied"]:
            return "copied"
        if not is_linked and features.get("lost", MIN_LOST) >= MIN_LOST:
            return "dropped"
        return "guessed" if features["induced"] or sources.is_guessed[token] else None


def _unmasked(piece: str, originals: list[Token]) -> str:
    """Takes the first of `originals` that is of the mask's kind."""
    for at, (form, written) in enumerate(originals):
        if form.strip(GLUE) in piece:
            del originals[at]
            return piece.replace(form.strip(GLUE), written, 1)
    return piece
