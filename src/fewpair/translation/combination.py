"""Joins a network and the counts by the noisy channel, and keeps whichever mix wins on held-out pairs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from fewpair.common.types import Pair
from fewpair.neural.decoding.proposers import CHANNEL, DIRECT, LENGTH, BeamProposer, NeuralRescorer
from fewpair.neural.decoding.quick_channel import QuickChannel
from fewpair.neural.models.model import NeuralModel
from fewpair.scoring.nested import Replay, Subsystem
from fewpair.scoring.overlap import Metric
from fewpair.scoring.protocols import Candidate, Proposer, Rescorer
from fewpair.scoring.system import System
from fewpair.scoring.tune import tune
from fewpair.text.vocabulary import END
from fewpair.translation.job import Job, Trained
from fewpair.translation.phrase_system import count_rescorers

NETWORK, COUNTS = "network", "counts"
MIXES = {"the network": False, "the network with counts": True}  # And whether the counts offer outputs too.
FOLDS = 3
MAX_TUNED, MAX_COUNTED = 1000, 10_000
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


def channel_of(job: Job, model: NeuralModel, is_quick: bool, source_tag: int = END) -> Rescorer:
    """`model` writes the job's sources."""
    if not is_quick or getattr(model.config, "copy", False):
        return NeuralRescorer(model, "channel", source_tag)
    lines = job.data.all_source_lines()
    return QuickChannel.of(model, model.subwords.encode(lines[:: 1 + len(lines) // MAX_COUNTED]), source_tag)


def joined(
    counts: System, network: BeamProposer, channel: Rescorer, weights: dict[str, float], is_pooled: bool
) -> System:
    proposers: dict[str, Proposer] = {NETWORK: network}
    rescorers = {CHANNEL: channel} | count_rescorers(counts)
    if is_pooled:  # The beam has scored only its own outputs.
        proposers[COUNTS] = Subsystem(counts, COUNTS)
        rescorers[DIRECT] = NeuralRescorer(network.model, "direct", network.source_tag)
        rescorers[LENGTH] = NeuralRescorer(network.model, "length")
    return System(proposers, rescorers, weights, network.width)


def choose(job: Job, counts: Trained, network: BeamProposer, channel_tag: int) -> Choice:
    channel = channel_of(job, network.model, job.options.network.quick_channel, channel_tag)
    dev, metric = job.data.dev[:MAX_TUNED], job.metric
    sources, references = zip(*dev, strict=True)
    pooled = Replay.of(joined(counts.system, network, channel, START_WEIGHTS, is_pooled=True), sources)
    best_score = metric(counts.system.best(sources), references)
    choice = Choice(COUNTS, counts, {COUNTS: round(100 * best_score, 2)})
    for name, is_pooled in MIXES.items():
        weights, score = _tuned(pooled if is_pooled else _networks_own(pooled), dev, metric)
        choice.scores[name] = round(100 * score, 2)
        if score > best_score + MIN_GAIN:
            system = joined(counts.system, network, channel, weights, is_pooled)
            refitted = counts.refitted and joined(counts.refitted, network, channel, weights, is_pooled)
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
