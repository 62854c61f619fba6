"""Judges anyone's translations by what a model's pairs teach: is each side explained by the other?

The doubt comes from a logistic regression that tells the model's own pairs from damaged copies of them. A
pair that was trained on is always judged without its block of the pairs, so that it cannot vouch for itself.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import islice
from textwrap import shorten
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import regex
from scipy.special import expit, logsumexp

from fewpair.common.compute import Floats
from fewpair.common.mapped import blocks
from fewpair.common.progress import log, task
from fewpair.common.types import Pair
from fewpair.phrase_based.decoder.proposer import PhraseProposer
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.phrase_based.word_aligner import LONGEST, AlignedPairs, Comparison, Side, WordAligner
from fewpair.scoring.overlap import METRICS, plain_words
from fewpair.scoring.protocols import parts_of
from fewpair.text.policy import summarises
from fewpair.text.profile import Profile
from fewpair.text.protected import KINDS
from fewpair.text.words import Words
from fewpair.translation.checking.differences import Names, differing_numbers, differing_spans
from fewpair.translation.record import Record
from fewpair.translation.translator import BATCH, Translator

# Set on the dev files of benchmarks/check.py.
FOLDS, CALIBRATION_PAIRS, REGULARISATION = 8, 400, 0.3
DAMAGED_SHARE = 0.25  # Of a target's words.
PRIOR_ODDS = 0.25  # Of a damaged pair.
ODD_LENGTH = 2.5  # Standard deviations.
MIN_PAIRS = 30
# For the report of misaligned pairs.
MIN_REPORTED_FROM, MAX_REPORTED_FROM = 100, 10_000
MIN_PRECISION, MAX_RECALL = 0.8, 0.95
_PUNCTUATION = regex.compile(r"\p{P}")


@dataclass(frozen=True)
class CheckedPair:
    """What `fewpair.check` makes of one translation."""

    source: str
    target: str
    doubt: float
    """From 0 to 1, higher for a worse pair. It does not depend on the other pairs that were checked."""
    dropped: list[str] = field(default_factory=list)
    """Words of the source that the target probably lacks."""
    added: list[str] = field(default_factory=list)
    """Words of the target that probably have no source."""
    numbers: list[str] = field(default_factory=list)
    """Numbers that only one side has."""
    names: list[str] = field(default_factory=list)
    """Names that only one side has."""
    reasons: list[str] = field(default_factory=list)
    """All that was found, in sentences."""

    def as_json(self) -> dict[str, Any]:
        """The fields as JSON values, as `fewpair check --json` prints them."""
        return asdict(self)


class Checker:
    def __init__(
        self, pairs: Sequence[Pair], dev: Sequence[Pair] = (), dictionary: Dictionary | None = None
    ) -> None:
        self._pairs, self._dev = pairs, dev
        self._aligned = AlignedPairs(pairs, dictionary or Dictionary())
        self._fold_of = {source: FOLDS * number // len(pairs) for number, (source, _) in enumerate(pairs)}
        self._aligners: dict[int | None, WordAligner] = {}

    def check(self, pairs: Sequence[Pair], copied: Sequence[str]) -> list[CheckedPair]:
        """`copied` names the kinds of protected span that a translation should keep."""
        found = self._compare(pairs)
        calibration = self._calibration
        standard = (np.array(list(map(_features, found))) - calibration.centre) / calibration.spread
        scores = standard @ calibration.slopes.T + calibration.intercepts
        log_odds = logsumexp(scores[:, 1:], axis=1, b=PRIOR_ODDS / (scores.shape[1] - 1)) - scores[:, 0]
        results = []
        for pair, each, odds, length in zip(pairs, found, log_odds, standard[:, 0], strict=True):
            numbers, names, spans = differences = self._differences(each, copied)
            odds += sum(weight for weight, some in zip(calibration.weights, differences, strict=True) if some)
            dropped, added = each.source.unexplained(), each.target.unexplained()
            reasons = _reasons(
                {
                    "Probably dropped": dropped,
                    "Probably added": added,
                    "Numbers differ": numbers,
                    "Names differ": names,
                    "Placeholders, tags or addresses differ": spans,
                }
            )
            if abs(length) > ODD_LENGTH:
                reasons.append(f"The translation is unusually {'long' if length > 0 else 'short'}.")
            doubt = round(float(expit(odds)), 4)
            if not all(pair):
                doubt, reasons = 1.0, ["One side is blank."]
            results.append(CheckedPair(*pair, doubt, dropped, added, numbers, names, reasons))
        return results

    def misaligned(self) -> list[int]:
        """The numbers of the training pairs that score like a source with another source's target.

        Half of those lie below the median of such mismatches, where few right pairs do, and that tells
        how many there are (Storey 2002). The list is as long as that count makes `MIN_PRECISION` likely.
        """
        sample = _spread(self._pairs, CALIBRATION_PAIRS)
        others = random.Random(0).sample(sample, len(sample))
        mismatched = [Pair(a.source, b.target) for a, b in zip(sample, others, strict=True) if a != b]
        ours, chance = (self._compare(pairs) for pairs in (self._pairs, mismatched))
        lengths = [np.array(list(map(_length_ratio, found))) for found in (ours, chance)]
        centre, spread = np.median(lengths[0]), _robust_deviation(lengths[0])
        scores, null = (
            np.array([each.source.evidence.sum() + each.target.evidence.sum() for each in found])
            - 3 * np.log1p(((length - centre) / spread) ** 2 / 5)  # Student's t, with five degrees.
            for found, length in zip((ours, chance), lengths, strict=True)
        )
        if np.quantile(scores, 0.6) < np.quantile(null, 0.99):  # Too little was learned to tell.
            return []
        order = np.argsort(scores)
        expected = 2 * np.sum(scores < np.median(null)) * np.searchsorted(np.sort(null), scores[order])
        is_precise = expected / len(null) >= MIN_PRECISION * np.arange(1, len(order) + 1)
        is_precise &= scores[order] < np.quantile(null, MAX_RECALL)
        count = np.flatnonzero(is_precise).max(initial=-1) + 1
        return sorted(order[:count].tolist())

    def _compare(self, pairs: Sequence[Pair]) -> list[Comparison]:
        by_fold = defaultdict(list)
        for number, (source, _) in enumerate(pairs):
            by_fold[self._fold_of.get(source)].append(number)
        found: dict[int, Comparison] = {}
        for fold, numbers in by_fold.items():
            if fold not in self._aligners:
                left_out = [n for n, (source, _) in enumerate(self._pairs) if self._fold_of[source] == fold]
                self._aligners[fold] = self._aligned.aligner(left_out)
            found |= zip(numbers, self._aligners[fold].compare([pairs[n] for n in numbers]), strict=True)
        return [found[number] for number in range(len(pairs))]

    def _differences(self, found: Comparison, copied: Sequence[str]) -> tuple[list[str], ...]:
        return differing_numbers(found), self._names.differing(found), differing_spans(found, copied)

    @cached_property
    def _names(self) -> Names:
        return Names(_spread(self._pairs, MAX_REPORTED_FROM))

    @cached_property
    def _calibration(self) -> "_Calibration":
        from sklearn.linear_model import LogisticRegression  # It is slow to import.

        dev = _spread(self._dev, CALIBRATION_PAIRS // 2)
        right = [*dev, *_spread(self._pairs, CALIBRATION_PAIRS - len(dev))]
        copies = list(zip(*damaged(right, random.Random(0)), strict=True))
        found = self._compare([pair for kind in (right, *copies) for pair in kind])
        features = np.array(list(map(_features, found)))
        centre, spread = np.median(features[: len(right)], axis=0), features.std(axis=0) + 1e-3
        spread[0] = _robust_deviation(features[: len(right), 0])
        kinds = np.arange(len(found)) // len(right)
        model = LogisticRegression(C=REGULARISATION, max_iter=1000).fit((features - centre) / spread, kinds)
        # A difference counts for as much as it is rare among right pairs.
        alarms = np.array([list(map(bool, self._differences(each, KINDS))) for each in found[: len(right)]])
        weights = np.log(0.5 * len(right) / (alarms.sum(axis=0) + 1))
        return _Calibration(centre, spread, model.coef_, model.intercept_, np.maximum(weights, 0))


@dataclass(frozen=True)
class _Calibration:
    centre: Floats
    spread: Floats
    slopes: Floats
    """A row for right pairs, and one for each kind of damage."""
    intercepts: Floats
    weights: Floats
    """The log odds that each kind of difference adds."""


_checkers: WeakKeyDictionary[Translator, Checker] = WeakKeyDictionary()


def check_pairs(model: Translator, pairs: Sequence[Pair]) -> list[CheckedPair]:
    """The first call for a model aligns its pairs, which takes seconds."""
    taught = [Pair(*pair) for pair in model.pairs]
    if not _can_align(taught, MIN_PAIRS):
        return _against_drafts(model, pairs)
    if model not in _checkers:
        dev = [Pair(*pair) for pair in model.dev]
        _checkers[model] = Checker(taught, dev, _dictionary(model))
    results: list[CheckedPair] = []
    with task("Checking", len(pairs)) as advance:
        for batch in blocks(pairs, BATCH):
            results += _checkers[model].check(batch, model.forward.policy.copy)
            advance(len(batch))
    return results


def report_misaligned(pairs: Sequence[Pair]) -> Record:
    sources = [pairs[number].source for number in misaligned(pairs)]
    if not sources:
        return {}
    log.warning(
        f"In about {len(sources):,} pairs, the sides may not belong together. The first has the source "
        f"{shorten(sources[0], 70)!r}. To see them, run 'fewpair check' on the model and its pairs."
    )
    return {"misaligned": sources}


def misaligned(pairs: Sequence[Pair]) -> list[int]:
    """The numbers, from 0, of the pairs whose sides probably do not belong together."""
    step = 1 + len(pairs) // MAX_REPORTED_FROM
    if summarises(pairs) or not _can_align(pairs[::step], MIN_REPORTED_FROM):
        return []
    return [step * number for number in Checker(pairs[::step]).misaligned()]


def damaged(pairs: Sequence[Pair], generator: random.Random) -> list[tuple[Pair, Pair, Pair]]:
    """Each pair with a stretch of its target cut out, with words of another put in, and with both."""
    copies = []
    for source, target in pairs:
        ours, theirs = Words.of(target), Words.of(generator.choice(pairs).target)
        size = max(1, round(DAMAGED_SHARE * len(ours.keys)))
        (start, end), (first, last) = (_random_stretch(words, size, generator) for words in (ours, theirs))
        before, kept, after, foreign = target[:start], target[start:], target[end:], theirs.text[first:last]
        if " " in target:
            foreign = foreign.strip() + " "
        cut, longer, replaced = before + after, before + foreign + kept, before + foreign + after
        copies.append((Pair(source, cut.strip()), Pair(source, longer), Pair(source, replaced.strip())))
    return copies


def _dictionary(model: Translator) -> Dictionary | None:
    """What the model induced from unpaired text, and the single words of its word lists."""
    for part in parts_of(model.forward.system, PhraseProposer):
        listed = [entry for entry in part.lexicon if all(len(side.split()) == 1 for side in entry)]
        return Dictionary(
            [*part.dictionary.sources, *(source for source, _ in listed)],
            [*part.dictionary.targets, *(target for _, target in listed)],
            np.append(part.dictionary.probabilities, np.ones(len(listed))),
        )
    return None


def _random_stretch(words: Words, size: int, generator: random.Random) -> tuple[int, int]:
    starts = [0, *(start for start, _ in words.spans[1:]), len(words.text)]
    size = min(size, len(starts) - 1)
    first = generator.randrange(len(starts) - size)
    return starts[first], starts[first + size]


def _can_align(pairs: Sequence[Pair], fewest: int) -> bool:
    if len(pairs) < fewest or any(Profile.of(side).single_words for side in zip(*pairs, strict=True)):
        return False
    usable = (pair for pair in pairs if all(0 < len(plain_words(side)) <= LONGEST for side in pair))
    return len(list(islice(usable, fewest))) == fewest


def _against_drafts(model: Translator, pairs: Sequence[Pair]) -> list[CheckedPair]:
    """For a model of single words, or with too few pairs: how far the target is from the model's own."""
    drafts = model.translate([source for source, _ in pairs])
    likeness = METRICS["chrf"].of_each([each.text for each in drafts], [target for _, target in pairs])
    results = []
    for pair, draft, alike in zip(pairs, drafts, likeness.tolist(), strict=True):
        target, drafted = Words.of(pair.target), Words.of(draft.text).keys
        lost = set(drafted) - set(target.keys)
        dropped = [source for source, piece in draft.alignment if lost.intersection(Words.of(piece).keys)]
        added = target.written([at for at, key in enumerate(target.keys) if key not in drafted])
        numbers = sorted(key for key in set(drafted) ^ set(target.keys) if key[0].isdecimal())
        reasons = [] if draft.text == pair.target else [f"The model would write: {draft.text}"]
        results.append(CheckedPair(*pair, round(1 - alike, 4), dropped, added, numbers, [], reasons))
    return results


