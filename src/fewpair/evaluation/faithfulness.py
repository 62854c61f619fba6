"""Two measures of invention that BLEU and chrF miss: excess words, and the fate of new names."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, get_args

import numpy as np
import regex
from rapidfuzz import fuzz

from fewpair.common.compute import Floats
from fewpair.common.types import Pair
from fewpair.scoring.metrics import Score, ratio, resampled
from fewpair.translation.result import Translation

FREQUENT = 20  # Uses in the whole output.
TOLERATED = 2  # Times the references' uses.
MAX_NAME_WORDS, MIN_NAME_LETTERS, MIN_SIMILARITY = 3, 3, 75
MAX_CAPITALISED = 0.2  # Of the words. English news has 0.12, and German, which capitalises nouns, 0.28.
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_NAME = regex.compile(r"(?<=\p{Ll},? )\p{Lu}\p{Ll}{2,}")

Fate = Literal["right", "copied", "wrong"]


def excess_words(outputs: Sequence[str], references: Sequence[str]) -> Score:
    """The percentage of output words that are a frequent word's uses beyond twice the references'."""
    written, wanted = ([Counter(_words(line)) for line in lines] for lines in (outputs, references))
    uses = Counter(word for line in written for word in line.elements())
    frequent = [word for word, count in uses.items() if count >= FREQUENT]
    rows = [
        [output.total(), *(output[word] - TOLERATED * reference[word] for word in frequent)]
        for output, reference in zip(written, wanted, strict=True)
    ]

    def of_totals(totals: Floats) -> float:
        return float(100 * np.maximum(totals[1:], 0).sum() / max(totals[0], 1))

    return resampled(np.array(rows, float), of_totals)


def new_names(
    test: Sequence[Pair], outputs: Sequence[Translation], trained_on: Iterable[str]
) -> dict[str, Score]:
    """What became of the capitalised words, inside a sentence, that the sources `trained_on` lack.

    A name is right if the words aligned with it are close to a word of the reference. One that stands in
    the output as it was is right only if the reference has it so, and else copied. Any other is wrong.
    There are no scores if there are no such names, or if the source capitalises more than names.
    """
    sources = [source for source, _ in test]
    capitalised = sum(len(_NAME.findall(source)) for source in sources)
    if capitalised > MAX_CAPITALISED * sum(len(_words(source)) for source in sources):
        return {}
    known = {word for source in trained_on for word in _words(source)}
    fates = [
        [_fate(name, output, reference) for name in set(_NAME.findall(source)) if name.lower() not in known]
        for (source, reference), output in zip(test, outputs, strict=True)
    ]
    if not any(fates):
        return {}
    return {
        f"new_names_{fate}": ratio([(line.count(fate), len(line)) for line in fates])
        for fate in get_args(Fate)
    }


def _fate(name: str, output: Translation, reference: str) -> Fate:
    if name.lower() in _words(output.text):
        return "right" if name.lower() in _words(reference) else "copied"
    written = [
        word
        for source, target in output.alignment
        if name.lower() in source.lower() and len(target.split()) <= MAX_NAME_WORDS
        for word in _words(target)
        if len(word) >= MIN_NAME_LETTERS
    ]
    if any(fuzz.ratio(word, wanted) >= MIN_SIMILARITY for word in written for wanted in _words(reference)):
        return "right"
    return "copied" if name in output.text else "wrong"


def _words(text: str) -> list[str]:
    return list(_WORD.findall(text.lower()))
