"""Joins a network and the counts by the noisy channel, and keeps whichever mix wins on held-out pairs."""

from dataclasses import replace
from typing import NamedTuple

from fewpair.neural.decoding.proposers import CHANNEL, DIRECT, LENGTH, BeamProposer, NeuralRescorer
from fewpair.scoring.protocols import Candidate, Rescorer
from fewpair.scoring.system import Replay, System
from fewpair.translation.training.combination import COUNTS, combined, cross_validated
from fewpair.translation.training.job import Job, Trained
from fewpair.translation.training.selection import MAX_DEV_PAIRS, Selection

NETWORK = "network"
MIXES = {"the network": False, "the network with counts": True}  # And whether the counts offer outputs too.

# Measured by benchmarks.neural and benchmarks.channel.
MIN_GAIN = 0.002  # Of the metric, which runs from 0 to 1. Less does not pay for a slower system.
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


def joined(
    counts: System, network: BeamProposer, channel: Rescorer, weights: dict[str, float], is_pooled: bool
) -> System:
    rescorers = {CHANNEL: channel}
    if is_pooled:  # The beam has scored only its own outputs.
        rescorers[DIRECT] = NeuralRescorer(network.model, "direct", network.source_tag)
        rescorers[LENGTH] = NeuralRescorer(network.model, "length")
    return combined(counts, {NETWORK: network}, rescorers, weights, network.width, is_pooled)


def choose(job: Job, counts: Trained, network: BeamProposer, channel_tag: int) -> Choice:
    channel = NeuralRescorer(network.model, "channel", channel_tag)
    dev, metric = job.data.dev[:MAX_DEV_PAIRS], job.metric
    sources, references = zip(*dev, strict=True)
    pooled = Replay.of(joined(counts.system, network, channel, START_WEIGHTS, is_pooled=True), sources)
    selection = Selection((COUNTS, counts), metric(counts.system.best(sources), references), MIN_GAIN)
    scores = {COUNTS: round(100 * selection.score, 2)}
    for name, is_pooled in MIXES.items():
        weights, score = cross_validated(
            pooled if is_pooled else _networks_own(pooled), START_WEIGHTS, dev, metric
        )
        system = joined(counts.system, network, channel, weights, is_pooled)
        refitted = counts.refitted and joined(counts.refitted, network, channel, weights, is_pooled)
        selection.offer((name, replace(counts, system=system, refitted=refitted)), score)
        scores[name] = round(100 * score, 2)
    return Choice(*selection.best, scores)


def _networks_own(pooled: Replay) -> Replay:
    def alone(candidate: Candidate) -> Candidate:
        return Candidate(candidate.text, {k: v for k, v in candidate.scores.items() if k not in _OF_POOLING})

    return Replay(
        {
            source: [alone(each) for each in pool if each.scores[f"by_{NETWORK}"]]
            for source, pool in pooled.found.items()
        }
    )
