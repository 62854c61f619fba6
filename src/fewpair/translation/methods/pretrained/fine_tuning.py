"""A pretrained encoder-decoder learns both directions, so it is both the direct model and the channel.

It trains on the pairs and on what the counts back-translate. A prompt before each source tells the direction,
and whether the source is synthetic. Its outputs and those of the counts are then judged together.
"""

import time
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.common.types import BACKWARD, FORWARD, Pair
from fewpair.corpus.languages import name_of
from fewpair.neural.decoding.beam import Lengths
from fewpair.neural.models.devices import find_device
from fewpair.neural.pretrained.encoder_decoder import PretrainedEncoderDecoder
from fewpair.neural.pretrained.model import Pretrained
from fewpair.neural.pretrained.proposers import PretrainedProposer, PretrainedRescorer
from fewpair.neural.training import checkpoint, loop
from fewpair.neural.training.likelihood import Examples, PairBatches, likelihood
from fewpair.neural.training.options import Schedule, Setup
from fewpair.scoring.protocols import Rescorer
from fewpair.scoring.system import System
from fewpair.translation.back_translation import SyntheticPairs
from fewpair.translation.combination import combined, tuned_once
from fewpair.translation.job import Job, Outcome, Trained
from fewpair.translation.methods import METHODS, counts
from fewpair.translation.methods.pretrained.reranking import gain_note
from fewpair.translation.methods.synthetic import examples_of, restore_round, save_round
from fewpair.translation.seq2seq import setup_for, training_record

NAME = "pretrained"
SCHEDULE = {"learning_rate": 5e-4, "warmup": 30, "weight_decay": 0.01, "patience": 3}
REPEATS = 4  # Of the real pairs. Each direction gets as many synthetic pairs as that.
MAX_CHECKED = 100
MAX_UNSPELLABLE = 0.2  # Of the pairs' texts.
SCORINGS_PER_HYPOTHESIS = 6  # Two proposers' offers, scored both ways, and the beam.
SYNTHETIC_TAG = "roughly "
# Not tuned on a benchmark: the dev pairs move them.
START_WEIGHTS = {
    "counts": 0.3,
    "language_model": 0.3,
    "word_channel": 0.3,
    "pretrained_direct": 1.0,
    "pretrained_channel": 0.5,
    "pretrained_length": 1.5,
}


def run(job: Job, model: Pretrained) -> Iterator[Outcome]:
    network = PretrainedEncoderDecoder(model)
    _check(job, model, network)
    setup = setup_for(job, find_device(job.options.device))
    checkpoint.begin(setup)
    resumes = job.resumes()
    *_, by_counts = counts.run(job)
    if not resumes:
        yield by_counts
    reserve = _seconds_to_join(job, network) if job.options.minutes else 0
    if job.budget.left() < 1.5 * reserve:
        raise InputError(
            f"--minutes {job.options.minutes:g} leaves no time to fine-tune {model.name}: "
            f"tuning its weight alone takes about {reserve / 60:.1f}. Allow more."
        )
    examples = _examples(job, network, by_counts, setup)
    outcome = _train(job.reserving(reserve), network, examples, setup)
    forward = _joined(job, by_counts.forward, model.as_trained(), network)
    record = training_record({NAME: outcome}, find_device(setup.device))
    record["notes"] += [
        *by_counts.record["notes"],
        gain_note(job, model, by_counts.forward.system, forward.system),
    ]
    record |= {"pretrained": model.name, "chosen": f"{model.name}, fine-tuned, with counts"}
    yield Outcome(by_counts.directions | {FORWARD: forward}, by_counts.record | record)


def _check(job: Job, model: Pretrained, network: PretrainedEncoderDecoder) -> None:
    if METHODS[job.options.method].is_neural:
        raise InputError(f"{model.name} takes the place of our own network. Leave out --method.")
    if not job.data.pairs:
        raise InputError(f"{model.name} is fine-tuned on pairs, and there are none. Give --pairs FILE.")
    texts = [text for pair in job.data.pairs for text in pair]
    unspellable = [text[slice(*spans[0])] for text in texts if (spans := network.unspellable(text))]
    if len(unspellable) > MAX_UNSPELLABLE * len(texts):
        raise InputError(
            f"{model.name} cannot spell {len(unspellable):,} of the pairs' {len(texts):,} texts, as "
            f"in '{unspellable[0]}'. Name a model that knows both scripts."
        )


