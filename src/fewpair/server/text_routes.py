"""The routes that take text, as plain ASGI. For one short sentence, a framework's layers cost much."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from fewpair.common.errors import FewpairError
from fewpair.server.batching import SHORT_REQUEST_CHARACTERS
from fewpair.server.fields import Fields, RequestLimits
from fewpair.server.http import error_response, stopping

METHODS = ["GET", "POST"]
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


@dataclass(frozen=True)
class TextRoute:
    limits: RequestLimits
    work: Callable[[Fields], Awaitable[Any]]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            fields = await self.limits.admit(scope, receive)
            is_short = sum(map(len, fields.texts)) <= SHORT_REQUEST_CHARACTERS
            work = self.work(fields)
            body = _encode(await (work if is_short else _unless_abandoned(work, receive))).encode()
        except asyncio.CancelledError:
            await error_response(stopping())(scope, receive, send)
        except (HTTPException, FewpairError, ClientDisconnect) as error:
            await error_response(error)(scope, receive, send)
        else:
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


@dataclass(frozen=True)
class Shortcut:
    """Middleware that goes round the router. It is the innermost, so any that a user adds still applies."""

    app: ASGIApp
    routes: Mapping[str, TextRoute]

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        route = self.routes.get(scope["path"]) if scope.get("method") in METHODS else None
        return (route if route and not scope.get("root_path") else self.app)(scope, receive, send)
