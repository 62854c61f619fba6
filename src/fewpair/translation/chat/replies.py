"""Finds the translation in a chat model's reply, if it holds one.

No list of refusals could cover every language, and tuned weights may come to trust the model blindly. So a
reply must first pass a fixed test: by the user's own pairs, its words and its length must explain the source,
its letters must be those of the target language, and it must add no number.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import regex

from fewpair.common.types import Pair
from fewpair.ngram.kneser_ney import learn_language_model
from fewpair.ngram.language_model import LanguageModel
from fewpair.phrase_based.word_aligner import Comparison, WordAligner
from fewpair.scoring.overlap import METRICS, plain_words
from fewpair.text.profile import learn_tokeniser
from fewpair.text.segmenting.sentences import split_sentences
from fewpair.translation.checking.differences import unmatched_numbers
from fewpair.translation.checking.features import evidence, length_ratios, median_and_deviation
from fewpair.translation.checking.languages import digits_in

# Set on the dev pairs of news-de-en and mafand-en-lug, by `benchmarks/large_models.py replies`.
FALSE_ALARM_RATE = 0.03
MAX_DEVIATIONS, MIN_SPREAD = 4.0, 0.12
HELD_OUT_STEP, SHORT_TEXT, FEW_WORDS, PADDING = 5, 40, 4, 10
WORD_WEIGHT, EXTRA_PART_COST = 1.5, 2.0
ECHO, UNLIKE = 0.85, 0.7  # chrF against the source, of a reply and of the draft.
MAX_PARTS = 12
_FENCE = regex.compile(r"```\w*")
_CONTROL = regex.compile(r"[\p{Cc}\ufffd]")
_PART_END = regex.compile(r"(?<=[:：]\**)(?=\s)|(?<=\s)(?=[(\[（]|[-–—] )")
_WRAPPED = regex.compile(r"(?s)[*_`\p{Quotation_Mark}]+(.+?)[*_`\p{Quotation_Mark}]+")
_BULLET = regex.compile(r"^(?:[-*•>]|\d[.)]) ")


@dataclass(eq=False)
class ReplyCheck:
    aligner: WordAligner
    letters: LanguageModel
    """Of the targets' characters. It tells a reply in another language, whose words the pairs lack."""
    usual: list[float]
    spreads: list[float]
    """The medians and the deviations of the log ratio of lengths, and of the letters' log-probability."""
    least_evidence: float

    @classmethod
    def learn(cls, pairs: Sequence[Pair], aligner: WordAligner, dev: Sequence[Pair]) -> "ReplyCheck":
        """The aligner must not have learned from `dev`."""
        mismatched = [Pair(dev[at - 1].source, dev[at].target) for at in range(len(dev))]
        right, wrong = (list(map(_evidence, aligner.compare(each))) for each in (dev, mismatched))
        least = min(np.quantile(right, FALSE_ALARM_RATE), (np.median(right) + np.median(wrong)) / 2)
        seen = [target for number, (_, target) in enumerate(pairs) if number % HELD_OUT_STEP]
        letters = learn_language_model(learn_tokeniser(seen, "char", []), seen, order=3)
        held_out = pairs[::HELD_OUT_STEP]
        measures = length_ratios(pairs, PADDING), letters.familiarity(list(map(_own_words, held_out)))[0]
        usual, spreads = map(list, zip(*(median_and_deviation(x, MIN_SPREAD) for x in measures), strict=True))
        return cls(aligner, letters, usual, spreads, float(least))

    def translation_in(self, reply: str, source: str, draft: str) -> str | None:
        """The run of the reply's parts that best explains the source, if it passes."""
        runs = _runs(reply, source)
        echoes = METRICS["chrf"].of_each([draft, *runs], [source] * (1 + len(runs)))
        texts = [
            text for text, echo in zip(runs, echoes[1:], strict=True) if echo < ECHO or echoes[0] > UNLIKE
        ]
        if not texts:
            return None
        pairs = [Pair(source, text) for text in texts]
        found = list(self.aligner.compare(pairs))
        words = np.array(
            [WORD_WEIGHT * each.source.explained.sum() - each.target.missed.sum() for each in found]
        )
        odd_length = abs(length_ratios(pairs, PADDING) - self.usual[0]) / self.spreads[0]
        extra_parts = np.maximum(np.array([runs[text] for text in texts]) - len(_parts(source)), 0)
        best = int(np.argmax(words - odd_length**2 / 2 - EXTRA_PART_COST * extra_parts))
        passes = _evidence(found[best]) >= self.least_evidence and odd_length[best] <= MAX_DEVIATIONS
        passes = passes and not _adds_number(found[best]) and self._is_in_language(pairs[best])
        return texts[best] if passes else None

    def _is_in_language(self, pair: Pair) -> bool:
        """A short text's mean varies more."""
        (familiarity,), (length,) = self.letters.familiarity([_own_words(pair)])
        spread = self.spreads[1] * max(1, np.sqrt(SHORT_TEXT / length))
        return bool(familiarity >= self.usual[1] - MAX_DEVIATIONS * spread)


def _evidence(found: Comparison) -> float:
    """For each word, that the two sides belong together. A few words are added, as short texts say little."""
    sides = found.source, found.target
    total = evidence(found) - sum(side.missed.sum() for side in sides)
    return float(total / (FEW_WORDS + sum(len(side.evidence) for side in sides)))


def _own_words(pair: Pair) -> str:
    """Those of the target that are not copied from the source."""
    copied = set(plain_words(pair.source))
    return " ".join(word for word in pair.target.split() if not copied.issuperset(plain_words(word)))


def _adds_number(found: Comparison) -> bool:
    numbers = digits_in(found.target.words), digits_in(found.source.words)
    return bool(unmatched_numbers(found.target, found.links.T, *numbers).words)


def _parts(line: str) -> list[str]:
    """Sentences, cut again after a colon and before a bracket or a dash. They join up to the line."""
    return [part for sentence in split_sentences(line) for part in _PART_END.split(sentence) if part]


def _runs(reply: str, source: str) -> dict[str, int]:
    """Each run of parts within a line, with their number. Quotes and bullets that the source lacks go."""
    runs = {}
    for line in _FENCE.sub("", reply).splitlines()[:MAX_PARTS]:
        if len(line) > MAX_PARTS * (len(source) + SHORT_TEXT):
            continue
        parts = _parts(line.strip() if _BULLET.match(source) else _BULLET.sub("", line.strip()))
        bounds = sorted({*range(len(parts) + 1)[: MAX_PARTS // 2], *range(len(parts) + 1)[-MAX_PARTS // 2 :]})
        for start, end in combinations(bounds, 2):
            text = " ".join("".join(parts[start:end]).split())
            if not _WRAPPED.fullmatch(source) and (wrapped := _WRAPPED.fullmatch(text)):
                text = wrapped[1].strip()
            if text and set(_CONTROL.findall(text)) <= set(source):
                runs[text] = end - start
    return runs
