"""`--method auto`: counts first, and then a network for as long as `--minutes` or `--steps` allow."""

from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec

from fewpair.errors import InputError, require_extra
from fewpair.recipes import counts
from fewpair.recipes.job import Job, Outcome

FEWEST_SECONDS = 30
ENOUGH_FOR_A_NETWORK = 5_000  # Pairs and lines of target text together.


def run(job: Job) -> Iterator[Outcome]:
    options = job.options
    if not job.data.pairs:
        if options.steps or options.resume:
            raise InputError("Without pairs no network is trained. Leave out --steps and --resume.")
        yield from counts.run(job)
        return
    resumes = job.resumes()
    if options.steps or resumes:
        require_extra("neural", "torch", "--resume" if resumes else "--steps")
    if resumes and not (options.minutes or options.steps):
        raise InputError("To resume the network of --method auto, give --minutes or --steps.")

    for by_counts in counts.run(job):
        if not resumes:
            yield _with_advice(job, by_counts)
    improved = None
    if (options.minutes or options.steps) and find_spec("torch") and job.seconds_left() >= FEWEST_SECONDS:
        from fewpair.recipes.back_translation import improve

        for improved in improve(job, by_counts):
            yield improved
    if resumes and improved is None:
        raise InputError(
            f"--minutes {options.minutes:g} leaves no time to go on with the network. Allow more."
        )


def _with_advice(job: Job, outcome: Outcome) -> Outcome:
    advice = []
    if len(job.data.pairs) + len(job.data.target_text) >= ENOUGH_FOR_A_NETWORK:
        advice.append(
            "With this much text a network may do better. It needs more time, such as --minutes 30."
        )
    if (advice or job.options.minutes) and not find_spec("torch"):
        advice.append("Networks need PyTorch. Install it with: pip install 'fewpair[neural]'")
    return replace(outcome, record=outcome.record | {"notes": [*outcome.record.get("notes", ()), *advice]})
