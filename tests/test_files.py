"""A file is replaced whole or not at all."""

import stat

import pytest

from cloneapp.files import open_atomic


def write(path, data, **options):
    with open_atomic(path, **options) as file:
        file.write(data)


def test_missing_folders_are_made(tmp_path):
    write(tmp_path / "new/file", b"text")
    assert (tmp_path / "new/file").read_bytes() == b"text"


def test_an_error_leaves_the_old_file_and_nothing_else(tmp_path):
    write(tmp_path / "file", b"old")
    with pytest.raises(TypeError), open_atomic(tmp_path / "file") as file:
        file.write(b"half")
        file.write("not bytes")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(("private", "mode"), [(False, 0o640), (True, 0o600)])
def test_permissions_are_kept_unless_the_file_is_private(tmp_path, private, mode):
    path = tmp_path / "file"
    path.touch()
    path.chmod(0o640)
    write(path, b"new", private=private)
    assert stat.S_IMODE(path.stat().st_mode) == mode
