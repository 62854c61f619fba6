"""A program written against a release keeps working. The snapshot may grow, and never loses a line."""

import json
from pathlib import Path

import surface

FIXTURES = Path(__file__).parents[1] / "fixtures"
RELEASED = json.loads((FIXTURES / "released-surface.json").read_text(encoding="utf-8"))


def test_python_names_and_keywords():
    assert set(RELEASED["python"]) - set(surface.python_names()) == set()


def test_flags():
    assert set(RELEASED["flags"]) - set(surface.flags()) == set()


def test_json_keys_and_options(cli, tmp_path):
    assert set(RELEASED["json"]) - set(surface.json_keys(cli, FIXTURES / "format-1", tmp_path)) == set()
