"""Models that a release has saved open in every later one, and give the same answers."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

import fewpair
from fewpair import store
from fewpair.store.kinds import KINDS

FIXTURES = Path(__file__).parents[1] / "fixtures"
RECORDED = [
    pytest.param(file.parent / name, answers, id=f"{file.parent.name}/{name}")
    for file in sorted(FIXTURES.glob("*/translations.json"))
    for name, answers in json.loads(file.read_text(encoding="utf-8")).items()
]
USES = json.loads((FIXTURES / "format-1" / "uses.json").read_text(encoding="utf-8"))
CHECKPOINTED_RUN = {
    "pairs": [
        (f"mira {'pelu ' * (n % 3)}tol{'o' * n}", f"cat {'sees ' * (n % 3)}do{'g' * n}") for n in range(20)
    ],
    "method": "transformer",
    "network": {"width": 8, "layers": 1, "heads": 1, "vocabulary": 10, "longest": 40},
}


def uses_of(folder, cli, scratch):
    """What each command makes of a model. None stands for a refusal."""
    answers = json.loads((folder.parent / "translations.json").read_text(encoding="utf-8"))[folder.name]
    sources, targets = ("".join(each[side] + "\n" for each in answers) for side in ("source", "text"))
    reverse = cli("translate", folder, "--reverse", stdin=targets)
    uses = {"reverse": reverse.out if reverse.status == 0 else None}
    correction = scratch / "correction.tsv"
    correction.write_text(f"{answers[0]['source']}\t{answers[1]['text']}\n", encoding="utf-8")
    assert cli("update", folder, "--pairs", correction, "--columns", "1,2", "-o", scratch / "new").status == 0
    uses["corrected"] = cli("translate", scratch / "new", stdin=sources).out.splitlines()[0]
    for part in ("dictionary", "arpa"):
        is_written = cli("export", folder, f"--{part}", scratch / part).status == 0
        uses[part] = _words_digest(scratch / part) if is_written else None
    uses["ctranslate2"] = cli("export", folder, "--ctranslate2", scratch / "engine").status == 0
    return uses


def _words_digest(path):
    """Without the probabilities, whose last digit may differ between processors."""
    words = [line.split("\t")[path.name == "arpa" :][:2] for line in path.read_text("utf-8").splitlines()]
    kept = sorted(each[:1] if path.name == "arpa" else each for each in words)
    return hashlib.sha256(json.dumps(kept).encode()).hexdigest()[:16]


@pytest.mark.parametrize(("folder", "answers"), RECORDED)
def test_a_saved_translator_answers_as_it_did(folder, answers, monkeypatch):
    monkeypatch.setenv("FEWPAIR_LLM_URL", "off")
    model = fewpair.load(folder)
    for answer, found in zip(answers, model.translate([each["source"] for each in answers]), strict=True):
        assert found.text == answer["text"]
        assert found.scores.get("total", 0) == pytest.approx(answer["total"], abs=0.05)
    assert json.dumps(model.describe())


def test_every_kind_of_part_is_in_a_saved_model():
    manifests = [json.loads(file.read_text(encoding="utf-8")) for file in FIXTURES.glob("*/*/manifest.json")]
    assert {part["kind"] for each in manifests for part in each["parts"].values()} >= KINDS.keys()


@pytest.mark.parametrize("name", USES)
def test_a_saved_translator_reverses_updates_and_exports_as_it_did(name, cli, tmp_path):
    assert uses_of(FIXTURES / "format-1" / name, cli, tmp_path) == USES[name]


def test_a_released_checkpoint_resumes(tmp_path):
    folder = shutil.copytree(FIXTURES / "checkpoint-1", tmp_path / "model")
    subwords = next(folder.glob("*.model")).read_bytes()
    assert store.plan_in(folder)["subwords"] == subwords.hex()
    model = fewpair.train(**CHECKPOINTED_RUN, steps=6, output=folder, resume=True)
    assert store.plan_in(folder)["subwords"] == subwords.hex()
    assert model.describe()["training"]["resumed_from_step"] == 4


def test_a_released_run_of_feature_matching_resumes_with_the_defaults_that_it_had(tmp_path):
    folder, pairs = (
        shutil.copytree(FIXTURES / "checkpoint-1-fmae", tmp_path / "model"),
        CHECKPOINTED_RUN["pairs"],
    )
    run = {"pairs": pairs[::2], "dev": pairs[1:6:2], "method": "fmae", "output": folder, "resume": True}
    run |= dict(zip(("source_text", "target_text"), map(list, zip(*pairs, strict=True)), strict=True))
    for steps in 5, 6:
        model = fewpair.train(**run, network=CHECKPOINTED_RUN["network"] | {"width": 4}, steps=steps)
        networks = model.describe()["training"]["networks"]
        assert [networks[each]["resumed_from_step"] for each in ("warm start", "fmae")] == [steps - 1] * 2
