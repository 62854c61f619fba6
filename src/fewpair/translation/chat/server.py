"""The client of a chat server, with time-outs, bounded retries, a limit on requests at once, and a cache."""

import hashlib
import json
import os
import ssl
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, fields
from email.utils import parsedate_to_datetime
from functools import cache, partial
from http import HTTPStatus
from ipaddress import ip_address
from pathlib import Path
from textwrap import shorten
from typing import Any, NamedTuple

import httpx

from fewpair.common.errors import FewpairError, InputError
from fewpair.common.files import write_atomically
from fewpair.common.progress import log
from fewpair.common.settings import fill, require_positive

PREFIX, OFF = "FEWPAIR_LLM_", "off"
FIRST_WAIT, LONGEST_WAIT = 0.5, 120  # Seconds before a retry.
REFUSALS_IN_A_ROW = 4  # After so many, the fault is not that of single requests.
MAX_BYTES = 1_000_000
ROOM_TO_THINK = (0, 2000, 16_000)  # Tokens, beyond those of the translation.
# What is asked for, each with what to try next if the server objects. None leaves the field out.
_WISHES: dict[str, list[Any]] = {
    "max_tokens": ["max_tokens", "max_completion_tokens"],
    "temperature": [0, None],
    "reasoning_effort": ["none", "low", None],
}
_PASSING = {HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS}
_REFUSALS = {HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY}
_MENDS: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: f"; set {PREFIX}KEY",
    HTTPStatus.FORBIDDEN: f"; set {PREFIX}KEY",
    HTTPStatus.NOT_FOUND: "; check the address and the model's name",
}


class Request(NamedTuple):
    messages: list[dict[str, str]]
    max_tokens: int


class Reply(NamedTuple):
    text: str = ""
    """Without the model's thoughts."""
    fault: str = ""
    """Why there is no whole text. It never holds the address, the key or the server's own words."""


@dataclass(frozen=True)
class Settings:
    """Each is read from the environment, as FEWPAIR_LLM_TIMEOUT is."""

    url: str | None = None
    """For a model that needs a server, where a command names none."""
    timeout: float = 120
    """Seconds for one request."""
    retries: int = 3
    parallel: int = 4
    cache: str | None = None
    """A folder, or "off"."""
    unencrypted: bool = False
    """Whether http:// may lead to another machine."""

    def __post_init__(self) -> None:
        require_positive(self, "timeout", "parallel")
        if self.retries < 0:
            raise InputError(f"Option 'retries' must be 0 or more, not {self.retries}.")

    @classmethod
    def from_environment(cls) -> "Settings":
        given = {each.name: os.environ.get(PREFIX + each.name.upper()) for each in fields(cls)}
        try:
            return fill(cls, {name: value for name, value in given.items() if value})
        except InputError as error:
            raise InputError(f"{error} It is set by a variable that starts with {PREFIX}.") from None


class _RequestError(Exception):
    def __init__(self, cause: str, may_pass: bool = False, wait: float = 0, said: str = "") -> None:
        self.cause, self.may_pass, self.wait, self.said = cause, may_pass, wait, said


class _RefusedError(_RequestError):
    """The server works, and objects to this request: to a field of it, or to its length."""


