import secrets
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

import dashboard
from dashboard.workspace.desk import VISITORS


@pytest.fixture
def visitor():
    return secrets.token_hex(16)


@pytest.fixture
def desk(visitor):
    """The projects of the visitor whose pages ``open_page`` shows."""
    desk = VISITORS.visit(visitor)
    yield desk
    last = desk.workspace
    desk.close()
    assert last.advising is None or last.advising.ended.wait(120)


@pytest.fixture
def workspace(desk):
    """The visitor's first project: fill it before ``open_page``, or look into it after."""
    return desk.workspace


@pytest.fixture
def open_page(visitor, workspace):
    """``open_page("features")`` runs the whole app on that page, and returns its AppTest."""

    def open_(page):
        app = AppTest.from_file(
            str(Path(dashboard.__file__).with_name("app.py")), default_timeout=120
        )
        app.session_state["visitor"] = visitor
        app.switch_page(f"pages/{page}/{page}.py").run()
        assert not app.exception
        return app

    return open_
