import asyncio
import json
from threading import Event

import pytest
from starlette.requests import ClientDisconnect

from fewpair.server import batching
from fewpair.server.batching import Batcher
from fewpair.server.fields import RequestLimits
from fewpair.server.text_routes import TextRoute


class Shout:
    def __init__(self):
        self.calls = []

    def __call__(self, texts):
        self.calls.append(list(texts))
        if "bad" in texts:
            raise ValueError("bad")
        return [text.upper() for text in texts]


def together(*requests):
    async def ask():
        batcher = Batcher()
        return await asyncio.gather(*(batcher.run(*each) for each in requests), return_exceptions=True)

    return asyncio.run(ask())


def test_requests_for_the_same_work_share_a_call():
    one, other = Shout(), Shout()
    assert together((one, ["a", "b"]), (other, ["c"]), (one, ["d"])) == [["A", "B"], ["C"], ["D"]]
    assert (one.calls, other.calls) == ([["a", "b", "d"]], [["c"]])


def test_a_long_request_takes_turns(monkeypatch):
    monkeypatch.setattr(batching, "BATCH_CHARACTERS", 2)
    work = Shout()
    assert together((work, list("abcde")), (work, ["x"])) == [list("ABCDE"), ["X"]]
    assert work.calls == [["a", "b"], ["x"], ["c", "d"], ["e"]]


def test_a_failure_stays_with_its_request():
    work = Shout()
    first, failed, last = together((work, ["a"]), (work, ["bad"]), (work, ["b"]))
    assert (first, type(failed), last) == (["A"], ValueError, ["B"])


def test_a_short_request_is_answered_while_a_long_one_runs():
    short_is_done = Event()

    def slow(texts):
        return [short_is_done.wait(10)]

    def quick(texts):
        short_is_done.set()
        return texts

    assert together((slow, ["a" * 100_000]), (quick, ["b"])) == [[True], ["b"]]


@pytest.mark.parametrize("limit", ["MAX_WAITING_REQUESTS", "MAX_WAITING_CHARACTERS"])
def test_a_full_queue_turns_requests_away(monkeypatch, limit):
    monkeypatch.setattr(batching, limit, 2)
    *served, refused = together(*[(Shout(), ["a"])] * 3)
    assert (served, refused.status_code) == ([["A"], ["A"]], 503)


def test_a_long_request_is_dropped_when_its_client_leaves():
    work, batcher = Shout(), Batcher()
    route = TextRoute(RequestLimits(None, 10**6), lambda fields: batcher.run(work, fields.texts))
    body = json.dumps({"q": ["a" * batching.BATCH_CHARACTERS] * 5}).encode()
    messages = iter([{"type": "http.request", "body": body}, {"type": "http.disconnect"}])

    async def receive(_sent=None):
        return next(messages, None)

    with pytest.raises(ClientDisconnect):
        asyncio.run(route({"type": "http", "headers": [], "query_string": b""}, receive, receive))
    assert len(work.calls) <= 1
