"""What FLEx's and ELAN's interlinear texts share: sentences to learn from, and glosses to fill."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from fewpair.common.errors import InputError
from fewpair.corpus.formats import xml
from fewpair.corpus.formats.entries import Bilingual, Entry, Keyed
from fewpair.corpus.formats.fieldwork.toolbox import TIERS
from fewpair.corpus.rows import Grid, clean
from fewpair.corpus.segments import Draft, Segment, WithReferences
from fewpair.corpus.sources import Source


class Slot(NamedTuple):
    """A word or a morpheme with its gloss, which may be empty."""

    form: str
    gloss: str
    is_draft: bool
    node: xml.Node
    """The element that is glossed."""


class Word(NamedTuple):
    text: str
    whole: Slot | None
    morphemes: list[Slot]

    @property
    def slots(self) -> list[Slot]:
        """Those that its gloss is read from."""
        is_analysed = self.morphemes and all(each.gloss for each in self.morphemes)
        return self.morphemes if is_analysed or self.whole is None else [self.whole]

    @property
    def is_glossed(self) -> bool:
        return all(each.gloss for each in self.slots)


class Sentence(NamedTuple):
    key: str
    node: xml.Node
    words: list[Word]
    free: Slot | None
    """Its text with the free translation."""

    @property
    def text(self) -> str:
        words = " ".join("_".join(word.text.split()) for word in self.words)
        return words or (self.free.form if self.free else "")


def grid_of(source: Source, name: str, sentences: list[Sentence]) -> Grid:
    """With Toolbox's columns. Where there are no glosses, the free translation is the target.

    Of a sentence that is partly glossed, the words that a person has glossed make a row of their own.
    """
    grid = Grid(source.name, [], [], source.described(name), list(TIERS))
    has_glosses = any(word.is_glossed for sentence in sentences for word in sentence.words)
    for sentence in sentences:
        done = [
            word for word in sentence.words if all(each.gloss and not each.is_draft for each in word.slots)
        ]
        glosses = " ".join(_joined(word.slots, [each.gloss for each in word.slots]) for word in done)
        forms = [_joined(word.morphemes, [each.form for each in word.morphemes]) for word in sentence.words]
        line = source.line_of(sentence.node.start)
        free = sentence.free.gloss if sentence.free and not sentence.free.is_draft else ""
        if done and done != sentence.words:
            grid.add([sentence._replace(words=done).text, glosses, "", ""], line)
            glosses = ""
        row = [sentence.text, glosses if has_glosses else free, " ".join(forms) if all(forms) else "", free]
        grid.add(row, line)
    return grid


def _joined(slots: list[Slot], texts: list[str]) -> str:
    """As the Leipzig rules have it: `-` at an affix, `=` at a clitic, and a dot for a space."""
    joined = ""
    for index, text in enumerate(texts):
        is_clitic = index and "=" in slots[index - 1].form[-1:] + slots[index].form[:1]
        joined += ("=" if is_clitic else "-" if index else "") + (".".join(text.strip("-=").split()) or text)
    return joined


class _Words(Segment):
    def accepts(self, translation: str) -> bool:
        return len(translation.split()) == len(self.text.split())


class Interlinear(WithReferences, Bilingual):
    """Its segments are whole sentences, so that each word is glossed in its context."""

    def offer(self, sentences: list[Sentence]) -> None:
        """Those that lack a gloss, or that have no words and lack their translation."""
        entries: dict[str, Entry] = {}
        for each in sentences:
            key = f"{each.key} ({len(entries) + 1})" if each.key in entries else each.key
            start, end = each.node.start, each.node.end
            entries[key] = entry = Entry(key, start, start, end, source=each.text)
            if not all(word.is_glossed for word in each.words):
                entry.segments = [_Words.of(key, start, end, each.text, origin=each)]
            elif not each.words and each.free and clean(each.text) and not each.free.gloss:
                entry.segments = [Segment.of(key, start, end, each.text, origin=each)]
        self.hold(list(entries.values()))

    def with_entries(self, other: Keyed, keys: Collection[str]) -> str:
        """Sentences are only ever added in FLEx or ELAN."""
        if missing := [key for key in keys if key not in self.entries]:
            raise InputError(f"{self.source.name} lacks the sentence {missing[0]}. Name another output.")
        return self.text

    def fillings(self, drafts: Sequence[Draft]) -> Iterator[Slot]:
        """The empty slots with their new glosses. Morphemes get the parts of a gloss if it has as many."""
        for segment, text, state in (draft for draft in drafts if draft.state != "failed"):
            sentence = segment.origin
            glosses = [(sentence.free, text)] if not sentence.words else []
            for word, gloss in zip(sentence.words, text.split(), strict=False):
                parts = re.split("[-=]", gloss) if len(word.morphemes) > 1 else [gloss]
                if not word.is_glossed:
                    glosses += (
                        zip(word.morphemes, parts, strict=True) if len(parts) == len(word.morphemes) else ()
                    )
                    glosses.append((word.whole, gloss))
            for slot, gloss in glosses:
                if slot and not slot.gloss:
                    yield slot._replace(gloss=gloss, is_draft=state == "new")
