import pytest
from topics import columns, examples, texts

import fewpair


@pytest.fixture(scope="session")
def held_out():
    return columns(examples(200, seed=9))


@pytest.fixture(scope="session")
def classifier():
    return fewpair.Classifier().fit(*columns(examples(5)), unlabelled=texts(700))


@pytest.fixture(scope="session")
def classifier_folder(classifier, tmp_path_factory):
    folder = tmp_path_factory.mktemp("classifier") / "model"
    classifier.save(folder)
    return folder
