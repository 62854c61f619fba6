"""`--method noisy-channel`: a Transformer's beam, reranked by a channel and a language model.

The rule is that of Yee et al. 2019, applied to finished candidates.
"""

from collections.abc import Iterator
from functools import partial

from fewpair.common.types import FORWARD
from fewpair.neural.decoding.proposers import CHANNEL, DIRECT, LENGTH, BeamProposer, NeuralRescorer
from fewpair.neural.models.configs import TransformerConfig
from fewpair.neural.training.likelihood import Examples
from fewpair.ngram.language_model import LanguageModel
from fewpair.scoring.protocols import Rescorer
from fewpair.scoring.system import System
from fewpair.scoring.tune import tune
from fewpair.text.profile import Profile
from fewpair.translation.methods.neural.hybrid import START_WEIGHTS
from fewpair.translation.methods.neural.seq2seq import Seq2SeqTrainer, training
from fewpair.translation.methods.neural.supervised import train_direct
from fewpair.translation.methods.neural.validation import Validator
from fewpair.translation.training.data import thinned
from fewpair.translation.training.job import Job, Outcome, Trained
from fewpair.translation.training.monolingual import MonolingualCorpus

DIRECT_SHARE, CHANNEL_SHARE = 0.6, 0.75  # Each is of the time then left.
LANGUAGE_MODEL = "language_model"


def run(job: Job) -> Iterator[Outcome]:
    with training(job) as trainer:
        validator, language = Validator(job, trainer.subwords), learn_language(job)
        model = train_direct(job, trainer, "direct", TransformerConfig, DIRECT_SHARE)
        direct = validator.proposer(model, from_pairs=True)
        channel = train_channel(job, trainer, job.options.network.quick_channel)
        system = tune(reranking(direct, channel, language), validator.dev, job.metric, 1, direct.width)
        yield Outcome({FORWARD: Trained(system)}, trainer.record())


def learn_language(job: Job) -> LanguageModel:
    lines = thinned(job.data.all_target_lines(), job.options.counts.most_characters, "target")
    return MonolingualCorpus.of(job, lines, "word" if Profile.of(lines).spaced else "char").model


def train_channel(job: Job, trainer: Seq2SeqTrainer, is_quick: bool) -> NeuralRescorer:
    """A quick channel has a single layer."""
    backward, network = job.swapped(), trainer.network(TransformerConfig, 1 if is_quick else None)
    criterion = partial(Validator(backward, trainer.subwords).likelihood, network)
    examples = Examples.of(trainer.subwords, backward.data.pairs)
    return NeuralRescorer(trainer.fit("channel", network, examples, criterion, CHANNEL_SHARE), "channel")


def reranking(direct: BeamProposer, channel: Rescorer, language: LanguageModel) -> System:
    weights = {name: START_WEIGHTS[name] for name in (DIRECT, LENGTH, CHANNEL, LANGUAGE_MODEL)}
    return System({"network": direct}, {CHANNEL: channel, LANGUAGE_MODEL: language}, weights, direct.width)
