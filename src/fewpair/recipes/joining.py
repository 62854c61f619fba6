"""Joins a network and the counts by the noisy channel, and keeps whichever mix wins on held-out pairs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from fewpair.metrics.overlap import Metric
from fewpair.protocols import Candidate, Pair, Proposer, Rescorer
from fewpair.recipes.job import Job, Trained
from fewpair.recipes.phrase_system import count_rescorers
from fewpair.search.neural import CHANNEL, DIRECT, LENGTH, BeamProposer, NeuralRescorer
from fewpair.search.subsystem import Replay, Subsystem
from fewpair.search.system import System
from fewpair.search.tune import tune

NETWORK, COUNTS = "network", "counts"
FOLDS = 3
MOST_TUNED = 1000
LEAST_GAIN = 0.002  # Of the metric, which runs from 0 to 1. Less does not pay for a slower system.
START_WEIGHTS = {
    DIRECT: 1.0,
    CHANNEL: 0.5,
    LENGTH: 1.7,
    "language_model": 0.5,
    "word_channel": 0.5,
    COUNTS: 0.5,
}
_OF_POOLING = (COUNTS, f"by_{COUNTS}", f"by_{NETWORK}")


class Choice(NamedTuple):
    name: str
    trained: Trained
    scores: dict[str, float]
    """Of each system that was tried."""


def choose(job: Job, counts: Trained, network: BeamProposer, channel_tag: int) -> Choice:
    def joined(system: System, weights: dict[str, float], is_pooled: bool) -> System:
        rescorers: dict[str, Rescorer] = {
            DIRECT: NeuralRescorer(network.model, "direct", network.closer),
            CHANNEL: NeuralRescorer(network.model, "channel", channel_tag),
            LENGTH: NeuralRescorer(network.model, "length"),
        }
        proposers: dict[str, Proposer] = {NETWORK: network}
        if is_pooled:
            proposers[COUNTS] = Subsystem(system, COUNTS)
        return System(proposers, rescorers | count_rescorers(system), weights, network.width)

    dev, metric = job.data.dev[:MOST_TUNED], job.metric
    sources, references = zip(*dev, strict=True)
    pooled = Replay.of(joined(counts.system, START_WEIGHTS, is_pooled=True), sources)
    best_score = metric(counts.system.best(sources), references)
    choice = Choice(COUNTS, counts, {COUNTS: round(100 * best_score, 2)})
    for name, replay in {"the network": _networks_own(pooled), "the network with counts": pooled}.items():
        weights, score = _tuned(replay, dev, metric)
        choice.scores[name] = round(100 * score, 2)
        if score > best_score + LEAST_GAIN:
            system = joined(counts.system, weights, replay is pooled)
            refitted = counts.refitted and joined(counts.refitted, weights, replay is pooled)
            choice, best_score = (
                Choice(name, replace(counts, system=system, refitted=refitted), choice.scores),
                score,
            )
    return choice


def _networks_own(pooled: Replay) -> Replay:
    def alone(candidate: Candidate) -> Candidate:
        return Candidate(candidate.text, {k: v for k, v in candidate.scores.items() if k not in _OF_POOLING})

    return Replay(
        {
            source: [alone(each) for each in pool if each.scores[f"by_{NETWORK}"]]
            for source, pool in pooled.found.items()
        }
    )


def _tuned(replay: Replay, dev: Sequence[Pair], metric: Metric) -> tuple[dict[str, float], float]:
    """The best weights, and a score by cross-validation, so that more weights alone cannot win."""
    features = next(iter(replay.found.values()))[0].scores
    system = System({"replay": replay}, weights={name: START_WEIGHTS.get(name, 0.0) for name in features})
    outputs, references = [], []
    for fold in range(min(FOLDS, len(dev))):
        others = [pair for index, pair in enumerate(dev) if index % FOLDS != fold]
        fitted = tune(system, others, metric, rounds=1) if others else system
        outputs += fitted.best([source for source, _ in dev[fold::FOLDS]])
        references += [target for _, target in dev[fold::FOLDS]]
    return tune(system, dev, metric, rounds=1).weights, metric(outputs, references)
