"""`--method ssnt`: the neural noisy channel of Yu et al. 2017.

SSNT is both the direct model and the channel, and an LSTM learns the language from all the target text.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from fewpair.common.types import FORWARD, Pair
from fewpair.neural.decoding.proposers import CHANNEL, DIRECT, LANGUAGE, LENGTH, GridProposer
from fewpair.neural.models.configs import LanguageModelConfig, SsntConfig
from fewpair.neural.models.model import NeuralModel
from fewpair.neural.training.likelihood import Examples
from fewpair.scoring.system import System
from fewpair.scoring.tune import tune
from fewpair.translation.methods.neural.seq2seq import Seq2SeqTrainer, training
from fewpair.translation.methods.neural.validation import Validator
from fewpair.translation.training.job import Job, Outcome, Trained

# Measured by benchmarks.slides.
START_WEIGHTS = {DIRECT: 0.6, CHANNEL: 0.4, LANGUAGE: 0.2, LENGTH: 1.0}
TUNING_ROUNDS = 2
# Each is of the time then left, so that a third of the whole remains for the search.
DIRECT_SHARE, CHANNEL_SHARE, LANGUAGE_SHARE = 0.25, 0.33, 0.33


def run(job: Job) -> Iterator[Outcome]:
    with training(job, job.data.target_text) as trainer:
        grid = train_parts(job, trainer)
        system = System({"ssnt": grid}, weights=START_WEIGHTS, pool=grid.k2)
        dev = _affordable(job, system, Validator(job, trainer.subwords).dev)
        system = tune(system, dev, job.metric, TUNING_ROUNDS, 3 * grid.k2) if dev else system
        yield Outcome({FORWARD: Trained(system)}, trainer.record())


def train_parts(job: Job, trainer: Seq2SeqTrainer) -> GridProposer:
    direct = _train_ssnt(job, trainer, "direct", DIRECT_SHARE, bidirectional=True)
    channel = _train_ssnt(job.swapped(), trainer, "channel", CHANNEL_SHARE, bidirectional=False)
    language = train_language_model(job, trainer, job.data.all_target_lines(), LANGUAGE_SHARE)
    lengths, options = Validator(job, trainer.subwords).lengths, job.options.network
    return GridProposer(direct, channel, language, lengths, options.k1, options.k2)


def train_language_model(
    job: Job, trainer: Seq2SeqTrainer, lines: Sequence[str], share: float
) -> NeuralModel:
    network, examples = trainer.network(LanguageModelConfig), Examples.unconditioned(trainer.subwords, lines)
    data = replace(job.data, dev=[Pair("", target) for _, target in job.data.dev])
    criterion = partial(Validator(replace(job, data=data), trainer.subwords).likelihood, network)
    return trainer.fit("language", network, examples, criterion, share)


def _train_ssnt(
    job: Job, trainer: Seq2SeqTrainer, name: str, share: float, bidirectional: bool
) -> NeuralModel:
    network = trainer.network(SsntConfig, bidirectional=bidirectional)
    criterion = partial(Validator(job, trainer.subwords).likelihood, network)
    return trainer.fit(name, network, Examples.of(trainer.subwords, job.data.pairs), criterion, share)


def _affordable(job: Job, system: System, dev: list[Pair]) -> list[Pair]:
    """As many dev pairs as there is time to tune on, after setting aside one search of them all."""
    if job.options.minutes is None:
        return dev
    started, sample = time.monotonic(), [source for source, _ in dev[:5]]
    system.best(sample)
    searches = job.budget.left() * len(sample) / (time.monotonic() - started)
    return dev[: max(0, int((searches - len(job.data.dev)) / TUNING_ROUNDS))]
