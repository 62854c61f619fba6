"""Classifiers of format 1, trained on made-up text. Users have such folders, so never make these anew."""

import json
import pickle
from pathlib import Path

import pytest

import fewpair

FOLDER = Path(__file__).parents[1] / "fixtures" / "format-1"
RECORDED = json.loads((FOLDER / "classifications.json").read_text("utf-8"))


@pytest.mark.parametrize("name", RECORDED)
def test_an_old_classifier_opens_and_gives_its_recorded_answers(name):
    model = fewpair.load(FOLDER / name)
    results = model.classify(list(RECORDED[name]), explain=True)
    assert pickle.loads(pickle.dumps(model)).classify(list(RECORDED[name]), explain=True) == results
    for result, recorded in zip(results, RECORDED[name].values(), strict=True):
        assert result.label == recorded["label"]
        assert result.probabilities == pytest.approx(recorded["probabilities"], abs=1e-3)
        assert result.familiarity == pytest.approx(recorded["familiarity"], abs=1e-3)
        assert result.explanation.words == pytest.approx(recorded["words"], abs=1e-2)
