"""What each process runs in test_team.py: the command line, with a worker that dies at FATAL_STEP."""

import os
import signal
import sys

from fewpair.cli.app import main
from fewpair.common import distributed
from fewpair.neural.training.optimiser import Optimiser

if __name__ == "__main__":
    usual = Optimiser.step

    def step(self, batches, number):
        if (
            number == int(os.environ.get("FATAL_STEP", 0))
            and distributed.rank() == 1
            and not distributed.restarts()
        ):
            os.kill(os.getpid(), signal.SIGKILL)
        return usual(self, batches, number)

    Optimiser.step = step
    main(sys.argv[1:])
