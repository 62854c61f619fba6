"""The result of translating a text, and how that of a paragraph is put together from its sentences'."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Generic, TypeVar, cast

from fewpair.common.types import Pair
from fewpair.text.layout import Piece

MARKS = ("copied", "transliterated", "guessed", "dropped")
Value = TypeVar("Value")


class _OnFirstUse(Generic[Value]):
    """A field that is worked out when read. Aligning by a network takes longer than translating."""

    def __init__(self, convert: Callable[[Any], Value]) -> None:
        self.convert = convert

    def __set_name__(self, kind: type, name: str) -> None:
        self.name = name

    def __get__(self, owner: object, kind: type | None = None) -> Value:
        if owner is None:
            return cast(Value, ())  # The field's default.
        given = vars(owner)[self.name]
        value = vars(owner)[self.name] = self.convert(given() if callable(given) else given)
        return value

    def __set__(self, owner: object, given: Iterable[Any] | Callable[[], Value]) -> None:
        vars(owner)[self.name] = given


def _all_marks(given: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    return {kind: list(given[kind]) if kind in given else [] for kind in MARKS}


@dataclass(frozen=True)
class Translation:
    """What a translator makes of one text."""

    text: str
    """The translation."""
    scores: dict[str, float] = field(default_factory=dict)
    """Each part's score, their weighted `total`, and the source's `familiarity`: its log p(x) per token."""
    confidence: float = 1.0
    """The expected quality, from 0 to 1."""
    unfamiliar: bool = False
    """The source is unlike the text that the model was trained on."""
    alignment: _OnFirstUse[tuple[Pair, ...]] = _OnFirstUse(tuple)
    """Pieces of the source and what each became, in the order of the output."""
    alternatives: tuple["Translation", ...] = ()
    """The next best translations, when `nbest` is above 1."""
    marks: _OnFirstUse[dict[str, list[str]]] = _OnFirstUse(_all_marks)
    """The source words, as written, that were "copied", "transliterated", "guessed" and "dropped"."""
    proposer: str | None = None
    """The part that proposed the text, where there are several, or "memory" for a stored translation."""
    note: str | None = None
    """What a reader should know about how this text came about."""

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
        return vars(self) | {"alignment": self.alignment, "marks": self.marks}


def joined(pieces: Sequence[Piece], parts: Sequence[Translation]) -> Translation:
    """Scores add up. Confidence, familiarity and the vote on `unfamiliar` are weighted by length."""
    if len(pieces) == 1 and not pieces[0].before and not pieces[0].after:
        return parts[0]
    size = sum(len(piece.text) for piece in pieces)
    text = "".join(piece.before + part.text + piece.after for piece, part in zip(pieces, parts, strict=True))
    if not size:
        return Translation(text)
    confidence, unfamiliar = 0.0, 0.0
    scores: dict[str, float] = {}
    for piece, part in zip(pieces, parts, strict=True):
        share = len(piece.text) / size
        confidence += share * part.confidence
        unfamiliar += share * part.unfamiliar
        for name, value in part.scores.items():
            scores[name] = scores.get(name, 0.0) + value * (share if name == "familiarity" else 1)
    return Translation(
        text,
        scores,
        min(confidence, 1.0),
        unfamiliar > 0.5,
        alignment=lambda: tuple(pair for part in parts for pair in part.alignment),
        marks=lambda: {kind: [word for part in parts for word in part.marks[kind]] for kind in MARKS},
        proposer=_distinct(", ", (part.proposer for part in parts)),
        note=_distinct(" ", (part.note for part in parts)),
    )


def _distinct(separator: str, values: Iterable[str | None]) -> str | None:
    return separator.join(dict.fromkeys(filter(None, values))) or None


def respelled(
    translation: Translation, source: Callable[[str], str], target: Callable[[str], str]
) -> Translation:
    """With the words of its alignment and marks as they are written, and not as the model saw them."""
    return replace(
        translation,
        alignment=lambda: tuple(
            pair for ours, theirs in translation.alignment if any(pair := Pair(source(ours), target(theirs)))
        ),
        marks=lambda: {
            kind: list(filter(None, map(source, words))) for kind, words in translation.marks.items()
        },
    )
