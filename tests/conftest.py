import io
import sys
from typing import NamedTuple

import pytest
from hypothesis import settings
from toy import Toy

import fewpair
from fewpair.cli.app import main

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command line in this process."""

    def run(*arguments, stdin=""):
        content = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(content))))
        capsys.readouterr()
        with pytest.raises(SystemExit) as ending:
            main([str(each) for each in arguments])
        return Result(ending.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def toy():
    return Toy.make()


@pytest.fixture(scope="session")
def toy_folder(toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy") / "model"
    unpaired = {"source_text": toy.source_text, "target_text": toy.target_text}
    fewpair.train(toy.pairs, dev=toy.dev, method="counts", output=folder, **unpaired)
    return folder


@pytest.fixture(scope="session")
def toy_model(toy_folder):
    return fewpair.load(toy_folder)
