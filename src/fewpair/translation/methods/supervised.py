"""`--method transformer` and `lstm`: one network for p(y|x), trained on the pairs alone."""

from collections.abc import Iterator
from functools import partial

from fewpair.common.progress import log
from fewpair.common.types import FORWARD
from fewpair.neural.decoding.proposers import DIRECT, LENGTH, BeamProposer
from fewpair.neural.models.configs import LstmConfig, NetworkConfig, TransformerConfig
from fewpair.neural.models.devices import torch_threads
from fewpair.neural.models.model import NeuralModel
from fewpair.scoring.system import System
from fewpair.scoring.tune import tune
from fewpair.translation.job import Job, Outcome, Trained
from fewpair.translation.precision import at_best_precision
from fewpair.translation.seq2seq import Seq2SeqTrainer

TRAINING_SHARE = 0.9
START_WEIGHTS = {DIRECT: 1.0, LENGTH: 0.5}


def train_direct(job: Job, name: str, schema: type[NetworkConfig]) -> Iterator[Outcome]:
    if job.data.source_text or job.data.target_text:
        log.warning(f"--method {name} learns from the pairs alone. --method auto also uses unpaired text.")
    with torch_threads(job.options.threads):
        seq2seq = Seq2SeqTrainer(job)
        network, lengths = seq2seq.network(schema), seq2seq.lengths(job.data.pairs)
        criterion = partial(seq2seq.quality, network, lengths)
        model = seq2seq.fit(
            name, network, seq2seq.examples(job.data.pairs), criterion, TRAINING_SHARE, smoothing=True
        )
        yield Outcome({FORWARD: Trained(tuned_beam(seq2seq, model))}, seq2seq.record())
    if seq2seq.divergence:
        raise seq2seq.divergence


def tuned_beam(seq2seq: Seq2SeqTrainer, model: NeuralModel, reverse: bool = False) -> System:
    """Beam search, whose outputs are then ranked with a tuned reward for length."""
    beam, data = seq2seq.options.beam, seq2seq.job.data.swapped() if reverse else seq2seq.job.data
    proposer = BeamProposer(at_best_precision(seq2seq, model, reverse), seq2seq.lengths(data.pairs), beam)
    system = System({"network": proposer}, weights=START_WEIGHTS, pool=beam)
    return tune(system, data.dev[: len(seq2seq.dev)], seq2seq.job.metric, rounds=1, count=beam)


def run_lstm(job: Job) -> Iterator[Outcome]:
    return train_direct(job, "lstm", LstmConfig)


def run_transformer(job: Job) -> Iterator[Outcome]:
    return train_direct(job, "transformer", TransformerConfig)
