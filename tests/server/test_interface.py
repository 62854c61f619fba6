import json
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from deep_translator import LibreTranslator
from fastapi import FastAPI
from libretranslatepy import LibreTranslateAPI
from serving import running, serving
from topics import texts

import fewpair
from fewpair.server.app import create_app
from fewpair.server.registry import ModelRegistry

DE_EN = {"source": "de", "target": "en"}


def post(url, route, **fields):
    reply = requests.post(url + route, json=fields)
    assert reply.status_code == 200, reply.text
    return reply.json()


def test_existing_clients_get_the_text_of_the_command_line(cli, toy, folders, url):
    sources = [source for source, _ in toy.test[:10]] + ["Na 5 % & ü+=?"]
    expected = cli("translate", folders[0], stdin="\n".join(sources)).out.splitlines()
    first = LibreTranslateAPI(url)
    second = LibreTranslator(source="de", target="en", api_key="any", custom_url=url)
    assert [first.translate(each, "de", "en") for each in sources] == expected
    assert second.translate_batch(sources) == expected
    assert first.detect(toy.test[0].target)[0]["language"] == "en"
    assert first.languages() == [
        {"code": "de", "name": "German", "targets": ["en"]},
        {"code": "en", "name": "English", "targets": ["de"]},
    ]


def test_every_way_to_send_fields_gives_the_same(toy, toy_model, url):
    fields = DE_EN | {"q": toy.test[0].source}
    replies = [
        requests.get(url + "translate", params=fields),
        requests.post(url + "translate", data=fields),
        requests.post(url + "translate", data=json.dumps(fields)),
        requests.post(url + "translate", files={name: (None, value) for name, value in fields.items()}),
        requests.post(url + "translate", json=fields | {"source": "de-CH", "api_key": None}),
    ]
    expected = {"translatedText": toy_model.translate([fields["q"]])[0].text}
    assert [each.json() for each in replies] == [expected] * len(replies)


def test_answers_are_shaped_like_the_question(toy, toy_model, url):
    q = [toy.test[0].target, "", f"{toy.test[1].target}\n\n{toy.test[2].target}"]
    expected = toy_model.translate(q, reverse=True, nbest=3)
    answer = post(url, "translate", q=q, source="en", target="de", alternatives=2, details=True)
    assert answer["translatedText"] == [each.text for each in expected]
    assert answer["alternatives"] == [[other.text for other in each.alternatives] for each in expected]
    assert answer["details"][0][0]["alignment"] == [list(pair) for pair in expected[0].alignment]
    assert post(url, "translate", q=[], source="auto", target="en")["translatedText"] == []


def test_auto_detects_each_text_and_leaves_the_target_language_alone(toy, toy_model, url):
    source, target = toy.test[0]
    answer = post(url, "translate", q=[source, target], source="auto", target="en")
    assert answer["translatedText"] == [toy_model.translate([source])[0].text, target]
    assert answer["detectedLanguage"] == [{"language": code, "confidence": 100} for code in ("de", "en")]


def test_html_keeps_its_markup(toy, url):
    source, target = toy.pairs[0]
    kept = "<!DOCTYPE html><script>if (a < b) go('<p>')</script><!-- x --><code>Na &lt;b&gt;</code>"
    kept += '<div translate="no"><div>Na</div> wa</div><p class="notranslate">Na wa</p>'
    q = f'{kept}<p id="a > b">{source}</p><p>Na <a href="?a&amp;b">wa</a> &lt;img src=x&gt;</p>'
    text = post(url, "translate", q=q, format="html", **DE_EN)["translatedText"]
    assert text.startswith(f'{kept}<p id="a > b">{target}</p><p>The ')
    assert '<a href="?a&amp;b">a</a>' in text
    assert "&lt;" in text.removeprefix(kept)
    assert "<img" not in text


def test_classify_answers_as_the_command_line(cli, folders, url):
    q = [*texts(2), " "]
    lines = cli("classify", folders[1], "--json", "--explain", stdin="\n".join(q)).out.splitlines()
    assert post(url, "classify", q=q, explain=True) == list(map(json.loads, lines))
    assert post(url, "classify", q=q[0], model="topics")["label"] == json.loads(lines[0])["label"]


