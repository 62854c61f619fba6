"""Judges any proposer's candidates by their words and their protected spans."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from fewpair.common.types import Link, Mark, Pair, Query
from fewpair.phrase_based.word_aligner import MIN_SIMILARITY, Comparison, WordAligner
from fewpair.scoring.overlap import plain_words
from fewpair.scoring.protocols import Candidate
from fewpair.scoring.system import System
from fewpair.text.spelling import name_similarity
from fewpair.translation.checking.differences import MIN_EXPLAINED, spans_in


@dataclass(eq=False)
class Aligned:
    """All candidates of a system, with their words aligned to the source's.

    That gives two features: the source words that are explained, and minus the output words that should have
    a source and lack one. It also gives links to the candidates that have none.
    """

    system: System
    aligner: WordAligner

    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        pools = self.system.search(queries, count)
        pairs = [
            Pair(query.text, each.text) for query, pool in zip(queries, pools, strict=True) for each in pool
        ]
        candidates = [each for pool in pools for each in pool]
        for candidate, comparison in zip(candidates, self.aligner.compare(pairs), strict=True):
            candidate.scores |= coverage(comparison)
            if candidate.align is tuple:
                candidate.align = partial(marked_links, comparison)
        return pools

    def children(self) -> Iterable[object]:
        return [self.system, self.aligner]

    def with_children(self, change: Callable[[Any], Any]) -> Self:
        return replace(self, system=change(self.system), aligner=change(self.aligner))


@dataclass(eq=False)
class ChangedSpans:
    """Minus the number of protected spans that a candidate loses or invents. 3,5 and 3.5 are one number."""

    kinds: list[str]

    def rescore(self, pairs: Sequence[Pair]) -> list[float]:
        spans = ((spans_in(source, self.kinds), spans_in(target, self.kinds)) for source, target in pairs)
        return [-float((wanted - found).total() + (found - wanted).total()) for wanted, found in spans]


@dataclass(eq=False)
class WordCount:
    def rescore(self, pairs: Sequence[Pair]) -> list[float]:
        return [float(len(plain_words(target))) for _, target in pairs]


def coverage(found: Comparison) -> dict[str, float]:
    return {"explained": float(found.source.explained.sum()), "unsourced": -float(found.target.missed.sum())}


def marked_links(found: Comparison) -> list[Link]:
    """Each source word that the pairs lack is copied, transliterated, or else the large model's guess."""
    source, target = found.source, found.target.words
    dropped = source.unexplained()
    links: list[Link] = []
    for at, (key, origin) in enumerate(zip(source.words.keys, source.words.spans, strict=True)):
        mark: Mark | None = "guessed"
        if source.words.stretch(at, at + 1) in dropped:
            mark = "dropped"
        elif source.uses[at] >= 1:
            mark = None
        elif key in target.keys:
            mark = "copied"
        elif source.explained[at] > MIN_EXPLAINED and _is_respelled(
            key, target.keys[found.links[at].argmax()]
        ):
            mark = "transliterated"
        places = [] if mark == "dropped" else [target.spans[each] for each in found.words_for(at)]
        done = links[-1].output[1] if links else 0
        links += [Link(origin, place, mark) for place in places or [(done, done)]]
    return links


def _is_respelled(word: str, written: str) -> bool:
    """It sounds alike, in another script."""
    return set(word).isdisjoint(written) and bool(name_similarity([word], [written])[0] > MIN_SIMILARITY)
