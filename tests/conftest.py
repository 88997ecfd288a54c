import hashlib
import os

import pytest
from hypothesis import settings

# Small fits are quickest on one thread, and several test processes then share the cores well.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session", autouse=True)
def _home_of_shared_fixtures(tmp_path_factory):
    """Servers that outlast one test must not find the user's own projects either."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVINAM_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def _home_of_one_test(tmp_path_factory, monkeypatch, request):
    """No test sees the projects of the user, or those of another test."""
    name = hashlib.sha256(request.node.nodeid.encode()).hexdigest()[:16]
    monkeypatch.setenv("EVINAM_HOME", str(tmp_path_factory.getbasetemp() / "homes" / name))


def pytest_make_parametrize_id(val, argname):
    """A file's bytes can hold the time, and every test process must find the same test names."""
    return argname if isinstance(val, bytes) else None
