"""What each process runs in test_team.py: the command line, with a worker that dies at FATAL_STEP."""

import os
import signal
import sys

from fewpair import team
from fewpair.cli.app import main
from fewpair.training.optimiser import Optimiser

if __name__ == "__main__":
    usual = Optimiser.step

    def step(self, batches, number):
        if number == int(os.environ.get("FATAL_STEP", 0)) and team.rank() == 1 and not team.restarts():
            os.kill(os.getpid(), signal.SIGKILL)
        return usual(self, batches, number)

    Optimiser.step = step
    main(sys.argv[1:])
