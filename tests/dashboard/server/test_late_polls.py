import inspect
import sys
from types import SimpleNamespace

import pytest
from streamlit.runtime import scriptrunner
from streamlit.runtime.fragment import MemoryFragmentStorage
from streamlit.runtime.scriptrunner import RerunData, ScriptRunner

from dashboard.server import late_polls

LATE = RerunData(fragment_id_queue=["gone"])


@pytest.fixture
def runner(monkeypatch):
    class Runner:
        _fragment_storage = SimpleNamespace(contains={"here"}.__contains__)

        def _run_script(self, *arguments, **named):
            return "ran"

    monkeypatch.setattr(scriptrunner, "ScriptRunner", Runner)
    return Runner


def test_the_installed_streamlit_has_the_private_names():
    assert len(inspect.signature(ScriptRunner._run_script).parameters) == 2
    assert "_fragment_storage" in ScriptRunner.__init__.__code__.co_names
    assert not MemoryFragmentStorage().contains("gone")


def test_only_a_poll_for_fragments_that_are_gone_is_skipped(runner):
    late_polls.drop()
    requests = [RerunData(), RerunData(fragment_id_queue=["gone", "here"]), LATE]
    assert [runner()._run_script(request) for request in requests] == ["ran", "ran", None]


def test_pages_run_when_what_a_run_is_given_has_changed(runner):
    late_polls.drop()
    assert runner()._run_script(object()) == "ran"
    assert runner()._run_script(LATE, "more") == runner()._run_script(request=LATE) == "ran"
    del runner._fragment_storage
    assert runner()._run_script(LATE) == "ran"


def test_a_renamed_method_is_left_alone(runner):
    del runner._run_script
    late_polls.drop()
    assert not hasattr(runner, "_run_script")


def test_a_moved_module_is_left_alone(runner, monkeypatch):
    monkeypatch.setitem(sys.modules, scriptrunner.__name__, None)
    late_polls.drop()
    assert runner()._run_script(LATE) == "ran"