def _reasons(findings: dict[str, list[str]]) -> list[str]:
    return [f"{title}: {', '.join(words)}." for title, words in findings.items() if words]


def _features(found: Comparison) -> list[float]:
    source, target = found.source.words, found.target.words
    marks = np.log(
        (len(_PUNCTUATION.findall(target.text)) + 1) / (len(_PUNCTUATION.findall(source.text)) + 1)
    )
    return [
        _length_ratio(found),
        np.log((len(target.keys) + 1) / (len(source.keys) + 1)),
        np.log(len(source.text) + 5),
        marks,
        abs(marks),
        bool(_PUNCTUATION.match(source.text[-1:])) != bool(_PUNCTUATION.match(target.text[-1:])),
        source.text[:1].isupper() and target.text[:1].islower(),
        *_side_features(found.source),
        *_side_features(found.target),
    ]


def _side_features(side: Side) -> list[float]:
    size = len(side.expected) + 1
    return [
        _worst_stretch(-np.minimum(side.evidence, 1)),
        _worst_stretch(side.missed - side.explained / 2),
        np.minimum(side.evidence, 0).sum() / size,
        side.explained.sum() / size,
        side.expected.sum() / size,
    ]


def _worst_stretch(faults: Floats) -> float:
    size = max(1, round(DAMAGED_SHARE * len(faults)))
    return float(np.convolve(faults, np.ones(size), "valid").max() / size) if len(faults) else 1.0


def _length_ratio(found: Comparison) -> float:
    return float(np.log((len(found.target.words.text) + 5) / (len(found.source.words.text) + 5)))


def _robust_deviation(values: Floats) -> float:
    return max(1.48 * float(np.median(np.abs(values - np.median(values)))), 0.05)


def _spread(pairs: Sequence[Pair], count: int) -> list[Pair]:
    """At most `count`, evenly."""
    return list(pairs[:: max(1, -(-len(pairs) // count))])
