"""The benchmarks need data that the tests lack, but a renamed function must not break them unseen."""

import importlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# A peer's script runs in that peer's own environment.
NAMES = sorted(
    path.stem for path in (ROOT / "benchmarks").glob("[a-z]*.py") if not path.stem.endswith("_peer")
)


@pytest.mark.parametrize("name", NAMES)
def test_a_benchmark_imports_and_says_what_it_is_for(name, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    assert importlib.import_module(f"benchmarks.{name}").__doc__
