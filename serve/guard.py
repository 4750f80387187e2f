"""Refuses a request before its body is parsed: no token, a foreign address, or too large."""

import hmac

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from serve.config import MAX_BODY_BYTES, TOKEN_VARIABLE, digest, is_loopback

TOO_LARGE = f"the body is over {MAX_BODY_BYTES // 2**20} MiB. Send one article at a time"


class Guard:
    def __init__(self, app: ASGIApp, token: bytes | None, open: bool) -> None:
        self.app, self.token, self.open = app, token, open

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith("/v1/"):
            return await self.app(scope, receive, send)
        if refusal := self._refusal(Request(scope)):
            return await refusal(scope, receive, send)
        received = 0

        async def counted() -> Message:  # a chunked body declares no length
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, TOO_LARGE)
            return message

        await self.app(scope, counted, send)

    def _refusal(self, request: Request) -> JSONResponse | None:
        if self.token:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(digest(given.strip()), self.token):
                detail = "the token is missing or wrong. Send the header `Authorization: Bearer TOKEN`"
                return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        elif not self.open and not _is_local(request):
            detail = (
                f"with no token, the service answers only at 127.0.0.1. Start it with {TOKEN_VARIABLE} set"
            )
            return JSONResponse({"detail": detail}, 403)
        if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return JSONResponse({"detail": TOO_LARGE}, 413)
        return None


def _is_local(request: Request) -> bool:
    """A Serve config can bind any address, and a foreign page can point its own name at 127.0.0.1."""
    host = request.headers.get("host", "")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return is_loopback(name.lower()) and is_loopback(request.scope["server"][0])
