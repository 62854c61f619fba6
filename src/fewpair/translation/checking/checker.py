"""Turns what is found in a pair into a doubt, by how seldom the model's own pairs have as much.

A multinomial logistic regression tells those pairs from damaged copies of them. Beside it, each kind of
difference has odds of its own, which pass 1 where few enough right pairs have a stronger one.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from fewpair.common.compute import Floats
from fewpair.common.types import Pair
from fewpair.phrase_based.word_aligner import Comparison
from fewpair.text.words import Words
from fewpair.translation.checking.differences import Differences, Finding
from fewpair.translation.checking.features import (
    DAMAGED_SHARE,
    Folds,
    PairModel,
    evidence,
    length_ratios,
    median_and_deviation,
)
from fewpair.translation.checking.terms import usual_renderings

# Set on the dev files of benchmarks/check.py.
RIGHT_PAIRS, DAMAGED_PAIRS, REGULARISATION = 1000, 200, 4.0
PRIOR_ODDS = 0.25  # Of a damaged pair.
FALSE_ALARMS, FALSE_ALARMS_OF_DAMAGE = 0.033, 0.002
USUAL = 0.06  # Of the right pairs.
SHARES = np.array([1, 0.8, 1, 1, 0.5])  # Of the false alarms, for each of the `Differences`.
WELL_KNOWN = 10  # Uses of a word.
MIN_PRECISION, MAX_RECALL = 0.8, 0.95  # Of the report of misaligned pairs.


class Verdict(NamedTuple):
    comparison: Comparison
    differences: Differences
    odds: Floats
    """That each kind of difference is a fault."""
    doubt: float
    length: float
    """In deviations from the length to expect."""


@dataclass(eq=False)
class Checker:
    model: PairModel
    terms: dict[str, str]
    centre: Floats
    spread: Floats
    slopes: Floats
    """A row for each kind of damage, whose last column is its intercept."""
    strengths: Floats
    """[right pairs, kinds of difference]"""
    allowed: float
    """How many of those pairs a kind of difference may put in doubt."""

    @classmethod
    def learn(cls, folds: Folds, dev: Sequence[Pair], copied: Sequence[str]) -> "Checker":
        right = [*spread_out(folds.pairs, RIGHT_PAIRS), *spread_out(dev, RIGHT_PAIRS // 2)]
        copies = zip(*damaged(spread_out(right, DAMAGED_PAIRS), random.Random(0)), strict=True)
        kinds = [list(compared(each, folds.model_for)) for each in (right, *copies)]
        folds.evidence |= {pair: evidence(found) for pair, (_, found) in zip(right, kinds[0], strict=True)}
        sampled = kinds[0][:: max(1, len(right) // (2 * DAMAGED_PAIRS))], *kinds[1:]
        features = [np.array([model.features(found) for model, found in kind]) for kind in sampled]
        centre, spread = np.median(features[0], axis=0), np.vstack(features).std(axis=0) + 1e-3
        spread[0] = median_and_deviation(features[0][:, 0], 0.05)[1]
        standard = [_standardised(each, centre, spread) for each in features]
        slopes = _softmax_regression(standard)
        slopes[:, -1] += np.log(PRIOR_ODDS / len(slopes))
        highest = np.quantile(np.logaddexp.reduce(standard[0] @ slopes.T, axis=1), 1 - FALSE_ALARMS_OF_DAMAGE)
        slopes[:, -1] -= max(highest, 0)
        differences = (Differences.of(found, model.languages, copied) for model, found in kinds[0])
        strengths = np.array([[each.strength for each in row] for row in differences])
        ranks = np.sort([_ranks(strengths, row).min() for row in strengths])
        allowed = np.clip(ranks[int(FALSE_ALARMS * len(right))], 2, max(2, FALSE_ALARMS * len(right))) - 0.5
        return cls(
            folds.model(None),
            usual_renderings(folds.pairs),
            centre,
            spread,
            slopes,
            strengths,
            float(allowed),
        )

    def terms_of(self, pairs: Sequence[Pair]) -> dict[str, str]:
        """Its own key terms, and those of these pairs among the words that it has seldom seen."""
        aligner = self.model.aligner
        common = set(compress(aligner.sources.tokens, aligner.source_counts >= WELL_KNOWN))
        return {
            term: usual for term, usual in usual_renderings(pairs).items() if term not in common
        } | self.terms

    def judge(self, model: PairModel, found: Comparison, copied: Sequence[str]) -> Verdict:
        (standard,) = _standardised(np.array([model.features(found)]), self.centre, self.spread)
        differences = Differences.of(found, model.languages, copied)
        ranks = _ranks(self.strengths, np.array([each.strength for each in differences]))
        # The cube keeps the differences that are usual from swamping the order of the other pairs.
        odds = (self.allowed / np.maximum(ranks, 0.5)) ** 3
        # A difference that many right pairs have is not worth a reader's time.
        is_usual = ranks * SHARES > USUAL * len(self.strengths)
        differences = Differences(
            *(Finding([], 0) if usual else each for each, usual in zip(differences, is_usual, strict=True))
        )
        total = odds.max() + np.exp(np.minimum(self.slopes @ standard, 50)).sum()
        return Verdict(found, differences, odds, round(float(total / (1 + total)), 4), float(standard[0]))


def compared(
    pairs: Sequence[Pair], model_for: Callable[[str], PairModel]
) -> Iterator[tuple[PairModel, Comparison]]:
    """Each pair, by the model for its source."""
    models, groups = [model_for(source) for source, _ in pairs], defaultdict(list)
    for model, pair in zip(models, pairs, strict=True):
        groups[model].append(pair)
    found = {model: model.aligner.compare(group) for model, group in groups.items()}
    return ((model, next(found[model])) for model in models)


def misaligned(folds: Folds) -> list[int]:
    """The numbers of the pairs that score like a source with another source's target.

    Half of those lie below the median of such mismatches, where few right pairs do, and that tells how many
    there are (Storey 2002). The list is as long as that count makes `MIN_PRECISION` likely.
    """
    sample = spread_out(folds.pairs, DAMAGED_PAIRS)
    others = random.Random(0).sample(sample, len(sample))
    mismatched = [Pair(a.source, b.target) for a, b in zip(sample, others, strict=True) if a != b]
    centre, spread = median_and_deviation(length_ratios(folds.pairs), 0.05)

    def scored(pairs: Sequence[Pair]) -> Floats:
        new = [pair for pair in pairs if pair not in folds.evidence]
        folds.evidence |= zip(
            new, (evidence(found) for _, found in compared(new, folds.model_for)), strict=True
        )
        odd_length = 3 * np.log1p(((length_ratios(pairs) - centre) / spread) ** 2 / 5)  # Student's t.
        return np.array([folds.evidence[pair] for pair in pairs] - odd_length)

    scores, null = scored(folds.pairs), scored(mismatched)
    if np.quantile(scores, 0.6) < np.quantile(null, 0.99):  # Too little was learned to tell.
        return []
    order = np.argsort(scores)
    expected = 2 * np.sum(scores < np.median(null)) * np.searchsorted(np.sort(null), scores[order])
    is_precise = expected / len(null) >= MIN_PRECISION * np.arange(1, len(order) + 1)
    is_precise &= scores[order] < np.quantile(null, MAX_RECALL)
    return sorted(order[: np.flatnonzero(is_precise).max(initial=-1) + 1].tolist())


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


def spread_out(pairs: Sequence[Pair], count: int) -> list[Pair]:
    """At most `count`, evenly."""
    return [pairs[at] for at in np.linspace(0, len(pairs) - 1, min(count, len(pairs))).astype(int)]


def _random_stretch(words: Words, size: int, generator: random.Random) -> tuple[int, int]:
    starts = [0, *(start for start, _ in words.spans[1:]), len(words.text)]
    size = min(size, len(starts) - 1)
    first = generator.randrange(len(starts) - size)
    return starts[first], starts[first + size]


def _ranks(strengths: Floats, found: Floats) -> Floats:
    """For each kind, how many right pairs have as strong a difference, over its share. None is infinite."""
    return np.where(found > 0, (strengths >= found).sum(0) / SHARES, np.inf)


def _standardised(features: Floats, centre: Floats, spread: Floats) -> Floats:
    return np.column_stack([(features - centre) / spread, np.ones(len(features))])


def _softmax_regression(kinds: Sequence[Floats]) -> Floats:
    """The slopes of each later kind's log odds against the first. All kinds weigh the same."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    sizes, rows = np.array(list(map(len, kinds))), np.vstack(kinds)
    wanted = np.repeat(np.diag(sizes.min() / sizes), sizes, axis=0)
    decay = REGULARISATION * np.append(np.ones(rows.shape[1] - 1), 0)

    def loss(flat: Floats) -> tuple[float, Floats]:
        slopes = flat.reshape(len(kinds), -1)
        scores = log_softmax(rows @ slopes.T, axis=1)
        errors = np.exp(scores) * wanted.sum(1, keepdims=True) - wanted
        return (decay * slopes**2).sum() / 2 - (wanted * scores).sum(), (
            errors.T @ rows + decay * slopes
        ).ravel()

    slopes: Floats = minimize(loss, np.zeros(len(kinds) * rows.shape[1]), jac=True, method="L-BFGS-B").x
    return slopes.reshape(len(kinds), -1)[1:] - slopes[: rows.shape[1]]
