"""One direction of a translator: what stands between users' text and a system that scores sentences."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

from numpy.random import Generator

from fewpair.common.types import Pair, Query
from fewpair.scoring.protocols import Candidate, HasVocabulary
from fewpair.scoring.sampling import draw
from fewpair.scoring.system import System
from fewpair.text.accelerators import Accelerator, without_accelerator
from fewpair.text.casing import EchoedCapitals, Truecaser
from fewpair.text.glossary import Glossary
from fewpair.text.layout import Piece, pieces_of
from fewpair.text.memory import Memory
from fewpair.text.message import STAND_IN, Message
from fewpair.text.places import Places
from fewpair.text.policy import Policy, SpelledNumbers, rewrites_code
from fewpair.text.protected import find_spans, hidden, with_free_terms
from fewpair.text.punctuation import Punctuation
from fewpair.text.repair import in_capitals, missing_terms, repaired
from fewpair.text.scripts import without_invisibles
from fewpair.translation.confidence import Confidence
from fewpair.translation.result import Translation, joined, respelled

TYPICAL_LINES, TYPICAL_PAIRS = 100, 2000


class Passage(NamedTuple):
    """A whole text, or a branch of a plural in it."""

    message: Message
    pieces: list[Piece]
    accelerator: Accelerator | None


class Sentence(NamedTuple):
    written: str
    query: Query
    """What the system is asked. A text in capitals is in its usual case here."""
    is_shouted: bool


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
        if glossary:
            glossary.warn_of_word_list([*islice(self.memory, TYPICAL_LINES), *texts[:TYPICAL_LINES]])
        split = [self._passages(unicodedata.normalize("NFC", text)) for text in texts]
        sources = [
            piece.text for passages in split for each in passages for piece in each.pieces if piece.text
        ]
        if random:  # A sentence that comes twice gets two draws.
            ranked = iter(self._translate_sentences(sources, nbest, glossary, random))
        else:
            distinct = list(dict.fromkeys(sources))
            found = dict(
                zip(distinct, self._translate_sentences(distinct, nbest, glossary, None), strict=True)
            )
            ranked = map(found.__getitem__, sources)
        return [self._whole(passages, ranked, nbest) for passages in split]

    def _passages(self, text: str) -> list[Passage]:
        if not text.strip():
            return []
        if self._stored.find(text.strip()) is not None:
            return [Passage(Message(text), [Piece.of(text)], None)]
        text = without_invisibles(text)
        message = Message.of(text, self.source_spaced) if self.policy.is_prose else Message(text)
        return list(map(self._passage, message.parts()))

    def _passage(self, message: Message) -> Passage:
        if "code" not in self.policy.copy and find_spans(message.text, ["code"]) and self._hides_code:
            message.hide_code()
        text, accelerator = message.text, None
        if "placeholder" in self.policy.copy:
            text, accelerator = without_accelerator(text, self._truecaser.forms)
        *pieces, last = pieces_of(text, self.policy)
        return Passage(message, [*map(self._with_target_gap, pieces), last], accelerator)

    def _with_target_gap(self, piece: Piece) -> Piece:
        if piece.after in ("", " ") and piece.text:
            if self.source_spaced != self.target_spaced:
                return piece._replace(after=" " if self.target_spaced else "")
            if self.target_spaced and piece.ends_sentence:
                return piece._replace(after=" ")
        return piece

    def _sentence(self, text: str, glossary: Glossary | None) -> Sentence:
        spans = find_spans(text, self.policy.copy)
        terms = glossary.find(text, spans) if glossary else []
        if self._spelled_numbers:
            terms = with_free_terms(terms, self._spelled_numbers.unknown(text, self.policy.copy))
        query = Query(text, tuple(terms))
        if self.policy.is_prose and self._truecaser.is_shouted(hidden(text, spans) if spans else text):
            return Sentence(text, self._truecaser.recased(query, spans), is_shouted=True)
        return Sentence(text, query, is_shouted=False)

    def _translate_sentences(
        self, sources: Sequence[str], nbest: int, glossary: Glossary | None, random: Generator | None
    ) -> list[list[Translation]]:
        if not sources:
            return []
        sentences = [self._sentence(text, glossary) for text in sources]
        queries = [each.query for each in sentences]
        search = partial(draw, self.system, random) if random else self.system.search
        # Terms are forced only where they do not come by themselves, since forcing breaks up phrases.
        first = [query if self._has_new_term(query) else Query(query.text) for query in queries]
        pools = search(first, nbest)
        forced = [
            index
            for index, (query, pool) in enumerate(zip(queries, pools, strict=True))
            if query != first[index] and any(missing_terms(query, each.text) for each in pool[:nbest])
        ]
        for index, pool in zip(forced, search([queries[i] for i in forced], nbest), strict=True):
            pools[index] = pool
        pools = [pool[:nbest] for pool in pools]
        trust = self.confidence.judge(
            [query.text for query, pool in zip(queries, pools, strict=True) for _ in pool],
            [each for pool in pools for each in pool],
        )
        judged = zip(trust.confidence.tolist(), trust.familiarity.tolist(), strict=True)
        ranked = [
            [self._finished(sentence, each, *next(judged)) for each in pool]
            for sentence, pool in zip(sentences, pools, strict=True)
        ]
        return ranked if random else list(map(partial(self._remembered_first, glossary), sentences, ranked))

    def _has_new_term(self, query: Query) -> bool:
        """Whether a term cannot come by itself, neither written nor copied, so that trying is in vain."""
        return any(
            term.target.lower() not in query.text.lower() and not self._can_write(term.target)
            for term in query.terms
        )

    def _finished(
        self, sentence: Sentence, candidate: Candidate, confidence: float, familiarity: float
    ) -> Translation:
        query, kinds = sentence.query, self.policy.copy
        if "placeholder" not in kinds and STAND_IN.search(query.text):
            kinds = [*kinds, "placeholder"]
        text = repaired(query, candidate.text or query.text, kinds, candidate.alignment)
        if self.policy.is_prose:
            mended = self._punctuation.mended(Places(query.text, candidate.alignment), text)
            mended = self._truecaser.with_emphasis(query.text, mended, candidate.alignment)
            if EchoedCapitals.may_be_in(mended):
                mended = self._echoed_capitals.removed(query.text, mended)
            if mended != text and repaired(query, mended, kinds) == mended:
                text = mended
        if sentence.is_shouted:
            text = in_capitals(text, query, kinds, self._has_dotless_i)
        translation = Translation(
            text,
            candidate.scores | {"total": self.system.total(candidate), "familiarity": familiarity},
            confidence,
            familiarity < self.confidence.least_familiarity,
            candidate.alignment,
            marks=candidate.marks,
            proposer=candidate.proposer,
            note=candidate.note or None,
        )
        if sentence.is_shouted:
            return respelled(translation, partial(_as_in, sentence.written), partial(_as_in, text))
        return translation

    def _remembered_first(
        self, glossary: Glossary | None, sentence: Sentence, ranked: list[Translation]
    ) -> list[Translation]:
        source, query = sentence.written, sentence.query
        target = self._stored.find(source)
        if target is None and sentence.is_shouted and (usual := self._stored.find(query.text)):
            target = in_capitals(usual, query, self.policy.copy, self._has_dotless_i)
        if target is None:
            return ranked
        terms = glossary.find(source, find_spans(source, self.policy.copy)) if glossary else []
        if missing_terms(Query(source, tuple(terms)), target):
            return ranked
        scores = {"memory": 1.0, "familiarity": ranked[0].scores["familiarity"]}
        return [Translation(target, scores, alignment=(Pair(source, target),), proposer="memory"), *ranked]

    def _whole(
        self, passages: Sequence[Passage], sentences: Iterator[list[Translation]], nbest: int
    ) -> Translation:
        """The n-th alternative of a text takes the n-th of each sentence that has so many."""
        if not passages:
            return Translation("")
        ranked = [
            [next(sentences) if piece.text else [Translation("")] for piece in passage.pieces]
            for passage in passages
        ]
        message = passages[0].message
        distinct: dict[str, Translation] = {}
        for rank in range(max(len(each) for lists in ranked for each in lists)):
            parts = [
                self._joined(passage, [each[min(rank, len(each) - 1)] for each in lists])
                for passage, lists in zip(passages, ranked, strict=True)
            ]
            whole = parts[0]
            if message.kept or message.choices:
                words = [Piece("", "".join(piece.text for piece in each.pieces), "") for each in passages]
                whole = replace(joined(words, parts), text=message.filled(part.text for part in parts))
            distinct.setdefault(whole.text, whole)
        best, *others = islice(distinct.values(), nbest)
        return replace(best, alternatives=tuple(others)) if others else best

    def _joined(self, passage: Passage, parts: Sequence[Translation]) -> Translation:
        message, whole = passage.message, joined(passage.pieces, parts)
        if len(parts) > 1 and self.policy.is_prose:  # A quotation may run over several sentences.
            whole = replace(whole, text=self._punctuation.matched(message.text, whole.text))
        if passage.accelerator:
            whole = replace(whole, text=passage.accelerator.placed_in(whole.text))
        return (
            respelled(whole, message.written, message.written) if message.kept or message.choices else whole
        )

    @cached_property
    def _can_write(self) -> Callable[[str], bool]:
        proposers = self.system.proposers.values()
        limited = [each for each in proposers if isinstance(each, HasVocabulary)]
        return lambda text: len(limited) < len(proposers) or any(each.can_write(text) for each in limited)

    @cached_property
    def _stored(self) -> Memory:
        return Memory(self.memory)

    @cached_property
    def _sample(self) -> list[Pair]:
        return [
            Pair(*pair)
            for pair in islice(self.memory.items(), 0, None, 1 + len(self.memory) // TYPICAL_PAIRS)
        ]

    @cached_property
    def _punctuation(self) -> Punctuation:
        return Punctuation(self._sample, self.policy)

    @cached_property
    def _echoed_capitals(self) -> EchoedCapitals:
        return EchoedCapitals.learn(self._sample)

    @cached_property
    def _spelled_numbers(self) -> SpelledNumbers | None:
        applies = self.policy.is_prose and "number" not in self.policy.copy
        return SpelledNumbers.learn(self._sample) if applies else None

    @cached_property
    def _hides_code(self) -> bool:
        """A model that copies placeholders, but has not learned to copy code, is shown them in its place."""
        return "placeholder" in self.policy.copy and not rewrites_code(self._sample)

    @cached_property
    def _has_dotless_i(self) -> bool:
        """In Turkish and its kin, the capital of i is İ."""
        return 10 * sum("ı" in target for _, target in self._sample) > len(self._sample)

    @cached_property
    def _truecaser(self) -> Truecaser:
        return self.confidence.source_model.tokeniser.truecaser or Truecaser({})


def _as_in(shouted: str, words: str) -> str:
    return words.upper() if words.upper() in shouted else words
