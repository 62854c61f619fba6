"""`--method auto`: counts first, and then a network for as long as `--minutes` or `--steps` allow."""

from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec

from fewpair.errors import require_extra
from fewpair.recipes import counts
from fewpair.recipes.job import Job, Outcome

FEWEST_SECONDS = 30
ENOUGH_FOR_A_NETWORK = 5_000  # Pairs and lines of target text together.


def run(job: Job) -> Iterator[Outcome]:
    options = job.options
    has_budget, has_torch = bool(options.minutes or options.steps), find_spec("torch") is not None
    if options.steps:
        require_extra("neural", "torch", "--steps")
    for outcome in counts.run(job):
        goes_on = has_budget and has_torch and job.seconds_left() >= FEWEST_SECONDS
        yield outcome if goes_on else _with_advice(job, outcome, has_torch)
    if goes_on:
        from fewpair.recipes.back_translation import improve

        yield from improve(job, outcome)


def _with_advice(job: Job, outcome: Outcome, has_torch: bool) -> Outcome:
    if len(job.data.pairs) + len(job.data.target_text) < ENOUGH_FOR_A_NETWORK:
        return outcome
    advice = "With this much text a network is likely to help. Give it time, as with --minutes 30"
    advice += "." if has_torch else ", after: pip install 'fewpair[neural]'"
    return replace(outcome, record=outcome.record | {"notes": [*outcome.record.get("notes", ()), advice]})
