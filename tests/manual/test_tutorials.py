"""Each tutorial is pasted into a shell, and must print what its page shows.

A `sh` block is run, and the `text` block after it is its output. A line `[...]` there stands for any lines.
If the block's title says that figures may differ, they need only be near.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
STEP = re.compile(r"^```sh\n(.*?)^```\n(?:\n```text([^\n]*)\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)
FIGURE = re.compile(r"[+-]?\d+(?:\.\d+)?")
END_OF_STEP = "\f"


def pasted(commands: list[str], home: Path) -> list[str]:
    """What a terminal shows for each block of commands, less the progress bars."""
    script = f'fewpair() {{ {shlex.quote(sys.executable)} -m fewpair "$@"; }}\n'
    script += "".join(f"{each}printf '{END_OF_STEP}'\n" for each in commands)
    shell = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=ROOT,
        env=os.environ | {"HOME": str(home)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert shell.returncode == 0, shell.stdout
    return re.sub(r"[A-Z][^\n\f]*\.\.\.\n", "", shell.stdout).split(END_OF_STEP)[:-1]


def agrees(shown: str, printed: str, figures_may_differ: bool) -> bool:
    shown, printed = (re.sub(r"after \d+ seconds?", "after some time", each) for each in (shown, printed))
    if not figures_may_differ:
        return shown == printed
    shown, printed = (re.sub(r"[ \t]+", " ", each).replace(" \n", "\n") for each in (shown, printed))
    pattern = r"(?:.*\n)*".join(
        f"({FIGURE.pattern})".join(map(re.escape, FIGURE.split(part))) for part in shown.split("[...]\n")
    )
    found = re.fullmatch(pattern, printed)
    return bool(found) and all(map(is_near, FIGURE.findall(shown), found.groups()))


def is_near(shown: str, printed: str) -> bool:
    """Within 0.1 for a probability, and within five points for a score."""
    is_probability = re.fullmatch(r"0\.\d+|1\.0", shown)
    return abs(float(shown) - float(printed)) <= (0.1 if is_probability else 5)


@pytest.mark.parametrize("name", ["book", "app-strings", "survey"])
def test_a_tutorial_prints_what_it_shows(name, tmp_path):
    page = (ROOT / "docs" / "tutorials" / f"{name}.md").read_text(encoding="utf-8")
    steps = STEP.findall(page)
    assert len(steps) == page.count("```sh") > 0
    outputs = pasted([commands for commands, _, _ in steps], tmp_path)
    for (commands, title, shown), printed in zip(steps, outputs, strict=True):
        assert agrees(shown, printed, "may differ" in title), f"{commands}printed:\n{printed}"


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("BLEU  46.9\nany line\ndoubt 0.35\n", True),
        ("BLEU 30.0\ndoubt 0.38\n", False),
        ("BLEU 47.6\ndoubt 0.9\n", False),
        ("chrF 47.6\ndoubt 0.38\n", False),
        ("BLEU 47.6\ndoubt 0.38\nWarning\n", False),
    ],
)
def test_only_figures_may_differ_and_only_a_little(printed, expected):
    assert agrees("BLEU 47.6\n[...]\ndoubt 0.38\n", printed, figures_may_differ=True) == expected
