import shutil

import pytest
from browsing import Browser
from serving import running
from topics import columns, examples

import fewpair
from fewpair.server import review


@pytest.fixture(scope="session")
def folders(toy_folder, tmp_path_factory):
    """The toy translator, whose folder names its languages, and a classifier."""
    home = tmp_path_factory.mktemp("served")
    shutil.copytree(toy_folder, home / "de-en")
    fewpair.Classifier().fit(*columns(examples(30))).save(home / "topics")
    return home / "de-en", home / "topics"


@pytest.fixture(scope="session")
def url(folders):
    with running(folders) as address:
        yield address


@pytest.fixture(scope="session")
def guarded_url(folders):
    with running(
        folders, api_key="sésame", char_limit=100, allowed_origins=["https://example.org/"]
    ) as address:
        yield address


@pytest.fixture(scope="session")
def one_browser():
    with Browser() as driver:
        yield driver


@pytest.fixture
def browser(one_browser):
    yield one_browser
    one_browser.get("about:blank")
    one_browser.connect(True)
    assert one_browser.script_errors() == []


@pytest.fixture(autouse=True)
def reading_takes_no_time(monkeypatch):
    monkeypatch.setattr(review, "SHORTEST_READING", 0)
