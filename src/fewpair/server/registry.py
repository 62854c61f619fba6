"""The models that a server holds, and which of them a request or a text calls for."""

import math
from collections.abc import Iterable, Sequence
from itertools import permutations
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import softmax

from fewpair.common.compute import Floats
from fewpair.common.errors import InputError
from fewpair.corpus.languages import language_of, languages_in_name, similarity
from fewpair.ngram.language_model import LanguageModel
from fewpair.scoring.protocols import RunsOnDevice, parts_of
from fewpair.translation.direction import Direction
from fewpair.translation.result import Translation
from fewpair.translation.translator import Translator

if TYPE_CHECKING:
    from fewpair.classification.estimator import Classifier

NATS_PER_BYTE = math.log(26)  # The cost of spelling an unknown word with random letters.


class Route(NamedTuple):
    """One direction of one translator."""

    source: str
    target: str
    name: str
    model: Translator
    reverse: bool

    @property
    def way(self) -> dict[str, Any]:
        """The arguments that choose it."""
        domains = {"source": self.source, "target": self.target} if self.model.domains else {}
        return {"reverse": self.reverse, **domains}

    @property
    def direction(self) -> Direction:
        return self.model.direction(**self.way)

    def translate(self, texts: Sequence[str], nbest: int) -> list[Translation]:
        return self.model.translate(texts, nbest=nbest, **self.way)


class ModelRegistry:
    """Finds translators by their languages, and classifiers by their names."""

    def __init__(self, models: "Iterable[tuple[str, Translator | Classifier]]") -> None:
        self.routes: list[Route] = []
        self.classifiers: dict[str, Classifier] = {}
        for name, model in models:
            if isinstance(model, Translator):
                for source, target in _directions(name, model):
                    if rival := self._exactly(source, target):
                        clash = f"{rival.name} and {name} both translate from {source} to {target}."
                        raise InputError(f"{clash} Serve them on two ports.")
                    self.routes.append(Route(source, target, name, model, reverse=False))
            elif self.classifiers.setdefault(name, model) is not model:
                raise InputError(f"Two classifiers are named {name}. Rename one folder.")
        # A model that was trained for a direction comes before the reverse of another.
        for source, target, name, model, _ in list(self.routes):
            if model.backward and not self._exactly(target, source):
                self.routes.append(Route(target, source, name, model, reverse=True))

    def route(self, source: str, target: str) -> Route:
        """`de-CH` finds `de`, if nothing fits better."""
        routes = [each for each in self.into(target) if similarity(source, each.source)]
        if not routes:
            raise self._unserved(f"from '{source}' to '{target}'")
        return max(routes, key=lambda each: _closeness(source, each.source))

    def into(self, target: str) -> list[Route]:
        """The routes into a language, the closest fit first."""
        routes = [each for each in self.routes if similarity(target, each.target)]
        if not routes:
            raise self._unserved(f"to '{target}'")
        return sorted(routes, key=lambda each: _closeness(target, each.target), reverse=True)

    def classifier(self, name: str | None) -> "Classifier":
        if name is None and len(self.classifiers) == 1:
            (name,) = self.classifiers
        if not self.classifiers:
            raise InputError("This server has no classifier.")
        if name not in self.classifiers:
            raise InputError(f"Set 'model' to one of: {', '.join(self.classifiers)}.")
        return self.classifiers[name]

    def move_to(self, device: str) -> None:
        parts = [part for route in self.routes for part in parts_of(route.direction.system, RunsOnDevice)]
        if not parts and device not in ("auto", "cpu"):
            raise InputError("These models run on the CPU: none has a part to move. Leave out --device.")
        for part in parts:
            part.move_to(device)

    def detect(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """Each text's languages with their posteriors from 0 to 100, by the p(x) of every translator."""
        models = {route.source: route.direction.confidence.source_model for route in self.routes}
        posteriors = 100 * softmax([_log_likelihoods(model, texts) for model in models.values()], axis=0)
        return [
            dict(sorted(zip(models, column, strict=True), key=lambda each: -each[1]))
            for column in posteriors.round(1).T.tolist()
        ]

    def _exactly(self, source: str, target: str) -> Route | None:
        return next((each for each in self.routes if (each.source, each.target) == (source, target)), None)

    def _unserved(self, wish: str) -> InputError:
        served = ", ".join(f"{each.source} to {each.target}" for each in self.routes) or "no translator"
        return InputError(f"No model translates {wish}. This server has {served}.")


def _closeness(wanted: str, served: str) -> tuple[int, bool]:
    """`zh` fits both Chinese scripts, and is closer to its usual one."""
    return similarity(wanted, served), language_of(wanted) == language_of(served)


def _directions(name: str, model: Translator) -> list[tuple[str, str]]:
    """A model's domains, the languages that it was trained with, or those of a name such as `de-en`."""
    if named := list(permutations(model.domains, 2)):
        return named if model.backward else named[:1]
    source, target = languages_in_name(name)
    plain = name.replace("-", ".").replace("_", ".")  # With a hyphen, the two would count as dialects.
    return [
        (model.source_lang or source or f"{plain}.source", model.target_lang or target or f"{plain}.target")
    ]


def _log_likelihoods(model: LanguageModel, texts: Sequence[str]) -> Floats:
    """An unknown word must also be spelled, or the model that knows least would win."""
    means, lengths = model.familiarity(texts)
    unknown = (
        "".join(form for form in model.tokeniser.forms(text) if form not in model.vocabulary.ids)
        for text in texts
    )
    spelling: Floats = NATS_PER_BYTE * np.array([len(each.encode()) for each in unknown])
    return means * lengths - spelling
