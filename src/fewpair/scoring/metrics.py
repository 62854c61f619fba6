"""The figures that users see, from 0 to 100, on finished text. Each has a 95% bootstrap interval."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein

from fewpair.common.compute import Floats
from fewpair.common.errors import InputError
from fewpair.scoring.overlap import MetricName, plain_words

RESAMPLES = 1000
References = Sequence[Sequence[str]]
"""One or more for each output."""


@dataclass(frozen=True)
class Score:
    value: float
    low: float
    high: float
    counts: Floats = field(repr=False, compare=False)
    """A row for each line."""
    of_totals: Callable[[Floats], float] = field(repr=False, compare=False)
    signature: str = ""


def bleu(outputs: Sequence[str], references: References, resamples: int = RESAMPLES) -> Score:
    from sacrebleu.metrics import BLEU

    logging.getLogger("sacrebleu").setLevel(logging.ERROR)
    return _by_sacrebleu(
        BLEU(tokenize=_bleu_tokeniser(references), force=True), outputs, references, resamples
    )


def chrf(outputs: Sequence[str], references: References, resamples: int = RESAMPLES) -> Score:
    from sacrebleu.metrics import CHRF

    return _by_sacrebleu(CHRF(), outputs, references, resamples)


def sentence_chrf(outputs: Sequence[str], references: Sequence[str]) -> Floats:
    score = chrf(outputs, [[each] for each in references], 1)
    return np.array(list(map(score.of_totals, score.counts)))


def rouge(outputs: Sequence[str], references: References, resamples: int = RESAMPLES) -> dict[str, Score]:
    """F1 of ROUGE-1, -2 and -L, with Porter's stemmer."""
    from rouge_score.rouge_scorer import RougeScorer

    names = ["rouge1", "rouge2", "rougeL"]
    letters = [char for each in references for char in each[0] if char.isalpha()]
    # The package's own tokeniser throws away every letter outside ASCII.
    is_english = sum(map(str.isascii, letters)) >= 0.995 * len(letters)
    tokeniser = None if is_english else SimpleNamespace(tokenize=plain_words)
    scorer = RougeScorer(names, use_stemmer=True, tokenizer=tokeniser)
    scores = [scorer.score_multi(wanted, output) for output, wanted in _paired(outputs, references)]
    return {name: ratio([(each[name].fmeasure, 1) for each in scores], resamples) for name in names}


def accuracy(outputs: Sequence[str], references: References, resamples: int = RESAMPLES) -> Score:
    return ratio([(output in wanted, 1) for output, wanted in _paired(outputs, references)], resamples)


def word_accuracy(outputs: Sequence[str], references: References, resamples: int = RESAMPLES) -> Score:
    """The words of the first reference that the output has in the same place, as glossing is scored."""
    lines = [(output.split(), wanted[0].split()) for output, wanted in _paired(outputs, references)]
    return ratio([(sum(map(str.__eq__, found, right)), len(right)) for found, right in lines], resamples)


def character_error_rate(outputs: Sequence[str], references: References, resamples: int = RESAMPLES) -> Score:
    """Edits to the nearest reference, for each of its characters."""
    edits = [
        min((Levenshtein.distance(output, each), len(each)) for each in wanted)
        for output, wanted in _paired(outputs, references)
    ]
    return ratio(edits, resamples)


def headline(name: MetricName, outputs: Sequence[str], references: Sequence[str]) -> float:
    """The reported twin of a tuning metric."""
    single = [[each] for each in references]
    if name == "rouge":
        return rouge(outputs, single, 1)["rougeL"].value
    return {"bleu": bleu, "chrf": chrf, "accuracy": accuracy}[name](outputs, single, 1).value


def _paired(outputs: Sequence[str], references: References) -> list[tuple[str, Sequence[str]]]:
    if len(outputs) != len(references) or not outputs:
        raise InputError(f"Cannot score {len(outputs)} outputs against {len(references)} references.")
    return list(zip(outputs, references, strict=True))


def _bleu_tokeniser(references: References) -> str:
    text = "".join(each[0] for each in references)
    if len(regex.findall(r"[\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]", text)) > len(text) / 5:
        return "char"
    return "zh" if len(regex.findall(r"\p{Han}", text)) > len(text) / 5 else "13a"


def _by_sacrebleu(metric: Any, outputs: Sequence[str], references: References, resamples: int) -> Score:
    most = max(len(wanted) for _, wanted in _paired(outputs, references))
    columns = [[each[index] if index < len(each) else None for each in references] for index in range(most)]
    # Its own bootstrap is seeded from the environment and gives no bounds, so we resample its counts.
    counts = np.array(metric._extract_corpus_statistics(outputs, columns))
    score = resampled(
        counts, lambda totals: metric._compute_score_from_stats(totals.tolist()).score, resamples
    )
    return replace(score, signature=str(metric.get_signature()))


def ratio(rows: Sequence[tuple[float, float]], resamples: int = RESAMPLES) -> Score:
    """The rows' first numbers, as a percentage of their second."""
    return resampled(np.array(rows, float), lambda totals: 100 * totals[0] / max(totals[1], 1), resamples)


def resampled(counts: Floats, score: Callable[[Floats], float], resamples: int = RESAMPLES) -> Score:
    generator = np.random.default_rng(0)
    draws = (generator.integers(len(counts), size=len(counts)) for _ in range(resamples))
    low, high = np.percentile([score(counts[draw].sum(axis=0)) for draw in draws], [2.5, 97.5])
    return Score(float(score(counts.sum(axis=0))), float(low), float(high), counts, score)
