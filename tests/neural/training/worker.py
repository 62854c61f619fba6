"""What each process of test_distributed.py runs: a JSON list of command lines."""

import json
import os
import signal
import sys
import time
from pathlib import Path

from fewpair.cli.app import main
from fewpair.common import distributed
from fewpair.neural.training.optimiser import Optimiser


def die_once(mark):
    """At step 6 the follower dies, while the leader is busy until its agent stops it."""
    usual = Optimiser.step

    def step(self, batches, number):
        if number == 6:
            mark.touch()
            if not distributed.rank():
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                time.sleep(600)
            os.kill(os.getpid(), signal.SIGKILL)
        return usual(self, batches, number)

    if not mark.exists():
        Optimiser.step = step


if __name__ == "__main__":
    if "DEATH_MARK" in os.environ:
        die_once(Path(os.environ["DEATH_MARK"]))
    for arguments in json.loads(sys.argv[1]):
        try:
            main(arguments)
        except SystemExit as ending:
            if ending.code:
                raise
