import errno
import os

import pytest

from evinam_core import InputError
from evinam_core.data.write.atomic import atomic_write


def write(path, error=None):
    with atomic_write(path) as file:
        file.write(b"new")
        if error:
            raise error


def test_the_old_file_stays_until_the_new_one_is_whole(tmp_path):
    (path := tmp_path / "out").write_bytes(b"old")
    with atomic_write(path) as file:
        file.write(b"new")
        file.flush()
        assert path.read_bytes() == b"old"
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"new", [path])


@pytest.mark.parametrize(
    ("error", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), InputError)],
)
def test_a_failure_leaves_the_folder_as_it_was(tmp_path, error, raised):
    (path := tmp_path / "out").write_bytes(b"old")
    with pytest.raises(raised):
        write(path, error)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


def test_permissions_are_ordinary_or_those_of_the_old_file(tmp_path):
    (plain := tmp_path / "plain").write_bytes(b"")
    write(path := tmp_path / "out")
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o600)
    write(path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_link_is_followed(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    write(tmp_path / "link")
    assert (tmp_path / "real").read_bytes() == b"new"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("no/out", "no folder"), (".", "is a folder"), ("pipe", "ordinary"), ("x" * 300, "too long")],
    ids=["missing folder", "folder", "pipe", "long name"],
)
def test_a_bad_path_is_refused_with_its_cause(tmp_path, name, cause):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match=cause):
        write(tmp_path / name)
