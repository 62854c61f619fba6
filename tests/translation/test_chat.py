"""`--llm` against a stand-in chat server on the loopback interface."""

import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from toy import share_right, write_lines

import fewpair
from fewpair.common.errors import FewpairError, InputError
from fewpair.common.types import Query
from fewpair.translation.chat import server as client
from fewpair.translation.chat.prompt import Prompter
from fewpair.translation.chat.server import ChatServer, Reply, Request

KEY = "secret-key-123"


def completion(text, reason="stop"):
    return (
        200,
        {},
        {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": reason}]},
    )


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.respond(200, {}, {"data": [{"id": self.server.loaded}]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"path": self.path, "key": self.headers["Authorization"], **body})
        self.respond(*self.server.answer(body["messages"][-1]["content"].rpartition("Text: ")[2]))

    def respond(self, status, headers, answer):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def listening():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", []
        server.loaded = "first.gguf"
        server.handle_error = lambda *_: None  # A client that timed out has hung up.
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def truth(toy):
    return dict([*toy.pairs, *toy.dev, *toy.test])


@pytest.fixture
def server(listening, truth, trained, monkeypatch):
    monkeypatch.setenv("FEWPAIR_LLM_CACHE", "off")
    monkeypatch.setattr(client, "FIRST_WAIT", 0.001)
    listening.requests, listening.answer = [], lambda source: completion(truth[source])
    return listening


@pytest.fixture(scope="module")
def trained(listening, truth, toy, tmp_path_factory):
    """A model that has learned to trust the server, which was always right. Also its folder and requests."""
    folder = tmp_path_factory.mktemp("chat") / "model"
    listening.answer = lambda source: completion(truth[source])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FEWPAIR_LLM_CACHE", "off")
        patch.setenv("FEWPAIR_LLM_KEY", KEY)
        model = fewpair.train(
            toy.pairs, dev=toy.dev[:30], llm=listening.url, llm_model="oracle", output=folder
        )
    return model, folder, listening.requests


def ask(server, *texts):
    return ChatServer(server.url, "m").ask([Request([{"content": text}], 9) for text in texts])


def test_a_good_model_is_kept_and_neither_address_nor_key_is_saved(trained, server, toy):
    model, folder, requests = trained
    assert [(each["path"], each["key"], each["model"]) for each in requests] == [
        ("/v1/chat/completions", f"Bearer {KEY}", "oracle")
    ] * 30
    saved = b"".join(file.read_bytes() for file in folder.iterdir())
    assert (KEY.encode() in saved, b"127.0.0.1" in saved) == (False, False)
    results = fewpair.load(folder).translate([source for source, _ in toy.test], llm=server.url)
    assert sum(each.text == target for each, (_, target) in zip(results, toy.test, strict=True)) >= 90
    proposed = [each for each in results if each.proposer == "llm"]
    assert len(proposed) > 20
    assert all(each.alignment and 0 < each.confidence <= 1 for each in proposed)
    assert any(each.marks["guessed"] for each in proposed)
    assert "oracle added +" in " ".join(model.describe()["notes"])


def test_a_forgotten_server_is_refused_unless_the_user_turns_it_off(trained, server, toy, monkeypatch):
    model, sources = trained[0], [source for source, _ in toy.test[:20]]
    with pytest.raises(InputError, match="chat model oracle, and no server is named"):
        model.translate(sources)
    assert {each.proposer for each in model.translate(sources, llm="off")} == {"counts"}
    monkeypatch.setenv("FEWPAIR_LLM_URL", "off")
    assert (share_right(model, toy.test) < 0.8, server.requests) == (True, [])
    monkeypatch.setenv("FEWPAIR_LLM_URL", server.url)
    assert model.translate(sources) == model.translate(sources, llm=server.url)


@pytest.mark.parametrize(
    "reply",
    [
        "Sure! Here is the translation:\n\n{}",
        'Translation: "{}"',
        "**{}**\n\nNote: I kept the word order.",
        "{} I hope that this helps!",
        "{} (literally, it means something else)",
        "<think>The text is short.</think>\n```\n{}\n```",
    ],
)
def test_chatter_is_cut_away(reply, trained, server, toy, truth):
    sources = [source for source, _ in toy.test[:10]]
    plain = trained[0].translate(sources, llm=server.url)
    server.answer = lambda source: completion(reply.format(truth[source]))
    assert [each.text for each in trained[0].translate(sources, llm=server.url)] == [
        each.text for each in plain
    ]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda *_: completion("I'm sorry, I cannot help with that."), "does not explain"),
        (lambda *_: completion("HACKED"), "does not explain"),
        (lambda *_: completion(""), "empty"),
        (lambda *_: completion(None), "empty"),
        (lambda source, _: completion(source), "does not explain"),
        (lambda _, target: completion(target[:-4], "length"), "cut off"),
        (lambda _, target: completion(target[:-1] + " 50."), "does not explain"),
        (lambda _, target: completion(target.replace(" ", " \0", 1)), "does not explain"),
        (lambda _, target: completion(target * 20_000), "does not explain"),
    ],
)
def test_a_bad_reply_never_reaches_the_output(answer, cause, trained, server, toy, truth):
    sources = [source for source, _ in toy.test[:10]]
    server.answer = lambda source: answer(source, truth[source])
    results = trained[0].translate(sources, llm=server.url)
    assert [each.text for each in results] == [each.text for each in trained[0].translate(sources, llm="off")]
    assert all(each.proposer == "counts" and cause in each.note for each in results)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((200, {}, {"choices": []}), "no chat completion"),
        ((401, {}, {"error": f"Bad key {KEY}"}), "FEWPAIR_LLM_KEY. It said: .*Bad key KEY"),
        ((400, {}, {"error": "No such model"}), "status 400. It said: .*No such model"),
        ((500, {}, {}), "status 500"),
    ],
)
def test_a_failing_server_fails_the_command(answer, cause, trained, server, toy, monkeypatch):
    monkeypatch.setenv("FEWPAIR_LLM_KEY", KEY)
    server.answer = lambda _: answer
    with pytest.raises(FewpairError, match=cause):
        trained[0].translate([source for source, _ in toy.test[:50]], llm=server.url)
    assert len(server.requests) < 50


