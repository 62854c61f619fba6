import json

import pytest

import fewpair
from fewpair.api.translation.sync import _Run


def test_a_project_is_reviewed_and_gets_the_confirmed_work(toy, toy_model, tmp_path, monkeypatch):
    def change(name, **entries):
        path = tmp_path / name
        path.write_text(
            json.dumps((json.loads(path.read_text()) if path.exists() else {}) | entries, indent=1)
        )

    monkeypatch.setattr(_Run, "learn", lambda *_: toy_model)
    (project := tmp_path / "fewpair.toml").write_text(
        'source = "de.json"\nsource_lang = "de"\n[targets]\nen = "en.json"'
    )
    change("de.json", done="Na wa", new="Na {n} wa", other="Na na", stale="Wa")
    change("en.json", done="Done", stale="Old")
    fewpair.sync(project)
    change("de.json", stale="Wa wa")
    with fewpair.review(None, project) as review:
        segments = review.segments().segments
        assert [each.key for each in segments] == ["stale in de.json", "new in de.json", "other in de.json"]
        assert (segments[0].text, segments[0].earlier_source) == ("Old", "")
        with pytest.raises(fewpair.InputError, match="placeholder"):
            review.confirm(1, "No number")
        change("en.json", other="By hand")
        for position, text in enumerate(["Old", "New {n}", "Mine"]):
            review.confirm(position, text)
        review.write_back()
        assert review.segments_at([2])[0].rivals == ["By hand"]
    expected = {"done": "Done", "new": "New {n}", "other": "By hand", "stale": "Old"}
    assert json.loads((tmp_path / "en.json").read_text()) == expected
    assert fewpair.sync(project).languages["en"].done == 4
    with fewpair.review(None, project) as review:
        assert review.progress().total == 1
        review.settle(0, "Mine")
    assert json.loads((tmp_path / "en.json").read_text()) == expected | {"other": "Mine"}


def test_a_projects_parallel_texts_are_shown_and_drafted_from(toy, tmp_path):
    pairs = toy.pairs[:120]
    for name, side, count in ("de", 0, 120), ("es", 1, 120), ("en", 1, 118):
        entries = {f"k{number}": pair[side] for number, pair in enumerate(pairs[:count])}
        (tmp_path / f"{name}.json").write_text(json.dumps(entries))
    settings = (
        'source = "de.json"\nsource_lang = "de"\nparallel = { es = "es.json" }\n[targets]\nen = "en.json"'
    )
    (project := tmp_path / "fewpair.toml").write_text(settings)
    fewpair.sync(project)
    drafts = list(json.loads((tmp_path / "en.json").read_text()).values())[118:]
    with fewpair.review(None, project) as review:
        segments = review.segments().segments
        assert not review.progress().notices
    assert [each.parallel for each in segments] == [{"es": target} for _, target in pairs[118:]]
    assert [each.text for each in segments] == drafts
