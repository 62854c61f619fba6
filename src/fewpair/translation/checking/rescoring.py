"""Bayes' rule for outputs that anyone proposed: `Translator.score` and `Translator.rerank`.

Each role is played by the model's own part, if it has one that can score any text. A phrase table cannot,
so there the word aligner of the pairs gives the direct model and the channel.
"""

import math
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from fewpair.common.errors import InputError
from fewpair.common.types import Pair
from fewpair.ngram.kneser_ney import learn_language_model
from fewpair.ngram.language_model import LanguageModel, SearchesWithLanguageModel
from fewpair.phrase_based.decoder.proposer import PhraseProposer
from fewpair.phrase_based.word_aligner import Comparison, Side, WordAligner
from fewpair.scoring.overlap import METRICS
from fewpair.scoring.protocols import OffersRescorers, Rescorer, parts_of, with_parts
from fewpair.scoring.system import System
from fewpair.text.profile import Profile, learn_tokeniser
from fewpair.translation.checking.check import dictionary_of, refuse_long_pairs
from fewpair.translation.checking.judging import ChangedSpans, coverage, marked_links
from fewpair.translation.direction import Direction
from fewpair.translation.result import Joined, Translation
from fewpair.translation.translator import Translator

Scorers = Mapping[str, Callable[[list[Pair]], Iterable[float]]]

# The names that each score goes by inside a system. The first that it has is used.
OWN_NAMES = {
    "direct": ("pretrained_direct", "neural_direct"),
    "channel": ("pretrained_channel", "neural_channel"),
    "language_model": ("neural_language", "language_model"),
    "length": ("neural_length", "words"),
}
# For a model without a network. They were set on dev pairs by benchmarks/rerank.py.
WEIGHTS = {
    "direct": 0.2,
    "channel": 0.2,
    "language_model": 0.3,
    "length": 2.0,
    "explained": 1.0,
    "unsourced": 0.5,
    "changed_spans": 2.0,
    "agreement": 10.0,
}


class Rescoring:
    """The parts of one direction. It must not hold the model, which is its key in `_made`."""

    def __init__(self, model: Translator, reverse: bool) -> None:
        self.direction, self._reverse = model.direction(reverse), reverse
        self._opposite = model.forward if reverse else model.backward
        self._pairs = [Pair(*pair) for pair in model.pairs] or _word_pairs(model.forward)
        self._in_letters = Profile.of([source for source, _ in self._pairs]).single_words and (
            bool(model.pairs) or all(len(source) == 1 for source, _ in self._pairs)
        )
        if model.checker:
            self._aligner = model.checker.model.aligner
        else:
            self._aligner = WordAligner.learn(list(map(self._units, self._pairs)), dictionary_of(model))
        self._own, self.weights = _own_parts(self.direction.system)

    def compare(self, pairs: Sequence[Pair]) -> list[Comparison]:
        if not self._reverse:
            return list(self._aligner.compare(list(map(self._units, pairs))))
        found = self._aligner.compare([self._units(Pair(target, source)) for source, target in pairs])
        return [Comparison(each.target, each.source, each.links.T) for each in found]

    def scores(
        self, pairs: list[Pair], drafts: Sequence[str], weights: Mapping[str, float], scorers: Scorers
    ) -> list[dict[str, float]]:
        if unknown := weights.keys() - {*WEIGHTS, *scorers}:
            raise InputError(f"There is no score named '{min(unknown)}'. There are {', '.join(WEIGHTS)}.")
        parts: dict[str, Any] = {name: part.rescore for name, part in self._parts.items()} | dict(scorers)
        columns = {name: [float(each) for each in scorer(pairs)] for name, scorer in parts.items()}
        for name, column in columns.items():
            if len(column) != len(pairs) or any(map(math.isnan, column)):
                raise InputError(f"The scorer '{name}' must return one number for each pair.")
        columns.setdefault("agreement", METRICS["chrf"].of_each([y for _, y in pairs], drafts).tolist())
        weights = self.weights | dict.fromkeys(scorers.keys() - WEIGHTS.keys(), 1.0) | _finite(weights)
        rows, size = [], self._aligner.source_counts.sum()
        for at, found in enumerate(self.compare(pairs)):
            row = {
                "direct": _log_probability(found.target, size),
                "channel": _log_probability(found.source, size),
            }
            row |= {"length": float(len(found.target.uses)), **coverage(found)}
            row |= {name: column[at] for name, column in columns.items()}
            rows.append(
                row | {"total": sum(weight * row[name] for name, weight in weights.items() if weight)}
            )
        return rows

    @cached_property
    def _parts(self) -> dict[str, Rescorer]:
        parts: dict[str, Rescorer] = {"changed_spans": ChangedSpans(sorted(self.direction.policy.copy))}
        return parts | (
            self._own if "language_model" in self._own else self._own | {"language_model": self._language()}
        )

    def _language(self) -> LanguageModel:
        for part in parts_of(self.direction.system, SearchesWithLanguageModel):
            return part.language_model
        if self._opposite:
            return self._opposite.confidence.source_model
        lines = [target for _, target in self._pairs]
        unit: Any = "word" if self.direction.target_spaced and not self._in_letters else "char"
        return learn_language_model(learn_tokeniser(lines, unit, []), lines, order=3)

    def _units(self, pair: Pair) -> Pair:
        return Pair(*map(" ".join, pair)) if self._in_letters else pair


