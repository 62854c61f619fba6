"""`train`, `load` and `update` as Python users call them."""

import pickle
from pathlib import Path

import pytest
from toy import write_lines

import fewpair

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format-1"


@pytest.mark.parametrize("name", ["counts", "subwords", "joined", "fmae-three-domains", "pretrained"])
def test_a_translator_can_be_pickled_after_use(name):
    model, texts = fewpair.load(FIXTURES / name), ["Na kimimu mikipu pumapi wa tupami."]
    results = model.translate(texts)
    assert pickle.loads(pickle.dumps(model)).translate(texts) == pickle.loads(pickle.dumps(results))


def test_a_list_of_file_names_is_read_as_files(toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "en.txt", toy.target_text[:50])
    (account,) = fewpair.train(toy.pairs[:20], target_text=["en.txt"]).describe()["data"]["target_text"]
    assert (account["name"], account["used"]) == ("en.txt", 50)
    with pytest.raises(fewpair.InputError, match=r"no file named 'mistyped\.txt'"):
        fewpair.train(toy.pairs[:20], target_text=["en.txt", "mistyped.txt"])


def test_update_returns_a_new_model_and_leaves_the_old(toy, toy_model, toy_folder, tmp_path):
    source, before = toy.test[0].source, toy_model.describe()
    text = toy_model.translate([source])[0].text
    for model in toy_model, toy_folder:
        new = fewpair.update(model, pairs=[(source, "The lynx sleeps.")], output=tmp_path / "new")
        assert new.translate([source])[0].text == "The lynx sleeps."
    assert fewpair.load(tmp_path / "new").translate([source])[0].text == "The lynx sleeps."
    assert (toy_model.translate([source])[0].text, toy_model.describe()) == (text, before)
