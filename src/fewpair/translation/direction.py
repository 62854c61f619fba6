"""One direction of a translator: what stands between users' text and a system that scores sentences."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache, partial
from itertools import compress, islice
from operator import not_
from typing import TYPE_CHECKING, Any

from numpy.random import Generator

from fewpair.common.compute import CACHED_WORDS, rarely_collecting
from fewpair.common.mapped import evenly
from fewpair.common.types import Link, Pair, Query
from fewpair.scoring.overlap import plain_words
from fewpair.scoring.protocols import Candidate, HasLexicon, HasVocabulary, parts_of
from fewpair.scoring.sampling import POOL, draw
from fewpair.scoring.system import System
from fewpair.text.edits import Edited
from fewpair.text.glossary import Glossary
from fewpair.text.memory import Memory
from fewpair.text.policy import Policy
from fewpair.text.protected import hidden
from fewpair.text.restoring.assembly import assembled
from fewpair.text.restoring.capitals import restore_capitals
from fewpair.text.restoring.conventions import Conventions
from fewpair.text.restoring.draft import Draft, missing_terms
from fewpair.text.restoring.links import in_whole_words, with_negations
from fewpair.text.restoring.passes import restored, with_markup
from fewpair.text.restoring.projection import HAS_WORDS
from fewpair.text.restoring.replacements import Replacements, replace_words
from fewpair.text.sentence import Passage, Reader, Sentence, normalised
from fewpair.text.tokens.casing import Truecaser
from fewpair.translation.confidence import Confidence, Trust
from fewpair.translation.result import Details, Joined, Translation

if TYPE_CHECKING:
    from fewpair.phrase_based.mixing.mixture import Mixture
    from fewpair.translation.checking.languages import Language

TYPICAL_LINES = 100

Search = Callable[[Sequence[Query], int], list[list[Candidate]]]
Offer = tuple[Candidate, Draft]


@dataclass(eq=False)
class Direction:
    system: System
    policy: Policy
    confidence: Confidence
    memory: dict[str, str]
    """The commonest target of each source that was trained on."""
    source_spaced: bool
    target_spaced: bool
    replacements: Replacements = field(default_factory=list)
    """The words that corrections have replaced or respelt."""
    mixture: "Mixture | None" = None
    """What drafts from parallel texts too."""
    unaligned: int = 0
    """How many pairs it has learned one at a time, since its phrases were estimated."""
    languages: "Callable[[], Sequence[Language]]" = field(default_factory=lambda: tuple, init=False)
    """The negations of the source and of the target, if the translator's checker knows them."""

    def changed(self, **changes: Any) -> "Direction":
        """A copy after a few corrections. It keeps what was read off the pairs, which takes a while."""
        copy = replace(self, **changes)
        copy._reader, copy._conventions = self._reader, self._conventions
        copy._stored = self._stored.changed(copy.memory)
        return copy

    @rarely_collecting()
    def translate(
        self,
        texts: Sequence[str],
        nbest: int,
        glossary: Glossary | None,
        random: Generator | None = None,
        parallel: Sequence[Mapping[str, str]] = (),
    ) -> list[Translation]:
        """With `random`, outputs are drawn, and a sentence that comes twice gets two draws.

        `parallel` has each text's parallel texts by their names. One that has none is drafted as ever.
        """
        if self.mixture and any(parallel):
            self._mixed.languages, given = self.languages, list(filter(None, parallel))
            mixed = iter(
                self._mixed.translate(list(compress(texts, parallel)), nbest, glossary, random, given)
            )
            alone = iter(self.translate(list(compress(texts, map(not_, parallel))), nbest, glossary, random))
            return [next(mixed if its else alone) for its in parallel]
        if glossary:
            glossary.warn_of_word_list([*islice(self.memory, TYPICAL_LINES), *texts[:TYPICAL_LINES]])
        stored = cache(self._stored.find)
        sources = list(map(normalised, texts))
        analysed = [
            self._reader.read(each.text, glossary, is_whole=stored(each.text.strip()) is not None)
            for each in sources
        ]
        for passages, others in zip(analysed, parallel, strict=False):
            if others and len(passages) == 1:  # The forms of a plural differ from language to language.
                self._share_out(others, passages[0].sentences)
        sentences = [each for passages in analysed for passage in passages for each in passage.sentences]
        if random:
            offers = self._offers(sentences, nbest, partial(draw, self.system, random))
        else:
            offers = self._best_offers(sentences, nbest, stored)
        batch = _Batch(self, [offer for pool in offers for offer in pool])
        ranked = batch.translations(map(len, offers))
        return [self._whole(*each, ranked, nbest) for each in zip(texts, sources, analysed, strict=True)]

    def _share_out(self, parallel: Mapping[str, str], sentences: Sequence[Sentence]) -> None:
        """Give each sentence its part of each parallel text, which is read as the main source is."""
        from fewpair.corpus.aligned.parallel import cut_like

        for name, text in parallel.items() if sentences else ():
            read = " ".join(each.text for each in self._reader.read(normalised(text).text)[0].sentences)
            for sentence, part in zip(
                sentences, cut_like([each.text for each in sentences], read), strict=True
            ):
                sentence.parallel += ((name, part),)

    def _best_offers(
        self, sentences: Sequence[Sentence], nbest: int, stored: Callable[[str], str | None]
    ) -> list[list[Offer]]:
        """A wider search may find a better first, but asking for alternatives must not change it."""
        remembered = [self._remembered(sentence, stored) for sentence in sentences]
        new = [sentence for sentence, known in zip(sentences, remembered, strict=True) if not known]
        found = iter(self._offers(new, 1, self._search))
        offers = [known or next(found) for known in remembered]
        if nbest > 1:
            for pool, more in zip(offers, self._offers(sentences, nbest, self._search), strict=True):
                first, total = pool[0][0], self.system.total
                pool += [
                    (candidate, draft)
                    for candidate, draft in more
                    if candidate.text != first.text
                    and ("memory" in first.scores or total(candidate) <= total(first))
                ]
        return offers

    def _search(self, queries: Sequence[Query], count: int) -> list[list[Candidate]]:
        distinct = list(dict.fromkeys(queries))
        found = dict(zip(distinct, self.system.search(distinct, count), strict=True))
        # A source such as "and" may be dropped whole. Any candidate with a word is better.
        if empty := [
            query for query, pool in found.items() if not HAS_WORDS(pool[0].text) and HAS_WORDS(query.text)
        ]:
            for query, pool in zip(empty, self.system.search(empty, count + POOL), strict=True):
                found[query] = [each for each in pool if HAS_WORDS(each.text)] or pool
        return [found[query] for query in queries]

    def _offers(self, sentences: Sequence[Sentence], count: int, search: Search) -> list[list[Offer]]:
        """Terms and markup break up phrases, so a model is shown them only where it fails without."""
        offers: list[list[Offer]] = [[] for _ in sentences]
        waiting = {at: self._attempts(sentence) for at, sentence in enumerate(sentences)}
        while waiting:
            asked = {at: attempts.pop(0) for at, attempts in waiting.items()}
            pools = search(
                [query._replace(parallel=sentences[at].parallel) for at, (query, _) in asked.items()], count
            )
            for (at, (query, shown)), pool in zip(asked.items(), pools, strict=True):
                sentence, pool = sentences[at], pool[:count]
                if sentence.terms != query.terms == () and any(
                    missing_terms(sentence.query, each.text) for each in pool
                ):
                    continue
                offers[at] = [
                    (c, restored(sentence, c.text, c.align, self._conventions, shown)) for c in pool
                ]
                for _, draft in offers[at] if self.replacements else ():
                    replace_words(draft, self.replacements)
                if not (offers[at][0][1].is_misplaced and waiting[at]):
                    del waiting[at]
        return offers

    def _attempts(self, sentence: Sentence) -> list[tuple[Query, Edited | None]]:
        """The queries to try in turn. A table of phrases or glosses knows its words, and links them well."""
        if not (sentence.terms or sentence.markup):
            return [(Query(sentence.text), None)]
        last = [with_markup(sentence)] if sentence.markup else []
        if last and not self._phrase_tables:
            return list(last)
        may_come = all(
            term.target.lower() in sentence.text.lower()
            or not self._phrase_tables
            or any(table.can_write(term.target) for table in self._phrase_tables)
            for term in sentence.terms
        )
        queries = [Query(sentence.text), sentence.query] if may_come and sentence.terms else [sentence.query]
        return [*((query, None) for query in queries), *last]

    def _remembered(self, sentence: Sentence, stored: Callable[[str], str | None]) -> list[Offer]:
        """A stored translation is taken as it is, unless it lacks a term."""
        target = stored(sentence.written)
        usual = target is None and sentence.is_shouted and not sentence.markup and stored(sentence.text)
        if not (found := target or usual) or missing_terms(sentence.query, found):
            return []
        links = (Link((0, len(sentence.text)), (0, len(found))),)
        draft = Draft(sentence, Edited(found), lambda: links, self.policy.copy)
        if usual:
            restore_capitals(draft, self._conventions)
        return [(Candidate(found, {"memory": 1.0}, proposer="memory"), draft)]

    def _whole(
        self,
        written: str,
        source: Edited,
        passages: Sequence[Passage],
        ranked: Iterator[list["_OfSentence"]],
        nbest: int,
    ) -> Translation:
        """The n-th alternative of a text takes the n-th of each sentence that has so many."""
        sentences = [each for passage in passages for each in passage.sentences]
        pools = list(islice(ranked, len(sentences)))
        if not written.strip():
            return Translation("")
        distinct: dict[str, Details] = {}
        is_bare = len(sentences) == 1 and sentences[0].written == written
        for rank in range(max(map(len, pools), default=1)):
            parts = [pool[min(rank, len(pool) - 1)] for pool in pools]
            whole: Details = parts[0] if is_bare else self._joined(written, source, passages, parts)
            distinct.setdefault(whole.text, whole)
        best, *others = islice(distinct.values(), nbest)
        best.alternatives = tuple(each.translation() for each in others)
        return best.translation()

    def _joined(
        self, written: str, source: Edited, passages: Sequence[Passage], parts: Sequence["_OfSentence"]
    ) -> Joined:
        text, place = assembled(
            passages, [part.text for part in parts], self.source_spaced, self.target_spaced
        )

        def align() -> Iterator[Link]:
            links = place([part.links for part in parts])
            return (link._replace(source=source.back(*link.source)) for link in links)

        lengths = [len(part.draft.sentence.text) for part in parts]
        return Joined(written, text, [part.translation() for part in parts], lengths, align)

    @cached_property
    def is_new(self) -> Callable[[str], bool]:
        """Whether neither the pairs nor a word list had a source word. Without sentence pairs, none is."""
        counts = self.confidence.word_counts
        if not (counts and self.policy.is_prose):
            return lambda word: False
        listed = (source for part in parts_of(self.system, HasLexicon) for source, _ in part.lexicon)
        known = {*counts[0], *plain_words(" ".join(listed))}
        return lru_cache(CACHED_WORDS)(
            lambda word: word.lower() not in known and not known.issuperset(plain_words(word))
        )

    @cached_property
    def _mixed(self) -> "Direction":
        """Other versions part their sentences elsewhere, so a text is kept together."""
        assert self.mixture
        mixed = self.changed(system=self.mixture.system(self.system), mixture=None)
        mixed._reader = replace(self._reader, splits=False)
        return mixed

    @cached_property
    def _phrase_tables(self) -> list[HasVocabulary]:
        """All the proposers, if none can write a word that it has not seen."""
        limited: list[HasVocabulary] = [
            each for each in self.system.proposers.values() if isinstance(each, HasVocabulary)
        ]
        return limited if len(limited) == len(self.system.proposers) else []

    @cached_property
    def _stored(self) -> Memory:
        return Memory(self.memory)

    @cached_property
    def _reader(self) -> Reader:
        truecaser = self.confidence.source_model.tokeniser.truecaser or Truecaser({})
        sample = evenly(list(self.memory.items()))
        return Reader(self.policy, truecaser, self.source_spaced, list(map(Pair._make, sample)))

    @cached_property
    def _conventions(self) -> Conventions:
        return Conventions(self._reader.pairs, self.policy, self._reader.truecaser)


