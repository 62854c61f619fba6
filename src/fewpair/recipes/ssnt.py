"""`--method ssnt`: the neural noisy channel of Yu et al. 2017.

SSNT is both the direct model and the channel, and an LSTM learns the language from all the target text.
"""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from fewpair.models.neural.configs import LanguageModelConfig, NetworkConfig, SsntConfig
from fewpair.models.neural.devices import torch_threads
from fewpair.models.neural.model import NeuralModel
from fewpair.protocols import Pair
from fewpair.recipes.job import Job, Outcome, Trained
from fewpair.recipes.workshop import Workshop
from fewpair.search.neural import CHANNEL, DIRECT, LANGUAGE, LENGTH, GridProposer
from fewpair.search.system import System
from fewpair.search.tune import tune
from fewpair.training.likelihood import Examples

START_WEIGHTS = {DIRECT: 0.6, CHANNEL: 0.4, LANGUAGE: 0.2, LENGTH: 1.0}
TUNING_ROUNDS = 2


def run(job: Job) -> Iterator[Outcome]:
    with torch_threads(job.options.threads):
        shop = Workshop(job, job.data.target_text)
        system = System({"ssnt": train_parts(shop)}, weights=START_WEIGHTS, pool=shop.options.k2)
        dev = _affordable(job, system, shop.dev)
        system = tune(system, dev, job.metric, TUNING_ROUNDS, 3 * shop.options.k2) if dev else system
        yield Outcome(Trained(system), record=shop.record())
    if shop.divergence:
        raise shop.divergence


def train_parts(shop: Workshop) -> GridProposer:
    # Each share is of the time then left, so that a third of the whole remains for the search.
    data, backward = shop.job.data, shop.job.data.swapped()
    direct = _part(shop, "direct", SsntConfig, shop.examples(data.pairs), data.dev, 0.25)
    channel = _part(
        shop, "channel", SsntConfig, shop.examples(backward.pairs), backward.dev, 0.33, bidirectional=False
    )
    language = train_language_model(shop, data.all_target_lines(), 0.33)
    return GridProposer(direct, channel, language, shop.lengths(data.pairs), shop.options.k1, shop.options.k2)


def train_language_model(shop: Workshop, lines: Sequence[str], share: float) -> NeuralModel:
    dev = [Pair("", text) for _, text in shop.dev]
    return _part(shop, "language", LanguageModelConfig, shop.unconditioned(lines), dev, share)


def _part(
    shop: Workshop,
    name: str,
    schema: type[NetworkConfig],
    examples: Examples,
    dev: list[Pair],
    share: float,
    **shape: Any,
) -> NeuralModel:
    network = shop.network(schema, **shape)
    return shop.fit(
        name, network, examples, lambda: shop.mean_likelihood(network, dev[: len(shop.dev)]), share
    )


def _affordable(job: Job, system: System, dev: list[Pair]) -> list[Pair]:
    """As many dev pairs as there is time to tune on, after setting aside one search of them all."""
    if job.options.minutes is None:
        return dev
    started, sample = time.monotonic(), [source for source, _ in dev[:5]]
    system.best(sample)
    searches = job.seconds_left() * len(sample) / (time.monotonic() - started)
    return dev[: max(0, int((searches - len(job.data.dev)) / TUNING_ROUNDS))]
