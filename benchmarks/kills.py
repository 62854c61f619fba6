"""Kills training with SIGKILL at random moments, and checks what is left each time.

Every other kill waits until a file is being written, as a random moment would seldom hit one. The folder
starts with an older model, so after each kill a model must load and translate. The run must then
resume, and end with the scores of a run that was never killed.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import fewpair
from benchmarks.common import FEWPAIR, parser, print_table

SMALL_NETWORK = "[network]\nwidth = 32\nlayers = 1\nbatch_tokens = 400\ncheck_every = 10\nk1 = 2\nk2 = 2\n"
SENTENCES = ["Ein Mann steht auf der Straße.", "Zwei Hunde spielen im Wasser."]


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--kills", type=int, default=10, help="for each method")
    arguments.add_argument("--methods", nargs="+", default=["counts", "transformer"])
    options = arguments.parse_args()
    header = [
        "Method",
        "Kills",
        "In mid-write",
        "A model loaded",
        "Resumed to the same model",
        "From a checkpoint",
    ]
    print_table(header, (row(method, options) for method in options.methods))


def row(method, options):
    with tempfile.TemporaryDirectory() as work:
        counts = trials(method, options.data / "multi30k-de-en" / "pairs-200.tsv", options.kills, Path(work))
    return [method, *(counts[name] for name in ("kills", "writing", "loaded", "same", "resumed"))]


def trials(method, pairs, kills, work):
    train = [*FEWPAIR, "train", "--pairs", pairs, "--threads", "1"]
    command = [*train, "--method", method]
    if method != "counts":
        (work / "small.toml").write_text(SMALL_NETWORK)
        command += ["--steps", "60", "--config", work / "small.toml"]
    run([*train, "--method", "counts", "--seed", "1", "-o", work / "older"])
    started = time.monotonic()
    run([*command, "-o", work / "whole"])
    duration, expected = time.monotonic() - started, behaviour(work / "whole")
    draw, counts, folder = random.Random(0), Counter(), work / "killed"
    while counts["kills"] < kills:
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(work / "older", folder)
        if not kill(
            [*command, "-o", folder], draw.uniform(0, duration), folder if counts["kills"] % 2 else None
        ):
            continue
        counts["kills"] += 1
        counts["writing"] += is_writing(folder)
        counts["loaded"] += behaviour(folder) is not None
        run([*command, "--resume", "-o", folder])
        counts["same"] += behaviour(folder) == expected
        counts["resumed"] += bool(fewpair.load(folder).describe()["training"]["resumed_from_step"])
    return counts


def run(command):
    subprocess.run(command, check=True, capture_output=True)


def kill(command, delay, watched):
    """Whether the run was still going."""
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        time.sleep(delay)
        while watched and process.poll() is None and not is_writing(watched):
            time.sleep(0.0002)
        process.kill()
        return process.wait() < 0


def is_writing(folder):
    return any(folder.glob(".partial-*"))


def behaviour(folder):
    try:
        return [(each.text, each.scores) for each in fewpair.load(folder).translate(SENTENCES)]
    except fewpair.FewpairError as error:
        print(error, file=sys.stderr)
        return None


if __name__ == "__main__":
    main()