class ChatServer:
    """Text goes to this address alone: no redirect is followed, and no proxy is used."""

    def __init__(self, url: str, model: str) -> None:
        self._model, self._settings = model, Settings.from_environment()
        self._base = _base(url, self._settings.unencrypted)
        self._key = os.environ.get(f"{PREFIX}KEY", "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{PREFIX}KEY holds characters that no key has. Set it again.")
        users = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
        folder = self._settings.cache or users / "fewpair" / "chat-replies"
        self._cache = None if folder == OFF else Path(folder)
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._wishes, self._room, self._not_before = _WISHES, 0, 0.0
        self._refusals, self._has_answered = 0, False
        self._error: _RequestError | None = None

    def ask(self, requests: Sequence[Request]) -> list[Reply]:
        """A reply for each request. A server that fails is an error, and the replies so far are cached."""
        if not requests:
            return []
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        timeout = self._settings.timeout
        client = httpx.Client(headers=headers, timeout=timeout, trust_env=False, verify=_certificates())
        with client, ThreadPoolExecutor(self._settings.parallel) as pool:
            try:
                replies = list(pool.map(partial(self._reply, client, self._identity(client)), requests))
            except KeyboardInterrupt:
                self._stopped.set()  # The requests under way are paid for, and still reach the cache.
                raise
        if (error := self._error) and (self._stopped.is_set() or not self._has_answered):
            said = "".join(filter(str.isprintable, " ".join(error.said.split())))
            said = shorten(said.replace(self._key, "KEY") if self._key else said, 300)
            raise FewpairError(
                f"The chat server {error.cause}.{f' It said: {said}' if said else ''} "
                "Mend that and run again, or do without the chat model."
            )
        return replies

    def _identity(self, client: httpx.Client) -> object:
        """What is served under the model's name. llama.cpp gives whatever it has loaded any name."""
        if self._cache:
            with suppress(_RequestError, ValueError, LookupError, TypeError, RecursionError):
                served = json.loads(self._send(client, "models", None))["data"]
                named = [each for each in served if each["id"] == self._model]
                return [(each["id"], each.get("root"), each.get("meta")) for each in named or served]
        return None

    def _reply(self, client: httpx.Client, identity: object, request: Request) -> Reply:
        key = json.dumps([str(self._base), self._model, identity, request])
        name = hashlib.sha256(key.encode()).hexdigest()
        try:
            reply = self._read(name) or self._write(name, self._with_room(client, request))
        except _RequestError as error:
            with self._lock:
                self._refusals += 1
                self._error = self._error if self._stopped.is_set() else error
                if not isinstance(error, _RefusedError) or self._refusals >= REFUSALS_IN_A_ROW:
                    self._stopped.set()
            return Reply(fault=f"The chat server {error.cause}")
        self._refusals, self._has_answered = 0, True
        return reply

    def _with_room(self, client: httpx.Client, request: Request) -> Reply:
        """A model that thinks although it was asked not to gets more tokens, from then on."""
        for level in range(self._room, len(ROOM_TO_THINK)):
            tokens = request.max_tokens + ROOM_TO_THINK[level]
            text, reason = _parsed(self._in_its_dialect(client, request.messages, tokens))
            if reason != "length" or (text and level):  # With room to spare, a cut text is running on.
                break
            if not text:
                self._room = max(self._room, min(level + 1, len(ROOM_TO_THINK) - 2))
        if reason in ("length", "content_filter"):
            return Reply(fault="The chat model's reply was cut off")
        return Reply(text, "" if text else "The chat model's reply was empty")

    def _in_its_dialect(self, client: httpx.Client, messages: list[dict[str, str]], tokens: int) -> bytes:
        """A field that the server objects to is put another way. What worked serves later requests."""
        wishes = self._wishes
        while True:
            body = {name: values[0] for name, values in wishes.items() if values[0] is not None}
            body |= {body.pop("max_tokens"): tokens, "model": self._model, "messages": messages}
            try:
                content = self._with_retries(client, body)
            except _RefusedError as error:
                changeable = [name for name, values in wishes.items() if len(values) > 1]
                # Some servers do not say what they object to, and the last field is the least usual.
                named = [name for name in changeable if name in error.said] or changeable[-1:]
                if not named:
                    raise
                wishes = wishes | {name: wishes[name][1:] for name in named}
            else:
                self._wishes = wishes
                return content

    def _with_retries(self, client: httpx.Client, body: object) -> bytes:
        attempt = 0
        while not self._stopped.wait(max(0, self._not_before - time.monotonic())):
            if time.monotonic() < self._not_before:  # Another request has put it off meanwhile.
                continue
            try:
                return self._send(client, "chat/completions", body)
            except _RequestError as error:
                if error.wait > LONGEST_WAIT:
                    raise _RequestError(f"asked for a wait of {error.wait:,.0f} seconds") from None
                with self._lock:  # A server that asks for a pause means all requests.
                    self._not_before = max(self._not_before, time.monotonic() + error.wait)
                if not error.may_pass or attempt == self._settings.retries:
                    raise
                self._stopped.wait(0 if error.wait else min(FIRST_WAIT * 2**attempt, LONGEST_WAIT))
                attempt += 1
        raise _RequestError("was not asked")

    def _send(self, client: httpx.Client, route: str, body: object) -> bytes:
        deadline, content = time.monotonic() + self._settings.timeout, b""
        late = _RequestError(f"did not answer within {self._settings.timeout:g} seconds", may_pass=True)
        url = self._base.copy_with(path=f"{self._base.path}/{route}")
        method, sent = ("POST", json.dumps(body)) if body else ("GET", None)
        try:
            with client.stream(
                method, url, content=sent, headers={"Content-Type": "application/json"}
            ) as response:
                for chunk in response.iter_bytes():  # httpx's own time-out starts anew with each chunk.
                    content += chunk
                    if time.monotonic() > deadline:
                        raise late
                    if len(content) > MAX_BYTES:
                        raise _RequestError("sent far too long a reply")
        except httpx.TimeoutException:
            raise late from None
        except httpx.HTTPError as error:
            raise _RequestError(f"could not be reached ({type(error).__name__})", may_pass=True) from None
        if response.is_success:
            return content
        status = response.status_code
        raise (_RefusedError if status in _REFUSALS else _RequestError)(
            f"answered with status {status}{_MENDS.get(status, '')}",
            may_pass=response.is_server_error or status in _PASSING,
            wait=_retry_after(response.headers.get("Retry-After", "")),
            said=content.decode(errors="replace"),
        )

    def _read(self, name: str) -> Reply | None:
        if self._cache:
            with suppress(OSError, ValueError):
                return Reply((self._cache / name[:2] / name).read_bytes().decode())
        return None

    def _write(self, name: str, reply: Reply) -> Reply:
        """Only a whole reply is kept. Each write lists its folder, so there are many folders."""
        if (cache := self._cache) and not reply.fault:
            try:
                cache.mkdir(0o700, parents=True, exist_ok=True)
                (cache / name[:2]).mkdir(exist_ok=True)
                write_atomically(cache / name[:2] / name, reply.text.encode())
            except (OSError, FewpairError):
                self._cache = None
                log.warning(f"The replies cannot be cached in {cache}. Set {PREFIX}CACHE to another folder.")
        return reply


