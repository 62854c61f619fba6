"""A trained translator: strings in, translations out."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from fewpair import store
from fewpair.direction import Direction
from fewpair.errors import InputError
from fewpair.files import PathLike
from fewpair.models.style import STYLE_FEATURES
from fewpair.search.system import MOST_CANDIDATES
from fewpair.text.glossary import Glossary
from fewpair.translation import Translation

BATCH = 2000
STRONGEST = 100


@dataclass(eq=False)
class Translator:
    """Made by `fewpair.train` or `fewpair.load`. Its fields are internal."""

    forward: Direction
    backward: Direction | None
    pairs: list[list[str]]
    """The pairs that it was trained on, which an update needs."""
    dev: list[list[str]]
    record: dict[str, Any]
    """How it was trained, on what, and how well it did."""

    @property
    def source_lang(self) -> str | None:
        return self.record.get("source_lang")

    @property
    def target_lang(self) -> str | None:
        return self.record.get("target_lang")

    def translate(
        self,
        texts: Iterable[str],
        *,
        reverse: bool = False,
        nbest: int = 1,
        glossary: PathLike | Mapping[str, str] | Iterable[tuple[str, str]] | None = None,
        strength: float = 1.0,
    ) -> list[Translation]:
        """One translation for each text. `glossary` maps terms of the input to what they must become.

        For a change of style, a `strength` above 1 changes more and keeps less.
        """
        if isinstance(texts, str):
            raise InputError("translate takes a list of texts. For one text, write translate([text]).")
        if not 0 < nbest <= MOST_CANDIDATES:
            raise InputError(f"nbest must be from 1 to {MOST_CANDIDATES}, not {nbest}.")
        texts = list(texts)
        for number, text in enumerate(texts, 1):
            if not isinstance(text, str):
                raise InputError(f"Text {number} is {text!r}, not a string.")
        direction = _with_strength(self.direction(reverse), strength)
        terms = None if glossary is None else _glossary(glossary, direction.source_spaced)
        batches = (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))
        return [each for batch in batches for each in direction.translate(batch, nbest, terms)]

    def save(self, folder: PathLike) -> None:
        """Write the model to a folder that is new, empty or holds an older model."""
        store.save(self, folder)

    def describe(self) -> dict[str, Any]:
        """What the model holds, as JSON values."""
        directions = {"forward": self.forward, "backward": self.backward}
        return {
            "kind": "translator",
            **self.record,
            "policy": asdict(self.forward.policy),
            "weights": {name: each.system.weights for name, each in directions.items() if each},
        }

    def direction(self, reverse: bool) -> Direction:
        """Internal, like the fields."""
        if not reverse:
            return self.forward
        if self.backward is None:
            raise InputError(
                f"This model (method {self.record['method']}) translates one way only. "
                "Train with --method auto or counts to get both."
            )
        return self.backward


def _with_strength(direction: Direction, strength: float) -> Direction:
    if strength == 1:
        return direction
    if not 0 <= strength <= STRONGEST:
        raise InputError(f"strength must be from 0 to {STRONGEST}, not {strength}.")
    if not direction.system.weights.keys() >= set(STYLE_FEATURES):
        raise InputError("--strength is for a model that changes style, and this one does not.")
    return replace(direction, system=direction.system.scaled(STYLE_FEATURES, strength))


def _glossary(entries: PathLike | Mapping[str, str] | Iterable[tuple[str, str]], spaced: bool) -> Glossary:
    if isinstance(entries, str | os.PathLike):
        from fewpair.corpus import read_pairs

        entries = read_pairs(entries).items
    return Glossary(entries.items() if isinstance(entries, Mapping) else entries, spaced)
