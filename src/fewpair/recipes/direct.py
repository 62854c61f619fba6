"""One network for p(y|x), trained on the pairs alone and searched with a beam."""

from collections.abc import Iterator

from fewpair.models.neural.configs import NetworkConfig
from fewpair.progress import log
from fewpair.recipes.job import Job, Outcome, Trained
from fewpair.recipes.workshop import Workshop
from fewpair.search.neural import DIRECT, LENGTH, BeamProposer
from fewpair.search.system import System
from fewpair.search.tune import tune

TRAINING_SHARE = 0.9


def train_direct(job: Job, name: str, schema: type[NetworkConfig]) -> Iterator[Outcome]:
    if job.data.source_text or job.data.target_text:
        log.warning(f"--method {name} learns from the pairs alone. --method auto also uses unpaired text.")
    shop = Workshop(job)
    network, lengths, beam = shop.network(schema), shop.lengths(job.data.pairs), shop.options.beam
    model = shop.fit(
        name, network, job.data.pairs, lambda: shop.quality(network, lengths), TRAINING_SHARE, smoothing=True
    )
    system = System({name: BeamProposer(model, lengths, beam)}, weights={DIRECT: 1.0, LENGTH: 0.5}, pool=beam)
    yield Outcome(Trained(tune(system, shop.dev, job.metric, rounds=1, count=beam)), record=shop.record())
    if shop.divergence:
        raise shop.divergence
