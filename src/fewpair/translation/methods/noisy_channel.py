"""`--method noisy-channel`: a Transformer's beam, reranked by a channel and a language model.

The rule is that of Yee et al. 2019, applied to finished candidates.
"""

from collections.abc import Iterator
from functools import partial

from fewpair.common.types import FORWARD
from fewpair.neural.decoding.proposers import CHANNEL, DIRECT, LENGTH, BeamProposer
from fewpair.neural.models.configs import TransformerConfig
from fewpair.neural.models.devices import torch_threads
from fewpair.neural.models.model import NeuralModel
from fewpair.ngram.language_model import LanguageModel
from fewpair.scoring.protocols import Rescorer
from fewpair.scoring.system import System
from fewpair.scoring.tune import tune
from fewpair.text.profile import Profile
from fewpair.translation.data import thinned
from fewpair.translation.job import Job, Outcome, Trained
from fewpair.translation.methods.hybrid import START_WEIGHTS, channel_of
from fewpair.translation.monolingual import MonolingualCorpus
from fewpair.translation.precision import at_best_precision
from fewpair.translation.seq2seq import Seq2SeqTrainer

DIRECT_SHARE, CHANNEL_SHARE = 0.6, 0.75  # Each is of the time then left.
LANGUAGE_MODEL = "language_model"


def run(job: Job) -> Iterator[Outcome]:
    with torch_threads(job.options.threads):
        seq2seq = Seq2SeqTrainer(job)
        language, direct = learn_language(job), train_direct(seq2seq)
        channel = channel_of(job, train_channel(seq2seq), job.options.network.quick_channel)
        yield Outcome({FORWARD: Trained(reranking(seq2seq, direct, channel, language))}, seq2seq.record())
    if seq2seq.divergence:
        raise seq2seq.divergence


def learn_language(job: Job) -> LanguageModel:
    lines = thinned(job.data.all_target_lines(), job.options.counts.most_characters, "target")
    return MonolingualCorpus.of(job, lines, "word" if Profile.of(lines).spaced else "char").model


def train_direct(seq2seq: Seq2SeqTrainer) -> BeamProposer:
    pairs, network = seq2seq.job.data.pairs, seq2seq.network(TransformerConfig)
    criterion = partial(seq2seq.quality, network, seq2seq.lengths(pairs))
    model = seq2seq.fit("direct", network, seq2seq.examples(pairs), criterion, DIRECT_SHARE, smoothing=True)
    return BeamProposer(at_best_precision(seq2seq, model), seq2seq.lengths(pairs), seq2seq.options.beam)


def train_channel(seq2seq: Seq2SeqTrainer) -> NeuralModel:
    """A quick one has a single layer."""
    data = seq2seq.job.data.swapped()
    network = seq2seq.network(TransformerConfig, 1 if seq2seq.options.quick_channel else None)
    criterion = partial(seq2seq.mean_likelihood, network, data.dev[: len(seq2seq.dev)])
    return seq2seq.fit("channel", network, seq2seq.examples(data.pairs), criterion, CHANNEL_SHARE)


def reranking(
    seq2seq: Seq2SeqTrainer, direct: BeamProposer, channel: Rescorer, language: LanguageModel
) -> System:
    weights = {name: START_WEIGHTS[name] for name in (DIRECT, LENGTH, CHANNEL, LANGUAGE_MODEL)}
    system = System({"network": direct}, {CHANNEL: channel, LANGUAGE_MODEL: language}, weights, direct.width)
    return tune(system, seq2seq.dev, seq2seq.job.metric, rounds=1, count=direct.width)
