"""`--method noisy-channel`: a Transformer's beam, reranked by a channel and a language model.

The rule is that of Yee et al. 2019, applied to finished candidates.
"""

from collections.abc import Iterator
from functools import partial

from fewpair.models.language_model import LanguageModel
from fewpair.models.neural.configs import TransformerConfig
from fewpair.models.neural.devices import torch_threads
from fewpair.models.neural.model import NeuralModel
from fewpair.protocols import Rescorer
from fewpair.recipes.data import thinned
from fewpair.recipes.job import Job, Outcome, Trained
from fewpair.recipes.joining import START_WEIGHTS, channel_of
from fewpair.recipes.language import Language
from fewpair.recipes.precision import at_best_precision
from fewpair.recipes.workshop import Workshop
from fewpair.search.neural import CHANNEL, DIRECT, LENGTH, BeamProposer
from fewpair.search.system import System
from fewpair.search.tune import tune
from fewpair.text.profile import Profile

DIRECT_SHARE, CHANNEL_SHARE = 0.6, 0.75  # Each is of the time then left.
LANGUAGE_MODEL = "language_model"


def run(job: Job) -> Iterator[Outcome]:
    with torch_threads(job.options.threads):
        shop = Workshop(job)
        language, direct = learn_language(job), train_direct(shop)
        channel = channel_of(job, train_channel(shop), job.options.network.quick_channel)
        yield Outcome(Trained(reranking(shop, direct, channel, language)), record=shop.record())
    if shop.divergence:
        raise shop.divergence


def learn_language(job: Job) -> LanguageModel:
    lines = thinned(job.data.all_target_lines(), job.options.counts.most_characters, "target")
    return Language.of(job, lines, "word" if Profile.of(lines).spaced else "char").model


def train_direct(shop: Workshop) -> BeamProposer:
    pairs, network = shop.job.data.pairs, shop.network(TransformerConfig)
    criterion = partial(shop.quality, network, shop.lengths(pairs))
    model = shop.fit("direct", network, shop.examples(pairs), criterion, DIRECT_SHARE, smoothing=True)
    return BeamProposer(at_best_precision(shop, model), shop.lengths(pairs), shop.options.beam)


def train_channel(shop: Workshop) -> NeuralModel:
    """A quick one has a single layer."""
    data = shop.job.data.swapped()
    network = shop.network(TransformerConfig, 1 if shop.options.quick_channel else None)
    criterion = partial(shop.mean_likelihood, network, data.dev[: len(shop.dev)])
    return shop.fit("channel", network, shop.examples(data.pairs), criterion, CHANNEL_SHARE)


def reranking(shop: Workshop, direct: BeamProposer, channel: Rescorer, language: LanguageModel) -> System:
    weights = {name: START_WEIGHTS[name] for name in (DIRECT, LENGTH, CHANNEL, LANGUAGE_MODEL)}
    system = System({"network": direct}, {CHANNEL: channel, LANGUAGE_MODEL: language}, weights, direct.width)
    return tune(system, shop.dev, shop.job.metric, rounds=1, count=direct.width)
