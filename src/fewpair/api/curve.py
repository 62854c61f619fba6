"""`fewpair.curve`."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fewpair.api.translation.train import PairData, TextData, train
from fewpair.classification.options import ClassifierOptions
from fewpair.classification.training.train import train_classifier
from fewpair.common.compute import using_threads
from fewpair.common.errors import InputError, require_extra
from fewpair.common.files import PathLike
from fewpair.common.progress import log
from fewpair.common.settings import fill
from fewpair.common.types import Pair
from fewpair.corpus import Labelled, ReadOptions, Referenced, check_output, read_labelled, read_references
from fewpair.evaluation import classification
from fewpair.evaluation.curve import Curve, choose_sizes, draw, hold_out, shuffled, stratified, trace
from fewpair.scoring import metrics
from fewpair.text.profile import Profile
from fewpair.translation.training.inputs import Inputs

MIN_PAIRS = 20


def curve(
    labelled: PairData | None = None,
    *,
    unlabelled: TextData | None = None,
    pairs: PairData | None = None,
    source_text: TextData | None = None,
    target_text: TextData | None = None,
    test: PairData | None = None,
    sizes: Sequence[int] = (),
    draws: int | None = None,
    method: str | None = None,
    prior: str | None = None,
    plot: PathLike | None = None,
    seed: int = 0,
    threads: int | None = None,
    encoding: str | None = None,
    columns: str | None = None,
) -> Curve:
    """Measure quality against the number of labels or pairs, with and without the unpaired text.

    Args:
        labelled: For a classifier, texts with labels. Like all the data, a path or a list in memory.
        unlabelled: The classifier's unlabelled text.
        pairs: For a translator, the pairs.
        source_text: The translator's unpaired source text.
        target_text: The translator's unpaired target text.
        test: What to score on. By default a fifth of the examples is held out.
        sizes: The numbers of examples to train on. By default there are four, up to all.
        draws: How many samples of each size are averaged: by default 3 of labels, or 1 of pairs.
        method: The training method: by default `auto` for labels, and `counts` for pairs.
        prior: The classifier's class prior.
        plot: Where to draw the curve, as PNG, SVG or PDF.
        seed: The seed of all random choices.
        threads: How many cores to use. The default is all.
        encoding: The files' encoding, if it is not found.
        columns: The columns to read, if they are not found.
    """
    if (labelled is None) == (pairs is None):
        raise InputError("Give either a file of labelled texts, or --pairs FILE.")
    misplaced = (source_text, target_text) if pairs is None else (unlabelled, prior)
    if any(each is not None for each in misplaced):
        raise InputError(
            "--unlabelled and --prior go with labelled texts; --source-text and --target-text with --pairs."
        )
    if draws is not None and draws < 1:
        raise InputError(f"draws must be at least 1, not {draws}.")
    if plot:
        check_output(plot, labelled, unlabelled, pairs, source_text, target_text, test)
        _check_plot(Path(plot))
    read_options = ReadOptions(encoding, columns)
    with using_threads(threads):
        if labelled is not None:
            options = fill(ClassifierOptions, {"method": method or "auto", "prior": prior or "learn"})
            rows = read_labelled(labelled, read_options).items
            pool = Inputs.read(ReadOptions(encoding), source_text=unlabelled).source_text
            held_out = [] if test is None else read_labelled(test, read_options).items
            found = _of_classifier(rows, pool, held_out, options, sizes, range(seed, seed + (draws or 3)))
        else:
            inputs = Inputs.read(read_options, pairs, source_text=source_text, target_text=target_text)
            read_options = ReadOptions(encoding, columns, *inputs.languages)
            references = [] if test is None else read_references(test, read_options).items
            found = _of_translator(
                inputs, references, method or "counts", sizes, range(seed, seed + (draws or 1))
            )
    if plot:
        draw(found, Path(plot))
    return found


def _of_classifier(
    rows: list[Labelled],
    pool: Sequence[str],
    test: list[Labelled],
    options: ClassifierOptions,
    sizes: Sequence[int],
    seeds: range,
) -> Curve:
    if not test:
        rows, test = hold_out(rows, stratified, seeds[0])
    unlabelled = _without(pool, {row.text for row in test})

    def measure(examples: list[Labelled], with_text: bool, seed: int) -> float:
        with _quiet():
            model = train_classifier(examples, replace(options, seed=seed), unlabelled if with_text else ())
        return classification.evaluate(model, test).accuracy

    sizes = choose_sizes(sizes, len({row.label for row in rows}), len(rows))
    points = trace(rows, stratified, measure, sizes, seeds, bool(unlabelled))
    return Curve("labels", "accuracy", len(seeds), len(test), points)


def _of_translator(
    inputs: Inputs, test: list[Referenced], method: str, sizes: Sequence[int], seeds: range
) -> Curve:
    pairs = inputs.pairs
    if not test:
        pairs, held_out = hold_out(pairs, shuffled, seeds[0])
        test = [Referenced(source, (target,)) for source, target in held_out]
    sources, references = zip(*test, strict=True)
    source_text = _without(inputs.source_text, set(sources)) or None
    target_text = _without(inputs.target_text, {text for each in references for text in each}) or None
    is_words = Profile.of([each[0] for each in references]).single_words
    metric = metrics.accuracy if is_words else metrics.chrf

    def measure(examples: list[Pair], with_text: bool, seed: int) -> float:
        source, target = (source_text, target_text) if with_text else (None, None)
        with _quiet():
            model = train(examples, source_text=source, target_text=target, method=method, seed=seed)
        return metric([each.text for each in model.translate(sources)], references).value

    sizes = choose_sizes(sizes, min(MIN_PAIRS, len(pairs)), len(pairs))
    points = trace(pairs, shuffled, measure, sizes, seeds, bool(source_text or target_text))
    return Curve("pairs", "accuracy" if is_words else "chrF", len(seeds), len(test), points)


def _check_plot(path: Path) -> None:
    require_extra("plots", "matplotlib", "--plot")
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"Cannot draw {path}. Give it one of the suffixes png, svg, pdf.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")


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
