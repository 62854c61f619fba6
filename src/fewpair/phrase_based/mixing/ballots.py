"""What one source says of a translation: a word order, and every word that may stand at each place."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.fuzz import ratio

from fewpair.common.types import Link, Query
from fewpair.phrase_based.decoder.paths import Batch
from fewpair.phrase_based.decoder.proposer import PhraseProposer
from fewpair.text.tokens.tokeniser import MASK

# The kinds of vote. `RIVAL` is added for a word that is not on the best path.
COMMON, RARE, GUESSED, RESPELLED, COPIED, RIVAL, KINDS = 0, 1, 2, 3, 4, 5, 10
MIN_SHARE = 0.04


class Word(NamedTuple):
    piece: str
    """As it is written, with glue marks."""
    forms: tuple[str, ...]
    """For the language model."""


NOTHING = Word("", ())


class Vote(NamedTuple):
    word: Word
    place: int
    kind: int
    share: float


class Ballot(NamedTuple):
    words: list[Word]
    """One for each place: those of the best path, and nothing where it drops a word."""
    votes: list[Vote]
    fixed: set[int]
    """The places of glossary terms, and of words that a person has corrected."""
    links: Callable[[], list[tuple[int, Link]]]
    """Each place with a word of the source. The links have no output yet."""


def ballots(proposer: PhraseProposer, weights: Mapping[str, float], queries: Sequence[Query]) -> list[Ballot]:
    batch, paths, _ = proposer.search(proposer.options(proposer.read(queries)), 1, weights)
    reader, ends = _Reader(proposer, batch), pairwise(paths.offsets.tolist())
    return [reader.ballot(at, paths.ids[first:past].tolist()) for at, (first, past) in enumerate(ends)]


class _Reader:
    def __init__(self, proposer: PhraseProposer, batch: Batch) -> None:
        self.proposer, self.batch = proposer, batch
        found, options = batch.options.all, batch.options.lattice.options
        rare, induced, copied, respelled, direct = (
            found.columns[options["phrase"], found.names.index(name)]
            for name in ("rare", "induced", "copied", "respelled", "direct")
        )
        is_guess = (induced > 0) | batch.sources.is_guessed[options["start"]]
        self.kinds = np.select(
            [copied > 0, respelled != 0, is_guess, rare > 0.4], [COPIED, RESPELLED, GUESSED, RARE], COMMON
        ).tolist()
        shares = np.exp(direct) * (options["end"] == options["start"] + 1)
        self.shares, self.rivals = shares.tolist(), [list[int]() for _ in batch.sources.tokens]
        for option in np.flatnonzero(shares > MIN_SHARE).tolist():
            self.rivals[options["start"][option]].append(option)
        self.rows, self._listed = batch.options.rows.tolist(), cache(self._listed_words)

    def ballot(self, sentence: int, path: list[int]) -> Ballot:
        words: list[Word] = []
        votes, fixed, origins = [], set(), []
        for option in path:
            step = self.batch.step(option)
            own = list(enumerate(self._words(option) or [(NOTHING, 0)], len(words)))
            words += [word for _, (word, _) in own]
            votes += [Vote(word, place, self.kinds[option], 1.0) for place, (word, _) in own if word.piece]
            for bit, token in enumerate(range(step.start, step.end)):
                linked = {place: word for place, (word, bits) in own if bits >> bit & 1}
                fixed |= {place for place, word in linked.items() if self._is_fixed(token, word)}
                votes += self._rivals(token, linked or {place: word for place, (word, _) in own})
                origins += [(place, option, token, bool(linked)) for place in linked or [own[0][0]]]
        return Ballot(words, votes, fixed, partial(self._links, sentence, origins))

    def _rivals(self, token: int, places: Mapping[int, Word]) -> Iterator[Vote]:
        """Each word that the token may become, at the place of the most similar word."""
        place = next(iter(places))
        for option in self.rivals[token]:
            for word in (word for word, bits in self._words(option) if bits):
                if len(places) > 1:
                    place = max(places, key=lambda place: ratio(places[place].piece, word.piece))
                yield Vote(word, place, RIVAL + self.kinds[option], self.shares[option])

    def _words(self, option: int) -> list[tuple[Word, int]]:
        """Each with a bit for each source token that it is linked to."""
        if (extra := self.rows[option] - len(self.batch.table.features)) < 0:
            words, has_mask = self._listed(self.rows[option])
            if not has_mask:
                return words
            forms = [word.forms for word, _ in words]
        else:
            found = self.batch.options.extras[extra]
            forms = [tuple(found.forms)] if len(found.pieces) == 1 else list(zip(found.forms))
        step = self.batch.step(option)
        return list(zip(map(Word, step.pieces, forms), step.links, strict=True))

    def _listed_words(self, row: int) -> tuple[list[tuple[Word, int]], bool]:
        forms, links = self.batch.table.row(row)
        return list(zip(map(Word, forms, zip(forms)), links, strict=True)), MASK in "".join(forms)

    def _is_fixed(self, token: int, word: Word) -> bool:
        sources, corrections, stem = (
            self.batch.sources,
            self.proposer.corrections,
            self.proposer.analyser.stem,
        )
        if corrections and corrections.insists_on(stem(sources.tokens[token].form), word.piece):
            return True
        return (at := int(sources.word_of[token])) in sources.fixed and at not in sources.names

    def _links(self, sentence: int, origins: Sequence[tuple[int, int, int, bool]]) -> list[tuple[int, Link]]:
        batch, links = self.batch, []
        ranges = batch.sources.ranges(sentence)
        for place, option, token, is_linked in origins:
            word = int(batch.sources.word_of[token])
            mark = batch.mark(option, token, word, is_linked)
            links.append((place, Link(ranges[word], (0, 0), mark)))
        return links


def ballot_of(forms: Sequence[str], beside: Ballot) -> Ballot:
    """That of a finished draft, with no rivals or links. A word takes the case that it has `beside` it."""
    cased = {word.piece.lower(): word for word in beside.words}
    words = [cased.get(form.lower(), Word(form, (form,))) for form in forms]
    return Ballot(words, [Vote(word, place, COMMON, 1.0) for place, word in enumerate(words)], set(), list)
