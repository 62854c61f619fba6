"""Fine-tunes a pretrained translation model on the pairs, and on what the counts back-translate.

It learns both directions, so that it is both the direct model and the channel. A word before the source says
that it is synthetic.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from torch import nn

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.common.types import BACKWARD, Pair
from fewpair.neural.models.devices import find_device
from fewpair.neural.pretrained.adapters import Adapters, with_rows
from fewpair.neural.pretrained.encoder_decoder import PretrainedEncoderDecoder
from fewpair.neural.pretrained.families import Family, Framing
from fewpair.neural.pretrained.model import Pretrained
from fewpair.neural.training import checkpoint, loop
from fewpair.neural.training.likelihood import Examples, PairBatches, likelihood
from fewpair.neural.training.options import Schedule, Setup
from fewpair.translation.methods.neural.seq2seq import setup_for, training_record
from fewpair.translation.methods.neural.synthetic import examples_of, restore_round, save_round
from fewpair.translation.methods.pretrained.tags import Tag
from fewpair.translation.record import Record
from fewpair.translation.training.back_translation import SyntheticPairs
from fewpair.translation.training.job import Job, Outcome

ALL_WEIGHTS, LORA = "pretrained", "lora"  # The names of their checkpoints.
SYNTHETIC_TAG = "roughly "
MAX_NEW_LETTERS = 500
# These were run on multi30k-de-en with flan-t5-small, and not compared with others.
SCHEDULE = {"warmup": 30, "weight_decay": 0.01, "patience": 3}
LEARNING_RATES = {ALL_WEIGHTS: 5e-4, LORA: 1e-3}
REPEATS = 4  # Of the real pairs. Each direction gets as many synthetic pairs as that.
MAX_CHECKED = 100


class FineTuned(NamedTuple):
    model: Pretrained
    family: Family
    """With the tokeniser that has the new letters and tags."""
    tags: tuple[str, str]
    record: Record


def fine_tune(
    job: Job, model: Pretrained, family: Family, tags: tuple[Tag, Tag], by_counts: Outcome
) -> FineTuned:
    device = find_device(job.options.device)
    setup, old_size = setup_for(job, device), len(family.tokeniser.tokens)
    checkpoint.begin(setup)
    name = LORA if job.options.lora_rank else ALL_WEIGHTS
    model, family, (source, target), notes = _with_new_tokens(job, model, family, tags)
    size = len(family.tokeniser.tokens)
    network = PretrainedEncoderDecoder(model, size).to(device)
    with loop.seeded(setup.seed):
        adapters = (
            Adapters(model.network, job.options.lora_rank, range(old_size, size)) if name == LORA else None
        )
    framings = [family.framing(source, target)]
    if not family.is_one_way:
        framings.append(family.framing(target, source))
    examples = _examples(job, framings, by_counts, setup)
    result = _train(job, name, network, adapters or network, framings, examples, setup)
    if adapters:
        adapters.merge()
    record = training_record({ALL_WEIGHTS: result}, device)
    record["notes"] += notes
    return FineTuned(model.as_trained(), family, (source, target), record)


def _with_new_tokens(
    job: Job, model: Pretrained, family: Family, tags: tuple[Tag, Tag]
) -> tuple[Pretrained, Family, tuple[str, str], list[str]]:
    """Letters of the pairs that the model lacks, and tags for languages that borrow one."""
    tokeniser = family.tokeniser
    sides = [(text, side == 1) for pair in job.data.pairs for side, text in enumerate(pair)]
    letters = sorted(set().union(*(tokeniser.missing_letters(*each) for each in sides)))
    if len(letters) > MAX_NEW_LETTERS:
        raise InputError(
            f"{model.name} lacks {len(letters):,} of the pairs' letters, such as {letters[-1]}, and at most "
            f"{MAX_NEW_LETTERS} are added. Name a model that knows both scripts."
        )
    source, target = (
        f"<{side}>" if tag.is_borrowed else tag.text
        for side, tag in zip(("source", "target"), tags, strict=True)
    )
    borrowed = {new: tag.text for new, tag in zip((source, target), tags, strict=True) if tag.is_borrowed}
    if not (letters or borrowed):
        return model, family, (source, target), []
    known_letters = [index for index, token in enumerate(tokeniser.tokens) if len(token) == 1]
    starts = [known_letters] * len(letters) + [[tokeniser.ids[old]] for old in borrowed.values()]
    notes = [f"Fine-tuning added {len(letters)} letters and signs: {' '.join(letters)}"] if letters else []
    notes += [f"Fine-tuning added a tag of its own, which started as '{old}'." for old in borrowed.values()]
    grown = replace(family, tokeniser=tokeniser.with_tokens(letters, list(borrowed)))
    return with_rows(model, len(tokeniser.tokens), starts, job.options.seed), grown, (source, target), notes


def _encoded(framing: Framing, pairs: Sequence[Pair]) -> Examples:
    return Examples(
        framing.sources(source for source, _ in pairs), framing.targets(target for _, target in pairs)
    )


def _examples(job: Job, framings: Sequence[Framing], by_counts: Outcome, setup: Setup) -> Examples:
    ways = [job.data, job.data.swapped()][: len(framings)]
    opposites = by_counts.directions[BACKWARD], by_counts.forward
    synthetic = [SyntheticPairs(way.target_text) for way in ways]
    if not restore_round(setup, synthetic):
        for side, opposite in zip(synthetic, opposites, strict=False):
            side.renew(opposite.system.best, REPEATS * len(job.data.pairs), job.budget.left() / 10)
        save_round(setup, 1, synthetic)
    parts = []
    for way, side, framing in zip(ways, synthetic, framings, strict=True):
        tagged = replace(framing, prompt=SYNTHETIC_TAG + framing.prompt)
        spellable = partial(_spellable, tagged)
        parts += [*[_encoded(framing, way.pairs)] * REPEATS, examples_of(side, spellable)]
    return Examples.followed_by(*parts)


def _spellable(framing: Framing, pairs: Sequence[Pair]) -> Examples:
    """Unpaired text may hold letters that the pairs lack, and the model must not learn to write <unk>."""
    return _encoded(framing, [pair for pair in pairs if framing.tokeniser.can_spell(pair.target, True)])


def _train(
    job: Job,
    name: str,
    network: PretrainedEncoderDecoder,
    trained: nn.Module,
    framings: Sequence[Framing],
    examples: Examples,
    setup: Setup,
) -> loop.TrainingResult:
    options, longest = job.options.network, min(job.options.network.longest, network.longest)
    batches = PairBatches(examples, options.batch_tokens, longest, setup.seed, network.device)
    if batches.left_out:
        log.warning(f"Fine-tuning leaves out {batches.left_out:,} examples that have over {longest} tokens.")
    ways = zip(framings, (job.data, job.data.swapped()), strict=False)
    dev = Examples.followed_by(*(_encoded(framing, way.dev[:MAX_CHECKED]) for framing, way in ways))

    def criterion() -> float:
        return float(network.log_likelihoods(*dev).sum() / dev.targets.lengths.sum())

    check_every = int(np.clip(len(batches) // REPEATS, 50, 500))
    schedule = options.fill(Schedule, check_every=check_every, learning_rate=LEARNING_RATES[name], **SCHEDULE)
    objective = likelihood(network, options.label_smoothing)
    trainer = loop.Trainer(name, trained, [objective], criterion, schedule, setup)
    return trainer.train(batches, job.options.steps, job.budget.left())
