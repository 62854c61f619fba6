"""The review of a translator's drafts."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, islice
from pathlib import Path
from threading import Lock
from typing import Literal, NamedTuple, TypeVar, cast

import numpy as np

from fewpair.api.check import check
from fewpair.api.update import update
from fewpair.common.errors import InputError
from fewpair.common.files import Output, writing
from fewpair.common.types import Pair
from fewpair.corpus import Document
from fewpair.corpus.output import write_table
from fewpair.reviewing.concordance import Match, similar_pairs, uses_of
from fewpair.reviewing.session import Review
from fewpair.reviewing.store import Decision, Status, Store
from fewpair.translation.check import CheckedPair
from fewpair.translation.result import Translation
from fewpair.translation.translator import Translator

Side = TypeVar("Side")
Filter = Literal["all", "unconfirmed", "doubtful", "marked", "confirmed"]

BATCH = 100  # Other threads get their turn between batches of drafts.
MAX_SCANNED = 300  # Drafts that one call makes for a filter on drafts.
DOUBTFUL_SHARE = 0.25


@dataclass(frozen=True)
class Segment:
    position: int
    key: str
    """Its place in the file's own terms, such as "GEN 1:3" or "menu.open"."""
    source: str
    text: str
    """The user's text, or else the draft's."""
    status: Status
    version: int
    draft: Translation
    """What the model makes of the source now."""


class Page(NamedTuple):
    segments: list[Segment]
    next: int | None
    """The position to go on from, or None at the end of the file."""


class Entry(NamedTuple):
    """What is known of a word."""

    translations: list[tuple[str, float]]
    uses: list[Pair]


