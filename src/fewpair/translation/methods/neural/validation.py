"""Judges networks on the dev pairs of one direction, and makes a system of the one that is kept."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from fewpair.common.compute import Floats, Ints
from fewpair.neural.decoding.beam import Lengths
from fewpair.neural.decoding.proposers import DIRECT, LENGTH, BeamProposer, greedy_search, search_all
from fewpair.neural.models.devices import fast_precision
from fewpair.neural.models.engine import can_run
from fewpair.neural.models.model import NeuralModel, log_likelihoods
from fewpair.neural.models.network import Network
from fewpair.neural.training.likelihood import Examples
from fewpair.scoring.system import System
from fewpair.scoring.tune import tune
from fewpair.text.tokens.subwords import Subwords
from fewpair.text.tokens.vocabulary import END, RaggedIds
from fewpair.translation.training.back_translation import Translate
from fewpair.translation.training.job import Job

# Measured by benchmarks.neural and benchmarks.transformer. The metric runs from 0 to 1.
MAX_CHECKED = 500  # Dev pairs that each check reads.
LIKELIHOOD_WEIGHT = 0.05  # Of a nat for each token, against the metric.
MAX_NATS_LOST = 0.005  # For each token, by multiplying in int8.
MAX_METRIC_LOST = 0.002  # Rounding alone moves the metric by this much.
BEAM_WEIGHTS = {DIRECT: 1.0, LENGTH: 0.5}


def greedy(network: Network[Any], subwords: Subwords, lengths: Lengths, source_tag: int = END) -> Translate:
    """Translation by the network as it stands, as fast as its device can."""
    search = greedy_tokens(network, subwords, lengths)
    return lambda texts: [subwords.decode(each) for each in search(subwords.encode(texts, source_tag))]


def greedy_tokens(
    network: Network[Any], subwords: Subwords, lengths: Lengths
) -> Callable[[RaggedIds], list[list[int]]]:
    """As `greedy`, from tokens to tokens without END."""
    has_engine = network.device.type == "cpu" and can_run(network.config)
    model = NeuralModel.of(network, subwords) if has_engine else None

    def search(sources: RaggedIds) -> list[list[int]]:
        with fast_precision(network.device):
            if model:
                return greedy_search(model, lengths, sources)
            found = search_all(network, subwords, lengths, sources, 1, network.device)
        return [each[0].tokens if each else [] for each in found]

    return search


class Validator:
    def __init__(self, job: Job, subwords: Subwords) -> None:
        self._job, self._options, self._subwords = job, job.options.network, subwords
        self.dev = job.data.dev[:MAX_CHECKED]

    @cached_property
    def lengths(self) -> Lengths:
        return Lengths.learn(*(side.lengths for side in Examples.of(self._subwords, self._job.data.pairs)))

    def score(self, translate: Translate) -> float:
        """The job's metric."""
        sources, references = zip(*self.dev, strict=True)
        return self._job.metric(translate(sources), references)

    def likelihood(self, network: Network[Any]) -> float:
        """Nats for each target token."""
        sources, targets, rows = self._examples
        with fast_precision(network.device):
            return self._for_each_token(log_likelihoods(network, sources, targets, rows))

    def quality(self, network: Network[Any]) -> float:
        """The metric. The likelihood steadies it, and leads while it is zero."""
        score = self.score(greedy(network, self._subwords, self.lengths))
        return score + LIKELIHOOD_WEIGHT * self.likelihood(network)

    def at_best_precision(self, model: NeuralModel) -> NeuralModel:
        """int8, if the dev pairs lose neither in likelihood nor by the metric."""
        if self._options.precision != "auto":
            return replace(model, precision=self._options.precision)
        if not (can_run(model.config) and self.dev and self._job.data.pairs):
            return model
        sources, targets, rows = self._examples

        def scores(model: NeuralModel) -> list[float]:
            outputs = list(map(self._subwords.decode, greedy_search(model, self.lengths, sources)))
            nats = self._for_each_token(model.log_likelihoods(sources, targets, rows))
            return [nats, self._job.metric(outputs, [target for _, target in self.dev])]

        rounded = replace(model, precision="int8")
        lost = np.subtract(scores(model), scores(rounded))
        return rounded if (lost <= [MAX_NATS_LOST, MAX_METRIC_LOST]).all() else model

    def proposer(self, model: NeuralModel, from_pairs: bool = False) -> BeamProposer:
        """A network that learned `from_pairs` alone has no use for the tokens that their targets lack."""
        shortlist = None
        if from_pairs and can_run(model.config):
            shortlist = np.unique(self._subwords.encode(target for _, target in self._job.data.pairs).ids)
        return BeamProposer(self.at_best_precision(model), self.lengths, self._options.beam, END, shortlist)

    def tuned_beam(self, model: NeuralModel, from_pairs: bool = False) -> System:
        """Beam search, whose outputs are then ranked with a tuned reward for length."""
        proposer = self.proposer(model, from_pairs)
        system = System({"network": proposer}, weights=BEAM_WEIGHTS, pool=self._options.beam)
        return tune(system, self.dev, self._job.metric, rounds=1, count=system.pool)

    @cached_property
    def _examples(self) -> tuple[RaggedIds, RaggedIds, Ints]:
        """The dev pairs' two sides, and the rows that are short enough to score."""
        sources, targets = Examples.of(self._subwords, self.dev)
        is_short = np.maximum(sources.lengths, targets.lengths) <= self._options.longest
        return sources, targets, np.flatnonzero(is_short)

    def _for_each_token(self, nats: Floats) -> float:
        _, targets, rows = self._examples
        return float(nats.sum() / max(1, targets.lengths[rows].sum()))