def _prompts(job: Job) -> tuple[str, str]:
    source, target = name_of(job.options.source_lang or "A"), name_of(job.options.target_lang or "B")
    if source == target:
        source, target = f"{source} A", f"{target} B"
    return f"translate {source} to {target}: ", f"translate {target} to {source}: "


def _encoded(network: PretrainedEncoderDecoder, prompt: str, pairs: Sequence[Pair]) -> Examples:
    return Examples(
        network.encode([prompt + source for source, _ in pairs]),
        network.encode([target for _, target in pairs]),
    )


def _examples(job: Job, network: PretrainedEncoderDecoder, by_counts: Outcome, setup: Setup) -> Examples:
    ways, opposites = (job.data, job.data.swapped()), (by_counts.directions[BACKWARD], by_counts.forward)
    synthetic = [SyntheticPairs(way.target_text) for way in ways]
    if not restore_round(setup, synthetic):
        for side, opposite in zip(synthetic, opposites, strict=True):
            side.renew(opposite.system.best, REPEATS * len(job.data.pairs), job.budget.left() / 10)
        save_round(setup, 1, synthetic)
    parts = []
    for way, side, prompt in zip(ways, synthetic, _prompts(job), strict=True):
        parts += [_encoded(network, prompt, way.pairs)] * REPEATS
        parts += [examples_of(side, partial(_encoded, network, SYNTHETIC_TAG + prompt))]
    return Examples.followed_by(*parts)


def _train(
    job: Job, network: PretrainedEncoderDecoder, examples: Examples, setup: Setup
) -> loop.TrainingResult:
    options, longest = job.options.network, min(job.options.network.longest, network.longest)
    batches = PairBatches(examples, options.batch_tokens, longest, setup.seed, find_device(setup.device))
    if batches.left_out:
        log.warning(f"Fine-tuning leaves out {batches.left_out:,} examples that have over {longest} tokens.")
    ways = zip(_prompts(job), (job.data, job.data.swapped()), strict=True)
    dev = Examples.followed_by(*(_encoded(network, prompt, way.dev[:MAX_CHECKED]) for prompt, way in ways))

    def criterion() -> float:
        return float(network.log_likelihoods(*dev).sum() / dev.targets.lengths.sum())

    schedule = options.fill(Schedule, check_every=int(np.clip(len(batches) // REPEATS, 50, 500)), **SCHEDULE)
    trainer = loop.Trainer(
        NAME, network, [likelihood(network, options.label_smoothing)], criterion, schedule, setup
    )
    return trainer.train(batches, job.options.steps, job.budget.left())


def _joined(job: Job, by_counts: Trained, model: Pretrained, network: PretrainedEncoderDecoder) -> Trained:
    (forward, backward), beam = _prompts(job), job.options.network.beam
    lengths = Lengths.learn(*(side.lengths for side in _encoded(network, "", job.data.pairs)))
    proposer = PretrainedProposer(model, forward, lengths, beam)
    rescorers: dict[str, Rescorer] = {
        "pretrained_direct": PretrainedRescorer(model, "direct", forward),
        "pretrained_channel": PretrainedRescorer(model, "channel", backward),
        "pretrained_length": PretrainedRescorer(model, "length"),
    }

    def joined(system: System) -> System:
        return combined(system, {NAME: proposer}, rescorers, START_WEIGHTS, beam)

    return tuned_once(
        job, by_counts, joined(by_counts.system), joined(by_counts.refitted or by_counts.system)
    )


def _seconds_to_join(job: Job, network: PretrainedEncoderDecoder) -> float:
    """An estimate for the last check and for tuning, from the time that it takes to score one pair."""
    sample = _encoded(network, _prompts(job)[0], job.data.dev[:10])
    started = time.monotonic()
    network.log_likelihoods(*sample)
    scorings = len(job.data.dev) * (2 + SCORINGS_PER_HYPOTHESIS * job.options.network.beam)
    return 5 + scorings * (time.monotonic() - started) / sample.sources.size