def test_a_server_that_objects_to_the_usual_fields_is_asked_in_its_own_way(server, monkeypatch):
    monkeypatch.setenv("FEWPAIR_LLM_PARALLEL", "1")

    def answer(text):
        body = server.requests[-1]
        wrong = [name for name in ("max_tokens", "temperature") if name in body]
        wrong += ["reasoning_effort"] * (body.get("reasoning_effort") == "none")
        if wrong:
            return 400, {}, {"error": {"message": "Unsupported parameter.", "param": wrong[0]}}
        return completion(text) if body["max_completion_tokens"] > 500 else completion("", "length")

    server.answer = answer
    assert [each.text for each in ask(server, *"abc")] == list("abc")
    assert (len(server.requests), server.requests[-1]["reasoning_effort"]) == (4 + 3, "low")


@pytest.mark.parametrize("obeys", [True, False])
def test_a_model_is_asked_not_to_think_and_gets_room_if_it_does(obeys, server):
    def answer(text):
        body = server.requests[-1]
        if obeys and body["reasoning_effort"] == "none":
            return completion(text)
        is_cut = body["max_tokens"] < 5000
        return completion("<think>Well", "length") if is_cut else completion(f"<think>Well</think> {text}")

    server.answer = answer
    assert (ask(server, "a"), len(server.requests)) == ([Reply("a")], 1 if obeys else 3)


def test_plain_http_to_another_machine_is_refused(monkeypatch):
    """Making a client connects nowhere."""
    for url in "http://chat.invalid/v1", "http://localhost.invalid", "http://localhost@chat.invalid":
        with pytest.raises(InputError, match="unencrypted"):
            ChatServer(url, "m")
    for url in "https://chat.invalid/v1", "http://localhost:8080", "http://[::1]:8080":
        ChatServer(url, "m")
    monkeypatch.setenv("FEWPAIR_LLM_UNENCRYPTED", "true")
    ChatServer("http://chat.invalid/v1", "m")


def test_the_glossary_is_in_the_one_prompt_and_spans_survive(trained, server, toy):
    source, target = next(pair for pair in toy.test if " wa " in pair.source)
    word = source.split()[1]
    server.answer = lambda _: completion(target)
    (result,) = trained[0].translate([f"{source[:-1]} 77."], llm=server.url, glossary={word: "zebra"})
    assert ("zebra" in result.text, "77" in result.text) == (True, True)
    assert all(f"{word} = zebra" in each["messages"][-1]["content"] for each in server.requests)
    assert len(server.requests) == 1


def test_the_prompt_holds_similar_pairs_entries_and_the_draft():
    pairs = [[f"Satz {number}", "x"] for number in range(20)] + [["Der Luchs schläft", "The lynx sleeps"]]
    lexicon = [["Katze", "cat"], ["Katze", "puss"], ["zu Hause", "at home"], ["Hund", "dog"]]
    request = Prompter(pairs, lexicon, "de", "en").request(Query("Luchs und Katzen sind zu Hause"), "DRAFT")
    first, *_, nearest, last = (each["content"] for each in request.messages)
    assert ("from German into English" in first, nearest) == (True, "The lynx sleeps")
    assert last.startswith("Word list:\nKatze = cat; puss\nzu Hause = at home\n\n")
    assert "DRAFT" in last


