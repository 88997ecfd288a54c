import pytest

from dashboard.workspace.store import Store
from tests.dashboard.workspace.store import examples


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "data" / "projects")


@pytest.fixture
def kept(store):
    """A project without models, which is on disk."""
    workspace = examples.untrained()
    store.keep(workspace)
    store.flush()
    assert store.problem(workspace.id) is None
    return workspace
