"""The routes that take text, as plain ASGI. For one short sentence, a framework's layers cost much."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from fewpair.server.batching import SHORT_REQUEST_CHARACTERS
from fewpair.server.fields import Fields, RequestLimits

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


@dataclass(frozen=True)
class TextRoute:
    limits: RequestLimits
    work: Callable[[Fields], Awaitable[Any]]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        fields = await self.limits.admit(scope, receive)
        work, is_short = self.work(fields), sum(map(len, fields.texts)) <= SHORT_REQUEST_CHARACTERS
        body = _encode(await (work if is_short else _unless_abandoned(work, receive))).encode()
        headers = [(b"content-length", b"%d" % len(body)), (b"content-type", b"application/json")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})


async def _unless_abandoned(work: Awaitable[Any], receive: Receive) -> Any:
    """Others must not wait for work whose client has left. After the body, that is the only message."""
    answer, leaving = asyncio.ensure_future(work), asyncio.ensure_future(receive())
    try:
        await asyncio.wait([answer, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise ClientDisconnect
        return answer.result()
    finally:
        answer.cancel()
        leaving.cancel()
