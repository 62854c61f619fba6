"""A pretrained translation model proposes, as it is or fine-tuned, and the user's own data chooses."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.neural.decoding.beam import Lengths
from fewpair.neural.models.devices import find_device
from fewpair.neural.pretrained.converted import ConvertedModel, can_convert
from fewpair.neural.pretrained.families import Family, family_of
from fewpair.neural.pretrained.model import Pretrained, fetch_translation_tokeniser
from fewpair.neural.pretrained.proposers import (
    DIRECT,
    Model,
    PretrainedRescorer,
    TranslationProposer,
    runner_of,
)
from fewpair.neural.pretrained.tokeniser import TranslationTokeniser
from fewpair.scoring.system import NBestProposer, Subsystem, System
from fewpair.translation.methods import METHODS, counts
from fewpair.translation.methods.pretrained.tags import choose_tags, given_tags
from fewpair.translation.methods.pretrained.trial import (
    FINALISTS,
    Pooling,
    Trial,
    best_of,
    judged,
    seconds_to_rescore,
    try_out,
    word_aligner,
)
from fewpair.translation.training.combination import COUNTS
from fewpair.translation.training.job import Job, Outcome

NAME, CHANNEL = "pretrained", "pretrained_channel"
MAX_UNSPELLABLE = 0.2  # Of the pairs' texts.
SHOWN_LETTERS = 12
# These were set on the dev pairs of news-de-en, with flan-t5-base.
START_WEIGHTS = {DIRECT: 0.8, CHANNEL: 0.5}


def run(job: Job, name: str, model: Pretrained) -> Iterator[Outcome]:
    """`name` is the model's name or folder, as the user gave it."""
    if METHODS[job.options.method].is_neural:
        raise InputError(f"{model.name} takes the place of our own network. Leave out --method.")
    if not job.data.pairs:
        raise InputError(
            f"{model.name} is judged by what pairs teach, and there are none. Give --pairs FILE."
        )
    family = family_of(model.config["model_type"], fetch_translation_tokeniser(name))
    given_tags(job, family)  # A mistake is better found before the counts are trained.
    find_device(job.options.device)
    spelling_note, can_spell = _spelling(job, model.name, family.tokeniser)
    resumes = job.resumes()
    by_counts = counts.learn(job)
    if not resumes:
        yield by_counts

    untuned = _runnable(job, model, family.tokeniser)
    source, target = choose_tags(job, family, untuned)
    notes = [note for note in (source.note, target.note, spelling_note) if note]
    by_counts = replace(by_counts, record=by_counts.record | {"pretrained": model.name}).noting(*notes)
    seconds = _seconds_to_try(job, untuned, family, source.text, target.text)
    trials: list[Trial] = []
    if can_spell:
        pooling = _pooling(job, model.name, untuned, family, source.text, target.text)
        trials.append(try_out(job, by_counts.forward, pooling))
    if trials and not (resumes and job.options.fine_tune):
        yield best_of(job, by_counts, trials)
    if job.options.fine_tune:
        from fewpair.translation.methods.pretrained.fine_tuning import fine_tune

        # Fine-tuning changes the weights in place, and an unconverted model is still in use.
        own = model.as_trained() if untuned is model else model
        tuned = fine_tune(job.reserving(seconds), own, family, (source, target), by_counts)
        runnable = _runnable(job, tuned.model, tuned.family.tokeniser)
        pooling = _pooling(job, f"{model.name} (fine-tuned)", runnable, tuned.family, *tuned.tags)
        # The time was set aside, and an estimate that fell short must not waste the fine-tuning.
        trials.append(try_out(job.reserving(-math.inf), by_counts.forward, pooling))
        outcome = best_of(job, by_counts, trials).noting(*tuned.record["notes"])
        yield replace(outcome, record=outcome.record | {"training": tuned.record["training"]})


def _runnable(job: Job, model: Pretrained, tokeniser: TranslationTokeniser) -> Model:
    """In CTranslate2 where that converts it, and on the run's device."""
    precision = job.options.network.precision
    runnable: Model = model
    if can_convert(model):
        runnable = ConvertedModel.of(
            model, len(tokeniser.tokens), "int8" if precision == "auto" else precision
        )
    try:
        runner_of(runnable, tokeniser).move_to(job.options.device)
    except InputError as error:  # PyTorch can use the device, and still fine-tunes there.
        log.info(f"{error} It runs on the CPU.")
    return runnable


def _pooling(job: Job, title: str, model: Model, family: Family, source: str, target: str) -> Pooling:
    framing = family.framing(source, target)
    sources, targets = zip(*job.data.pairs, strict=True)
    lengths = Lengths.learn(framing.own_lengths(sources), framing.targets(targets).lengths)
    proposer = TranslationProposer(model, framing, lengths, job.options.network.beam, list(job.policy.copy))
    direct = PretrainedRescorer(model, "direct", framing=framing)

    def pooled(job: Job, system: System) -> System:
        # With the score of the beam's last hypothesis standing in for its own, a draft would win too often.
        drafts = System({COUNTS: Subsystem(system, COUNTS)}, {DIRECT: direct}, {COUNTS: 1.0})
        both = System({NAME: proposer, COUNTS: NBestProposer(drafts)})
        return judged(job, both, system, word_aligner(job, system), START_WEIGHTS)

    if family.is_one_way:
        return Pooling(title, NAME, pooled)
    channel = PretrainedRescorer(model, "channel", framing=family.framing(target, source))
    return Pooling(title, NAME, pooled, {CHANNEL: channel})


def _spelling(job: Job, name: str, tokeniser: TranslationTokeniser) -> tuple[str, bool]:
    """A note on the letters that the model lacks, and whether it is of any use without them."""
    texts = [(text, side == 1) for pair in job.data.pairs for side, text in enumerate(pair)]
    missing = [{each for each in tokeniser.missing_letters(*text) if each.isalpha()} for text in texts]
    letters, failures = Counter(chain(*map(sorted, missing))), sum(map(bool, missing))
    if not letters:
        return "", True
    shown = " ".join(letter for letter, _ in letters.most_common(SHOWN_LETTERS))
    fault = f"{name} cannot spell {failures:,} of the pairs' {len(texts):,} texts, since it lacks {shown}"
    can_spell = failures <= MAX_UNSPELLABLE * len(texts)
    if not (can_spell or job.options.fine_tune):
        raise InputError(f"{fault}. Name a model that has them, or leave out --no-fine-tune to add them.")
    fate = "Unless it is fine-tuned, source words with them lose their accents or are copied."
    return f"{fault}. {fate}", can_spell


def _seconds_to_try(job: Job, model: Model, family: Family, source: str, target: str) -> float:
    """A run that fine-tunes must have time for two trials."""
    direct = PretrainedRescorer(model, "direct", family.framing(source, target))
    seconds = 5 + seconds_to_rescore(job, direct) * (job.options.network.beam + FINALISTS + 1)
    if job.options.fine_tune and job.budget.left() < 2.5 * seconds:
        raise InputError(
            f"--minutes {job.options.minutes:g} leaves no time to fine-tune {model.name}: trying it before "
            f"and after takes about {2 * seconds / 60:.1f}. Allow more, or give --no-fine-tune."
        )
    return seconds
