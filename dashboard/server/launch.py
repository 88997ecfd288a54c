"""Start the dashboard's web server, and stop it cleanly."""

import asyncio
import contextlib
import gc
import ipaddress
import os
import socket
import sys
import threading
import tomllib
import webbrowser
from collections.abc import AsyncIterator, Iterator
from functools import partial
from typing import Any

import click
import streamlit as st
from starlette.middleware import Middleware

from dashboard import app
from dashboard.server import files, late_polls
from dashboard.server.identity import Identity
from dashboard.widgets import ui
from dashboard.workspace import warmup
from dashboard.workspace.desk import VISITORS
from dashboard.workspace.jobs import QUEUE

_SWEEP_SECONDS = 30
_HIDDEN_OPTIONS = {
    # Collecting garbage after each run takes longer than a poll. `_sweep_for_ever` does it instead.
    "runner.postScriptGC": False,
    # We announce and open the address ourselves: Streamlit would ask an outside service for it.
    "logger.hideWelcomeMessage": True,
}


def serve(host: str, port: int | None, open_browser: bool) -> None:
    """Serve until interrupted. Without a ``port``, take the first free one from 8501."""
    # torch's idle threads would otherwise spin on the cores that pages, other fits and the browser
    # need, which made a fit twice as slow. torch reads this variable on import.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    late_polls.drop()
    server = st.App(
        # A function, not app.py's path: given a path with a pages/ folder beside it, Streamlit
        # would start in its older navigation mode, which reads the pages from that folder.
        app.main,
        lifespan=partial(_lifespan, host=host, open_browser=open_browser),
        middleware=[Middleware(Identity, visitors=VISITORS)],
        on_script_error=ui.show_unexpected_error,
    )
    with contextlib.suppress(KeyboardInterrupt):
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


@contextlib.asynccontextmanager
async def _lifespan(_app: st.App, host: str, open_browser: bool) -> AsyncIterator[None]:
    warmup.start()
    sweeper = asyncio.create_task(_sweep_for_ever())
    _announce(host, open_browser)
    try:
        yield
    finally:
        sweeper.cancel()
        await asyncio.to_thread(QUEUE.stop)


async def _sweep_for_ever() -> None:
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        await asyncio.to_thread(VISITORS.sweep)
        gc.collect()  # Tables in reference cycles would otherwise stay in an idle server.


def _announce(host: str, open_browser: bool) -> None:
    everywhere, port = host in ("0.0.0.0", "::"), st.get_option("server.port")
    name = "localhost" if everywhere else f"[{host}]" if ":" in host else host
    url = f"http://{name}:{port}"
    lines = [f"EviNAM is running at {url} (Ctrl+C stops it)"]
    if everywhere:
        lines.append(
            f"Others open http://{socket.gethostname()}:{port}, or the same by IP address."
        )
    if not _is_loopback(host):
        lines.append("Anyone who can reach this computer can use it: there is no log-in.")
    with contextlib.suppress(OSError):  # A log on a full disk is no reason not to serve.
        click.echo("\n".join(lines))
    # Without a screen, Linux would open a text browser over the terminal.
    screen = sys.platform != "linux" or os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")
    if open_browser and screen:
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
