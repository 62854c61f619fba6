import shutil

import pytest
from serving import running
from topics import columns, examples

import fewpair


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
    with running(folders, api_key="sésame", char_limit=100) as address:
        yield address
