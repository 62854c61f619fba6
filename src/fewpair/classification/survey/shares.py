"""How common each class is in one file, and in groups of its texts, corrected for the classifier's errors.

A text that has a label counts as that, and one on a new subject as no class. Each of the others counts by its
calibrated probabilities. Labels teach only p(class | scores), so their own frequencies are never taken for
those of the file.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtri, softmax

from fewpair.classification.decision import Flags, match_prior
from fewpair.classification.features.documents import Documents
from fewpair.classification.held_out import HeldOutPredictions, text_keys
from fewpair.classification.model import ClassifierModel
from fewpair.classification.survey.estimate import Estimate
from fewpair.classification.survey.posterior import SHAPE, Calibrations, logs
from fewpair.classification.training.prior import looks_balanced
from fewpair.common.compute import Floats, Ints

# Tuned constants, measured by `benchmarks.shares`.
UNSEEN_ERRORS = 0.35
"""Held-out labels may happen to lack the model's rarer errors, so this many a class are imagined too."""
DOUBT = 1.5
"""How much less is known of the calibration, in standard deviations, if the labels were chosen."""


class Texts(NamedTuple):
    """What is known of each text of a file."""

    probabilities: Floats
    labels: Flags
    """[N, C]: those that a person gave it."""
    is_labelled: Flags
    is_own: Flags
    """Whether the model had it as unlabelled text."""
    is_new: Flags
    """Whether it has no label and is on a new subject."""
    copies: Floats
    """How often the file has it. The model errs on all copies or on none."""
    are_training: bool
    """Whether these are, near enough, all the texts that the model was trained among and no others."""

    @classmethod
    def of(cls, model: ClassifierModel, texts: Sequence[str], new: Collection[str] = ()) -> "Texts":
        """`new` holds the texts that are on a new subject."""
        held_out, keys = model.held_out, text_keys(map(model.as_read, texts))
        assert held_out
        one_hot, given = np.eye(len(model.labels), dtype=bool), dict[int, Flags]()
        for known, truth in (held_out.keys, held_out.truth), (held_out.trained_keys, held_out.trained_truth):
            given |= dict(zip(known.tolist(), truth, strict=False))
        corrected = (one_hot[classes].any(axis=0) for classes in model.corrections.values())
        given |= dict(zip(text_keys(model.corrections).tolist(), corrected, strict=True))
        is_labelled, is_own = np.isin(keys, list(given)), np.isin(keys, held_out.pool_keys)
        labels = np.zeros((len(texts), len(one_hot)), bool)
        for row in np.flatnonzero(is_labelled).tolist():
            labels[row] = given[int(keys[row])]
        copies, is_new = Counter(texts), np.array([text in new for text in texts]) & ~is_labelled
        overlaps = (is_own | is_labelled, np.isin(held_out.pool_keys, keys))
        are_training = bool(is_own.any()) and all(each.mean() > 0.97 for each in overlaps)
        probabilities = model.without_corrections().probabilities(texts)
        counts = [copies[each] for each in texts]
        return cls(probabilities, labels, is_labelled, is_own, is_new, np.array(counts, float), are_training)


class Quantifier:
    """Estimates the shares in any file, from what a model keeps of its cross-validation."""

    def __init__(self, held_out: HeldOutPredictions, multi_label: bool, texts: Sequence[str] = ()) -> None:
        """If the model had no unlabelled text, its labelled texts are compared with `texts`."""
        counts = held_out.truth.sum(axis=0) if held_out.is_dev else held_out.counts
        frequencies = counts / len(held_out.keys if held_out.is_dev else held_out.trained_keys)
        self.sampling: Literal["random", "balanced", "chosen"] = "random"
        if not multi_label and looks_balanced(counts):
            self.sampling = "balanced"
        elif _look_chosen(held_out, texts):
            self.sampling = "chosen"
        # With several labels a text, each label and its absence are a problem of their own.
        self._problems = [
            _Problem(held_out, frequencies, self.sampling, label)
            for label in (range(len(counts)) if multi_label else [None])
        ]

    def estimates(self, texts: Texts, groupings: Sequence[Sequence[Ints]] = ()) -> list[Estimate]:
        """That of the whole file, and then those of the groups of each grouping, which add up to it."""
        groupings = [[np.arange(len(texts.labels))], *groupings]
        found = [problem.counts(texts, groupings) for problem in self._problems]
        means, draws = (np.concatenate(each, axis=-1) for each in zip(*found, strict=True))
        return [
            Estimate(len(rows), mean / len(rows), drawn / len(rows), float(texts.is_new[rows].mean()))
            for rows, mean, drawn in zip(chain(*groupings), means, draws, strict=True)
        ]


