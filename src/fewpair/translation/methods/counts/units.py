"""Chooses words, subwords or characters for each side: by the look of the text, or else by a trial."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from statistics import mean

from rapidfuzz.distance import Indel

from fewpair.common.mapped import evenly
from fewpair.common.progress import task
from fewpair.common.types import Pair
from fewpair.phrase_based.training.calibration import MIN_DEV_PAIRS
from fewpair.text.profile import Profile
from fewpair.text.spelling import VERY_SIMILAR
from fewpair.text.tokens.tokeniser import Unit
from fewpair.translation.methods.counts.phrase_system import SystemBuilder
from fewpair.translation.methods.counts.phrase_training import Built
from fewpair.translation.training.data import Data
from fewpair.translation.training.job import STAGE_SECONDS, Job
from fewpair.translation.training.metric_choice import RICH_MORPHOLOGY
from fewpair.translation.training.monolingual import MonolingualCorpus
from fewpair.translation.training.selection import CLEAR_GAIN, Selection

TRIAL_DEV, TRIAL_LINES = 150, 10_000
COST_OF_LETTERS = 0.02  # Words are spelled by letters too, and they keep the care for names.


def choose_units(job: Job) -> tuple[Unit, Unit]:
    if job.options.unit != "auto":
        return job.options.unit, job.options.unit
    choices: list[tuple[Unit, Unit]] = _plausible(job.data) if job.kind != "summaries" else [("word", "word")]
    is_too_few = (
        len(job.data.dev) < MIN_DEV_PAIRS
        and choices[0] == ("word", "word")
        and ("char", "char") not in choices
    )
    has_time = job.options.counts.trials and job.budget.left() >= len(choices) * STAGE_SECONDS
    if len(choices) == 1 or job.data.parallel or is_too_few or not has_time:
        return choices[0]
    data = job.data
    sample = Data(
        list(evenly(data.pairs)),
        data.dev[:TRIAL_DEV],
        data.source_text[:TRIAL_LINES],
        data.target_text[:TRIAL_LINES],
        lexicon=data.lexicon,
    )
    with task("Trying words, subwords and characters", len(choices)) as advance:

        def score(units: tuple[Unit, Unit]) -> float:
            found = _trial(replace(job, data=sample), *units)
            advance(1)
            return found

        return Selection.among(choices, score, CLEAR_GAIN).best


def _plausible(data: Data) -> list[tuple[Unit, Unit]]:
    """The likeliest first."""
    source, target = (Profile.of(side) for side in zip(*data.pairs, strict=True))
    choices = list(product(_for_side(source), _for_side(target)))
    if source.spaced and target.spaced and are_close(data.pairs):
        choices.insert(1, ("char", "char"))
    return choices


def are_close(pairs: Sequence[Pair]) -> bool:
    """Whether one side may be turned into the other letter by letter."""
    return mean(Indel.normalized_similarity(*pair) for pair in evenly(pairs)) > VERY_SIMILAR


def usual_unit(lines: Sequence[str]) -> Unit:
    return _for_side(Profile.of(lines))[0]


def _for_side(profile: Profile) -> list[Unit]:
    if profile.single_words:
        return ["char"]
    if not profile.spaced:
        return ["char", "subword"] if profile.large_alphabet else ["subword"]
    return ["word", "subword"] if profile.novelty > RICH_MORPHOLOGY else ["word"]


def _trial(job: Job, source_unit: Unit, target_unit: Unit) -> float:
    source = MonolingualCorpus.of(job, job.data.all_source_lines(), source_unit)
    target = MonolingualCorpus.of(job, job.data.all_target_lines(), target_unit)
    builder = SystemBuilder(job, source, target)
    score = Built.of(builder).tuned(rounds=1 if builder.writes_sentences else 2).score
    return score - COST_OF_LETTERS * (source_unit == target_unit == "char" and job.kind == "sentences")
