import subprocess
import sys

import pytest
from click.testing import CliRunner
from streamlit import config

from dashboard.cli import main
from dashboard.server import files, launch
from dashboard.workspace.allowance import Allowance


def imported_by(code):
    script = f"{code}\nimport sys; print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return set(run.stdout.split())


def test_help_imports_nothing_slow():
    modules = imported_by("from dashboard.cli import main; main(['--help'], standalone_mode=False)")
    assert "--no-browser" in modules
    assert not modules & {"streamlit", "pandas", "numpy", "torch"}


def test_the_first_page_imports_nothing_slow():
    modules = imported_by(
        "import dashboard.server.launch\n"
        "from streamlit.testing.v1 import AppTest\n"
        f"app = AppTest.from_file({str(files.PACKAGE / 'app.py')!r}, default_timeout=120).run()\n"
        "assert app.title and not app.exception"
    )
    assert not modules & {"torch", "sklearn", "scipy", "statsmodels", "openml"}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], ("127.0.0.1", None, True, Allowance())),
        (["--memory-only"], ("127.0.0.1", None, True, None)),
        (
            ["--visitor-days", "2", "--visitor-mb", "30", "--total-mb", "400"],
            ("127.0.0.1", None, True, Allowance(days=2, quota_mb=30, total_mb=400)),
        ),
        (
            ["--host", "localhost", "--port", "9000", "--no-browser"],
            ("localhost", 9000, False, Allowance()),
        ),
    ],
)
def test_options_reach_the_server(monkeypatch, arguments, expected):
    calls = []
    monkeypatch.setattr(launch, "serve", lambda *a, **named: calls.append((*a, *named.values())))
    assert CliRunner().invoke(main, arguments).exit_code == 0
    assert calls == [expected]


def test_settings_are_safe_from_any_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    options = launch.settings("127.0.0.1", None)
    assert options.keys() <= config.get_config_options().keys()
    assert options["server.allowedHosts"] == ["127.0.0.1", "localhost"]
    assert options["browser.gatherUsageStats"] is False
    assert options["server.showEmailPrompt"] is False
    assert options["client.showErrorDetails"] == "none"
    assert options["server.maxUploadSize"] >= 500
    assert options["theme.light.backgroundColor"] != options["theme.dark.backgroundColor"]


def test_an_undocumented_option_is_set_only_while_streamlit_has_it(monkeypatch):
    assert launch._HIDDEN_OPTIONS.items() <= launch.settings("127.0.0.1", None).items()
    monkeypatch.delitem(config._config_options_template, "runner.postScriptGC")
    assert "runner.postScriptGC" not in launch.settings("127.0.0.1", None)


def test_a_shared_server_answers_to_any_name():
    assert launch.settings("0.0.0.0", 9000)["server.allowedHosts"] == ["*"]


def test_a_shared_server_says_where_others_find_it(monkeypatch, capsys):
    monkeypatch.setattr(launch.socket, "gethostname", lambda: "lectern")
    launch._announce("0.0.0.0", "token")
    said = capsys.readouterr().out
    assert "http://lectern:" in said and "no log-in" in said
