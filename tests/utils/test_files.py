import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from kinact import KinactError
from kinact.utils import files


@pytest.fixture
def path(tmp_path):
    (tmp_path / "labels.csv").write_bytes(b"old")
    return tmp_path / "labels.csv"


def overwrite(path):
    with files.atomic_write(path) as file:
        file.write(b"new")


def fail_replace(monkeypatch, attempt_count):
    """Make `Path.replace` fail `attempt_count` times, as on Windows while the target is being read."""
    failures, replace = iter(range(attempt_count)), Path.replace

    def replace_or_fail(source, destination):
        if next(failures, None) is not None:
            raise PermissionError(13, "Access is denied")
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", replace_or_fail)
    monkeypatch.setattr(files.time, "sleep", lambda seconds: None)


def test_atomic_write_retries_while_file_is_open(path, monkeypatch):
    fail_replace(monkeypatch, 3)
    overwrite(path)
    assert path.read_bytes() == b"new"


def test_atomic_write_failure_leaves_only_old_file(path, monkeypatch):
    fail_replace(monkeypatch, 1000)
    with pytest.raises(KinactError, match="has the file open"):
        overwrite(path)
    assert [entry.read_bytes() for entry in path.parent.iterdir()] == [b"old"]


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_atomic_write_preserves_mode(path, mode):
    path.chmod(mode)
    expected = stat.S_IMODE(path.stat().st_mode)
    overwrite(path)
    assert stat.S_IMODE(path.stat().st_mode) == expected


def test_atomic_write_preserves_symbolic_link(path):
    (link := path.with_name("link.csv")).symlink_to(path)
    overwrite(link)
    assert link.is_symlink()
    assert path.read_bytes() == b"new"


def test_atomic_write_removes_only_abandoned_temporary_files(path):
    script = (
        "import os, pathlib, sys; from kinact.utils.files import atomic_write\n"
        "with atomic_write(pathlib.Path(sys.argv[1])): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)
    old, in_progress = (files.create_temporary_path(path.parent) for _ in range(2))
    foreign = path.with_name(".download.partial")
    for partial in (old, in_progress, foreign):
        partial.touch()
    for partial in (old, foreign):
        os.utime(partial, (0, 0))
    assert len(list(path.parent.glob(".*.partial"))) == 4
    overwrite(path)
    assert set(path.parent.iterdir()) == {path, in_progress, foreign}
