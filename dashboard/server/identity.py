"""Web middleware that gives each browser a secret, and notes when it has a tab open.

The secret is a cookie, never part of the address, so that sending someone a link shares no work.
Whoever started the server has a launch token, which is swapped for the owner's cookie.
"""

import asyncio
import secrets
from contextlib import nullcontext
from functools import partial
from urllib.parse import quote, urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dashboard.workspace import identities
from dashboard.workspace.identities import COOKIE, OWNER
from dashboard.workspace.storage import Storage
from dashboard.workspace.visitors import Visitors

# The longest that browsers allow. Each visit starts it again.
_COOKIE_SECONDS = 400 * 24 * 3600


class Identity:
    def __init__(self, app: ASGIApp, visitors: Visitors, storage: Storage, token: str) -> None:
        self._app = app
        self._visitors = visitors
        self._storage = storage
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        connection = HTTPConnection(scope)
        if scope["type"] == "websocket":
            await self._tab(connection, receive, send)
        elif "token" in connection.query_params:
            await (await self._swap_token(connection))(scope, receive, send)
        else:
            await self._app(scope, receive, self._with_cookies(connection, send))

    async def _tab(self, connection: HTTPConnection, receive: Receive, send: Send) -> None:
        # Cookies ignore ports, so a page from another port of this host would be let in as the
        # visitor. And Streamlit would judge a foreign origin by asking an outside service.
        origin = connection.headers.get("origin")
        if origin is not None and urlsplit(origin).netloc != connection.headers.get("host"):
            await send({"type": "websocket.close", "code": 1008})
            return
        visitor = identities.visitor_in(connection.cookies, self._storage.key)
        with self._visitors.present(visitor) if visitor else nullcontext():
            await self._app(connection.scope, receive, send)

    async def _swap_token(self, connection: HTTPConnection) -> RedirectResponse:
        """Send the browser to the same address without the token, be that right or wrong."""
        query = connection.query_params
        rest = urlencode([pair for pair in query.multi_items() if pair[0] != "token"])
        # A relative address stays on this server, and below a proxy's prefix.
        page = "./" + quote(connection.scope["path"].rpartition("/")[2])
        response = RedirectResponse(
            f"{page}?{rest}" if rest else page, 303, {"cache-control": "no-store"}
        )
        key = self._storage.key
        if key and secrets.compare_digest(query["token"].encode(), self._token.encode()):
            response.headers.append("set-cookie", self._cookie(connection, key.cookie, key.secret))
            # What she did in this browser as a visitor would otherwise be out of her reach.
            if (guest := identities.visitor_in(connection.cookies, key)) not in (None, OWNER):
                hand_over = partial(self._storage.give_to_owner, guest)
                await asyncio.to_thread(self._visitors.release, guest, hand_over)
        return response

    def _with_cookies(self, connection: HTTPConnection, send: Send) -> Send:
        key, known = self._storage.key, identities.secret_in(connection.cookies)
        cookies = {} if known and key is None else {COOKIE: known or identities.new_secret()}
        if key and key.is_in(connection.cookies):
            cookies[key.cookie] = key.secret

        async def sending(message: Message) -> None:
            if cookies and message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                # Only HTML sets cookies: a script or picture may be cached for someone else.
                html = headers.get("content-type", "").startswith("text/html")
                if html or (message["status"] == 304 and not known):
                    for name, value in cookies.items():
                        headers.append("set-cookie", self._cookie(connection, name, value))
                    headers["cache-control"] = "no-store"
            await send(message)

        return sending

    def _cookie(self, connection: HTTPConnection, name: str, value: str) -> str:
        """Where nothing is stored it ends with the browser, which suits shared computers."""
        lasting = f"; Max-Age={_COOKIE_SECONDS}" if self._storage.key else ""
        secure = "; Secure" if connection.scope["scheme"] == "https" else ""
        return f"{name}={value}; Path=/; HttpOnly; SameSite=Lax{lasting}{secure}"
