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
from pathlib import Path
from typing import NamedTuple

import httpx

from fewpair.common.errors import FewpairError, InputError
from fewpair.common.files import write_atomically
from fewpair.common.progress import log
from fewpair.common.settings import fill, require_positive

PREFIX = "FEWPAIR_LLM_"
FIRST_WAIT, LONGEST_WAIT = 0.5, 120  # Seconds before a retry.
FAILURES_IN_A_ROW = 4  # Of requests, after which the server is not asked again.
MAX_BYTES = 1_000_000
_PASSING = {HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS}
_ABOUT_ONE_REQUEST = {HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE}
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
    is_whole: bool = True
    failure: str = ""
    """Why the server gave none. It never holds the address, the key or the server's own words."""


@dataclass(frozen=True)
class Settings:
    """Each is read from the environment, as FEWPAIR_LLM_TIMEOUT is."""

    timeout: float = 120
    """Seconds for one request."""
    retries: int = 3
    parallel: int = 4
    cache: str | None = None
    """A folder, or "off"."""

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
    def __init__(self, cause: str, may_pass: bool = False, wait: float = 0, is_general: bool = True) -> None:
        self.cause, self.may_pass, self.wait, self.is_general = cause, may_pass, wait, is_general


class ChatServer:
    """Text goes to this address alone: no redirect is followed, and no proxy is used."""

    def __init__(self, url: str, model: str) -> None:
        self._endpoint, self._model, self._settings = _endpoint(url), model, Settings.from_environment()
        key = os.environ.get(f"{PREFIX}KEY", "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{PREFIX}KEY holds characters that no key has. Set it again.")
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        users = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
        self._cache = Path(self._settings.cache or users / "fewpair" / "chat-replies")
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._not_before, self._failures, self._last_cause = 0.0, 0, ""
        self._warned: set[str] = set()

    def ask(self, requests: Sequence[Request]) -> list[Reply]:
        """A reply for each request. A failure is a reply too, and is not cached."""
        timeout = self._settings.timeout
        client = httpx.Client(headers=self._headers, timeout=timeout, trust_env=False, verify=_certificates())
        with client, ThreadPoolExecutor(self._settings.parallel) as pool:
            try:
                return list(pool.map(partial(self._reply, client), requests))
            except KeyboardInterrupt:
                self._stopped.set()  # The requests under way are paid for, and still reach the cache.
                raise

    def _reply(self, client: httpx.Client, request: Request) -> Reply:
        body = json.dumps({"model": self._model, **request._asdict(), "temperature": 0}).encode()
        name = hashlib.sha256(str(self._endpoint).encode() + body).hexdigest()
        if reply := self._read(name):
            return reply
        try:
            reply = self._with_retries(client, body)
        except _RequestError as error:
            self._warn(f"The chat server {error.cause}, so the counts answer in its place.")
            with self._lock:
                if error.is_general:
                    self._failures, self._last_cause = self._failures + 1, error.cause
                if self._failures >= FAILURES_IN_A_ROW:
                    self._stopped.set()
            return Reply(failure=error.cause)
        self._failures = 0
        self._write(name, reply)
        return reply

    def _with_retries(self, client: httpx.Client, body: bytes) -> Reply:
        attempt = 0
        while not self._stopped.wait(max(0, self._not_before - time.monotonic())):
            if time.monotonic() < self._not_before:  # Another request has put it off meanwhile.
                continue
            try:
                return self._post(client, body)
            except _RequestError as error:
                if error.wait > LONGEST_WAIT:
                    self._last_cause = f"asked for a wait of {error.wait:,.0f} seconds"
                    self._stopped.set()
                    break
                with self._lock:  # A server that asks for a pause means all requests.
                    self._not_before = max(self._not_before, time.monotonic() + error.wait)
                if not error.may_pass or attempt == self._settings.retries:
                    raise
                self._stopped.wait(0 if error.wait else min(FIRST_WAIT * 2**attempt, LONGEST_WAIT))
                attempt += 1
        raise _RequestError(self._last_cause)

    def _post(self, client: httpx.Client, body: bytes) -> Reply:
        deadline, content = time.monotonic() + self._settings.timeout, b""
        late = _RequestError(f"did not answer within {self._settings.timeout:g} seconds", may_pass=True)
        try:
            headers = {"Content-Type": "application/json"}
            with client.stream("POST", self._endpoint, content=body, headers=headers) as response:
                _require_success(response)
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
        return _parsed(content)

    def _read(self, name: str) -> Reply | None:
        if self._settings.cache != "off":
            with suppress(OSError, ValueError):
                match json.loads((self._cache / name).read_bytes()):
                    case [str(text), bool(is_whole)]:
                        return Reply(text, is_whole)
        return None

    def _write(self, name: str, reply: Reply) -> None:
        if self._settings.cache == "off":
            return
        try:
            self._cache.mkdir(0o700, parents=True, exist_ok=True)
            write_atomically(self._cache / name, json.dumps([reply.text, reply.is_whole]).encode())
        except (OSError, FewpairError):
            self._warn(f"The replies cannot be cached in {self._cache}. Set {PREFIX}CACHE to another folder.")

    def _warn(self, message: str) -> None:
        with self._lock:
            if message not in self._warned:
                self._warned.add(message)
                log.warning(message)


@cache
def _certificates() -> ssl.SSLContext:
    """The system's own, which may include an organisation's."""
    return ssl.create_default_context()


def _endpoint(url: str) -> httpx.URL:
    """From the server's address, with or without /v1."""
    with suppress(httpx.InvalidURL):
        parsed = httpx.URL(url.strip())
        if parsed.scheme in ("http", "https") and parsed.host:
            base = parsed.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
            return parsed.copy_with(path=f"{base}/chat/completions")
    raise InputError("--llm takes a server's address, such as http://localhost:8080/v1.")


def _require_success(response: httpx.Response) -> None:
    status = response.status_code
    if not response.is_success:
        raise _RequestError(
            f"answered with status {status}{_MENDS.get(status, '')}",
            may_pass=response.is_server_error or status in _PASSING,
            wait=_retry_after(response.headers.get("Retry-After", "")),
            is_general=status not in _ABOUT_ONE_REQUEST,
        )


def _retry_after(header: str) -> float:
    """In seconds. The header gives those, or a date."""
    with suppress(ValueError):
        return max(0, float(header))
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(header).timestamp() - time.time())
    return 0


def _parsed(content: bytes) -> Reply:
    with suppress(ValueError, RecursionError):
        match json.loads(content):
            case {"choices": [{"message": dict(message)} as choice, *_]}:
                text = message.get("content")
                is_whole = choice.get("finish_reason") not in ("length", "content_filter")
                return Reply(
                    text.encode(errors="replace").decode() if isinstance(text, str) else "", is_whole
                )
    raise _RequestError("sent something that is no chat completion")
