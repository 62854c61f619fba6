"""Joins a network and the counts by the noisy channel, and keeps whichever mix wins on held-out pairs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from fewpair.models.language_model import LanguageModel
from fewpair.protocols import Pair, Proposer, Rescorer
from fewpair.recipes.job import Job, Trained
from fewpair.search.neural import CHANNEL, DIRECT, LENGTH, BeamProposer, NeuralRescorer
from fewpair.search.subsystem import Replay, Subsystem
from fewpair.search.system import System
from fewpair.search.tune import tune

COUNTS = "counts"
FOLDS = 3
MOST_TUNED = 1000
LEAST_GAIN = 0.002  # Of the metric, which runs from 0 to 1. Less does not pay for a slower system.
START_WEIGHTS = {DIRECT: 0.5, CHANNEL: 0.3, "language_model": 0.1, LENGTH: 0.7, COUNTS: 0.3}


class Choice(NamedTuple):
    name: str
    trained: Trained
    scores: dict[str, float]
    """Of each system that was tried."""


def choose(
    job: Job, counts: Trained, network: BeamProposer, channel_tag: int, language_model: LanguageModel | None
) -> Choice:
    rescorers: dict[str, Rescorer] = {
        DIRECT: NeuralRescorer(network.model, "direct", network.closer),
        CHANNEL: NeuralRescorer(network.model, "channel", channel_tag),
        LENGTH: NeuralRescorer(network.model, "length"),
    }
    if language_model:
        rescorers["language_model"] = language_model

    def pooled(system: System, weights: dict[str, float]) -> System:
        proposers: dict[str, Proposer] = {"network": network, COUNTS: Subsystem(system, COUNTS)}
        return System(proposers, rescorers, weights, 2 * network.width)

    dev = job.data.dev[:MOST_TUNED]
    sources, references = zip(*dev, strict=True)
    found = Replay.of(pooled(counts.system, START_WEIGHTS), sources).found
    own = {
        source: [
            replace(each, scores={name: each.scores[name] for name in rescorers})
            for each in pool
            if each.scores["by_network"]
        ]
        for source, pool in found.items()
    }
    alone_weights, alone_score = _tuned(job, Replay(own), dev)
    weights, score = _tuned(job, Replay(found), dev)
    refitted = counts.refitted and pooled(counts.refitted, weights)
    alone = System({"network": network}, rescorers, alone_weights, 2 * network.width)
    tried = {
        COUNTS: (counts, job.metric(counts.system.best(sources), references)),
        "the network": (replace(counts, system=alone, refitted=None), alone_score),
        "the network with counts": (
            replace(counts, system=pooled(counts.system, weights), refitted=refitted),
            score,
        ),
    }
    best = COUNTS
    for name in tried:
        if tried[name][1] > tried[best][1] + LEAST_GAIN:
            best = name
    return Choice(best, tried[best][0], {name: round(100 * score, 2) for name, (_, score) in tried.items()})


def _tuned(job: Job, replay: Replay, dev: Sequence[Pair]) -> tuple[dict[str, float], float]:
    """The best weights, and a score by cross-validation, so that more weights alone cannot win."""
    features = next(iter(replay.found.values()))[0].scores
    system = System({"replay": replay}, weights={name: START_WEIGHTS.get(name, 0.0) for name in features})
    outputs, references = [], []
    for fold in range(min(FOLDS, len(dev))):
        others = [pair for index, pair in enumerate(dev) if index % FOLDS != fold]
        fitted = tune(system, others, job.metric, rounds=1) if others else system
        outputs += fitted.best([source for source, _ in dev[fold::FOLDS]])
        references += [target for _, target in dev[fold::FOLDS]]
    return tune(system, dev, job.metric, rounds=1).weights, job.metric(outputs, references)
