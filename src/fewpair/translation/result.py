"""The result of translating a text, and how that of a paragraph is put together from its sentences'."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from fewpair.common.types import Pair


class _OnFirstUse:
    """A field that becomes a tuple when read. Aligning by a network takes longer than translating."""

    def __get__(self, owner: object, kind: type | None = None) -> tuple[Pair, ...]:
        if owner is None:
            return ()
        pairs = vars(owner)["alignment"] = tuple(vars(owner)["alignment"])
        return pairs

    def __set__(self, owner: object, pairs: Iterable[Pair]) -> None:
        vars(owner)["alignment"] = pairs


@dataclass(frozen=True)
class Translation:
    text: str
    scores: dict[str, float] = field(default_factory=dict)
    """Each part's score, their weighted `total`, and the source's `familiarity`: its log p(x) per token."""
    confidence: float = 1.0
    """The expected quality, from 0 to 1."""
    unfamiliar: bool = False
    """The source is unlike the text that the model was trained on."""
    alignment: _OnFirstUse = _OnFirstUse()
    """Pieces of the source and what each became, in the order of the output."""
    alternatives: tuple["Translation", ...] = ()
    """The next best translations, when `nbest` is above 1."""

    def as_json(self, with_alternatives: bool = False) -> dict[str, Any]:
        """The fields as JSON values, as `fewpair translate --json` prints them.

        Args:
            with_alternatives: Whether to add the key `alternatives`, even if there are none.
        """
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "alternatives"}
        if with_alternatives:
            values["alternatives"] = [each.as_json() for each in self.alternatives]
        return values

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"alignment": self.alignment}


@dataclass(frozen=True)
class _Alignments:
    parts: Sequence[Translation]

    def __iter__(self) -> Iterator[Pair]:
        return (pair for part in self.parts for pair in part.alignment)


class Piece(NamedTuple):
    """A sentence, and the white space that the output has around it."""

    before: str
    text: str
    after: str

    @classmethod
    def of(cls, text: str) -> "Piece":
        core, start = text.strip(), len(text) - len(text.lstrip())
        return cls(_plain_space(text[:start]), core, _plain_space(text[start + len(core) :]))


def joined(pieces: Sequence[Piece], parts: Sequence[Translation]) -> Translation:
    """Scores add up. Confidence, familiarity and the vote on `unfamiliar` are weighted by length."""
    if len(pieces) == 1 and not pieces[0].before and not pieces[0].after:
        return parts[0]
    size = sum(len(piece.text) for piece in pieces)
    text, confidence, unfamiliar = "", 0.0, 0.0
    scores: dict[str, float] = {}
    for piece, part in zip(pieces, parts, strict=True):
        share = len(piece.text) / size
        text += piece.before + part.text + piece.after
        confidence += share * part.confidence
        unfamiliar += share * part.unfamiliar
        for name, value in part.scores.items():
            scores[name] = scores.get(name, 0.0) + value * (share if name == "familiarity" else 1)
    return Translation(text, scores, min(confidence, 1.0), unfamiliar > 0.5, _Alignments(parts))


def _plain_space(space: str) -> str:
    """Other tools take a lone CR, a form feed or U+2028 for the end of a line."""
    return space and "".join(
        char if char in "\n\t\xa0\u202f\u3000" else " " for char in space.replace("\r\n", "\n")
    )