_made: WeakKeyDictionary[Translator, dict[bool, Rescoring]] = WeakKeyDictionary()


def score(
    model: Translator,
    given: Iterable[Sequence[str]],
    reverse: bool,
    weights: Mapping[str, float],
    scorers: Scorers,
) -> list[dict[str, float]]:
    pairs = _cleaned(given)
    drafts = _drafts(model, [source for source, _ in pairs], reverse)
    rescoring = _rescoring(model, reverse)
    return rescoring.scores(pairs, [each.text for each in drafts], weights, scorers) if pairs else []


def rerank(
    model: Translator,
    source: str,
    candidates: Iterable[str],
    reverse: bool,
    weights: Mapping[str, float],
    scorers: Scorers,
) -> list[Translation]:
    if isinstance(candidates, str):
        raise InputError("rerank takes a list of candidates. For one, write rerank(source, [text]).")
    texts = list(candidates)
    if not (pairs := _cleaned((source, text) for text in texts)):
        return []
    rescoring, (draft,) = _rescoring(model, reverse), _drafts(model, [source], reverse)
    rows = rescoring.scores(pairs, [draft.text] * len(pairs), weights, scorers)
    totals = np.array([row["total"] for row in rows])
    shares = np.exp(totals - np.logaddexp.reduce(totals)).tolist()
    results = []
    for text, pair, row, share, found in zip(
        texts, pairs, rows, shares, rescoring.compare(pairs), strict=True
    ):
        is_as_given = (found.source.words.text, found.target.words.text) == pair == (source, text)
        align: Any = partial(marked_links, found) if is_as_given else tuple
        results.append(Joined(source, text, [Translation(text, row, share, draft.unfamiliar)], [1], align))
    return [results[at].translation() for at in np.argsort(-totals, kind="stable")]


def with_weights(direction: Direction, weights: Mapping[str, float]) -> Direction:
    """A system inside another searches with weights of its own, so all that have a name get the new one."""
    known = {name for system in parts_of(direction.system, System) for name in system.weights}
    if unknown := weights.keys() - known:
        raise InputError(
            f"This model has no weight named '{min(unknown)}'. It has {', '.join(sorted(known))}."
        )

    def changed(system: System) -> System:
        return replace(system, weights={name: weights.get(name, old) for name, old in system.weights.items()})

    weights = _finite(weights)
    return replace(direction, system=with_parts(direction.system, System, changed))


def _rescoring(model: Translator, reverse: bool) -> Rescoring:
    made = _made.setdefault(model, {})
    if reverse not in made:
        made[reverse] = Rescoring(model, reverse)
    return made[reverse]


def _own_parts(whole: System) -> tuple[dict[str, Rescorer], dict[str, float]]:
    """With a network as the direct model, the weights are those that training tuned."""
    parts: dict[str, Rescorer] = {}
    tuned: dict[str, float] = {}
    for system in reversed(list(parts_of(whole, System))):  # The outermost has the last word.
        parts, tuned = parts | system.rescorers, tuned | system.weights
    for proposer in parts_of(whole, OffersRescorers):
        parts = proposer.own_rescorers() | parts
    names = {role: next((each for each in own if each in parts), "") for role, own in OWN_NAMES.items()}
    own = {role: parts[name] for role, name in names.items() if name}
    if "direct" not in own:
        return own, WEIGHTS
    return own, {name: tuned.get(names.get(name, name), 0.0) for name in WEIGHTS}


def _word_pairs(direction: Direction) -> list[Pair]:
    """What a model without pairs has found words to mean. With none, only like spellings are linked."""
    tables = parts_of(direction.system, PhraseProposer)
    return [pair for table in tables for pair in table.word_translations(0.3)] or [Pair("0", "0")]


def _log_probability(side: Side, size: float) -> float:
    """Of its words given the other side's, as in IBM model 1."""
    return float(np.minimum(side.evidence + np.log(side.uses / size), 0).sum())


def _drafts(model: Translator, sources: Sequence[str], reverse: bool) -> list[Translation]:
    """Scoring sends nothing to a chat server."""
    return model.translate(
        sources, reverse=reverse, llm="off" if model.record["options"].get("llm_model") else None
    )


def _cleaned(given: Iterable[Sequence[str]]) -> list[Pair]:
    pairs = []
    for number, pair in enumerate(given, 1):
        if not (isinstance(pair, tuple | list) and len(pair) == 2 and all(isinstance(x, str) for x in pair)):
            raise InputError(f"Pair {number} is {pair!r:.80}, and not a source with its translation.")
        pairs.append(Pair(*(unicodedata.normalize("NFC", side) for side in pair)))
    refuse_long_pairs(pairs)
    return pairs


def _finite(weights: Mapping[str, float]) -> dict[str, float]:
    for name, weight in weights.items():
        if not (isinstance(weight, int | float) and math.isfinite(weight)):
            raise InputError(f"The weight of '{name}' must be a finite number, not {weight!r}.")
    return {name: float(weight) for name, weight in weights.items()}
