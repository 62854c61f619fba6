"""`--method lstm`: an LSTM encoder-decoder, trained on the pairs alone."""

from collections.abc import Iterator

from fewpair.models.neural.configs import LstmConfig
from fewpair.recipes.direct import train_direct
from fewpair.recipes.job import Job, Outcome


def run(job: Job) -> Iterator[Outcome]:
    return train_direct(job, "lstm", LstmConfig)
