"""`--method auto`: counts first, and then a network for as long as `--minutes` or `--steps` allow."""

from collections.abc import Iterator
from importlib.util import find_spec

from fewpair.common.errors import InputError, require_extra
from fewpair.translation.methods import counts
from fewpair.translation.training.job import STAGE_SECONDS, Job, Outcome

MIN_SECONDS_WITHOUT_PAIRS = 180
ENOUGH_FOR_A_NETWORK = 5_000  # Pairs and lines of target text together.


def run(job: Job) -> Iterator[Outcome]:
    options = job.options
    resumes = job.resumes()
    if options.steps or resumes:
        require_extra("neural", "torch", "--resume" if resumes else "--steps")
    if resumes and not (options.minutes or options.steps):
        raise InputError("To resume the network of --method auto, give --minutes or --steps.")

    by_counts = counts.learn(job)
    # A network that learns from a cipher's key, or from edits of style, only blurs them.
    can_gain = by_counts.record.get("relation") in (None, "languages") and not job.data.parallel
    if not (resumes and can_gain):
        yield _with_advice(job, by_counts) if can_gain else _with_no_network(job, by_counts)
    if not can_gain:
        return
    improved = None
    if (options.minutes or options.steps) and find_spec("torch"):
        for improved in _with_a_network(job, by_counts):
            yield improved
    if resumes and improved is None:
        raise InputError(
            f"--minutes {options.minutes:g} leaves no time to go on with the network. Allow more."
        )


def _with_a_network(job: Job, by_counts: Outcome) -> Iterator[Outcome]:
    if job.data.pairs and job.budget.left() >= STAGE_SECONDS:
        from fewpair.translation.methods.neural.two_way import improve

        yield from improve(job, by_counts)
    elif not job.data.pairs and job.budget.left() >= MIN_SECONDS_WITHOUT_PAIRS:
        from fewpair.translation.methods.unpaired import network

        yield network.improve(job, by_counts)


def _with_no_network(job: Job, outcome: Outcome) -> Outcome:
    has_budget = job.options.steps or job.options.resume or job.options.minutes
    note = "A network would add nothing here, so none was trained. To try one, use --method fmae."
    return outcome.noting(note) if has_budget and not job.data.parallel else outcome


def _with_advice(job: Job, outcome: Outcome) -> Outcome:
    advice = []
    if len(job.data.pairs) + len(job.data.target_text) >= ENOUGH_FOR_A_NETWORK:
        advice.append(
            "With this much text a network may do better. It needs more time, such as --minutes 30."
        )
    if (advice or job.options.minutes) and not find_spec("torch"):
        advice.append("Networks need PyTorch. Install it with: pip install 'fewpair[neural]'")
    return outcome.noting(*advice)
