"""One direction of a translator: what stands between users' text and a system that scores sentences."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from numpy.random import Generator

from fewpair.common.types import Pair, Query
from fewpair.scoring.protocols import Candidate
from fewpair.scoring.sampling import draw
from fewpair.scoring.system import System
from fewpair.text.accelerators import Accelerator, without_accelerator
from fewpair.text.glossary import Glossary
from fewpair.text.policy import Policy
from fewpair.text.protected import find_spans
from fewpair.text.repair import missing_terms, repaired
from fewpair.translation.confidence import Confidence
from fewpair.translation.result import Piece, Translation, joined


@dataclass(eq=False)
class Direction:
    system: System
    policy: Policy
    confidence: Confidence
    memory: dict[str, str]
    """The commonest target of each source that was trained on."""
    source_spaced: bool
    target_spaced: bool

    def translate(
        self, texts: Sequence[str], nbest: int, glossary: Glossary | None, random: Generator | None = None
    ) -> list[Translation]:
        """With `random`, outputs are drawn."""
        prepared = [self._without_accelerator(unicodedata.normalize("NFC", text)) for text in texts]
        split = [self._pieces(text) for text, _ in prepared]
        sources = [piece.text for pieces in split for piece in pieces if piece.text]
        if random:  # A sentence that comes twice gets two draws.
            ranked = iter(self._translate_sentences(sources, nbest, glossary, random))
        else:
            distinct = list(dict.fromkeys(sources))
            found = dict(
                zip(distinct, self._translate_sentences(distinct, nbest, glossary, None), strict=True)
            )
            ranked = map(found.__getitem__, sources)
        return [
            _whole(
                pieces,
                [next(ranked) if piece.text else [Translation("")] for piece in pieces],
                accelerator,
                nbest,
            )
            for pieces, (_, accelerator) in zip(split, prepared, strict=True)
        ]

    def _without_accelerator(self, text: str) -> tuple[str, Accelerator | None]:
        applies = "placeholder" in self.policy.copy and text.strip() not in self.memory
        return without_accelerator(text) if applies else (text, None)

    def _pieces(self, text: str) -> list[Piece]:
        if not text.strip():
            return []
        *pieces, last = map(Piece.of, [text] if text.strip() in self.memory else self.policy.split(text))
        if self.source_spaced != self.target_spaced:
            gap = " " if self.target_spaced else ""
            pieces = [piece._replace(after=gap) if piece.after in ("", " ") else piece for piece in pieces]
        return [*pieces, last]

    def _translate_sentences(
        self, sources: Sequence[str], nbest: int, glossary: Glossary | None, random: Generator | None
    ) -> list[list[Translation]]:
        if not sources:
            return []
        queries = [
            Query(text, tuple(glossary.find(text, find_spans(text, self.policy.copy))) if glossary else ())
            for text in sources
        ]
        search = partial(draw, self.system, random) if random else self.system.search
        # Terms are forced only where they do not come by themselves, since forcing breaks up phrases.
        pools = search([Query(text) for text in sources], nbest)
        forced = [
            index
            for index, (query, pool) in enumerate(zip(queries, pools, strict=True))
            if query.terms and any(missing_terms(query, each.text) for each in pool[:nbest])
        ]
        for index, pool in zip(forced, search([queries[i] for i in forced], nbest), strict=True):
            pools[index] = pool
        pools = [pool[:nbest] for pool in pools]
        trust = self.confidence.judge(
            [text for text, pool in zip(sources, pools, strict=True) for _ in pool],
            [each for pool in pools for each in pool],
        )
        judged = zip(trust.confidence.tolist(), trust.familiarity.tolist(), strict=True)
        ranked = [
            [self._finished(query, each, *next(judged)) for each in pool]
            for query, pool in zip(queries, pools, strict=True)
        ]
        return ranked if random else list(map(self._remembered_first, queries, ranked))

    def _finished(
        self, query: Query, candidate: Candidate, confidence: float, familiarity: float
    ) -> Translation:
        return Translation(
            repaired(query, candidate.text or query.text, self.policy.copy),
            candidate.scores | {"total": self.system.total(candidate), "familiarity": familiarity},
            confidence,
            familiarity < self.confidence.least_familiarity,
            candidate.alignment,
            marks=candidate.marks,
            proposer=candidate.proposer,
        )

    def _remembered_first(self, query: Query, ranked: list[Translation]) -> list[Translation]:
        target = self.memory.get(query.text)
        if target is None or missing_terms(query, target):
            return ranked
        scores = {"memory": 1.0, "familiarity": ranked[0].scores["familiarity"]}
        return [
            Translation(target, scores, alignment=(Pair(query.text, target),), proposer="memory"),
            *ranked,
        ]


def _whole(
    pieces: Sequence[Piece], ranked: Sequence[list[Translation]], accelerator: Accelerator | None, nbest: int
) -> Translation:
    """The n-th alternative of a paragraph takes the n-th of each sentence that has so many."""
    if not pieces:
        return Translation("")
    distinct: dict[str, Translation] = {}
    for rank in range(max(map(len, ranked))):
        whole = joined(pieces, [each[min(rank, len(each) - 1)] for each in ranked])
        whole = replace(whole, text=accelerator.placed_in(whole.text)) if accelerator else whole
        distinct.setdefault(whole.text, whole)
    best, *others = islice(distinct.values(), nbest)
    return replace(best, alternatives=tuple(others)) if others else best
