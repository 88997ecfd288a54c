"""Start the dashboard's web server, and stop it cleanly."""

import asyncio
import gc
import ipaddress
import os
import secrets
import signal
import socket
import sys
import tomllib
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, nullcontext, suppress
from functools import partial
from typing import Any

import click
import streamlit as st
from starlette.middleware import Middleware

from dashboard import app
from dashboard.server import files, late_polls, opener
from dashboard.server.identity import Identity
from dashboard.widgets import ui
from dashboard.workspace import store, warmup
from dashboard.workspace.allowance import Allowance
from dashboard.workspace.desk import VISITORS
from dashboard.workspace.jobs import QUEUE
from dashboard.workspace.storage import STORAGE

_SWEEP_SECONDS = 30
_HIDDEN_OPTIONS = {
    # Collecting garbage after each run takes longer than a poll. `_sweep_for_ever` does it instead.
    "runner.postScriptGC": False,
    # We announce and open the address ourselves: Streamlit would ask an outside service for it.
    "logger.hideWelcomeMessage": True,
}


def serve(host: str, port: int | None, open_browser: bool, allowance: Allowance | None) -> None:
    """Serve until interrupted. Without a ``port``, take the first free one from 8501.

    The ``allowance`` applies if other computers can connect. With None, nothing is stored.
    """
    # torch's idle threads would otherwise spin on the cores that pages, other fits and the browser
    # need, which made a fit twice as slow. torch reads this variable on import.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    late_polls.drop()
    _stop_cleanly_on_hangup()
    if allowance is not None:
        _start_storing(None if _is_loopback(host) else allowance)
    token = secrets.token_hex(16)
    server = st.App(
        # A function, not app.py's path: given a path with a pages/ folder beside it, Streamlit
        # would start in its older navigation mode, which reads the pages from that folder.
        app.main,
        lifespan=partial(_lifespan, host=host, token=token, open_browser=open_browser),
        middleware=[Middleware(Identity, visitors=VISITORS, storage=STORAGE, token=token)],
        on_script_error=ui.show_unexpected_error,
    )
    with suppress(KeyboardInterrupt):
        server.run(config=settings(host, port))


def settings(host: str, port: int | None) -> dict[str, Any]:
    """Streamlit's options. Given this way, they hold whatever the working folder is."""
    options = dict(_flatten(tomllib.loads(files.CONFIG.read_text(encoding="utf-8"))))
    options["server.address"] = host
    if _is_loopback(host):
        options["server.allowedHosts"] = sorted({*options["server.allowedHosts"], host})
    else:
        options["server.allowedHosts"] = ["*"]  # Others reach it by names that we cannot know.
    if port is not None:
        options["server.port"] = port
    # Streamlit logs each late poll as "info", which floods the terminal with many visitors.
    options["logger.level"] = "warning"
    options["server.headless"] = True
    # Streamlit refuses to start with an option that it does not know.
    known = getattr(getattr(st, "config", None), "_config_options_template", ())
    return options | {name: value for name, value in _HIDDEN_OPTIONS.items() if name in known}


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _start_storing(allowance: Allowance | None) -> None:
    try:
        STORAGE.start(store.home(), allowance)
    except OSError as error:
        _say(f"The data folder cannot be used: {error}. EVINAM_HOME names another.", err=True)


def _stop_cleanly_on_hangup() -> None:
    """A closed terminal would end the process before the last changes are stored."""
    # Windows has no such signal. Under nohup it is ignored, and must stay so.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


@asynccontextmanager
async def _lifespan(_app: st.App, host: str, token: str, open_browser: bool) -> AsyncIterator[None]:
    warmup.start()
    sweeper = asyncio.create_task(_sweep_for_ever())
    address, link = _announce(host, token)
    try:
        with opener.opened(address, link, STORAGE.home) if open_browser else nullcontext():
            yield
    finally:
        sweeper.cancel()
        # Work is stored first, since an impatient second Ctrl+C may not wait for the jobs.
        await asyncio.to_thread(VISITORS.close)
        await asyncio.to_thread(STORAGE.sweep, VISITORS.absences)
        await asyncio.to_thread(QUEUE.stop)


async def _sweep_for_ever() -> None:
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        await asyncio.to_thread(STORAGE.sweep, VISITORS.absences)
        await asyncio.to_thread(VISITORS.sweep)
        gc.collect()  # Tables in reference cycles would otherwise stay in an idle server.


def _announce(host: str, token: str) -> tuple[str, str | None]:
    """Print the address, which anyone may be given, and the owner's link. Return both."""
    everywhere, port = host in ("0.0.0.0", "::"), st.get_option("server.port")
    name = "localhost" if everywhere else f"[{host}]" if ":" in host else host
    address, link = f"http://{name}:{port}", None
    lines = [f"EviNAM is running at {address} (Ctrl+C stops it)"]
    if STORAGE.home is None:
        lines.append("Projects are held in memory only, and are gone when it stops.")
    else:
        link = f"{address}/?token={token}"
        lines.append(f"Your own projects open at {link} (keep this link to yourself)")
        lines.append(f"Projects and their data are kept in {STORAGE.home}")
    if everywhere:
        lines.append(
            f"Others open http://{socket.gethostname()}:{port}, or the same by IP address."
        )
    if not _is_loopback(host):
        lines.append("Anyone who can reach this computer can use it: there is no log-in.")
    if allowance := STORAGE.allowance:
        lines.append(
            f"Each visitor may keep {allowance.quota_mb:,} MB until "
            f"{allowance.lifetime} after their last visit, and all of them "
            f"{allowance.total_mb:,} MB. --memory-only keeps nothing."
        )
    _say(*lines)
    return address, link


def _say(*lines: str, err: bool = False) -> None:
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    with suppress(OSError):  # A log on a full disk is no reason not to serve.
        click.echo("\n".join(lines).encode(encoding, "replace").decode(encoding), err=err)
