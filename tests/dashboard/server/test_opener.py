import queue
import sys

from dashboard.server import opener


def test_the_browser_is_given_a_private_page_and_never_the_token(monkeypatch, tmp_path):
    given = queue.Queue()
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(opener, "_SNAP_BROWSERS", ())
    monkeypatch.setattr(opener.webbrowser, "open", given.put)
    address = "http://127.0.0.1:8501"
    with opener.opened(address, f"{address}/?token=secret", tmp_path):
        (page,) = tmp_path.iterdir()
        assert given.get(timeout=60) == page.as_uri()
        assert "secret" not in page.name and "?token=secret" in page.read_text()
        assert sys.platform == "win32" or page.stat().st_mode & 0o077 == 0
    assert not page.exists()
    with opener.opened(address, f"{address}/?token=secret", tmp_path / "gone"):
        assert given.get(timeout=60) == address