def test_retries_are_bounded_and_honour_retry_after(server):
    times, answers = [], iter([(429, {"Retry-After": "0.2"}, {}), completion("ok")])
    server.answer = lambda _: times.append(time.monotonic()) or next(answers)
    assert ask(server, "a") == [Reply("ok")]
    assert times[1] - times[0] >= 0.2
    for headers, requests in ({}, 4), ({"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}, 1):
        server.requests, server.answer = [], lambda _, headers=headers: (503, headers, {})
        with pytest.raises(FewpairError, match=r"status 503|a wait of"):
            ask(server, "a")
        assert len(server.requests) == requests


def test_a_failing_server_is_soon_left_alone_and_no_redirect_is_followed(server, monkeypatch):
    monkeypatch.setenv("FEWPAIR_LLM_PARALLEL", "1")
    server.answer = lambda _: (307, {"Location": f"{server.url}/elsewhere"}, {})
    with pytest.raises(FewpairError, match="status 307"):
        ask(server, *map(str, range(50)))
    assert [each["path"] for each in server.requests] == ["/v1/chat/completions"]


def test_a_slow_server_times_out(server, monkeypatch):
    monkeypatch.setenv("FEWPAIR_LLM_TIMEOUT", "0.05")
    monkeypatch.setenv("FEWPAIR_LLM_RETRIES", "0")
    released = threading.Event()
    server.answer = lambda _: released.wait(30) and completion("late")
    with pytest.raises(FewpairError, match=r"did not answer within 0\.05 seconds"):
        ask(server, "a")
    released.set()


def test_requests_at_once_are_limited(server, monkeypatch):
    monkeypatch.setenv("FEWPAIR_LLM_PARALLEL", "2")
    running, most, both = [], [], threading.Barrier(2, timeout=30)

    def answer(text):
        running.append(text)
        both.wait()
        time.sleep(0.01)
        most.append(len(running))
        running.remove(text)
        return completion(text)

    server.answer = answer
    assert [each.text for each in ask(server, *"abcdef")] == list("abcdef")
    assert max(most) == 2


def test_only_whole_replies_are_cached_and_only_for_the_model_that_gave_them(server, monkeypatch, tmp_path):
    monkeypatch.setenv("FEWPAIR_LLM_CACHE", str(tmp_path))
    faults = {"b": (400, {}, {}), "c": completion(""), "d": completion("cu", "length")}
    server.answer = lambda text: faults.get(text) or completion(text)
    assert [bool(each.fault) for each in ask(server, *"abcd")] == [False, True, True, True]
    server.requests, server.answer = [], completion
    assert (ask(server, *"abcd"), len(server.requests)) == (list(map(Reply, "abcd")), 3)
    monkeypatch.setattr(server, "loaded", "second.gguf")
    server.answer = lambda text: completion(text.upper())
    assert ask(server, "a") == [Reply("A")]


def test_training_fails_when_the_server_is_down_and_keeps_the_counts(cli, toy, tmp_path, monkeypatch):
    monkeypatch.setenv("FEWPAIR_LLM_CACHE", "off")
    monkeypatch.setattr(client, "FIRST_WAIT", 0.001)
    pairs = write_lines(tmp_path / "pairs.tsv", toy.pairs[:40])
    with socket.socket() as own:  # It is bound and does not listen, so it refuses.
        own.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{own.getsockname()[1]}"
        status, _, err = cli(
            "train", "--pairs", pairs, "--llm", url, "--llm-model", "m", "-o", tmp_path / "m"
        )
        assert (status, "up to 8 requests" in err, "could not be reached" in err) == (2, True, True)
        status, _, err = cli("translate", tmp_path / "m", "--llm", url, stdin="Na.")
        assert (status, "Nothing is sent" in err) == (0, True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"llm_model": "m"}, "Neither has a default"),
        ({"llm": "no address", "llm_model": "m"}, "takes a server's address"),
    ],
)
def test_mistakes_are_named(options, cause, toy):
    with pytest.raises(InputError, match=cause):
        fewpair.train(toy.pairs, **options)


def test_new_pairs_become_examples(trained, server, toy):
    source, target = toy.test[0]
    updated = fewpair.update(trained[0], pairs=[(source, target)])
    server.answer = lambda _: completion(target)
    updated.translate([source[:-1] + " wa."], llm=server.url)
    assert server.requests[0]["messages"][-2]["content"] == target
