import asyncio
from http.cookies import SimpleCookie
from types import SimpleNamespace

import pytest
from starlette.responses import Response

from dashboard.server.identity import Identity
from dashboard.workspace.identities import COOKIE, OWNER, OwnerKey, name_of, visitor_in
from dashboard.workspace.storage import Storage
from dashboard.workspace.visitors import Limits, Visitors

SECRET = "0f" * 16
TOKEN = "a1" * 16


@pytest.fixture
def storage(tmp_path):
    storage = Storage()
    storage.start(tmp_path, None)
    return storage


def work(_visitor):
    return SimpleNamespace(title="data", close=lambda: True)


def call(app, kind, storage=None, visitors=None, address="/", **headers):
    sent = []

    async def send(message):
        sent.append(message)

    path, _, query = address.partition("?")
    raw = [(name.encode(), value.encode()) for name, value in headers.items()]
    scope = {"type": kind, "scheme": "http", "headers": raw}
    scope |= {"path": path, "query_string": query.encode()}
    identity = Identity(app, visitors or Visitors(work), storage or Storage(), TOKEN)
    asyncio.run(identity(scope, None, send))
    return sent


def get(storage=None, address="/", media_type="text/html", **headers):
    """The cookies that are set, and the address that the browser is sent on to."""
    start, _ = call(Response(media_type=media_type), "http", storage, address=address, **headers)
    cookies = SimpleCookie()
    for name, value in start["headers"]:
        if name == b"set-cookie":
            cookies.load(value.decode())
    return cookies, dict(start["headers"]).get(b"location", b"").decode()


def test_a_page_gives_a_new_browser_its_own_lasting_secret(storage):
    cookie = get(storage)[0][COOKIE]
    assert cookie["httponly"] and cookie["samesite"] == "Lax" and int(cookie["max-age"]) > 3e7
    assert cookie.value != get(storage)[0][COOKIE].value
    assert get(storage, cookie=f"{COOKIE}=guessable")[0][COOKIE].value != "guessable"
    assert get(storage, cookie=f"{COOKIE}={SECRET}")[0][COOKIE].value == SECRET
    assert not get(storage, media_type="text/javascript")[0]


def test_where_nothing_is_stored_the_cookie_ends_with_the_browser_and_nobody_is_owner():
    assert not get()[0][COOKIE]["max-age"]
    assert not get(cookie=f"{COOKIE}={SECRET}")[0]
    assert not get(address=f"/?token={TOKEN}")[0]


@pytest.mark.parametrize(
    ("address", "after"), [("/?token={}", "./"), ("/learn?n=3&token={}", "./learn?n=3")]
)
@pytest.mark.parametrize("token", [TOKEN, "b2" * 16, "", "%C3%A9"])
def test_only_the_right_token_makes_an_owner_and_none_stays_in_the_address(
    storage, address, after, token
):
    cookies, location = get(storage, address.format(token))
    assert location == after
    visitor = visitor_in({name: each.value for name, each in cookies.items()}, storage.key)
    assert visitor == (OWNER if token == TOKEN else None)


def test_a_folders_name_opens_nothing(storage):
    name = visitor_in({COOKIE: SECRET}, storage.key)
    for cookie in (COOKIE, storage.key.cookie):
        for value in (name, OWNER):
            assert visitor_in({cookie: value}, storage.key) not in (name, OWNER)


def test_the_owners_key_outlasts_a_restart_and_a_damaged_one_is_replaced(storage, tmp_path):
    assert OwnerKey.of(tmp_path) == storage.key
    (tmp_path / "owner.key").write_bytes(b"\xff")
    key = OwnerKey.of(tmp_path)
    assert key == OwnerKey.of(tmp_path) and key.cookie != storage.key.cookie


@pytest.mark.parametrize(("port", "let_in"), [(8501, True), (9000, False)])
def test_only_our_own_pages_may_connect(port, let_in):
    async def app(scope, receive, send):
        await send({"type": "websocket.accept"})

    (reply,) = call(app, "websocket", host="localhost:8501", origin=f"http://localhost:{port}")
    assert reply["type"] == ("websocket.accept" if let_in else "websocket.close")


def test_a_visitor_is_present_while_connected():
    visitors = Visitors(work, Limits(count=0, grace_seconds=-1))
    visitors.visit(name_of(SECRET))

    async def app(scope, receive, send):
        visitors.sweep()

    call(app, "websocket", visitors=visitors, cookie=f"{COOKIE}={SECRET}")
    assert not visitors.was_cleared(name_of(SECRET))
    visitors.sweep()
    assert visitors.was_cleared(name_of(SECRET))
