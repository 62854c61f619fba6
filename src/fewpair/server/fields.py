"""Reads a request's fields from its query string and from a form or JSON, within limits."""

import asyncio
import json
import secrets
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope

from fewpair.common.errors import InputError
from fewpair.corpus import open_document
from fewpair.server.uploads import Upload

MAX_TEXTS = 2000
BYTES_PER_CHARACTER = 12  # At worst: four bytes of UTF-8, each percent-encoded.
OTHER_BYTES, OTHER_FILE_BYTES = 1 << 16, 10_000_000


@dataclass(frozen=True)
class RequestLimits:
    api_key: str | None
    max_characters: int

    async def admit(self, scope: Scope, receive: Receive, has_file: bool = False) -> "Fields":
        """A file's texts take the place of `q`. Only they count as characters, not its pictures."""
        allowance = OTHER_FILE_BYTES if has_file else OTHER_BYTES
        values = await self._body(scope, receive, BYTES_PER_CHARACTER * self.max_characters + allowance)
        if scope["query_string"]:
            values = _form(scope["query_string"]) | values
        if self.api_key:
            given = str(values.get("api_key", "")).encode(errors="replace")
            if not secrets.compare_digest(given, self.api_key.encode()):
                raise HTTPException(403, "The API key is missing or wrong. Send it as 'api_key'.")
        if has_file:
            if not isinstance(values.get("file"), Upload):
                raise InputError("'file' is missing. Send it in a multipart form.")
            values["q"] = await asyncio.to_thread(lambda: open_document(values["file"].opened()).texts)
        fields = Fields(values)
        if len(fields.texts) > MAX_TEXTS and not has_file:
            raise HTTPException(413, f"'q' has {len(fields.texts):,} texts, and the limit is {MAX_TEXTS:,}.")
        if sum(map(len, fields.texts)) > self.max_characters:
            raise self._too_large()
        return fields

    async def _body(self, scope: Scope, receive: Receive, max_bytes: int) -> dict[str, Any]:
        chunks, size, has_more = [], 0, True
        # The excess is read and thrown away, since a client that is cut off never sees the reply.
        while has_more:
            message = await receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            chunk, has_more = message.get("body", b""), message.get("more_body", False)
            size += len(chunk)
            if size <= max_bytes:
                chunks.append(chunk)
        if size > max_bytes:
            raise self._too_large()
        body, kind = b"".join(chunks), dict(scope["headers"]).get(b"content-type", b"")
        if kind.startswith(b"multipart/"):
            return await _multipart(scope, body)
        # curl calls all that it sends a form, unless it is told otherwise.
        return _json(body) if body and (b"json" in kind or body.startswith(b"{")) else _form(body)

    def _too_large(self) -> HTTPException:
        return HTTPException(
            413, f"The request is over the limit of {self.max_characters:,} characters. Send it in parts."
        )


class Fields:
    def __init__(self, values: dict[str, Any]) -> None:
        self.values = {name: value for name, value in values.items() if value is not None}
        q = self.values.get("q")
        if q is None:
            raise InputError("'q' is missing. It holds the text.")
        self._is_list = isinstance(q, list)
        self.texts: list[str] = [_text("q", each) for each in (q if self._is_list else [q])]

    def shaped(self, results: list[Any]) -> Any:
        """One result for each text, in the shape of `q`."""
        return results if self._is_list else results[0]

    def required(self, name: str) -> str:
        if not (value := self.optional(name)):
            raise InputError(f"'{name}' is missing.")
        return value

    def optional(self, name: str) -> str | None:
        return (_text(name, self.values[name]) or None) if name in self.values else None

    def count(self, name: str, maximum: int) -> int:
        value = str(self.values.get(name) or 0)
        if value not in map(str, range(maximum + 1)):
            raise InputError(f"'{name}' must be a whole number from 0 to {maximum}.")
        return int(value)

    def flag(self, name: str) -> bool:
        value = str(self.values.get(name) or False).lower()
        if value not in ("true", "1", "false", "0"):
            raise InputError(f"'{name}' must be true or false.")
        return value in ("true", "1")


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        wanted = "a string, or a list of strings" if name == "q" else "a string"
        raise InputError(f"'{name}' must be {wanted}.")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise InputError(f"'{name}' holds half of a surrogate pair, which is not text.") from None
    return value


def _json(body: bytes) -> dict[str, Any]:
    try:
        values = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not valid JSON: {error}.") from None
    if not isinstance(values, dict):
        raise InputError('The body must be a JSON object, such as {"q": "text"}.')
    return values


def _form(encoded: bytes) -> dict[str, Any]:
    try:
        return _gathered(parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict"))
    except UnicodeDecodeError:
        raise InputError("The request is not in UTF-8.") from None


async def _multipart(scope: Scope, body: bytes) -> dict[str, Any]:
    async def replay() -> Message:
        return {"type": "http.request", "body": body}

    async def read(value: UploadFile | str) -> Upload | str:
        return value if isinstance(value, str) else Upload.of(value.filename or "", await value.read())

    try:
        async with Request(scope, replay).form(max_files=1, max_part_size=len(body)) as form:
            return _gathered([(name, await read(value)) for name, value in form.multi_items()])
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"The body is not a valid form: {error}.") from None


def _gathered(items: list[tuple[str, Any]]) -> dict[str, Any]:
    """A form that repeats `q` gives a list."""
    texts = [value for name, value in items if name == "q"]
    return dict(items) | ({"q": texts} if len(texts) > 1 else {})
