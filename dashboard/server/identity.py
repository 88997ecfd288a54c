"""Web middleware that gives each browser a secret id, and notes when it has a tab open.

The id is a cookie, never part of the address, so that sending someone a link shares no work.
"""

import secrets
from contextlib import nullcontext
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dashboard.workspace.visitors import COOKIE, Visitors, id_in


class Identity:
    def __init__(self, app: ASGIApp, visitors: Visitors) -> None:
        self._app = app
        self._visitors = visitors

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            await self._tab(HTTPConnection(scope), receive, send)
        elif scope["type"] == "http" and not id_in(HTTPConnection(scope).cookies):
            await self._app(scope, receive, _with_new_cookie(send, scope["scheme"] == "https"))
        else:
            await self._app(scope, receive, send)

    async def _tab(self, connection: HTTPConnection, receive: Receive, send: Send) -> None:
        # Cookies ignore ports, so a page from another port of this host would be let in as the
        # visitor. And Streamlit would judge a foreign origin by asking an outside service.
        origin = connection.headers.get("origin")
        if origin is not None and urlsplit(origin).netloc != connection.headers.get("host"):
            await send({"type": "websocket.close", "code": 1008})
            return
        visitor = id_in(connection.cookies)
        with self._visitors.present(visitor) if visitor else nullcontext():
            await self._app(connection.scope, receive, send)


def _with_new_cookie(send: Send, secure: bool) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            # Only HTML sets the cookie: a script or picture may be cached for someone else.
            if headers.get("content-type", "").startswith("text/html") or message["status"] == 304:
                cookie = f"{COOKIE}={secrets.token_hex(16)}; Path=/; HttpOnly; SameSite=Lax"
                headers.append("set-cookie", cookie + ("; Secure" if secure else ""))
                headers["cache-control"] = "no-store"
        await send(message)

    return sending
