"""The review of a translator's drafts."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, islice
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, cast

import numpy as np

from fewpair.common.errors import InputError
from fewpair.common.files import Output
from fewpair.common.mapped import blocks
from fewpair.common.progress import amount, listed
from fewpair.common.types import Pair
from fewpair.corpus import Document, Segmented
from fewpair.corpus.output import write_filled, write_table
from fewpair.corpus.rows import clean
from fewpair.reviewing.concordance import Match, similar_pairs, uses_of
from fewpair.reviewing.session import ConflictError, Review, as_text, lessons
from fewpair.reviewing.store import Decision, Key, Status, Store
from fewpair.reviewing.validity import filled, problem_with, without_tags
from fewpair.text.glossary import Glossary
from fewpair.translation.result import Translation
from fewpair.translation.training.inputs import Inputs
from fewpair.translation.translator import Translator
from fewpair.translation.update import add_pairs, needs_rebuilding, updated

if TYPE_CHECKING:  # The first drafts need not wait for these imports.
    from fewpair.translation.checking.check import CheckedPair
    from fewpair.translation.suggest import UnknownWord

Side = TypeVar("Side")
Filter = Literal["all", "unconfirmed", "doubtful", "marked", "confirmed"]

BATCH = 100  # Other threads get their turn between batches of drafts.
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
    rivals: list[str]
    """Texts that were written for it elsewhere at the same time. They stay until `settle` chooses."""
    earlier_source: str | None
    """The source that `text` was written for, if that has changed since. It is empty if unknown."""
    parallel: dict[str, str]
    """The source in other languages or versions, by their names."""
    note: str
    """What the file tells its translator, such as the numbers that a plural form serves."""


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
        self,
        model: Translator,
        file: Path,
        document: Document,
        store: Store,
        reverse: bool = False,
        glossary: Sequence[Pair] = (),
        parts: Sequence[str] = (),
        parallel: Mapping[str, Mapping[str, str]] = {},
        held: Mapping[int, str] = {},
    ) -> None:
        """`held` has, by position, the file's own translations that are there to be edited."""
        self._reverse, self._names, self._parallel, self._held = reverse, document.keys, parallel, held
        self._glossary: Any = Glossary(glossary, model.direction(reverse).source_spaced) if glossary else None
        self.languages = self._oriented(model.source_lang, model.target_lang)
        self._drafts: dict[int, Translation] = {}
        self._drafted_by: Translator | None = None
        self._shown: dict[int, str] = {}
        self._judge, self._slow_lock = _turned_round(model) if reverse else model, Lock()
        kind = "reverse translations" if reverse else "translations"
        super().__init__(model, file, document, store, kind, parts)
        self._earlier_sources = self._carry_over()
        self._drafts_from = [name for name in parallel if name in model.parallel and not reverse]
        if unused := [name for name in parallel if name not in self._drafts_from]:
            self._notify(
                f"The page shows {listed(unused)}, but the model was not trained to draft from that."
            )

    def segments_at(self, positions: Sequence[int]) -> list[Segment]:
        """The segments at these positions, with their present drafts."""
        with self._lock:
            return list(map(self._segment, positions, self._drafted(positions)))

    def segments(self, start: int = 0, count: int = 50, *, search: str = "", show: Filter = "all") -> Page:
        """Segments in the order of the file.

        Args:
            start: The first position to look at.
            count: The most segments to return. A filter on drafts may return fewer before the end.
            search: Keep those with this text in the source, the user's text, or a draft that was shown.
            show: "doubtful" keeps open segments whose drafts are among the least confident quarter, and
                "marked" those whose drafts have guessed, copied, transliterated or dropped words.
        """
        if count < 0:
            raise InputError(f"The count of segments cannot be {count}.")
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
        """Keep the user's unfinished text. No draft replaces it, and the model does not learn from it.

        A confirmed segment whose text is typed back to what was confirmed is confirmed again.
        """
        with self._lock:
            before = self._state(position)
            lesson = lessons(self._history).get(before.key)
            if lesson and lesson.answer == text and (before is lesson or version in (None, before.version)):
                if before is not lesson:
                    self._forget(before)
                return self._state(position).version
            return self._decide(before, "edited", as_text(text), None, version)

    def edit_beside(self, position: int, text: str) -> int:
        """After a `ConflictError`, keep this text as with `edit`, and the other one among the `rivals`."""
        with self._lock:
            before = self._state(position)
            if before.answer not in (None, as_text(text)):
                self._record(before._replace(status="rival"))
            return self.edit(position, text)

    def settle(self, position: int, text: str, version: int | None = None) -> int:
        """Choose the text of a segment that has `rivals`, and drop the others."""
        with self._lock:
            version = self.edit(position, text, version)
            for rival in [each for each in self._rivals if each.key == self._keys[position]]:
                self._forget(rival)
            return version

    def confirm(self, position: int, text: str, version: int | None = None) -> int:
        """Keep the translation of a segment, and teach it to the model.

        Raises:
            InputError: The translation is empty, has other placeholders or tags than its source, or cannot
                be written in the file's format.
        """
        with self._lock:
            before = self._state(position)
            if any(each.key == before.key for each in self._rivals):
                raise InputError("Two tabs have written different texts. Choose one of them first.")
            if problem := problem_with(*self._place_of(position), as_text(text)):
                raise InputError(problem)
            return self._decide(before, "confirmed", text, self._shown.get(position), version)

    def after_confirming(self) -> None:
        """Internal: the slow work that a page need not wait for."""
        with self._slow_lock if needs_rebuilding(self.model) else nullcontext():
            with self._lock:
                model, before = self.model, set(lessons(self._history).values())
            if needs_rebuilding(model):
                model = add_pairs(model, [], incremental=False)
                with self._lock:
                    if before.issubset(now := lessons(self._history).values()):  # None was taken back.
                        self.model = self._with_lessons(model, [each for each in now if each not in before])

    def discard(self, position: int, version: int | None = None) -> int:
        """Give a segment back to the model's draft. `undo` brings the user's text back."""
        with self._lock:
            return self._decide(self._state(position), "draft", None, None, version)

    def complete(self, position: int, prefix: str) -> str:
        """The rest of the best translation that starts with `prefix`."""
        with self._lock:
            if (draft := self._drafted([position])[0].text).startswith(prefix):
                return draft.removeprefix(prefix)
            return self.model.complete(self.key_at(position).source, prefix, reverse=self._reverse)

    def check(self, position: int, text: str) -> "CheckedPair":
        """What `fewpair.check` finds in a translation, by a model that has not been taught it."""
        from fewpair.translation.checking.check import check_pairs

        with self._slow_lock:  # The first check takes seconds, and must not hold up drafts or saving.
            return check_pairs(self._judge, [Pair(self.key_at(position).source, clean(as_text(text)))])[0]

    def similar(self, position: int) -> list[Match]:
        """Training pairs and other confirmed segments whose sources are like that of a segment."""
        with self._lock:
            return similar_pairs(self._pairs(without=position), self.key_at(position).source)

    def look_up(self, word: str) -> Entry:
        """A source word's translations with their probabilities, and its uses in the pairs."""
        word = unicodedata.normalize("NFC", word.strip())
        with self._lock:
            translations = self.model.translations_of(word, reverse=self._reverse)
            # Those of the word's stem and of corrections come on top of its own.
            total = max(1, sum(probability for _, probability in translations))
            shares = [(text, probability / total) for text, probability in translations]
            return Entry(shares, uses_of(self._pairs(), word))

    def new_words(self, positions: Sequence[int]) -> "list[UnknownWord]":
        """The words that are worth a `define` before these segments are reviewed, the commonest first."""
        from fewpair.translation.suggest import words_to_ask

        with self._lock:
            sources = [each.key.source for each in map(self._state, positions) if each.status == "draft"]
            return words_to_ask(_turned_round(self.model) if self._reverse else self.model, sources)

    def chapter_at(self, position: int, size: int = 40) -> tuple[str, list[int]]:
        """The name and the positions of a verse's chapter, or else of a stretch of `size` segments."""
        self.key_at(position)
        if chapter := _chapter(self._names[position]):
            return chapter, [each for each in self._keys if _chapter(self._names[each]) == chapter]
        start = position - position % size
        positions = [each for each in range(start, start + size) if each in self._keys]
        return f"segments {start + 1:,} to {min(start + size, self.size):,}", positions

    def define(self, word: str, translation: str) -> int:
        """Teach the model a word. It is exported with the confirmed pairs, and `undo` takes it back."""
        if not (clean(as_text(word)) and as_text(translation).strip()):
            raise InputError("Give both the word and its translation.")
        with self._lock:
            return self._record(Decision(0, Key(clean(word), -1), "confirmed", translation, translation))

    def export_file(self, output: Output) -> None:
        """Write the file in its own format, with the user's texts, and the latest drafts elsewhere.

        Raises:
            InputError: One of the user's texts cannot be written, or has a rival. Nothing is written then.
        """
        self._checked(output)
        with self._lock:
            self._require_no_rivals()
            states = map(self._state, self._keys)
            work = {self._positions[each.key]: each for each in states if (each.answer or "").strip()}
        texts: list[str | None] = [work[n].answer if n in work else None for n in range(len(self._texts))]
        for batch in blocks([position for position in self._keys if position not in work], BATCH):
            with self._lock:
                for position, draft in zip(batch, self._drafted(batch), strict=True):
                    texts[position] = draft.text
        confirmed = {position for position, each in work.items() if each.status == "confirmed"}
        as_found = {position for position, each in work.items() if not each.version}
        content, failed = filled(self._document, texts, confirmed, as_found)
        for position in sorted(work.keys() & failed)[:1]:
            problem = problem_with(self._document, position, work[position].answer) or "Change its markup."
            raise InputError(f"Your text of segment {position + 1:,} cannot be written. {problem}")
        write_filled(self._document, content, output)
        if failed:
            self._notify(
                f"The export keeps the source of {amount(len(failed), 'segment')} whose draft would damage "
                f"the file. The first is segment {failed[0] + 1:,}."
            )

    def export_confirmed(self, output: Output) -> None:
        """Write the confirmed pairs without the file's tags, as TMX or a table, by the ending of the name."""
        with self._lock:
            self._require_no_rivals()
            rows = [
                (self._without_tags(each.key, each.key.source), self._without_tags(each.key, each.answer))
                for each in self._confirmed()
            ]
        names = [self.languages[0] or "source", self.languages[1] or "target"]
        write_table(names, rows, self._checked(output))

    def _state(self, position: int) -> Decision:
        state = super()._state(position)
        if state.version or not self._held.get(position):
            return state
        return state._replace(status="edited", answer=self._held[position])

    def _segment(self, position: int, draft: Translation) -> Segment:
        (version, key, state, text, _), name = self._state(position), self._names[position]
        if (status := cast(Status, state)) == "draft":
            text = self._shown[position] = draft.text
        rivals = [each.answer for each in self._rivals if each.key == key]
        earlier = self._earlier_sources.get(key) if status == "edited" else None
        others = {title: its[name] for title, its in self._parallel.items() if its.get(name)}
        document, at = self._place_of(position)
        note = document.segments[at].note if isinstance(document, Segmented) else ""
        return Segment(position, name, key[0], text, status, version, draft, rivals, earlier, others, note)

    def _require_no_rivals(self) -> None:
        for rival in self._rivals[:1]:
            raise ConflictError(
                f"Two tabs have written different texts for segment {self._positions[rival.key] + 1:,}. "
                "Choose one of them first."
            )

    def _adopt(self, history: list[Decision]) -> None:
        super()._adopt(history)
        self._rivals = [each for each in history if each.status == "rival" and each.key in self._positions]

    def _carry_over(self) -> dict[Key, str]:
        """Keep work with its key, unconfirmed, where the source has changed. Gives the old sources."""
        keys, earlier = {key.name: key for key in self._positions if key.name}, {}
        latest = {each.key.name: each for each in self._history if each.status != "rival"}
        for name, key in keys.items():
            if name in latest and key not in self._current and latest[name].answer:
                self._record(Decision(0, key, "edited", latest[name].answer, None))
        for each in self._history:
            if each.answer and keys.get(each.key.name, each.key) != each.key:
                earlier[keys[each.key.name]] = each.key.source
        return earlier

    def _replayed(self, history: Sequence[Decision]) -> Translator:
        return self._with_lessons(self._original, list(lessons(history).values()))

    def _taught(self, decision: Decision) -> Translator:
        return self._with_lessons(self.model, [decision])

    def _with_lessons(self, model: Translator, decisions: Sequence[Decision]) -> Translator:
        pairs = [Pair(*self._oriented(each.key.source, clean(each.answer))) for each in decisions]
        return updated(model, Inputs(pairs), None, None, incremental=True) if pairs else model

    def _place_of(self, position: int) -> tuple[Document, int]:
        """The file that a segment will be written into, and its position there."""
        return self._document, position

    def _without_tags(self, key: Key, text: str) -> str:
        if key in self._positions:
            return without_tags(*self._place_of(self._positions[key]), text)
        return clean(re.sub(r"</?g+\d+/?>", "", text))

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
        self._drafts.update(zip(missing, self._drafts_of(self.model, missing), strict=True))
        return [self._drafts[position] for position in positions]

    def _drafts_of(self, model: Translator, positions: Sequence[int]) -> list[Translation]:
        sources, names = [self.key_at(each).source for each in positions], [self._names[n] for n in positions]
        parallel = {title: list(map(self._parallel[title].get, names)) for title in self._drafts_from}
        return model.translate(sources, reverse=self._reverse, glossary=self._glossary, parallel=parallel)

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
        """One call drafts one batch at most."""
        found, positions = list[int](), islice(positions, BATCH)
        while batch := list(islice(positions, count - len(found))):
            found += compress(batch, map(fits, self._drafted(batch)))
        return found

    def _is_doubtful(self, draft: Translation) -> bool:
        return draft.confidence < 1 and draft.confidence <= self._doubt_threshold

    @cached_property
    def _doubt_threshold(self) -> float:
        """It is fixed by the first model, so that doubtful segments grow fewer as the model learns."""
        sample = np.random.default_rng(0).permutation(list(self._keys))[:BATCH].tolist()
        drafts = self._drafts_of(self._original, sample)
        return float(np.quantile([each.confidence for each in drafts], DOUBTFUL_SHARE))


def _turned_round(model: Translator) -> Translator:
    """A model whose forward direction is the other's reverse."""
    pairs, dev = ([pair[::-1] for pair in each] for each in (model.pairs, model.dev))
    return Translator(model.direction(reverse=True), model.forward, pairs, dev, {})


def _chapter(name: str) -> str:
    """That of a verse or a heading, or else "". A book's titles and introduction go with its first."""
    found = re.match(r"([A-Z\d]{3}) (?:(\d+)[: ]|\\)", name)
    return f"{found[1]} {found[2] or 1}" if found else ""


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