def _is_cross_fitted(held_out: HeldOutPredictions) -> bool:
    """Whether the models that scored its pool had not seen it. With dev labels there are no folds."""
    return len(held_out.pool_keys) > 0 and not held_out.is_dev


def _look_chosen(held_out: HeldOutPredictions, texts: Sequence[str]) -> bool:
    """Whether the labelled texts differ from the others in length, doubt or likely classes."""

    def features(lengths: Ints, probabilities: Floats) -> Floats:
        doubt = probabilities.max(axis=1, keepdims=True)[:, : int(_is_cross_fitted(held_out))]
        return np.hstack([np.log1p(lengths)[:, None], doubt, probabilities])

    labelled = features(held_out.lengths, held_out.probabilities)
    others = features(held_out.pool_lengths, held_out.pool)
    if not len(others):
        labelled, others = labelled[:, :1], np.log1p(Documents.of(texts[:2000]).words.lengths)[:, None]
    if not len(others):
        return False
    error = np.concatenate([labelled, others]).std(axis=0) * np.sqrt(1 / len(labelled) + 1 / len(others))
    gap = abs(labelled.mean(axis=0) - others.mean(axis=0))
    return bool((gap > -ndtri(0.005 / len(error)) * error + 1e-9).any())


class _Problem:
    """Classes that exclude each other: all those of a model, or one `label` and its absence."""

    def __init__(
        self, held_out: HeldOutPredictions, frequencies: Floats, sampling: str, label: int | None
    ) -> None:
        self._label, self._sampling = label, sampling
        predicted, pool = self._classes(held_out.probabilities), self._classes(held_out.pool)
        truth = self._classes(held_out.truth)
        frequencies, random = self._classes(frequencies), np.random.default_rng(1)
        smoothed = frequencies + 0.5 / len(truth)
        usual = pool.mean(axis=0) if len(pool) else smoothed
        # Balanced labels can calibrate the model only for balanced texts, and other shares are a shift.
        self._base = (logs(smoothed) - logs(usual)) * (sampling == "balanced")
        self._calibrations = Calibrations.fit(
            logs(predicted) + self._base,
            truth,
            logs(usual) + self._base,
            offsets=np.log((truth.mean(axis=0) + 1e-5) / (frequencies + 1e-5)),
            doubt=DOUBT if sampling == "chosen" else 1,
        )
        self._impurity = 1 - (predicted**2).sum(axis=1).mean()
        shape, expected = (np.prod(SHAPE), len(usual)), UNSEEN_ERRORS * len(usual) * usual + 1e-9
        self._gained = random.gamma(UNSEEN_ERRORS, size=shape) / len(truth)
        self._lost = (random.gamma(expected, size=shape) / (len(truth) * usual + 1e-9)).clip(max=1)
        # The errors that are known are those of the folds' models, so the final model is mapped to those.
        self._on_own: Floats = np.zeros(len(usual))
        if len(pool):
            wanted = self._classes(held_out.pool.mean(axis=0) + held_out.drift).clip(1e-6)
            self._on_own = match_prior(logs(pool), wanted, self._on_own, steps=50)[1]
        self._slope, self._on_new = 1.0, -self._on_own
        if len(held_out.reserved) > 4:  # A regression of their centred logits on its.
            both = logs(self._classes(np.stack([held_out.reserved, held_out.reserved_by_folds])))
            final, folds = both - both.mean(axis=2, keepdims=True)
            self._slope = ((final - final.mean(axis=0)) * folds).mean() / (final.var(axis=0).mean() + 1e-12)
            self._on_new = (folds - self._slope * final).mean(axis=0)
        # A class's only label is never held out. It stands here as a text that the model recognises.
        reference: list[Floats] = [np.eye(len(usual))[~truth.any(axis=0)]]
        reference += [predicted] if sampling != "chosen" or not len(pool) else []
        if sampling != "balanced":
            reference.append(pool if _is_cross_fitted(held_out) else self._softened(pool))
        self._population = self._calibrations.population(logs(np.concatenate(reference)) + self._base, random)

    def counts(self, texts: Texts, groupings: Sequence[Sequence[Ints]]) -> tuple[Floats, Floats]:
        """The means [groups, C] and the draws [groups, draws, C]. The first grouping is the whole file."""
        scores, labels = self._scores(texts), self._classes(texts.labels)
        random, population = np.random.default_rng([2, len(scores)]), self._population
        is_estimated = ~texts.is_labelled & ~texts.is_new

        def known(rows: Ints) -> Floats:
            return np.asarray(labels[rows[texts.is_labelled[rows]]].sum(axis=0))

        def shifted(rows: Ints, start: Floats) -> Floats:
            sample = known(rows) * (self._sampling == "random")
            return self._calibrations.shifted(
                scores[rows[is_estimated[rows]]], population, start, sample, random
            )

        def counted(rows: Ints, shares: Floats) -> Floats:
            """[3, draws, C]: the mean and the variance, and the mean of the texts on new subjects."""
            new, rows, shift = rows[texts.is_new[rows]], rows[is_estimated[rows]], shares / population
            found = (
                self._calibrations.counts(scores[each], texts.copies[each].clip(max=len(each)), shift)
                for each in (rows, new)
            )
            return np.concatenate(list(found))[:3].reshape(3, -1, scores.shape[1])

        [every] = groupings[0]
        is_population = texts.are_training and self._sampling != "balanced"
        shares = population if is_population else shifted(every, population)
        whole, means, draws = counted(every, shares), list[Floats](), list[Floats]()
        for groups in groupings:
            if len(groups) == 1 and means:
                means, draws = [*means, means[0]], [*draws, draws[0]]
                continue
            parts = [whole] if len(groups) == 1 else [counted(rows, shifted(rows, shares)) for rows in groups]
            expected, variances, new = np.stack(parts, axis=1)
            expected = _raked(expected, whole[0])
            gained, lost = expected.sum(axis=2, keepdims=True) * self._gained, expected * self._lost
            expected += np.array(list(map(known, groups)))[:, None]
            means.append(expected.mean(axis=1))
            noise = np.sqrt(variances + gained + lost) * random.normal(size=expected.shape)
            draws.append(expected + gained - lost + noise)
            draws[-1][:, ::2] += new[:, ::2]  # The subject may only be a new way to speak of a class.
        kept = slice(None if self._label is None else 1)
        return np.concatenate(means)[..., kept], np.concatenate(draws)[..., kept]

    def _scores(self, texts: Texts) -> Floats:
        """The log-probabilities that the folds' models would give, had they not seen the texts."""
        given = logs(self._classes(texts.probabilities))
        probabilities = softmax(self._slope * given + self._on_new, axis=1)
        probabilities[texts.is_own] = self._softened(softmax(given - self._on_own, axis=1)[texts.is_own])
        return logs(probabilities) + self._base

    def _softened(self, probabilities: Floats) -> Floats:
        """Self-training makes a model too sure of its own texts. They get the doubt of held-out ones."""
        if not len(probabilities):
            return probabilities
        mean = probabilities.mean(axis=0)
        wanted, spread = 1 - mean @ mean - self._impurity, probabilities.var(axis=0).sum()
        return np.asarray(mean + np.sqrt(np.clip(wanted / (spread + 1e-9), 0.25, 1)) * (probabilities - mean))

    def _classes(self, values: Floats | Flags) -> Floats:
        shares = values.astype(float)
        if self._label is None:
            return shares
        return np.stack([shares[..., self._label], 1 - shares[..., self._label]], axis=-1).clip(0)


def _raked(counts: Floats, totals: Floats) -> Floats:
    """Scales [groups, draws, C] so that the groups add up to `totals`, and each keeps its size."""
    sizes = counts.sum(axis=2, keepdims=True)
    for _ in range(30):
        counts = counts * sizes / (counts.sum(axis=2, keepdims=True) + 1e-30)
        counts = counts * totals / (counts.sum(axis=0) + 1e-30)
    return counts
