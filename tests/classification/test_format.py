"""Classifiers of format 1, trained on made-up text. Users have such folders, so never make these anew."""

import json
import pickle
from pathlib import Path

import pytest

import fewpair

FIXTURES = Path(__file__).parents[1] / "fixtures"
RECORDED = {
    file.parent / name: answers
    for file in sorted(FIXTURES.glob("*/classifications.json"))
    for name, answers in json.loads(file.read_text("utf-8")).items()
}


@pytest.mark.parametrize("folder", RECORDED, ids=lambda folder: folder.name)
def test_an_old_classifier_opens_and_gives_its_recorded_answers(folder):
    model = fewpair.load(folder)
    results = model.classify(list(RECORDED[folder]), explain=True)
    assert pickle.loads(pickle.dumps(model)).classify(list(RECORDED[folder]), explain=True) == results
    for result, recorded in zip(results, RECORDED[folder].values(), strict=True):
        assert (result.label, result.labels) == (recorded["label"], recorded.get("labels"))
        assert result.probabilities == pytest.approx(recorded["probabilities"], abs=1e-3)
        assert result.familiarity == pytest.approx(recorded["familiarity"], abs=1e-3)
        assert result.explanation.words == pytest.approx(recorded["words"], abs=1e-2)
