"""`--method ssnt`: the neural noisy channel of Yu et al. 2017.

SSNT is both the direct model and the channel, and an LSTM learns the language from all the target text.
"""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from fewpair.common.types import FORWARD, Pair
from fewpair.neural.decoding.proposers import CHANNEL, DIRECT, LANGUAGE, LENGTH, GridProposer
from fewpair.neural.models.configs import LanguageModelConfig, NetworkConfig, SsntConfig
from fewpair.neural.models.devices import torch_threads
from fewpair.neural.models.model import NeuralModel
from fewpair.neural.training.likelihood import Examples
from fewpair.scoring.system import System
from fewpair.scoring.tune import tune
from fewpair.translation.job import Job, Outcome, Trained
from fewpair.translation.seq2seq import Seq2SeqTrainer

START_WEIGHTS = {DIRECT: 0.6, CHANNEL: 0.4, LANGUAGE: 0.2, LENGTH: 1.0}
TUNING_ROUNDS = 2


def run(job: Job) -> Iterator[Outcome]:
    with torch_threads(job.options.threads):
        seq2seq = Seq2SeqTrainer(job, job.data.target_text)
        system = System({"ssnt": train_parts(seq2seq)}, weights=START_WEIGHTS, pool=seq2seq.options.k2)
        dev = _affordable(job, system, seq2seq.dev)
        system = tune(system, dev, job.metric, TUNING_ROUNDS, 3 * seq2seq.options.k2) if dev else system
        yield Outcome({FORWARD: Trained(system)}, seq2seq.record())
    if seq2seq.divergence:
        raise seq2seq.divergence


def train_parts(seq2seq: Seq2SeqTrainer) -> GridProposer:
    # Each share is of the time then left, so that a third of the whole remains for the search.
    data, backward = seq2seq.job.data, seq2seq.job.data.swapped()
    direct = _part(seq2seq, "direct", SsntConfig, seq2seq.examples(data.pairs), data.dev, 0.25)
    channel = _part(
        seq2seq,
        "channel",
        SsntConfig,
        seq2seq.examples(backward.pairs),
        backward.dev,
        0.33,
        bidirectional=False,
    )
    language = train_language_model(seq2seq, data.all_target_lines(), 0.33)
    return GridProposer(
        direct, channel, language, seq2seq.lengths(data.pairs), seq2seq.options.k1, seq2seq.options.k2
    )


def train_language_model(seq2seq: Seq2SeqTrainer, lines: Sequence[str], share: float) -> NeuralModel:
    dev = [Pair("", text) for _, text in seq2seq.dev]
    return _part(seq2seq, "language", LanguageModelConfig, seq2seq.unconditioned(lines), dev, share)


def _part(
    seq2seq: Seq2SeqTrainer,
    name: str,
    schema: type[NetworkConfig],
    examples: Examples,
    dev: list[Pair],
    share: float,
    **shape: Any,
) -> NeuralModel:
    network = seq2seq.network(schema, **shape)
    return seq2seq.fit(
        name, network, examples, lambda: seq2seq.mean_likelihood(network, dev[: len(seq2seq.dev)]), share
    )


def _affordable(job: Job, system: System, dev: list[Pair]) -> list[Pair]:
    """As many dev pairs as there is time to tune on, after setting aside one search of them all."""
    if job.options.minutes is None:
        return dev
    started, sample = time.monotonic(), [source for source, _ in dev[:5]]
    system.best(sample)
    searches = job.budget.left() * len(sample) / (time.monotonic() - started)
    return dev[: max(0, int((searches - len(job.data.dev)) / TUNING_ROUNDS))]
