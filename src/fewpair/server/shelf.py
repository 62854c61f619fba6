"""The models that a server holds: translators by their languages, classifiers by their folders' names."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from fewpair.api.load import load
from fewpair.classification.model import ClassifierModel
from fewpair.common.errors import InputError
from fewpair.corpus.languages import language_of, likeness
from fewpair.translation.direction import Direction
from fewpair.translation.translator import Translator


class Route(NamedTuple):
    """One direction of one translator."""

    source: str
    target: str
    name: str
    model: Translator
    reverse: bool

    @property
    def direction(self) -> Direction:
        return self.model.direction(self.reverse, *self.domains)

    @property
    def domains(self) -> tuple[str | None, str | None]:
        return (self.source, self.target) if self.model.domains else (None, None)


@dataclass
class Shelf:
    routes: list[Route] = field(default_factory=list)
    classifiers: dict[str, ClassifierModel] = field(default_factory=dict)

    @classmethod
    def load(cls, folders: Iterable[Path]) -> "Shelf":
        shelf = cls()
        for folder in folders:
            name, model = folder.resolve().name, load(folder)
            if isinstance(model, Translator):
                for source, target in _ways(name, model):
                    shelf._add(Route(source, target, name, model, reverse=False))
            elif shelf.classifiers.setdefault(name, model.model_) is not model.model_:
                raise InputError(f"Two classifiers are named {name}. Rename one folder.")
        # A model that was trained for a direction comes before the reverse of another.
        for source, target, name, model, _ in list(shelf.routes):
            if model.backward and not shelf._exactly(target, source):
                shelf.routes.append(Route(target, source, name, model, reverse=True))
        return shelf

    def route(self, source: str, target: str) -> Route:
        """`de-CH` finds `de`, if nothing fits better."""
        routes = [each for each in self.into(target) if likeness(source, each.source)]
        if not routes:
            raise self._unserved(f"from '{source}' to '{target}'")
        return max(routes, key=lambda each: likeness(source, each.source))

    def into(self, target: str) -> list[Route]:
        """The closest fits first."""
        routes = [each for each in self.routes if likeness(target, each.target)]
        if not routes:
            raise self._unserved(f"to '{target}'")
        return sorted(routes, key=lambda each: -likeness(target, each.target))

    def classifier(self, name: str | None) -> ClassifierModel:
        if name is None and len(self.classifiers) == 1:
            (name,) = self.classifiers
        if not self.classifiers:
            raise InputError("This server has no classifier.")
        if name not in self.classifiers:
            raise InputError(f"Set 'model' to one of: {', '.join(self.classifiers)}.")
        return self.classifiers[name]

    def _add(self, route: Route) -> None:
        if rival := self._exactly(route.source, route.target):
            raise InputError(
                f"{rival.name} and {route.name} both translate from {route.source} to {route.target}. "
                "Serve them on two ports."
            )
        self.routes.append(route)

    def _exactly(self, source: str, target: str) -> Route | None:
        return next((each for each in self.routes if (each.source, each.target) == (source, target)), None)

    def _unserved(self, wish: str) -> InputError:
        served = ", ".join(f"{each.source} to {each.target}" for each in self.routes) or "no translator"
        return InputError(f"No model translates {wish}. This server has {served}.")


def _ways(name: str, model: Translator) -> list[tuple[str, str]]:
    named = list(permutations(model.domains, 2))
    return (named if model.backward else named[:1]) or [_languages(name, model)]


def _languages(name: str, model: Translator) -> tuple[str, str]:
    """Those that it was trained with, or else those of a folder's name such as `de-en`."""
    halves = name.split("-")
    if len(halves) != 2 or not all(map(language_of, halves)):
        # No hyphen, or the two would count as dialects of one language.
        halves = [f"{name.replace('-', '.').replace('_', '.')}.{side}" for side in ("source", "target")]
    return model.source_lang or halves[0], model.target_lang or halves[1]
