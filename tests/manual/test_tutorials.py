"""Each tutorial is pasted into a shell, and must print what its page shows.

A `sh` block is run, and the `text` block after it is its output. A line `[...]` there stands for any lines.
If the block's title says that figures or drafts may differ, they need only be near.
Then files are edited by hand, and the tutorial is run again in the same folder.
"""

import os
import re
import shlex
import subprocess
import sys
from difflib import SequenceMatcher
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
STEP = re.compile(r"^```sh\n(.*?)^```\n(?:\n```text([^\n]*)\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)
FIGURE = re.compile(r"[+-]?\d+(?:\.\d+)?")
END_OF_STEP = "\f"
EDITS = {
    "book": {"spanish/*.sfm": r"\\v [14] ", "ask.tsv": r"\t(?=molinero)"},
    "app-strings": {"de.json": '"(cancel|from)": "'},
    "survey": {"*.csv": r"[a-z] (?=[a-z]+ [^\n]*\n?\Z)"},
}
"""The files that people edit, and where a word is put into them."""


def pasted(commands: list[str], home: Path, may_refuse: bool = False) -> list[str]:
    """What a terminal shows for each block of commands, less the progress bars."""
    otherwise = " || [ $? = 2 ]" if may_refuse else ""
    script = f'fewpair() {{ {shlex.quote(sys.executable)} -m fewpair "$@"{otherwise}; }}\n'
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


def reads_alike(shown: str, printed: str) -> bool:
    """Each line is mostly the same, as a draft is in which a word or two differ. Counts must agree."""
    lines = shown.splitlines(), printed.splitlines()
    counts = [[word for word in each.split() if word.isdigit()] for each in (shown, printed)]
    if len(lines[0]) != len(lines[1]) or counts[0] != counts[1]:
        return False
    return all(SequenceMatcher(None, *pair).ratio() > 0.7 for pair in zip(*lines, strict=True))


def is_near(shown: str, printed: str) -> bool:
    """Within 0.1 for a probability, and within five points for a score."""
    is_probability = re.fullmatch(r"0\.\d+|1\.0", shown)
    return abs(float(shown) - float(printed)) <= (0.1 if is_probability else 5)


@pytest.mark.parametrize("name", EDITS)
def test_a_tutorial_prints_what_it_shows_and_a_second_run_loses_no_edit(name, tmp_path):
    page = (ROOT / "docs" / "tutorials" / f"{name}.md").read_text(encoding="utf-8")
    steps = STEP.findall(page)
    assert len(steps) == page.count("```sh") > 0
    outputs = pasted([commands for commands, _, _ in steps], tmp_path)
    for (commands, title, shown), printed in zip(steps, outputs, strict=True):
        is_right = (
            reads_alike(shown, printed) if "drafts" in title else agrees(shown, printed, "differ" in title)
        )
        assert is_right, f"{commands}printed:\n{printed}"

    (folder,) = tmp_path.glob("fewpair-*")
    edited = {}
    for pattern, place in EDITS[name].items():
        for path in folder.glob(pattern):
            text = re.sub(place, r"\g<0>byhand ", path.read_text("utf-8"))
            path.write_text(text, "utf-8")
            edited |= {(path, line): None for line in text.splitlines() if "byhand" in line}
    assert len({path for path, _ in edited}) >= len(EDITS[name])
    again = [re.sub(r"^cp -r .*\n", "", commands) for commands, _, _ in steps]
    pasted(again, tmp_path, may_refuse=True)
    assert [(path.name, line) for path, line in edited if line not in path.read_text("utf-8")] == []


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
