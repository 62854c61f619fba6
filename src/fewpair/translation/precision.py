"""Chooses whether a finished network multiplies in int8."""

from dataclasses import replace

import numpy as np

from fewpair.neural.decoding.proposers import search_model
from fewpair.neural.models.engine import can_run
from fewpair.neural.models.model import NeuralModel
from fewpair.translation.seq2seq import Seq2SeqTrainer

MAX_NATS_LOST = 0.005  # For each token.
MAX_METRIC_LOST = 0.002  # It runs from 0 to 1, and rounding alone moves it by this much.


def at_best_precision(seq2seq: Seq2SeqTrainer, model: NeuralModel, reverse: bool = False) -> NeuralModel:
    """int8, if the dev pairs lose neither in likelihood nor by the metric."""
    if seq2seq.options.precision != "auto":
        return replace(model, precision=seq2seq.options.precision)
    data = seq2seq.job.data.swapped() if reverse else seq2seq.job.data
    if not (can_run(model.config) and data.dev and data.pairs):
        return model
    dev, lengths = data.dev[: len(seq2seq.dev)], seq2seq.lengths(data.pairs)
    sources, targets = seq2seq.examples(dev)
    rows = np.flatnonzero(np.maximum(sources.lengths, targets.lengths) <= seq2seq.options.longest)

    def scores(model: NeuralModel) -> list[float]:
        found = search_model(model, lengths, sources, 1)
        outputs = [seq2seq.subwords.decode(each[0].tokens) if each else "" for each in found]
        nats = model.log_likelihoods(sources, targets, rows).sum() / max(1, targets.lengths[rows].sum())
        return [nats, seq2seq.job.metric(outputs, [target for _, target in dev])]

    rounded = replace(model, precision="int8")
    lost = np.subtract(scores(model), scores(rounded))
    return rounded if (lost <= [MAX_NATS_LOST, MAX_METRIC_LOST]).all() else model
