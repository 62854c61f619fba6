"""One network for p(y|x), trained on the pairs alone and searched with a beam."""

from collections.abc import Iterator
from functools import partial

from fewpair.models.neural.configs import NetworkConfig
from fewpair.models.neural.devices import torch_threads
from fewpair.models.neural.model import NeuralModel
from fewpair.progress import log
from fewpair.recipes.job import Job, Outcome, Trained
from fewpair.recipes.precision import at_best_precision
from fewpair.recipes.workshop import Workshop
from fewpair.search.neural import DIRECT, LENGTH, BeamProposer
from fewpair.search.system import System
from fewpair.search.tune import tune

TRAINING_SHARE = 0.9
START_WEIGHTS = {DIRECT: 1.0, LENGTH: 0.5}


def train_direct(job: Job, name: str, schema: type[NetworkConfig]) -> Iterator[Outcome]:
    if job.data.source_text or job.data.target_text:
        log.warning(f"--method {name} learns from the pairs alone. --method auto also uses unpaired text.")
    with torch_threads(job.options.threads):
        shop = Workshop(job)
        network, lengths = shop.network(schema), shop.lengths(job.data.pairs)
        criterion = partial(shop.quality, network, lengths)
        model = shop.fit(
            name, network, shop.examples(job.data.pairs), criterion, TRAINING_SHARE, smoothing=True
        )
        yield Outcome(Trained(tuned_beam(shop, model)), record=shop.record())
    if shop.divergence:
        raise shop.divergence


def tuned_beam(shop: Workshop, model: NeuralModel, reverse: bool = False) -> System:
    """Beam search, whose outputs are then ranked with a tuned reward for length."""
    beam, data = shop.options.beam, shop.job.data.swapped() if reverse else shop.job.data
    proposer = BeamProposer(at_best_precision(shop, model, reverse), shop.lengths(data.pairs), beam)
    system = System({"network": proposer}, weights=START_WEIGHTS, pool=beam)
    return tune(system, data.dev[: len(shop.dev)], shop.job.metric, rounds=1, count=beam)
