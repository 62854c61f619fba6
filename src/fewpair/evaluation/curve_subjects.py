"""The curve of a classifier, and that of a translator."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from fewpair.classification.options import ClassifierOptions
from fewpair.classification.train import train_classifier
from fewpair.common.progress import log
from fewpair.common.types import Pair
from fewpair.corpus import Labelled, Referenced
from fewpair.evaluation import classification
from fewpair.evaluation.curve import Curve, choose_sizes, hold_out, shuffled, stratified, trace
from fewpair.scoring import metrics
from fewpair.text.profile import Profile
from fewpair.translation.translator import Translator

MIN_PAIRS = 20


@dataclass(frozen=True)
class Plan:
    sizes: Sequence[int]
    """Empty for a geometric series that ends at all the examples."""
    draws: int
    seed: int

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.draws)


def classifier_curve(
    rows: list[Labelled], unlabelled: list[str], test: list[Labelled], options: ClassifierOptions, plan: Plan
) -> Curve:
    if not test:
        rows, test = hold_out(rows, stratified, plan.seed)
    unlabelled = _without(unlabelled, {row.text for row in test})

    def measure(examples: list[Labelled], with_text: bool, seed: int) -> float:
        with _quiet():
            model = train_classifier(examples, replace(options, seed=seed), unlabelled if with_text else ())
        return classification.evaluate(model, test).accuracy

    sizes = choose_sizes(plan.sizes, len({row.label for row in rows}), len(rows))
    points = trace(rows, stratified, measure, sizes, plan.seeds, bool(unlabelled))
    return Curve("labels", "accuracy", plan.draws, len(test), points)


def translator_curve(
    pairs: list[Pair],
    texts: tuple[Sequence[str], Sequence[str]],
    test: list[Referenced],
    train: Callable[..., Translator],
    plan: Plan,
) -> Curve:
    """`texts` is the unpaired source and target text, and `train` is `fewpair.train` with its options."""
    if not test:
        pairs, held_out = hold_out(pairs, shuffled, plan.seed)
        test = [Referenced(source, (target,)) for source, target in held_out]
    sources, references = zip(*test, strict=True)
    unpaired = {
        "source_text": _without(texts[0], set(sources)) or None,
        "target_text": _without(texts[1], {text for each in references for text in each}) or None,
    }
    is_words = Profile.of([each[0] for each in references]).single_words
    metric = metrics.accuracy if is_words else metrics.chrf

    def measure(examples: list[Pair], with_text: bool, seed: int) -> float:
        with _quiet():
            model = train(examples, seed=seed, **(unpaired if with_text else {}))
        return metric([each.text for each in model.translate(sources)], references).value

    sizes = choose_sizes(plan.sizes, min(MIN_PAIRS, len(pairs)), len(pairs))
    points = trace(pairs, shuffled, measure, sizes, plan.seeds, any(unpaired.values()))
    return Curve("pairs", "accuracy" if is_words else "chrF", plan.draws, len(test), points)


def _without(texts: Sequence[str], test: set[str]) -> list[str]:
    kept = [text for text in texts if text not in test]
    if len(kept) < len(texts):
        log.info("Left out %s unpaired texts that are in the test.", f"{len(texts) - len(kept):,}")
    return kept


@contextmanager
def _quiet() -> Iterator[None]:
    """The notes of each of many runs would bury the result. Warnings still show."""
    level = log.level
    log.setLevel(max(level, logging.WARNING))
    try:
        yield
    finally:
        log.setLevel(level)
