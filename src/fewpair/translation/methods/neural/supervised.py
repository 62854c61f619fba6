"""`--method transformer` and `lstm`: one network for p(y|x), trained on the pairs alone."""

from collections.abc import Iterator
from functools import partial

from fewpair.common.progress import log
from fewpair.common.types import FORWARD
from fewpair.neural.models.configs import LstmConfig, NetworkConfig, TransformerConfig
from fewpair.neural.models.model import NeuralModel
from fewpair.neural.training.likelihood import Examples
from fewpair.translation.methods.neural.seq2seq import Seq2SeqTrainer, training
from fewpair.translation.methods.neural.validation import Validator
from fewpair.translation.training.job import Job, Outcome, Trained

TRAINING_SHARE = 0.9  # Of the time. The rest is for tuning.


def train_direct(
    job: Job, trainer: Seq2SeqTrainer, name: str, schema: type[NetworkConfig], share: float
) -> NeuralModel:
    network, examples = trainer.network(schema), Examples.of(trainer.subwords, job.data.pairs)
    criterion = partial(Validator(job, trainer.subwords).quality, network)
    return trainer.fit(name, network, examples, criterion, share, job.options.network.label_smoothing)


def run(job: Job, name: str, schema: type[NetworkConfig]) -> Iterator[Outcome]:
    if job.data.source_text or job.data.target_text:
        log.warning(f"--method {name} learns from the pairs alone. --method auto also uses unpaired text.")
    with training(job) as trainer:
        model = train_direct(job, trainer, name, schema, TRAINING_SHARE)
        system = Validator(job, trainer.subwords).tuned_beam(model, from_pairs=True)
        yield Outcome({FORWARD: Trained(system)}, trainer.record())


def run_lstm(job: Job) -> Iterator[Outcome]:
    return run(job, "lstm", LstmConfig)


def run_transformer(job: Job) -> Iterator[Outcome]:
    return run(job, "transformer", TransformerConfig)
