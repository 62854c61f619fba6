"""Draws from the posterior of how many of some texts each class has, given a classifier's probabilities.

Three things are uncertain, and each draw makes its own guess at all three:

1. The calibration, p(c | x) = softmax(a log p + b), which held-out labels pin down (Laplace's approximation).
2. The classes' shares θ among texts of this kind. They reweigh p(c | x) by θ_c / π_c, where π holds the
   shares among the texts of calibration (label shift; Saerens et al. 2002, Alexandari et al. 2020). EM
   finds θ, with randomly weighed texts and a Dirichlet prior (the Bayesian bootstrap).
3. The class of each text, given all that.

Axes: K slopes a, R draws for each, N texts, C classes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtri, softmax

from fewpair.classification.decision import cross_entropy
from fewpair.classification.features.documents import TYPICAL
from fewpair.common.compute import Floats

SHAPE = 8, 32
"""K and R. Draws that share a slope share their exponentials, so that EM is matrix products."""
# Tuned constants, measured by `benchmarks.shares`.
SLOPE_DEVIATION, BIAS_DEVIATION = 0.4, 1.0
PRIOR_TEXTS = 3.0
"""The prior on θ is worth this many texts a class."""


def logs(probabilities: Floats) -> Floats:
    return np.asarray(np.log(probabilities + 1e-9))


@dataclass(frozen=True)
class Calibrations:
    slopes: Floats
    """[K]."""
    weights: Floats
    """exp(b), [K, R, C]."""

    @classmethod
    def fit(
        cls, scores: Floats, truth: Floats, usual: Floats, offsets: Floats, doubt: float
    ) -> "Calibrations":
        """Fits the log-probabilities `scores` of held-out texts, where `usual` is the log of the prior.

        `offsets` are the logs of each class's chance to be held out, and `doubt` multiplies the deviations.
        """
        evidence, base = scores - usual, scores + offsets
        precisions = np.append(SLOPE_DEVIATION, np.full(len(usual), BIAS_DEVIATION)) ** -2

        def loss(point: Floats) -> tuple[float, Floats]:
            losses, errors = cross_entropy(base + point[0] * evidence + point[1:], truth, False)
            gradient = np.append((errors * evidence).sum(), errors.sum(axis=0))
            return losses.sum() + precisions * point @ point / 2, gradient + precisions * point

        best = minimize(loss, np.zeros(len(precisions)), jac=True, method="L-BFGS-B").x
        fitted = softmax(base + best[0] * evidence + best[1:], axis=1)
        centred = evidence - (fitted * evidence).sum(axis=1, keepdims=True)
        hessian = np.diag(precisions + np.append((fitted * centred**2).sum(), fitted.sum(axis=0)))
        hessian[0, 1:] = hessian[1:, 0] = (fitted * centred).sum(axis=0)
        hessian[1:, 1:] -= fitted.T @ fitted
        # The Cholesky factor is triangular, so the slope depends on the first normal alone.
        normals = np.random.default_rng(0).normal(size=(*SHAPE, len(best)))
        normals[:, SHAPE[1] // 2 :] = -normals[:, : SHAPE[1] // 2]
        normals[..., 0] = ndtri((np.arange(SHAPE[0])[:, None] + 0.5) / SHAPE[0])
        normals /= normals.std(axis=(0, 1))
        points = best + doubt * normals @ np.linalg.cholesky(np.linalg.inv(hessian)).T
        slopes = (1 + points[:, 0, 0]).clip(0.05)
        weights = softmax(points[..., 1:] - (slopes[:, None, None] - 1) * usual, axis=2)
        return cls(slopes.astype(np.float32), weights.astype(np.float32))

    def likelihoods(self, scores: Floats) -> Floats:
        """[K, N, C]. The floor keeps products away from subnormal numbers, which are slow."""
        scores = (scores - scores.max(axis=1, keepdims=True)).astype(np.float32)
        return np.asarray(np.exp((self.slopes[:, None, None] * scores).clip(-20)))

    def counts(self, scores: Floats, copies: Floats, shift: Floats) -> Floats:
        """[2, K, R, C]: the mean and the variance of each class's number of texts, where `shift` is θ / π."""
        weights = _normalised(self.weights * shift)
        moments = np.zeros((2, *weights.shape))
        for start in range(0, len(scores), TYPICAL):
            likelihoods = self.likelihoods(scores[start : start + TYPICAL])
            inverse = 1 / (weights @ likelihoods.swapaxes(1, 2))
            moments[0] += weights * (inverse @ likelihoods)
            weighed = inverse * copies[start : start + TYPICAL].astype(np.float32)
            moments[1] += weights * (weighed @ likelihoods) - weights**2 * (
                weighed * inverse @ likelihoods**2
            )
        return moments.clip(0)

    def population(self, scores: Floats, random: np.random.Generator) -> Floats:
        """π, [K, R, C]: the shares among texts like these, which are of the kind that was calibrated."""
        likelihoods = self.likelihoods(scores)
        bootstrap = random.standard_exponential((*SHAPE, len(scores)), np.float32)
        return _normalised(_expected(likelihoods, self.weights, bootstrap))

    def shifted(
        self, scores: Floats, population: Floats, start: Floats, known: Floats, random: np.random.Generator
    ) -> Floats:
        """θ, [K, R, C], for these texts and `known` labelled ones. Its prior has the mean `start`."""
        likelihoods = self.likelihoods(scores[random.permutation(len(scores))[:TYPICAL]])
        bootstrap = random.standard_exponential((*SHAPE, likelihoods.shape[1]), np.float32)
        imagined = random.gamma(known + PRIOR_TEXTS * (start.shape[2] * start + 0.25)).astype(np.float32)
        shares = start
        for _ in range(200):
            weights, before = _normalised(self.weights * shares / population), shares
            shares = _normalised(imagined + _expected(likelihoods, weights, bootstrap))
            if np.abs(shares - before).sum(axis=2).mean() < 0.01 / np.sqrt(likelihoods.shape[1] + 1):
                break
        return shares


def _expected(likelihoods: Floats, weights: Floats, bootstrap: Floats) -> Floats:
    return np.asarray(weights * ((bootstrap / (weights @ likelihoods.swapaxes(1, 2))) @ likelihoods))


def _normalised(values: Floats) -> Floats:
    return np.asarray((values / values.sum(axis=-1, keepdims=True)).clip(1e-7), np.float32)