def test_many_clients_each_get_their_own_answer(toy, toy_model, url):
    sources = [source for source, _ in toy.test]
    with ThreadPoolExecutor(32) as clients:
        answers = list(clients.map(lambda q: post(url, "translate", q=q, **DE_EN), sources))
    assert answers == [{"translatedText": each.text} for each in toy_model.translate(sources)]


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("translate", DE_EN, 400, "'q' is missing"),
        ("translate", {"q": "a", "source": "de"}, 400, "'target' is missing"),
        ("translate", DE_EN | {"q": ["a", 1]}, 400, "a list of strings"),
        ("translate", DE_EN | {"q": "\ud800"}, 400, "surrogate"),
        ("translate", DE_EN | {"q": "a", "source": "fr"}, 400, "This server has de to en, en to de"),
        ("translate", DE_EN | {"q": "a", "alternatives": -1}, 400, "from 0 to 20"),
        ("translate", DE_EN | {"q": "a", "format": "pdf"}, 400, "text or html"),
        ("translate", DE_EN | {"q": ["a"] * 2001}, 413, "the limit is 2,000"),
        ("translate", DE_EN | {"q": "a" * 100_001}, 413, "100,000 characters"),
        ("translate", DE_EN | {"q": "a", "other": "a" * 3_000_000}, 413, "100,000 characters"),
        ("translate", b'{"q": ', 400, "not valid JSON"),
        ("translate", b"q=%ff", 400, "UTF-8"),
        ("classify", {"q": "a", "model": "other"}, 400, "one of: topics"),
        ("nowhere", {}, 404, "Not Found"),
    ],
)
def test_a_bad_request_is_told_why(url, route, body, status, cause):
    reply = requests.post(url + route, data=body if isinstance(body, bytes) else json.dumps(body))
    assert (reply.status_code, list(reply.json())) == (status, ["error"])
    assert cause in reply.json()["error"]


def test_the_key_guards_every_route_that_takes_text(guarded_url):
    for route in ("translate", "detect", "classify"):
        keys = ({}, {"api_key": "sesame"}, {"api_key": "sésame"})
        replies = [requests.post(guarded_url + route, data=DE_EN | {"q": "Na"} | key) for key in keys]
        assert [each.status_code for each in replies] == [403, 403, 200]
    assert requests.get(guarded_url + "health").json() == {"status": "ok"}


def test_models_are_told_apart(folders, toy_model):
    registry = ModelRegistry((name, toy_model) for name in ("de-en", "my-model", "en-de"))
    assert registry.route("en", "de").name == "en-de"
    assert registry.route("my.model.target", "my.model.source").reverse
    with pytest.raises(fewpair.InputError, match="both translate from de to en"):
        create_app([folders[0], folders[0]])


def test_a_model_in_memory_is_served_under_its_name(toy, toy_model):
    with running({"fr-en": toy_model}) as url:
        answer = post(url, "translate", q=toy.pairs[0].source, source="fr", target="en")
    assert answer == {"translatedText": toy.pairs[0].target}


def test_a_device_that_no_model_can_use_is_refused(cli, folders):
    status, _, err = cli("serve", *folders, "--device", "cuda")
    assert (status, "Leave out --device" in err) == (2, True)


def test_other_computers_are_not_let_in_without_a_key(cli, folders, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It went on to listen."))
    status, _, err = cli("serve", folders[1], "--host", "0.0.0.0")
    assert (status, "--api-key" in err) == (2, True)


def test_a_port_in_use_is_named(cli, folders):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, err = cli("serve", folders[1], "--port", taken.getsockname()[1])
    assert status == 2
    assert "Cannot listen on 127.0.0.1" in err


def test_the_command_serves_on_loopback_until_it_is_interrupted(folders):
    command = [sys.executable, "-m", "fewpair", "serve", folders[1], "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(line for line in server.stderr if line.startswith("Serving")).split()[2]
            assert address.startswith("http://127.0.0.1:")
            assert post(address, "/classify", q="the music")["label"]
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.stderr.read(), server.wait()) == ("", 0)


def test_sigterm_tells_a_request_under_way_to_try_again_and_logs_no_traceback(folders):
    command = [sys.executable, "-m", "fewpair", "serve", folders[1], "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        address = next(line for line in server.stderr if line.startswith("Serving")).split()[2]
        with socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2]))) as stalled:
            try:
                stalled.sendall(b"POST /classify HTTP/1.1\r\nHost: a\r\nContent-Length: 100\r\n\r\nq=")
                post(address, "/classify", q="the music")
            finally:
                server.terminate()
            assert "Traceback" not in server.stderr.read()
            assert stalled.recv(100).startswith(b"HTTP/1.1 503")


def test_a_mounted_application_and_its_middleware_see_the_text_routes(folders):
    inner, outer, seen = create_app(folders), FastAPI(), []

    @inner.middleware("http")
    async def note(request, call_next):
        seen.append(request.url.path)
        return await call_next(request)

    outer.mount("/mt", inner)
    for app, route in (inner, "classify"), (outer, "mt/classify"):
        with serving(app) as address:
            assert post(address, route, q="the music")["label"]
            assert requests.post(address + route).status_code == 400
    assert seen == ["/classify"] * 2 + ["/mt/classify"] * 2
