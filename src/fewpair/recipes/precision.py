"""Chooses whether a finished network multiplies in int8."""

from dataclasses import replace

import numpy as np

from fewpair.models.neural.engine import can_run
from fewpair.models.neural.model import NeuralModel
from fewpair.recipes.workshop import Workshop
from fewpair.search.neural import search_model

MOST_NATS_LOST = 0.005  # For each token.
MOST_METRIC_LOST = 0.002  # It runs from 0 to 1, and rounding alone moves it by this much.


def at_best_precision(shop: Workshop, model: NeuralModel, reverse: bool = False) -> NeuralModel:
    """int8, if the dev pairs lose neither in likelihood nor by the metric."""
    if shop.options.precision != "auto":
        return replace(model, precision=shop.options.precision)
    data = shop.job.data.swapped() if reverse else shop.job.data
    if not (can_run(model.config) and data.dev and data.pairs):
        return model
    dev, lengths = data.dev[: len(shop.dev)], shop.lengths(data.pairs)
    sources, targets = shop.examples(dev)
    rows = np.flatnonzero(np.maximum(sources.lengths, targets.lengths) <= shop.options.longest)

    def scores(model: NeuralModel) -> list[float]:
        found = search_model(model, lengths, sources, 1)
        outputs = [shop.subwords.decode(each[0].tokens) if each else "" for each in found]
        nats = model.log_likelihoods(sources, targets, rows).sum() / max(1, targets.lengths[rows].sum())
        return [nats, shop.job.metric(outputs, [target for _, target in dev])]

    rounded = replace(model, precision="int8")
    lost = np.subtract(scores(model), scores(rounded))
    return rounded if (lost <= [MOST_NATS_LOST, MOST_METRIC_LOST]).all() else model
