"""The one tuner: minimum risk training of a system's weights on cached candidates (Smith and Eisner 2006).

    maximise  metric(Σ_x E_{y ~ softmax(w·f(x, y))} counts(y))  -  λ |w - w0|²

The expectation is smooth where the metric of the best candidates is a staircase, and the pull towards the
starting weights keeps a few dozen dev pairs from doing harm.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from fewpair.common.compute import Floats, Ints, serial_blas
from fewpair.common.progress import task
from fewpair.common.types import Pair, Query
from fewpair.scoring.overlap import Metric
from fewpair.scoring.system import System

PULL = 80.0  # Divided by the square of the number of dev pairs.
SHARPNESS = 2.0  # Of the softmax, for weights on the scale of log-probabilities.


class _Pool(NamedTuple):
    """Candidates, sorted by the dev pair that they answer."""

    owner: Ints
    features: Floats
    counts: Floats


def tune(
    system: System,
    dev: Sequence[Pair],
    metric: Metric,
    rounds: int = 4,
    count: int = 40,
    calibrate: Callable[[System], tuple[System, list[str]]] | None = None,
) -> System:
    """Each round searches with the latest weights and adds `count` candidates a pair to the cache.

    One round is enough where the weights do not steer the search. Where they do, the cache can mislead.
    `calibrate` then corrects a round's weights by searching, and its outputs decide which round is kept.
    """
    tried: list[tuple[float, System]] = []

    def checked(system: System) -> System:
        if calibrate:
            system, outputs = calibrate(system)
            tried.append((metric(outputs, [target for _, target in dev]), system))
        return system

    system = checked(system)
    queries = [Query(source) for source, _ in dev]
    seen: set[tuple[object, ...]] = set()
    pools: list[_Pool] = []
    names: list[str] = []
    start = system.weights
    with task("Tuning weights", rounds) as advance, serial_blas():
        for _ in range(rounds):
            found = system.search(queries, count)
            names = names or list(found[0][0].scores)
            keys = (
                (owner, each.text, *map(each.scores.get, names))
                for owner, pool in enumerate(found)
                for each in pool
            )
            if not (fresh := [key for key in keys if key not in seen]):
                break
            seen.update(fresh)
            owners, texts, *columns = zip(*fresh, strict=True)
            counts = metric.statistics(texts, [dev[owner].target for owner in owners])
            pools.append(
                _Pool(np.array(owners), np.array(columns, float).reshape(len(names), len(fresh)).T, counts)
            )
            order = np.argsort(np.concatenate([each.owner for each in pools]), kind="stable")
            pool = _Pool(*(np.concatenate(each)[order] for each in zip(*pools, strict=True)))
            prior, latest = (np.array([w.get(name, 0.0) for name in names]) for w in (start, system.weights))
            weights = _least_risk(pool, metric, prior, latest)
            system = checked(replace(system, weights=start | dict(zip(names, weights.tolist(), strict=True))))
            advance(1)
    return max(tried, key=lambda each: each[0])[1] if tried else system


def _least_risk(pool: _Pool, metric: Metric, prior: Floats, latest: Floats) -> Floats:
    firsts = np.flatnonzero(np.diff(pool.owner, prepend=-1))
    features = np.nan_to_num(pool.features, neginf=-1e4, posinf=1e4) * SHARPNESS
    features -= features[firsts][pool.owner]
    pull = PULL / len(firsts) ** 2
    steps = 1e-3 * np.eye(pool.counts.shape[1])

    def risk(weights: Floats) -> tuple[float, Floats]:
        scores = features @ weights
        probability = np.exp(scores - np.maximum.reduceat(scores, firsts)[pool.owner])
        probability /= np.add.reduceat(probability, firsts)[pool.owner]
        totals = probability @ pool.counts
        quality = metric.of_totals(totals)
        gain = pool.counts @ ((metric.of_totals(totals + steps) - quality) / 1e-3)
        advantage = gain - np.add.reduceat(probability * gain, firsts)[pool.owner]
        away = weights - prior
        loss, gradient = pull * away @ away - quality, 2 * pull * away - (probability * advantage) @ features
        return 100 * float(loss), 100 * gradient

    best: Floats = minimize(risk, latest, jac=True, method="L-BFGS-B", options={"maxiter": 50}).x
    return best
