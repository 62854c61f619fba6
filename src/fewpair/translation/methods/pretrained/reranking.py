"""A pretrained language model joins a finished system as one more p(y), over its best candidates."""

import random
from collections.abc import Iterator
from dataclasses import replace

from fewpair.common.types import FORWARD
from fewpair.neural.pretrained.language import PretrainedLanguageModel
from fewpair.neural.pretrained.model import Pretrained
from fewpair.scoring.system import System
from fewpair.translation.methods.pretrained.trial import dev_score, seconds_to_rescore
from fewpair.translation.training.combination import reranking, tuned_once
from fewpair.translation.training.job import Job, Outcome, Recipe, Trained

FEATURE = "pretrained_language_model"
# These three were measured on multi30k-de-en with distilgpt2.
CANDIDATES = 10
START_WEIGHT = 0.5
PRIMER_CHARACTERS = 250
UNSHARED = 0.7  # Of the candidates' tokens, at most about this share is computed.


def run(job: Job, model: Pretrained, recipe: Recipe) -> Iterator[Outcome]:
    judge = primed(job, model)
    seconds = seconds_to_rescore(job, judge) * CANDIDATES * UNSHARED
    tunes = bool(job.data.dev) and 2 * seconds < job.budget.left()
    for outcome in recipe(job.reserving(seconds if tunes else 0)):
        yield outcome
    if tunes:
        forward = reranked(job, outcome.forward, judge)
        old, new = (dev_score(job, each.system) for each in (outcome.forward, forward))
        note = f"{model.name} added {new - old:+.1f} on the dev pairs, from {old:.1f}."
    else:
        kept = outcome.forward.refitted or outcome.forward.system
        forward = replace(outcome.forward, refitted=joined(kept, judge))
        lack = "--minutes left no time" if job.data.dev else "There are no dev pairs"
        note = f"{lack} to tune the weight of {model.name}, and the scores above are without it."
    record = outcome.record | {"pretrained": model.name}
    yield replace(outcome, directions=outcome.directions | {FORWARD: forward}, record=record).noting(note)


def primed(job: Job, model: Pretrained) -> PretrainedLanguageModel:
    """With a few targets, which leave most of the model's context to the text."""
    room, primer = min(PRIMER_CHARACTERS, model.longest // 4), ""
    targets = [target for _, target in job.data.pairs] or job.data.target_text
    for target in random.Random(job.options.seed).sample(targets, min(len(targets), 100)):
        if len(primer) + len(target) < room:
            primer += target + "\n"
    return PretrainedLanguageModel(model, primer)


def joined(system: System, judge: PretrainedLanguageModel) -> System:
    """It takes the place of an earlier pretrained language model."""
    return reranking(system, {FEATURE: judge}, {FEATURE: START_WEIGHT}, CANDIDATES)


def reranked(job: Job, trained: Trained, judge: PretrainedLanguageModel) -> Trained:
    kept = joined(trained.refitted or trained.system, judge)
    return tuned_once(job, trained, joined(trained.system, judge), kept)
