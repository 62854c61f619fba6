"""`--method counts`: the noisy channel from count-based parts, in both directions."""

from collections.abc import Iterator
from dataclasses import replace

from fewpair.recipes.job import Job, Outcome, Trained
from fewpair.recipes.phrase_system import Language, build_system, learn_analyser, learn_dictionary
from fewpair.search.tune import tune
from fewpair.text.profile import Profile


def run(job: Job) -> Iterator[Outcome]:
    lines = job.data.all_source_lines(), job.data.all_target_lines()
    source, target = (Language.of(job, each, "word" if Profile.of(each).spaced else "char") for each in lines)
    yield Outcome(_direction(job, source, target), _direction(job.swapped(), target, source))


def _direction(job: Job, source: Language, target: Language) -> Trained:
    analyser = learn_analyser(source, job.data.pairs)
    system = build_system(job, analyser, target, learn_dictionary(job, analyser, source, target))
    return Trained(tune(system, job.data.dev, job.metric), source_model=source.model)
