"""Firefox, offline, through its own Marionette protocol. Playwright cannot drive a stock one."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager

from tests.browser.conftest import PATIENCE_MS

PREFERENCES = {
    "marionette.port": 0,
    # Firefox's own traffic stays off from its start, before Marionette has set anything.
    "network.dns.disabled": True,
    "network.manage-offline-status": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "app.normandy.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
}


def wait_for(find, what):
    """The first true result of ``find()``."""
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not (found := find()):
        assert time.monotonic() < deadline, f"Firefox never got to: {what}"
        time.sleep(0.1)
    return found


class Firefox:
    """One session. Each message is its length in bytes, a colon, and JSON."""

    def __init__(self, stream):
        self.stream = stream
        self._receive()
        self.send("NewSession")

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%b" % (len(message), message))
        self.stream.flush()
        *_, error, result = self._receive()
        assert error is None, error
        return result

    def evaluate(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])["value"]

    def texts(self, selector):
        """The text of each element that matches, once there is one."""
        found = f"[...document.querySelectorAll({selector!r})].map(each => each.textContent)"
        return wait_for(lambda: self.evaluate(found), selector)

    def click(self, selector):
        found = self.send("FindElement", using="css selector", value=selector)["value"]
        self.send("ElementClick", id=next(iter(found.values())))

    def _receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        assert length, "Firefox has ended."
        return json.loads(self.stream.read(int(length)))


@contextmanager
def running(path, profile):
    """The Firefox at ``path``, which keeps all of its files in the empty folder ``profile``."""
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [path, "--headless", "--offline", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, env={**os.environ, "HOME": str(profile)}) as process:
        try:
            announced = profile / "MarionetteActivePort"
            port = wait_for(lambda: announced.exists() and announced.read_text(), "its start")
            with (
                socket.create_connection(("127.0.0.1", int(port)), PATIENCE_MS / 1000) as link,
                link.makefile("rwb") as stream,
            ):
                yield Firefox(stream)
        finally:
            process.kill()
