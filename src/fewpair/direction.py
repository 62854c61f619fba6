"""One direction of a translator: what stands between users' text and a system that scores sentences."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from fewpair.models.confidence import Confidence
from fewpair.protocols import Candidate, Pair, Query
from fewpair.search.system import System
from fewpair.text.glossary import Glossary
from fewpair.text.policy import Policy
from fewpair.text.protected import find_spans
from fewpair.text.repair import missing_terms, repaired


@dataclass(frozen=True)
class Translation:
    text: str
    scores: dict[str, float] = field(default_factory=dict)
    """Each part's score, their weighted `total`, and the source's `familiarity`: its log p(x) per token."""
    confidence: float = 1.0
    """The expected quality, from 0 to 1."""
    unfamiliar: bool = False
    """The source is unlike the text that the model was trained on."""
    alignment: tuple[Pair, ...] = ()
    """Pieces of the source and what each became, in the order of the output."""
    alternatives: tuple["Translation", ...] = ()
    """The next best translations, when `nbest` is above 1."""


class _Piece(NamedTuple):
    before: str
    text: str
    after: str


@dataclass(eq=False)
class Direction:
    system: System
    policy: Policy
    confidence: Confidence
    memory: dict[str, str]
    """The commonest target of each source that was trained on."""
    source_spaced: bool
    target_spaced: bool

    def translate(self, texts: Sequence[str], nbest: int, glossary: Glossary | None) -> list[Translation]:
        split = [self._pieces(unicodedata.normalize("NFC", text)) for text in texts]
        sources = list(dict.fromkeys(piece.text for pieces in split for piece in pieces if piece.text))
        ranked = dict(zip(sources, self._translate_sentences(sources, nbest, glossary), strict=True))
        ranked[""] = [Translation("")]
        return [self._joined(pieces, [ranked[piece.text] for piece in pieces], nbest) for pieces in split]

    def _pieces(self, text: str) -> list[_Piece]:
        if not text.strip():
            return []
        pieces = []
        for piece in [text] if text.strip() in self.memory else self.policy.split(text):
            core = piece.strip()
            start = len(piece) - len(piece.lstrip())
            pieces.append(_Piece(piece[:start], core, piece[start + len(core) :]))
        return pieces

    def _translate_sentences(
        self, sources: Sequence[str], nbest: int, glossary: Glossary | None
    ) -> list[list[Translation]]:
        if not sources:
            return []
        queries = [
            Query(text, tuple(glossary.find(text, find_spans(text, self.policy.copy))) if glossary else ())
            for text in sources
        ]
        # Terms are forced only where they do not come by themselves, since forcing breaks up phrases.
        pools = self.system.search([Query(text) for text in sources], nbest)
        forced = [
            index
            for index, (query, pool) in enumerate(zip(queries, pools, strict=True))
            if query.terms and any(missing_terms(query, each.text) for each in pool[:nbest])
        ]
        for index, pool in zip(forced, self.system.search([queries[i] for i in forced], nbest), strict=True):
            pools[index] = pool
        pools = [pool[:nbest] for pool in pools]
        trust = self.confidence.judge(
            [text for text, pool in zip(sources, pools, strict=True) for _ in pool],
            [each for pool in pools for each in pool],
        )
        judged = zip(trust.confidence.tolist(), trust.familiarity.tolist(), strict=True)
        return [
            self._remembered_first(query, [self._finished(query, each, *next(judged)) for each in pool])
            for query, pool in zip(queries, pools, strict=True)
        ]

    def _finished(
        self, query: Query, candidate: Candidate, confidence: float, familiarity: float
    ) -> Translation:
        return Translation(
            repaired(query, candidate.text or query.text, self.policy.copy),
            candidate.scores | {"total": self.system.total(candidate), "familiarity": familiarity},
            confidence,
            familiarity < self.confidence.least_familiarity,
            tuple(candidate.alignment),
        )

    def _remembered_first(self, query: Query, ranked: list[Translation]) -> list[Translation]:
        target = self.memory.get(query.text)
        if target is None or missing_terms(query, target):
            return ranked
        scores = {"memory": 1.0, "familiarity": ranked[0].scores["familiarity"]}
        return [Translation(target, scores, alignment=(Pair(query.text, target),)), *ranked]

    def _joined(
        self, pieces: Sequence[_Piece], ranked: Sequence[list[Translation]], nbest: int
    ) -> Translation:
        """The n-th alternative of a paragraph takes the n-th of each sentence that has so many."""
        if not pieces:
            return Translation("")
        distinct: dict[str, Translation] = {}
        for rank in range(max(map(len, ranked))):
            whole = self._join(pieces, [each[min(rank, len(each) - 1)] for each in ranked])
            distinct.setdefault(whole.text, whole)
        best, *others = islice(distinct.values(), nbest)
        return Translation(**vars(best) | {"alternatives": tuple(others)}) if others else best

    def _join(self, pieces: Sequence[_Piece], parts: Sequence[Translation]) -> Translation:
        if len(pieces) == 1 and not pieces[0].before and not pieces[0].after:
            return parts[0]
        size = sum(len(piece.text) for piece in pieces)
        text, confidence = "", 0.0
        scores: dict[str, float] = {}
        for piece, part in zip(pieces, parts, strict=True):
            gap = _plain_space(piece.after)
            if piece is not pieces[-1] and gap in ("", " ") and self.source_spaced != self.target_spaced:
                gap = " " if self.target_spaced else ""
            text += _plain_space(piece.before) + part.text + gap
            share = len(piece.text) / size
            confidence += share * part.confidence
            for name, value in part.scores.items():
                scores[name] = scores.get(name, 0.0) + value * (share if name == "familiarity" else 1)
        unfamiliar = scores["familiarity"] < self.confidence.least_familiarity and any(
            p.unfamiliar for p in parts
        )
        alignment = tuple(pair for part in parts for pair in part.alignment)
        return Translation(text, scores, min(confidence, 1.0), unfamiliar, alignment)


def _plain_space(space: str) -> str:
    """Other tools take a lone CR, a form feed or U+2028 for the end of a line."""
    return "".join(char if char in "\n\t\xa0\u202f\u3000" else " " for char in space.replace("\r\n", "\n"))
