"""Models that a release has saved open in every later one, and give the same answers."""

import json
from pathlib import Path

import pytest

import fewpair
from fewpair.store.kinds import KINDS

FIXTURES = Path(__file__).parents[1] / "fixtures"
RECORDED = [
    pytest.param(file.parent / name, answers, id=f"{file.parent.name}/{name}")
    for file in sorted(FIXTURES.glob("*/translations.json"))
    for name, answers in json.loads(file.read_text(encoding="utf-8")).items()
]


@pytest.mark.parametrize(("folder", "answers"), RECORDED)
def test_a_saved_translator_answers_as_it_did(folder, answers):
    model = fewpair.load(folder)
    for answer, found in zip(answers, model.translate([each["source"] for each in answers]), strict=True):
        assert found.text == answer["text"]
        assert found.scores.get("total", 0) == pytest.approx(answer["total"], abs=0.05)
    assert json.dumps(model.describe())


def test_every_kind_of_part_is_in_a_saved_model():
    manifests = [json.loads(file.read_text(encoding="utf-8")) for file in FIXTURES.glob("*/*/manifest.json")]
    assert {part["kind"] for each in manifests for part in each["parts"].values()} >= KINDS.keys()
