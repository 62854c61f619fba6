"""The manual agrees with the code. Its links are checked by `make docs`."""

import re
import runpy
from pathlib import Path

from typer.main import get_command

import fewpair
from fewpair.cli.app import app

DOCS = Path(__file__).parents[2] / "docs"


def test_the_generated_pages_are_current():
    pages = runpy.run_path(str(DOCS / "generate.py"))["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "Run `make reference`."


def test_each_public_name_is_in_the_python_reference():
    page = (DOCS / "reference" / "python.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^::: fewpair\.(\w+)$", page, re.MULTILINE)) == {*fewpair.__all__, "create_app"}


def test_each_command_that_a_page_shows_has_those_flags():
    known = {
        name: {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
        for name, command in get_command(app).commands.items()
    }
    shown = {
        (page.name, name, flag)
        for page in DOCS.rglob("*.md")
        for name, arguments in re.findall(
            r"(?:`|^ *|\| |-m )fewpair ([a-z-]+) ([^`|\n]*)",
            page.read_text(encoding="utf-8").replace("\\\n", ""),
            re.MULTILINE,
        )
        for flag in re.findall(r"(?<!\S)--?[a-z][\w-]*", arguments)
    }
    assert ("book.md", "suggest", "--words") in shown
    assert [(page, name, flag) for page, name, flag in shown if flag not in known.get(name, ())] == []
