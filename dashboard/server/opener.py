"""Open the owner's browser without showing her launch token to the computer's other users."""

import html
import os
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dashboard.workspace.identities import private_file

_SNAP_BROWSERS = (Path("/snap/bin/firefox"), Path("/snap/bin/chromium"))


@contextmanager
def opened(address: str, link: str | None, folder: Path | None) -> Iterator[None]:
    """Open the owner's ``link`` by way of a private page in ``folder``, or else the ``address``.

    Any user can list a process's arguments, so the browser is only given that page's name.
    """
    page = None
    # Without a screen, Linux would open a text browser over the terminal.
    if sys.platform != "linux" or os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY"):
        if link and folder:
            with suppress(OSError):
                page = _forwarding_page(link, folder)
        target = page.absolute().as_uri() if page else address
        threading.Thread(target=webbrowser.open, args=[target], daemon=True).start()
    try:
        yield
    finally:
        if page:
            page.unlink(missing_ok=True)


def _forwarding_page(link: str, folder: Path) -> Path:
    # Ubuntu's browsers are confined, and cannot read hidden folders such as the usual data folder.
    if any(map(Path.exists, _SNAP_BROWSERS)):
        folder = Path.home()
    link = html.escape(link)
    text = (
        f'<!doctype html><meta http-equiv="refresh" content="0; url={link}">'
        f'<title>EviNAM</title><a href="{link}">Open EviNAM</a>'
    )
    return private_file(folder, ".html", text)
