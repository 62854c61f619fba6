"""Compiled code is cached, but never outlives an edit, and a read-only install still runs."""

import logging
import runpy

import pytest

from fewpair.common import compute


@pytest.fixture(autouse=True)
def package(tmp_path, monkeypatch):
    monkeypatch.setattr(compute, "PACKAGE", tmp_path / "fewpair")
    compute.PACKAGE.mkdir()
    compute._cache_root.cache_clear()
    yield compute.PACKAGE
    compute._cache_root.cache_clear()


def test_an_edit_to_what_a_module_imports_compiles_it_again(package, monkeypatch):
    monkeypatch.setattr(compute.numba.config, "CACHE_DIR", "")
    (package / "model.py").write_text("@compiled\ndef advance():\n    return END\n")
    (package / "decoder.py").write_text("@compiled\ndef decode():\n    return advance()\n")
    results = []
    for end, unrelated in (2, min), (2, max), (3, max):
        given = {"compiled": compute.compiled, "END": end, "unrelated": unrelated}
        advance = runpy.run_path(package / "model.py", given, __name__)["advance"]
        given = {"compiled": compute.compiled, "advance": advance}
        decode = runpy.run_path(package / "decoder.py", given, __name__)["decode"]
        results.append((decode(), bool(decode.stats.cache_hits)))
    assert results == [(2, False), (2, True), (3, False)]


def double(number):
    return 2 * number


def test_the_cache_is_kept_under_the_digest(package, monkeypatch):
    monkeypatch.setattr(compute.numba.config, "CACHE_DIR", "")
    assert compute.compiled(double)(2) == 4
    (index,) = package.glob("__pycache__/**/*.nbi")
    assert compute._digest(double, {}) in index.name


def test_with_no_writable_folder_it_compiles_and_warns_once(package, monkeypatch, caplog):
    (package / "__pycache__").write_text("A file, so no folder can be made here.")
    monkeypatch.setenv("XDG_CACHE_HOME", str(package / "__pycache__"))
    monkeypatch.setattr(compute.numba.config, "CACHE_DIR", "")
    with caplog.at_level(logging.WARNING, "fewpair"):
        assert [compute.compiled(double)(number) for number in (1, 2)] == [2, 4]
    assert ["NUMBA_CACHE_DIR" in each.message for each in caplog.records] == [True]


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu.max": "max 100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
        ({}, 8),
    ],
)
def test_a_containers_cpu_quota_limits_the_threads(files, cores, tmp_path, monkeypatch):
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(compute, "CGROUP", tmp_path)
    monkeypatch.setattr(compute.os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert compute.thread_count() == cores