class TranslationReview(Review[Translator]):
    """Drafts are made when they are asked for, by a model that has learned each confirmed segment."""

    def __init__(
        self, model: Translator, file: Path, document: Document, store: Store, reverse: bool
    ) -> None:
        self._document, self._texts, self._reverse = document, document.texts, reverse
        self._names = document.keys
        self.languages = self._oriented(model.source_lang, model.target_lang)
        self._drafts: dict[int, Translation] = {}
        self._drafted_by: Translator | None = None
        self._shown: dict[int, str] = {}
        self._judge, self._check_lock = _turned_round(model) if reverse else model, Lock()
        super().__init__(
            model, file, document.texts, store, "reverse translations" if reverse else "translations"
        )

    def segments_at(self, positions: Sequence[int]) -> list[Segment]:
        """The segments at these positions, with their present drafts."""
        with self._lock:
            segments = []
            for position, draft in zip(positions, self._drafted(positions), strict=True):
                state = self._state(position)
                text = draft.text if state.status == "draft" else state.answer
                if state.status == "draft":
                    self._shown[position] = text
                key, source = self._names[position], state.key.source
                segments.append(Segment(position, key, source, text, state.status, state.version, draft))
            return segments

    def segments(self, start: int = 0, count: int = 50, *, search: str = "", show: Filter = "all") -> Page:
        """Segments in the order of the file.

        Args:
            start: The first position to look at.
            count: The most segments to return. A filter on drafts may return fewer before the end.
            search: Keep those with this text in the source, the user's text, or a draft that was shown.
            show: "doubtful" keeps open segments whose drafts are among the least confident quarter, and
                "marked" those whose drafts have guessed, copied, transliterated or dropped words.
        """
        with self._lock:
            positions = self._matching(start, search, show)
            if show == "doubtful":
                chosen = self._scan(positions, count, self._is_doubtful)
            elif show == "marked":
                chosen = self._scan(positions, count, lambda draft: any(draft.marks.values()))
            else:
                chosen = list(islice(positions, count))
            return Page(self.segments_at(chosen), next(positions, None))

    def edit(self, position: int, text: str, version: int | None = None) -> int:
        """Keep the user's unfinished text. No draft replaces it, and the model does not learn from it."""
        with self._lock:
            return self._decide(position, "edited", text, None, version)

    def confirm(self, position: int, text: str, version: int | None = None) -> int:
        """Keep the translation of a segment, and teach it to the model."""
        if not text.strip():
            raise InputError("The translation is empty. Type one before you confirm it.")
        if position in self._keys and not self._document.accepts(position, text):
            raise InputError("The translation must have the source's tags, in their order.")
        with self._lock:
            return self._decide(position, "confirmed", text, self._shown.get(position), version)

    def discard(self, position: int, version: int | None = None) -> int:
        """Give a segment back to the model's draft. `undo` brings the user's text back."""
        with self._lock:
            return self._decide(position, "draft", None, None, version)

    def complete(self, position: int, prefix: str) -> str:
        """The rest of the best translation that starts with `prefix`."""
        with self._lock:
            return self.model.complete(self._key(position).source, prefix, reverse=self._reverse)

    def check(self, position: int, text: str) -> CheckedPair:
        """What `fewpair.check` finds in a translation, by a model that has not been taught it."""
        with self._check_lock:  # The first check takes seconds, and must not hold up drafts or saving.
            return cast(CheckedPair, check(self._judge, [(self._key(position).source, text)])[0])

    def similar(self, position: int) -> list[Match]:
        """Training pairs and other confirmed segments whose sources are like that of a segment."""
        with self._lock:
            return similar_pairs(self._pairs(without=position), self._key(position).source)

    def look_up(self, word: str) -> Entry:
        """A source word's translations with their probabilities, and its uses in the pairs."""
        word = unicodedata.normalize("NFC", word.strip())
        with self._lock:
            translations = self.model.translations_of(word, reverse=self._reverse)
            return Entry(list(translations), uses_of(self._pairs(), word))

    def export_file(self, output: Output) -> None:
        """Write the file in its own format, with the user's texts, and the latest drafts elsewhere."""
        output, positions = self._checked(output), list(self._keys)
        texts: list[str | None] = [None] * len(self._texts)
        confirmed = set()
        for start in range(0, len(positions), BATCH):
            for segment in self.segments_at(positions[start : start + BATCH]):
                texts[segment.position] = segment.text
                if segment.status == "confirmed":
                    confirmed.add(segment.position)
        if broken := [n + 1 for n in positions if not self._document.accepts(n, texts[n] or "")]:
            self._notify(
                f"The export keeps the source of segments whose translations lack its tags ({len(broken):,} "
                f"of them, first segment {broken[0]:,})."
            )
        with writing(output) as stream:
            stream.write(self._document.with_translations(texts, confirmed=confirmed))

    def export_confirmed(self, output: Output) -> None:
        """Write the confirmed pairs, as TMX or as a table, by the ending of the name."""
        with self._lock:
            rows = [(each.key.source, each.answer) for each in self._confirmed()]
        names = [self.languages[0] or "source", self.languages[1] or "target"]
        write_table(names, rows, self._checked(output))

    def _taught(self, model: Translator, decisions: Sequence[Decision]) -> Translator:
        pairs = [self._oriented(each.key.source, each.answer) for each in decisions]
        return cast(Translator, update(model, pairs=pairs, incremental=True))

    def _was_typed(self, decision: Decision) -> bool:
        return decision.status == "confirmed" and decision.answer != decision.proposal

    def _oriented(self, first: Side, second: Side) -> tuple[Side, Side]:
        return (second, first) if self._reverse else (first, second)

    def _pairs(self, without: int | None = None) -> dict[str, str]:
        pairs = dict(self._oriented(*pair) for pair in self._original.pairs)
        confirmed = (each for each in self._confirmed() if without is None or each.key != self._keys[without])
        return pairs | {each.key.source: each.answer for each in confirmed}

    def _drafted(self, positions: Sequence[int]) -> list[Translation]:
        if self._drafted_by is not self.model:
            self._drafts, self._drafted_by = {}, self.model
        missing = [position for position in positions if position not in self._drafts]
        drafts = self.model.translate([self._key(each).source for each in missing], reverse=self._reverse)
        self._drafts.update(zip(missing, drafts, strict=True))
        return [self._drafts[position] for position in positions]

    def _matching(self, start: int, search: str, show: Filter) -> Iterator[int]:
        wanted = _folded(search.strip())
        for position in range(max(start, 0), len(self._texts)):
            if position not in self._keys:
                continue
            state = self._state(position)
            if show != "all" and (state.status == "confirmed") != (show == "confirmed"):
                continue
            text = self._shown.get(position, "") if state.status == "draft" else state.answer
            if not wanted or wanted in _folded(state.key.source) or wanted in _folded(text):
                yield position

    def _scan(self, positions: Iterator[int], count: int, fits: Callable[[Translation], bool]) -> list[int]:
        found: list[int] = []
        scanned = 0
        while scanned < MAX_SCANNED and (batch := list(islice(positions, count - len(found)))):
            scanned += len(batch)
            found += compress(batch, map(fits, self._drafted(batch)))
        return found

    def _is_doubtful(self, draft: Translation) -> bool:
        return draft.confidence < 1 and draft.confidence <= self._doubt_threshold

    @cached_property
    def _doubt_threshold(self) -> float:
        """It is fixed by the first model, so that doubtful segments grow fewer as the model learns."""
        sample = np.random.default_rng(0).permutation(list(self._keys))[:BATCH].tolist()
        drafts = self._original.translate([self._texts[each] for each in sample], reverse=self._reverse)
        return float(np.quantile([each.confidence for each in drafts], DOUBTFUL_SHARE))


def _turned_round(model: Translator) -> Translator:
    """A model whose forward direction is the other's reverse."""
    pairs, dev = ([pair[::-1] for pair in each] for each in (model.pairs, model.dev))
    return Translator(model.direction(reverse=True), model.forward, pairs, dev, {})


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
