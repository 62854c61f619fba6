"""Quick BLEU, chrF, ROUGE and accuracy, as smooth functions of counts that add up over sentences.

Tuning scores a hundred thousand candidates and needs gradients. The figures differ a little from the
reported ones, since words are cut more simply and counts are smoothed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Literal

import numpy as np
import regex

from fewpair.common.compute import Floats, Ints, compiled
from fewpair.text.tokens.vocabulary import RaggedIds, Vocabulary
from fewpair.text.words import COMPOUND, LETTERS

MetricName = Literal["bleu", "chrf", "rouge", "accuracy"]

_TOKEN = regex.compile(rf"{COMPOUND.pattern}|\S")
_words_in, _tokens_in = (lru_cache(1 << 16)(each.findall) for each in (LETTERS, _TOKEN))
SMOOTHING = 0.1


@dataclass(frozen=True)
class Metric:
    statistics: Callable[[Sequence[str], Sequence[str]], Floats]
    """One row of counts for each output and its reference."""
    of_totals: Callable[[Floats], Floats]
    """From 0 to 1, given summed rows on the last axis."""

    def __call__(self, outputs: Sequence[str], references: Sequence[str]) -> float:
        return float(self.of_totals(self.statistics(outputs, references).sum(axis=0)))

    def of_each(self, outputs: Sequence[str], references: Sequence[str]) -> Floats:
        return self.of_totals(self.statistics(outputs, references))


def written_words(text: str) -> list[str]:
    """The words of any script, without punctuation."""
    return list(chain.from_iterable(map(_words_in, text.split())))


def plain_words(text: str) -> list[str]:
    return written_words(text.lower())


def _tokens(text: str) -> list[str]:
    return list(chain.from_iterable(map(_tokens_in, text.split())))


def _word_counts(
    outputs: Sequence[str],
    references: Sequence[str],
    order: int = 4,
    cut: Callable[[str], list[str]] = _tokens,
) -> Floats:
    words = {text: cut(text) for text in {*outputs, *references}}
    vocabulary = Vocabulary.of(words.values())
    encoded = [vocabulary.encode([words[text] for text in texts]) for texts in (outputs, references)]
    return _matches(encoded[0], encoded[1], order)


def _character_counts(outputs: Sequence[str], references: Sequence[str]) -> Floats:
    def encode(texts: Sequence[str]) -> RaggedIds:
        letters, offsets = RaggedIds.of_letters(["".join(text.split()) for text in texts])
        return RaggedIds(letters.copy(), offsets)

    return _matches(encode(outputs), encode(references), 6)


def _bleu(totals: Floats) -> Floats:
    matched, output, reference = np.split(totals + SMOOTHING, 3, axis=-1)
    # A soft minimum of 0 and the log brevity penalty, so that the gradient sees the corner coming.
    brevity = -np.logaddexp(0, 200 * (reference[..., 0] / output[..., 0] - 1)) / 200
    return np.exp(np.log(matched / output).mean(axis=-1) + brevity)  # type: ignore[no-any-return]


def _chrf(totals: Floats) -> Floats:
    """True chrF favours recall, and a tuner would exploit that with outputs half again too long."""
    matched, output, reference = np.split(totals + SMOOTHING, 3, axis=-1)
    precision, recall = (matched / output).mean(axis=-1), (matched / reference).mean(axis=-1)
    return 2 * precision * recall / (precision + recall)  # type: ignore[no-any-return]


def _rouge_counts(outputs: Sequence[str], references: Sequence[str]) -> Floats:
    """The mean F1 of ROUGE-1 and ROUGE-2, and a one."""
    matched, output, reference = np.split(_word_counts(outputs, references, 2, plain_words), 3, axis=1)
    f1 = (2 * matched / np.maximum(output + reference, 1)).mean(axis=1)
    return np.column_stack([f1, np.ones_like(f1)])


def _accuracy_counts(outputs: Sequence[str], references: Sequence[str]) -> Floats:
    """Whether the output is right, with a little credit for being close, and a one."""
    right = np.array([output == reference for output, reference in zip(outputs, references, strict=True)])
    close = _chrf(_character_counts(outputs, references))
    return np.column_stack([0.8 * right + 0.2 * close, np.ones_like(close)])


def _mean(totals: Floats) -> Floats:
    return totals[..., 0] / totals[..., 1]


@compiled
def _matches(outputs: RaggedIds, references: RaggedIds, order: int) -> Floats:
    """For each n up to `order`: clipped matches, then n-grams of the output, then those of the reference."""
    counts = np.zeros((len(outputs.offsets) - 1, 3 * order))
    for row in range(len(counts)):
        output = outputs.ids[outputs.offsets[row] : outputs.offsets[row + 1]]
        reference = references.ids[references.offsets[row] : references.offsets[row + 1]]
        used = np.zeros((len(reference), order), np.bool_)
        for start in range(len(output)):
            _match_at(output[start:], reference, used, counts[row])
        for n in range(order):
            counts[row, order + n] = max(len(output) - n, 0)
            counts[row, 2 * order + n] = max(len(reference) - n, 0)
    return counts


@compiled
def _match_at(output: Ints, reference: Ints, used: np.ndarray, matched: Floats) -> None:
    """Match each n-gram that opens `output` with an equal one of `reference` that is still unused."""
    done = 0
    for start in range(len(reference)):
        if reference[start] != output[0]:
            continue
        for n in range(min(used.shape[1], len(output), len(reference) - start)):
            if reference[start + n] != output[n]:
                break
            if not used[start, n] and not done >> n & 1:
                used[start, n] = True
                done |= 1 << n
                matched[n] += 1


METRICS: dict[MetricName, Metric] = {
    "bleu": Metric(_word_counts, _bleu),
    "chrf": Metric(_character_counts, _chrf),
    "rouge": Metric(_rouge_counts, _mean),
    "accuracy": Metric(_accuracy_counts, _mean),
}
