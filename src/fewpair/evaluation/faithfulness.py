"""Two measures of invention that BLEU and chrF miss: excess words, and the fate of new names."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
import regex
from rapidfuzz import fuzz

from fewpair.common.compute import Floats
from fewpair.common.types import Pair
from fewpair.scoring.metrics import Score, ratio, resampled
from fewpair.translation.result import Translation

FREQUENT = 20  # Uses in the whole output.
TOLERATED = 2  # Times the references' uses.
MAX_NAME_WORDS, MIN_NAME_LETTERS, MIN_LIKENESS = 3, 3, 75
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
        [ours.total(), *(ours[word] - TOLERATED * theirs[word] for word in frequent)]
        for ours, theirs in zip(written, wanted, strict=True)
    ]

    def of_totals(totals: Floats) -> float:
        return float(100 * np.maximum(totals[1:], 0).sum() / max(totals[0], 1))

    return resampled(np.array(rows, float), of_totals)


def new_names(
    test: Sequence[Pair], outputs: Sequence[Translation], taught: Iterable[str]
) -> dict[str, Score]:
    """What became of the capitalised words, inside a sentence, that the `taught` sources lack.

    A name is right if the words aligned with it are close to a word of the reference. Otherwise it is
    copied if it stands in the output as it was, and wrong if not. There are no scores if there are no
    such names, or if the source capitalises more than names.
    """
    sources = [source for source, _ in test]
    capitalised = sum(len(_NAME.findall(source)) for source in sources)
    if capitalised > MAX_CAPITALISED * sum(len(_words(source)) for source in sources):
        return {}
    known = {word for source in taught for word in _words(source)}
    fates = [
        [_fate(name, output, reference) for name in set(_NAME.findall(source)) if name.lower() not in known]
        for (source, reference), output in zip(test, outputs, strict=True)
    ]
    if not any(fates):
        return {}
    shown: tuple[Fate, ...] = "right", "wrong"
    return {f"new_names_{fate}": ratio([(line.count(fate), len(line)) for line in fates]) for fate in shown}


def _fate(name: str, output: Translation, reference: str) -> Fate:
    written = [
        word
        for source, target in output.alignment
        if name.lower() in source.lower() and len(target.split()) <= MAX_NAME_WORDS
        for word in _words(target)
        if len(word) >= MIN_NAME_LETTERS
    ]
    if any(fuzz.ratio(ours, theirs) >= MIN_LIKENESS for ours in written for theirs in _words(reference)):
        return "right"
    return "copied" if name in output.text else "wrong"


def _words(text: str) -> list[str]:
    return list(_WORD.findall(text.lower()))
