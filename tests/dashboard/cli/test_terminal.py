"""The commands' surroundings, in real processes: consoles, full disks and signals."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
COMMAND = """
import signal, sys
from pathlib import Path
from dashboard.cli import main
from dashboard.cli.terminal import remark, say, writing

@main.command()
def trial():
    {before}
    with writing(Path({output!r})) as file:
        file.write(b"whole")
        {body}

main(prog_name="evinam")
"""
needs_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="Linux only")
needs_posix = pytest.mark.skipif(os.name != "posix", reason="POSIX only")


@pytest.fixture
def run(tmp_path):
    def run(body="", *arguments, before="", stdout=subprocess.PIPE, encoding="utf-8"):
        script = COMMAND.format(before=before, output=str(tmp_path / "out"), body=body)
        return subprocess.run(
            [sys.executable, "-c", script, *(arguments or ["trial"])],
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding=encoding,
            env=os.environ | {"PYTHONIOENCODING": encoding, "PYTHONUNBUFFERED": ""},
            cwd=ROOT,
        )

    return run


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [("utf-8", "Δ é −3×10⁻⁹ 10¹⁵"), ("cp1252", "Delta é -3×10^-9 10^15")],
)
def test_any_text_can_be_printed(run, encoding, expected):
    done = run("say(it := 'Δ é −3×10⁻⁹ 10¹⁵'); remark([it])", encoding=encoding)
    assert (done.returncode, done.stdout) == (0, f"{expected}\n")
    assert done.stderr == f"Note: {expected}\n"


@pytest.mark.parametrize("command", [[], ["fit"], ["score"], ["report"]])
def test_help_can_be_printed_in_an_old_encoding(run, command):
    assert "Usage: evinam" in run("", *command, "--help", encoding="cp437").stdout


@needs_full_device
@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("trial", "Cannot write to standard output: no space left on device."),
        ("--help", "No space left on device."),
    ],
)
def test_full_output_is_one_line(run, tmp_path, argument, message):
    with Path("/dev/full").open("wb") as full:
        done = run("say('a result')", argument, stdout=full)
    assert (done.returncode, done.stderr) == (1, f"Error: {message}\n")
    assert not list(tmp_path.iterdir())


@needs_posix
def test_the_file_is_written_though_nobody_reads_the_output(run, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = run("say('one'); say('two')", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr, (tmp_path / "out").read_bytes()) == (0, "", b"whole")


@needs_posix
def test_a_file_without_room_is_one_line(run, tmp_path):
    done = run(before="import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2, 2))")
    assert done.stderr == f"Error: Cannot write {tmp_path / 'out'}: file too large.\n"
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])


@needs_posix
@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM"])
@pytest.mark.parametrize("ignored", [False, True])
def test_a_signal_leaves_no_draft_and_nohup_is_respected(run, tmp_path, name, ignored):
    before = f"signal.signal(signal.{name}, signal.{'SIG_IGN' if ignored else 'SIG_DFL'})"
    done = run(f"signal.raise_signal(signal.{name})", before=before)
    assert (done.returncode, done.stderr) == (0 if ignored else 128 + signal.Signals[name], "")
    assert [path.name for path in tmp_path.iterdir()] == ["out"] * ignored