@dataclass(eq=False)
class _Batch:
    """The outputs of one call. They are judged together, when the first judgement is read."""

    direction: Direction
    offers: Sequence[Offer]

    def translations(self, counts: Iterator[int]) -> Iterator[list["_OfSentence"]]:
        """Those of each sentence."""
        first = 0
        for count in counts:
            yield [_OfSentence(self, *self.offers[at], first, at) for at in range(first, first + count)]
            first += count

    @cached_property
    def trust(self) -> Trust:
        sources = [draft.sentence.text for _, draft in self.offers]
        outputs = [replace(each, text=hidden(each.text, draft.shown_tags, "")) for each, draft in self.offers]
        trust = self.direction.confidence.judge(sources, outputs)
        for at, each in enumerate(outputs):  # The agreement among several sources tells more.
            trust.confidence[at] = min(max(each.scores.get("expected", trust.confidence[at]), 0.01), 1)
        return trust


class _OfSentence(Details):
    def __init__(self, batch: _Batch, candidate: Candidate, draft: Draft, first: int, at: int) -> None:
        self.batch, self.candidate, self.draft, self.first, self.at = batch, candidate, draft, first, at
        self.source, self.text = draft.sentence.written, draft.text
        self.proposer, self.note = candidate.proposer, candidate.note or None

    @property
    def scores(self) -> dict[str, float]:
        scores, system = self.candidate.scores, self.batch.direction.system
        total = {} if self.proposer == "memory" else {"total": system.total(self.candidate)}
        return scores | total | {"familiarity": float(self.batch.trust.familiarity[self.at])}

    @property
    def confidence(self) -> float:
        """No alternative is trusted more than one that the tuned scores put before it."""
        if self.proposer == "memory":
            return 1.0
        first = self.first + (self.batch.offers[self.first][0].proposer == "memory")
        return float(self.batch.trust.confidence[first : self.at + 1].min())

    @property
    def unfamiliar(self) -> bool:
        least = self.batch.direction.confidence.least_familiarity
        return self.proposer != "memory" and bool(self.batch.trust.familiarity[self.at] < least)

    @cached_property
    def links(self) -> tuple[Link, ...]:  # type: ignore[override]
        sentence, links = self.draft.sentence, self.draft.links()
        if self.proposer != "memory":
            source = hidden(sentence.plain, sentence.terms)
            links = in_whole_words(source, self.draft.plain, links, self.batch.direction.is_new)
            if languages := self.batch.direction.languages():
                from fewpair.translation.checking.languages import added_negations

                links = with_negations(links, added_negations(languages, sentence.text, self.draft.plain))
        if sentence.edited.steps:
            links = [Link(sentence.edited.back(*source), output, mark) for source, output, mark in links]
        return tuple(links)
