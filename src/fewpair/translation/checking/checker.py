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
import regex

from fewpair.common.compute import Floats
from fewpair.common.mapped import evenly
from fewpair.common.types import Pair
from fewpair.phrase_based.word_aligner import COMMON_USES, Comparison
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
from fewpair.translation.checking.languages import Language
from fewpair.translation.checking.terms import usual_renderings

# Set on the dev files of benchmarks/check.py.
RIGHT_PAIRS, DAMAGED_PAIRS = 1200, 200
FALSE_ALARMS = 0.033  # By differences, and a quarter more by damage. New text has about twice as many.
USUAL = 0.06  # A difference that so many of them have is not worth a reader's time.
NEW_NAMES = 0.4  # The share of a new book's verses that have one.
MIN_PRECISION, MAX_RECALL = 0.8, 0.95  # Of the report of misaligned pairs.
_CLAUSE_END = regex.compile(r"\p{Terminal_Punctuation}\s*(?=\p{L})")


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
    size: int
    """How many pairs it has learned from."""
    allowed: float
    """How many right pairs a kind of difference may put in doubt."""

    @classmethod
    def learn(cls, folds: Folds, dev: Sequence[Pair], copied: Sequence[str]) -> "Checker":
        right = [*evenly(folds.pairs, RIGHT_PAIRS), *evenly(dev, RIGHT_PAIRS // 2)]
        copies = zip(*damaged(evenly(right, DAMAGED_PAIRS), random.Random(0)), strict=True)
        kinds = [list(compared(each, folds.model_for)) for each in (right, *copies)]
        folds.evidence |= {pair: evidence(found) for pair, (_, found) in zip(right, kinds[0], strict=True)}
        features = [np.array([model.features(found) for model, found in kind]) for kind in kinds]
        centre, spread = np.median(features[0], axis=0), np.vstack(features).std(axis=0) + 1e-3
        spread[0] = median_and_deviation(features[0][:, 0], 0.05)[1]
        standard = [_standardised(each, centre, spread) for each in features]
        slopes = _softmax_regression(standard)
        highest = np.quantile(np.logaddexp.reduce(standard[0] @ slopes.T, axis=1), 1 - FALSE_ALARMS / 4)
        slopes[:, -1] -= max(highest, np.log(len(slopes)))
        strengths = _strengths(kinds[0], copied)
        ranks = np.array([_ranks(strengths, row).min() for row in strengths])
        lowest = np.quantile(ranks, FALSE_ALARMS, method="higher")
        allowed = max(min(lowest, FALSE_ALARMS * len(ranks)), 2) - 0.5
        whole, terms = folds.model(None), usual_renderings(folds.pairs)
        terms = {term: usual for term, usual in terms.items() if f"<{term}>" not in whole.languages[0].listed}
        return cls(whole, terms, centre, spread, slopes, strengths, len(folds.pairs), float(allowed))

    def terms_of(self, pairs: Sequence[Pair]) -> dict[str, str]:
        """Its own key terms, and those of these pairs among the words that it has seldom seen."""
        aligner = self.model.aligner
        common = set(compress(aligner.sources.tokens, aligner.source_counts >= COMMON_USES))
        return {
            term: usual for term, usual in usual_renderings(pairs).items() if term not in common
        } | self.terms

    def judge(self, model: PairModel, found: Comparison, copied: Sequence[str]) -> Verdict:
        (standard,) = _standardised(np.array([model.features(found)]), self.centre, self.spread)
        differences = Differences.of(found, model.languages, copied)
        ranks = _ranks(self.strengths, np.array([each.strength for each in differences]))
        # The powers keep usual differences from swamping the order of the other pairs.
        odds = (self.allowed / np.maximum(ranks, 0.5)) ** 5
        total = odds.max() + np.exp(min(np.logaddexp.reduce(self.slopes @ standard) / 2, 50))
        is_told = ranks <= USUAL * len(self.strengths)
        differences = Differences._make(
            each if told else Finding([], 0) for each, told in zip(differences, is_told, strict=True)
        )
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
    sample = evenly(folds.pairs, DAMAGED_PAIRS)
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


def damaged(pairs: Sequence[Pair], generator: random.Random) -> list[list[Pair]]:
    """Each pair with words cut out, another's put in, and both. Then with a clause cut out, and put in."""
    copies = []
    for source, target in pairs:
        other, texts = generator.choice(pairs).target, []
        for by_clauses in False, True:
            (start, end), (first, last) = (
                _random_stretch(text, by_clauses, generator) for text in (target, other)
            )
            foreign = other[first:last].strip() + " " * (" " in target)
            texts += [
                target[:start] + each
                for each in (target[end:], foreign + target[start:], foreign + target[end:])
            ]
        copies.append([Pair(source, text.strip()) for text in texts[:5]])
    return copies


def _random_stretch(text: str, by_clauses: bool, generator: random.Random) -> tuple[int, int]:
    """A text of one clause is always cut by words."""
    starts, size = [0, *(each.end() for each in _CLAUSE_END.finditer(text)), len(text)], 1
    if not by_clauses or len(starts) == 2:
        starts = [0, *(start for start, _ in Words.of(text).spans[1:]), len(text)]
        size = max(1, round(DAMAGED_SHARE * (len(starts) - 1)))
    first = generator.randrange(len(starts) - size)
    return starts[first], starts[first + size]


def _strengths(right: Sequence[tuple[PairModel, Comparison]], copied: Sequence[str]) -> Floats:
    """New names cause most false alarms, so pairs with one are repeated to be as common as in a new book."""
    differences = (Differences.of(found, model.languages, copied) for model, found in right)
    has_new = np.array(
        [
            any(map(Language.has_new_name, model.languages, (found.source.words, found.target.words)))
            for model, found in right
        ]
    )
    repeats = round(min(NEW_NAMES / (1 - NEW_NAMES) * np.sum(~has_new) / max(has_new.sum(), 1), 5))
    strengths = [[each.strength for each in row] for row in differences]
    return np.repeat(strengths, np.where(has_new, max(repeats, 1), 1), axis=0)


def _ranks(strengths: Floats, found: Floats) -> Floats:
    """For each kind, how many right pairs have as strong a difference. None is infinite."""
    return np.where(found > 0, (strengths >= found).sum(0), np.inf)


def _standardised(features: Floats, centre: Floats, spread: Floats) -> Floats:
    return np.column_stack([(features - centre) / spread, np.ones(len(features))])


def _softmax_regression(kinds: Sequence[Floats]) -> Floats:
    """The slopes of each later kind's log odds against the first. All kinds weigh the same."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    sizes, rows = np.array(list(map(len, kinds))), np.vstack(kinds)
    wanted = np.repeat(np.diag(sizes.min() / sizes), sizes, axis=0)
    decay = 2 * np.append(np.ones(rows.shape[1] - 1), 0)

    def loss(flat: Floats) -> tuple[float, Floats]:
        slopes = flat.reshape(len(kinds), -1)
        scores = log_softmax(rows @ slopes.T, axis=1)
        errors = np.exp(scores) * wanted.sum(1, keepdims=True) - wanted
        gradient = errors.T @ rows + decay * slopes
        return (decay * slopes**2).sum() / 2 - (wanted * scores).sum(), gradient.ravel()

    slopes: Floats = minimize(loss, np.zeros(len(kinds) * rows.shape[1]), jac=True, method="L-BFGS-B").x
    return slopes.reshape(len(kinds), -1)[1:] - slopes[: rows.shape[1]]