@cache
def _certificates() -> ssl.SSLContext:
    """The system's own, which may include an organisation's."""
    return ssl.create_default_context()


def _base(url: str, allows_unencrypted: bool) -> httpx.URL:
    """From the server's address, with or without /v1."""
    with suppress(httpx.InvalidURL):
        parsed = httpx.URL(url.strip())
        if parsed.scheme == "http" and parsed.host and not (allows_unencrypted or _is_local(parsed.host)):
            raise InputError(
                f"With http://, your text and key would travel to {parsed.host} unencrypted. Use https://, "
                f"or set {PREFIX}UNENCRYPTED=true if you trust the network."
            )
        if parsed.scheme in ("http", "https") and parsed.host:
            return parsed.copy_with(path=parsed.path.rstrip("/").removesuffix("/chat/completions") or "/v1")
    raise InputError("--llm takes a server's address, such as http://localhost:8080/v1.")


def _is_local(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host == "localhost"


def _retry_after(header: str) -> float:
    """In seconds. The header gives those, or a date."""
    with suppress(ValueError):
        return max(0, float(header))
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(header).timestamp() - time.time())
    return 0


def _parsed(content: bytes) -> tuple[str, object]:
    """The text after any thoughts, and why it ends."""
    with suppress(ValueError, RecursionError):
        match json.loads(content):
            case {"choices": [{"message": dict(message)} as choice, *_]}:
                text = message.get("content")
                text = text.encode(errors="replace").decode() if isinstance(text, str) else ""
                text = text.rpartition("</think>")[2].partition("<think>")[0]
                return text.strip(), choice.get("finish_reason")
    raise _RequestError("sent something that is no chat completion")
