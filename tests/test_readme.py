"""The README's examples run as they are written, on a made-up language. CI itself is its `make test`."""

import re
import shlex
from pathlib import Path

import pytest
from toy import write_lines

README = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def users_files(toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "few.tsv", toy.pairs[:40])
    write_lines(tmp_path / "de.txt", toy.source_text[:100])
    write_lines(tmp_path / "en.txt", toy.target_text[:100])


def test_its_commands(cli):
    commands = re.findall(r'^    (?:echo "(.*)" \| )?fewpair (.*)$', README, re.MULTILINE)
    results = [cli(*shlex.split(arguments), stdin=text) for text, arguments in commands]
    assert [each.status for each in results] == [0, 0]
    assert len(results[-1].out.splitlines()) == 1


def test_its_python(capsys):
    (code,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    exec(code, {})
    assert capsys.readouterr().out.strip()


def test_its_links_and_those_of_the_manual_lead_somewhere():
    root = Path(__file__).parents[1]
    pages = [root / "README.md", *root.glob("docs/**/*.md")]
    links = [
        (page, link) for page in pages for link in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text("utf-8"))
    ]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
