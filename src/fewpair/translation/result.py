"""The result of translating a text, and how that of a paragraph is put together from its sentences'."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, get_args

from fewpair.common.types import Link, Mark, Pair
from fewpair.text.restoring.links import aligned_pieces
from fewpair.text.scripts import without_invisibles

MARKS: tuple[Mark, ...] = get_args(Mark)


class _Deferred:
    """Holds what works out the fields of a translation that have not been read yet."""

    __slots__ = ("_details",)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name not in self.__dataclass_fields__:
                raise AttributeError(f"'Translation' object has no attribute '{name}'")
            value = getattr(self._details, name)
            object.__setattr__(self, name, value)
            return value


@dataclass(frozen=True, slots=True)
class Translation(_Deferred):
    """What a translator makes of one text."""

    text: str
    """The translation."""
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
    marks: dict[str, list[str]] = field(default_factory=lambda: {kind: [] for kind in MARKS})
    """The source words, as written, that were "copied", "transliterated", "guessed" and "dropped", and
    those that the output has "negated" though the source has no negation."""
    proposer: str | None = None
    """The part that proposed the text, where there are several, or "memory" for a stored translation."""
    note: str | None = None
    """What a reader should know about how this text came about."""
    links: tuple[Link, ...] = ()
    """The alignment and the marks by position: the offsets of a `source` word, those of an `output` word
    that it became, and its `mark`."""

    def as_json(self, with_alternatives: bool = False) -> dict[str, Any]:
        """The fields as JSON values, as `fewpair translate --json` prints them.

        Args:
            with_alternatives: Whether to add the key `alternatives`, even if there are none.
        """
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "alternatives"}
        values["links"] = [{"source": one, "output": other, "mark": mark} for one, other, mark in self.links]
        if with_alternatives:
            values["alternatives"] = [each.as_json() for each in self.alternatives]
        return values


class Details:
    """Works out a translation's fields when they are read. Most callers want only its text, and the rest
    would take longer than translating."""

    source: str
    text: str
    links: tuple[Link, ...]
    alternatives: tuple[Translation, ...] = ()

    def translation(self) -> Translation:
        made = object.__new__(Translation)
        object.__setattr__(made, "text", self.text)
        object.__setattr__(made, "_details", self)
        return made

    @property
    def alignment(self) -> tuple[Pair, ...]:
        pieces = aligned_pieces(self.source, self.text, self.links)
        return tuple(pieces if _tidy(self.source) == self.source else (Pair(_tidy(a), b) for a, b in pieces))

    @property
    def marks(self) -> dict[str, list[str]]:
        marked = sorted({(link.source, link.mark) for link in self.links if link.mark})
        return {
            kind: [_tidy(self.source[slice(*at)]) for at, mark in marked if mark == kind] for kind in MARKS
        }


@dataclass(eq=False)
class Joined(Details):
    """Scores add up. Confidence, familiarity and the vote on `unfamiliar` are weighted by length."""

    source: str
    text: str
    parts: Sequence[Translation]
    lengths: Sequence[int]
    """Of the parts' sources."""
    align: Callable[[], Iterable[Link]]

    @cached_property
    def links(self) -> tuple[Link, ...]:  # type: ignore[override]
        return tuple(self.align())

    @property
    def scores(self) -> dict[str, float]:
        scores: dict[str, float] = {}
        for share, part in self._shares():
            for name, value in part.scores.items():
                scores[name] = scores.get(name, 0.0) + value * (share if name == "familiarity" else 1)
        return scores

    @property
    def confidence(self) -> float:
        return min(sum(share * part.confidence for share, part in self._shares()), 1.0) if self.parts else 1.0

    @property
    def unfamiliar(self) -> bool:
        return sum(share * part.unfamiliar for share, part in self._shares()) > 0.5

    @property
    def proposer(self) -> str | None:
        return ", ".join(dict.fromkeys(part.proposer for part in self.parts if part.proposer)) or None

    @property
    def note(self) -> str | None:
        return " ".join(dict.fromkeys(part.note for part in self.parts if part.note)) or None

    def _shares(self) -> list[tuple[float, Translation]]:
        total = sum(self.lengths)
        return [(length / total, part) for length, part in zip(self.lengths, self.parts, strict=True)]


def _tidy(written: str) -> str:
    return unicodedata.normalize("NFC", without_invisibles(written))
