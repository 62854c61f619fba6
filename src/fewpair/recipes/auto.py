"""`--method auto`."""

from collections.abc import Iterator

from fewpair.recipes import counts
from fewpair.recipes.job import Job, Outcome


def run(job: Job) -> Iterator[Outcome]:
    yield from counts.run(job)
