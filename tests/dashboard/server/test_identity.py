import asyncio

import pytest
from starlette.responses import Response

from dashboard.server.identity import Identity
from dashboard.workspace.state import Workspace
from dashboard.workspace.visitors import COOKIE, Limits, Visitors

VISITOR = "0f" * 16


def call(app, kind, visitors=None, **headers):
    sent = []

    async def send(message):
        sent.append(message)

    raw = [(name.encode(), value.encode()) for name, value in headers.items()]
    scope = {"type": kind, "scheme": "http", "headers": raw}
    asyncio.run(Identity(app, visitors or Visitors(Workspace))(scope, None, send))
    return sent


def new_cookie(media_type="text/html", **headers):
    start, _ = call(Response(media_type=media_type), "http", **headers)
    return dict(start["headers"]).get(b"set-cookie")


def test_a_page_gives_a_new_browser_its_own_secret():
    assert b"HttpOnly; SameSite=Lax" in new_cookie()
    assert new_cookie() != new_cookie()
    assert new_cookie(cookie=f"{COOKIE}=guessable")
    assert new_cookie(cookie=f"{COOKIE}={VISITOR}") is None
    assert new_cookie("text/javascript") is None


@pytest.mark.parametrize(("port", "let_in"), [(8501, True), (9000, False)])
def test_only_our_own_pages_may_connect(port, let_in):
    async def app(scope, receive, send):
        await send({"type": "websocket.accept"})

    (reply,) = call(app, "websocket", host="localhost:8501", origin=f"http://localhost:{port}")
    assert reply["type"] == ("websocket.accept" if let_in else "websocket.close")


def test_a_visitor_is_present_while_connected():
    visitors = Visitors(Workspace, Limits(count=0, grace_seconds=-1))
    visitors.visit(VISITOR).dataset = "data"

    async def app(scope, receive, send):
        visitors.sweep()

    call(app, "websocket", visitors, cookie=f"{COOKIE}={VISITOR}")
    assert not visitors.was_cleared(VISITOR)
    visitors.sweep()
    assert visitors.was_cleared(VISITOR)
