"""Bayes' rule for outputs that anyone proposed: `Translator.score` and `Translator.rerank`.

Each role is played by the model's own part, if it has one that can score any text. A phrase table cannot,
so there the word aligner of the pairs gives the direct model and the channel.
"""

import math
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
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
Weights = Mapping[str, float]

# The names that each score goes by inside a system. The first that it has is used.
OWN_NAMES = {
    "direct": ("pretrained_direct", "neural_direct"),
    "channel": ("pretrained_channel", "neural_channel"),
    "language_model": ("neural_language", "language_model"),
    "length": ("neural_length", "words"),
}
# For a model without a network. They were set on dev pairs by benchmarks/rerank.py.
WEIGHTS = {
    "direct": 0.0,
    "channel": 0.65,
    "language_model": 0.1,
    "length": 1.6,
    "explained": 0.0,
    "unsourced": 2.5,
    "changed_spans": 1.5,
    "agreement": 34.0,
}


class Rescoring:
    """The parts of one direction. It must not hold the model, which is its key in `_made`."""

    def __init__(self, model: Translator, reverse: bool) -> None:
        direction, self._reverse = model.direction(reverse), reverse
        pairs = [Pair(*pair) for pair in model.pairs] or _word_pairs(model.forward)
        self._in_letters = Profile.of([source for source, _ in pairs]).single_words and (
            bool(model.pairs) or all(len(source) == 1 for source, _ in pairs)
        )
        if model.checker:
            self._aligner = model.checker.model.aligner
        else:
            self._aligner = WordAligner.learn(list(map(self._units, pairs)), dictionary_of(model))
        self.parts, self.weights = _own_parts(direction.system)
        self.parts["changed_spans"] = ChangedSpans(sorted(direction.policy.copy))
        if "language_model" not in self.parts:
            self.parts["language_model"] = self._language(model, [target for _, target in pairs])

    def compare(self, pairs: Sequence[Pair]) -> Iterator[tuple[Comparison, dict[str, float]]]:
        """Each with the scores that the word links give."""
        size, way = self._aligner.source_counts.sum(), -1 if self._reverse else 1
        for found in self._aligner.compare([self._units(pair[::way]) for pair in pairs]):
            found = Comparison(found.target, found.source, found.links.T) if self._reverse else found
            direct, channel = (_log_probability(side, size) for side in (found.target, found.source))
            scores = {"direct": direct, "channel": channel, "length": float(len(found.target.uses))}
            yield found, scores | coverage(found)

    def _language(self, model: Translator, lines: list[str]) -> LanguageModel:
        direction = model.direction(self._reverse)
        for part in parts_of(direction.system, SearchesWithLanguageModel):
            return part.language_model
        if opposite := model.forward if self._reverse else model.backward:
            return opposite.confidence.source_model
        unit: Any = "word" if direction.target_spaced and not self._in_letters else "char"
        return learn_language_model(learn_tokeniser(lines, unit, []), lines, order=3)

    def _units(self, pair: Sequence[str]) -> Pair:
        return Pair(*(map(" ".join, pair) if self._in_letters else pair))


_made: WeakKeyDictionary[Translator, dict[bool, Rescoring]] = WeakKeyDictionary()


def judged(
    model: Translator, given: list[Sequence[str]], reverse: bool, weights: Weights, scorers: Scorers
) -> list[Translation]:
    """Each pair's target, with its scores. Nothing is sent to a chat server."""
    _check(weights, {*WEIGHTS, *scorers})
    if not (pairs := _cleaned(given)):
        return []
    made = _made.setdefault(model, {})
    rescoring = made[reverse] = made.get(reverse) or Rescoring(model, reverse)
    weights = (
        rescoring.weights | {name: rescoring.weights.get(name) or 1.0 for name in scorers} | dict(weights)
    )
    sources, targets = zip(*pairs, strict=True)
    llm = "off" if model.record["options"].get("llm_model") else None
    drafts = model.translate(sources, reverse=reverse, llm=llm)
    columns = {"agreement": METRICS["chrf"].of_each(targets, [each.text for each in drafts])}
    for name, scorer in {**{name: part.rescore for name, part in rescoring.parts.items()}, **scorers}.items():
        columns[name] = np.array(list(scorer(pairs)), float)
        if columns[name].shape != (len(pairs),) or np.isnan(columns[name]).any():
            raise InputError(f"The scorer '{name}' must return one number for each pair.")
    results = []
    for at, (found, scores) in enumerate(rescoring.compare(pairs)):
        scores |= {name: float(column[at]) for name, column in columns.items()}
        scores["total"] = sum(weight * scores[name] for name, weight in weights.items() if weight)
        source, text = given[at]
        is_as_given = (found.source.words.text, found.target.words.text) == (source, text)
        align: Any = partial(marked_links, found) if is_as_given else tuple
        whole = Translation(text, scores, unfamiliar=drafts[at].unfamiliar)
        results.append(Joined(source, text, [whole], [1], align).translation())
    return results


def ranked(candidates: list[Translation]) -> list[Translation]:
    """The best first, each with its share of the probability as its confidence."""
    totals = np.array([each.scores["total"] for each in candidates])
    shares = np.exp(totals - np.logaddexp.reduce(totals)).tolist()
    return [replace(candidates[at], confidence=shares[at]) for at in np.argsort(-totals, kind="stable")]


def with_weights(direction: Direction, weights: Weights) -> Direction:
    """A system inside another searches with weights of its own, so all that have a name get the new one."""
    _check(weights, {name for system in parts_of(direction.system, System) for name in system.weights})

    def changed(system: System) -> System:
        return replace(system, weights={name: weights.get(name, old) for name, old in system.weights.items()})

    return replace(direction, system=with_parts(direction.system, System, changed))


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


def _cleaned(given: Iterable[Sequence[str]]) -> list[Pair]:
    pairs = []
    for number, pair in enumerate(given, 1):
        if not (isinstance(pair, tuple | list) and len(pair) == 2 and all(isinstance(x, str) for x in pair)):
            raise InputError(f"Pair {number} is {pair!r:.80}, and not a source with its translation.")
        pairs.append(Pair(*(unicodedata.normalize("NFC", side) for side in pair)))
    refuse_long_pairs(pairs)
    return pairs


def _check(weights: Weights, names: set[str]) -> None:
    for name, weight in weights.items():
        if name not in names:
            raise InputError(f"There is no score named '{name}'. There are {', '.join(sorted(names))}.")
        if not (isinstance(weight, int | float) and math.isfinite(weight)):
            raise InputError(f"The weight of '{name}' must be a finite number, not {weight!r}.")
