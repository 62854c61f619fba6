"""The routes and habits of LibreTranslate that go beyond translating a text."""

from copy import copy

import pytest
import requests

import fewpair
from fewpair.server import uploads
from fewpair.server.registry import ModelRegistry


def upload(url, name, content, **fields):
    fields = {"source": "de", "target": "en"} | fields
    return requests.post(url + "translate_file", fields, files={"file": (name, content)})


def test_a_client_learns_what_it_needs_to_start(url, guarded_url):
    spec = requests.get(url + "spec").json()
    assert spec["info"]["title"] == "LibreTranslate"
    for path, methods in spec["paths"].items():
        assert requests.request(*methods, url + path[1:]).status_code in (200, 400)
    settings = requests.get(guarded_url + "frontend/settings").json()
    assert (settings["charLimit"], settings["keyRequired"], settings["suggestions"]) == (100, True, False)
    assert settings["language"]["target"] == {"code": "en", "name": "English"}
    assert ".po" in settings["supportedFilesFormat"]
    assert requests.post(url + "suggest").status_code == 403


@pytest.mark.parametrize("source", ["de", "auto"])
def test_a_file_comes_back_in_its_format(url, toy, toy_model, tmp_path, source):
    content = f'msgid "{toy.test[0].source}"\nmsgstr ""\n'.encode()
    (tmp_path / "a.po").write_bytes(content)
    address = upload(url, "C:\\Ünits\\ä b.po", content, source=source).json()["translatedFileUrl"]
    reply = requests.get(address)
    assert reply.content == fewpair.translate_file(toy_model, tmp_path / "a.po").content != content
    assert reply.headers["content-disposition"].endswith("''%C3%A4%20b.po")


def test_a_bad_upload_is_told_why(url, guarded_url):
    assert upload(guarded_url, "a.txt", b"Na").status_code == 403
    assert upload(guarded_url, "a.txt", b"Na " * 50, api_key="sésame").status_code == 413
    assert "plain name" in upload(url, "..", b"Na").json()["error"]
    assert upload(url, "a.xlsx", b"PK\x03\x04 cut").json()["error"].startswith("a.xlsx")
    assert "'file' is missing" in requests.post(url + "translate_file", {"q": "a"}).json()["error"]
    assert requests.get(url + "download_file/a.txt").status_code == 404


def test_the_oldest_download_makes_room(monkeypatch):
    monkeypatch.setattr(uploads, "MAX_KEPT_BYTES", 5)
    downloads = uploads.Downloads()
    first, second, third = (downloads.add(uploads.Upload("a.txt", b"%d." % n)) for n in range(3))
    assert (downloads.get(second).content, downloads.get(third).content) == (b"1.", b"2.")
    with pytest.raises(Exception, match="no such file"):
        downloads.get(first)


def test_its_language_codes_find_their_script_and_region(toy_model):
    def speaking(language):
        model = copy(toy_model)
        model.record = toy_model.record | {"source_lang": "en", "target_lang": language}
        return model

    registry = ModelRegistry((code, speaking(code)) for code in ("zh-Hant", "zh-Hans", "pt", "pt-BR"))
    assert [registry.route("en", code).name for code in ("zh", "zt", "pt", "pb")] == [
        "zh-Hans",
        "zh-Hant",
        "pt",
        "pt-BR",
    ]
    with pytest.raises(fewpair.InputError, match="No model translates to 'zt'"):
        ModelRegistry([("m", speaking("zh-Hans"))]).route("en", "zt")


def test_only_an_allowed_origin_may_read_answers(url, guarded_url):
    def allowed(address, origin):
        asking = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        replies = (
            requests.options(address + "translate", headers=asking),
            requests.get(address + "health", headers=asking),
        )
        return [each.headers.get("access-control-allow-origin") for each in replies]

    assert allowed(guarded_url, "https://example.org") == ["https://example.org"] * 2
    assert allowed(guarded_url, "https://example.com") == allowed(url, "https://example.org") == [None] * 2
    with pytest.raises(fewpair.InputError, match="not an origin"):
        fewpair.create_app([], allowed_origins=["example.org"])
