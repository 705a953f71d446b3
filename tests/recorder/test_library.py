import errno
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from kinact.errors import KinactError
from kinact.formats import read_dataset, read_labels, write_csv
from kinact.formats.datasets.settings import LibrarySettings
from kinact.skeleton import BACKGROUND_LABEL
from kinact.sources.performer import perform_idle
from kinact_recorder.library import store
from kinact_recorder.library.library import Library
from tests.recorder.takes import create_take

CLIP = perform_idle(0.5)
EDITS = {
    "add": lambda library: library.add_take("c", CLIP),
    "trim": lambda library: library.trim_take(library.takes[0], 0.0, 0.3),
    "relabel": lambda library: library.relabel_takes(library.takes[:1], "b"),
    "rename": lambda library: library.rename_gesture("a", "A"),
    "merge": lambda library: library.rename_gesture("a", "b"),
    "either side": lambda library: library.set_either_side("a", True),
    "delete one": lambda library: library.delete_takes(library.takes[1:2]),
    "delete all": lambda library: library.delete_takes(library.takes),
}


class SimulatedKill(BaseException):
    pass


def add_four_takes(library):
    return [library.add_take(label, CLIP, (0.1, 0.4)) for label in ("a", "b", "a", BACKGROUND_LABEL)]


def read_contents(library):
    """Open the directory again, and return each take with its frame count."""
    reopened = Library(library.directory)
    return [(take, len(reopened.load_take(take).track)) for take in reopened.takes]


def test_library_is_dataset_of_untrimmed_files(library):
    recording, trim = create_take("wave", body=72057594037928243)
    library.add_take("wave", recording, trim)
    library.add_take(BACKGROUND_LABEL, CLIP)
    wave, background = read_dataset(library.directory).items
    assert (wave.spans[0].start, wave.spans[0].end) == pytest.approx(trim, abs=1e-3)
    assert wave.spans[0].body == 72057594037928243
    np.testing.assert_allclose(wave.load().positions, recording.positions, atol=1e-5)
    assert (background.spans[0].label, background.spans[0].start) == (BACKGROUND_LABEL, None)


@pytest.mark.parametrize(
    "name", ["../x", "CON", "=1+1", "'=1", "<b>", "挥手", "👋🏽", 'a,"b";c', "#1", "007", "C:\\x", "-", "NaN"]
)
def test_name_is_stored_verbatim_and_not_used_in_paths(library, name):
    take = library.add_take(name, CLIP)
    assert Library(library.directory).labels == [name]
    assert read_dataset(library.directory).labels == (name,)
    assert Path(take.file).parent == Path("takes")
    assert set(Path(take.file).stem) <= set("0123456789abcdef-")
    assert list(library.directory.parent.iterdir()) == [library.directory]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("  ", "Type a name"),
        ("\u200b", "Type a name"),
        ("a\nb", "line breaks"),
        ("a\ufffd", "FFFD"),
        ("x" * 61, "at most 60"),
        ("None", "not a gesture"),
        ("BIG  wave", "differs from “big wave” only"),
    ],
)
def test_invalid_name_is_refused(library, name, message):
    library.add_take("big wave", CLIP)
    with pytest.raises(KinactError, match=message):
        library.add_take(name, CLIP)
    assert len(list((library.directory / "takes").iterdir())) == 1


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_undo_and_redo_invert_edit(library, edit):
    add_four_takes(library)
    before = read_contents(library)
    edit(library)
    after = read_contents(library)
    assert after != before
    for _ in range(2):
        library.undo()
        assert read_contents(library) == before
        library.redo()
        assert read_contents(library) == after


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_full_disk_changes_nothing(library, edit, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    add_four_takes(library)
    before = read_contents(library)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", raise_disk_full)
        with pytest.raises(KinactError, match="Cannot write"):
            edit(library)
    assert read_contents(library) == before
    edit(library)
    assert read_contents(library) != before


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_read_only_library_opens_and_refuses_edits(library, edit, monkeypatch):
    def raise_read_only(*arguments, **options):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    add_four_takes(library)
    before = read_contents(library)
    monkeypatch.setattr(FileLock, "acquire", raise_read_only)  # the first write of any change
    with pytest.raises(KinactError, match="writable"):
        edit(Library(library.directory))
    assert read_contents(library) == before


@pytest.mark.parametrize("edit", [*EDITS.values(), Library.undo], ids=[*EDITS, "restore"])
def test_kill_before_any_rename_leaves_old_or_new_state(tmp_path, edit, monkeypatch):
    def create_library(name):
        library = Library(tmp_path / name)
        library.delete_takes(add_four_takes(library)[-1:])
        return library

    def summarize(library):
        return [(replace(take, file=""), frame_count) for take, frame_count in read_contents(library)]

    def limit_calls(function):
        def call_or_kill(*paths):
            if next(permits, None) is None:
                raise SimulatedKill
            return function(*paths)

        return call_or_kill

    reference = create_library("reference")
    before = summarize(reference)
    edit(reference)
    for permit_count in range(7):
        library, permits = create_library(str(permit_count)), iter(range(permit_count))
        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", limit_calls(Path.replace))
            patch.setattr(Path, "rename", limit_calls(Path.rename))
            try:
                edit(library)
                break
            except SimulatedKill:
                assert summarize(library) in (before, summarize(reference))
    assert permit_count > 0
    assert summarize(library) == summarize(reference)


def test_opening_removes_partial_files(library):
    add_four_takes(library)
    for directory in (library.directory, library.directory / "takes"):
        (directory / f".{'f' * 32}.partial").touch()
    Library(library.directory)
    assert list(library.directory.rglob("*.partial")) == []


def test_trash_is_dataset_of_deleted_takes(library):
    takes = add_four_takes(library)
    library.delete_takes(takes[:2])
    assert not (library.directory / takes[0].file).exists()
    assert [len(item.load()) for item in read_dataset(library.directory / "trash").items] == [len(CLIP)] * 2
    library.undo()
    assert read_labels(library.directory / "trash" / "labels.csv") == []


def test_published_dataset_is_refused(data):
    with pytest.raises(KinactError, match="holds a dataset"):
        Library(data / "utkinect")


def test_class_directories_are_refused_but_one_subdirectory_is_not(tmp_path):
    for name in ("wave", "clap"):
        assert Library(tmp_path).takes == []
        (tmp_path / name).mkdir()
        write_csv(CLIP, tmp_path / name / "1.csv")
    with pytest.raises(KinactError, match="holds a dataset"):
        Library(tmp_path)


def test_file_is_refused(tmp_path):
    (tmp_path / "take.csv").touch()
    with pytest.raises(KinactError, match="Give a directory"):
        Library(tmp_path / "take.csv")


def test_new_and_moved_takes_inherit_either_side(library):
    _, other, *_ = add_four_takes(library)
    library.set_either_side("a", True)
    library.add_take("a", CLIP)
    library.relabel_takes([other], "a")
    assert [take.extra for take in library.gestures["a"]] == [{"either_side": "yes"}] * 4


def test_concurrent_processes_lose_no_take(library):
    script = (
        "import sys, pathlib; from kinact.sources.performer import perform_idle;"
        "from kinact_recorder.library.library import Library;"
        "library = Library(pathlib.Path(sys.argv[1])); print(flush=True);"
        "[library.add_take('child', perform_idle(0.2)) for _ in range(15)]"
    )
    with subprocess.Popen([sys.executable, "-c", script, library.directory], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        for _ in range(15):
            library.add_take("parent", CLIP)
    assert child.returncode == 0
    assert sorted(take.label for take, _ in read_contents(library)) == ["child"] * 15 + ["parent"] * 15


def test_lock_timeout_gives_message(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "LOCK_TIMEOUT_SECONDS", 0)
    with FileLock(tmp_path / ".lock"), pytest.raises(KinactError, match="Another Kinact"):
        Library(tmp_path).add_take("a", CLIP)


def test_load_take_is_cached_until_file_changes(library):
    take = library.add_take("a", CLIP)
    assert library.load_take(take).track is library.load_take(take).track
    write_csv(perform_idle(1), library.directory / take.file)
    assert len(library.load_take(take).track) == 31


def test_update_settings_preserves_other_process_changes(library):
    other = Library(library.directory)
    library.update_settings(sensitivity=0.8, beside_shipped=True)
    other.update_settings(shipped_model="controls")
    assert Library(library.directory).settings == LibrarySettings(0.8, True, "controls")


def test_dataset_has_library_sensitivity_and_label_order(library):
    add_four_takes(library)
    library.update_settings(sensitivity=0.8, label_order=("deleted", "b", "a"))
    dataset = read_dataset(shutil.copytree(library.directory, library.directory.with_name("copy")))
    assert (dataset.sensitivity, dataset.labels) == (0.8, ("b", "a"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps({"version": 3}), "newer version"),
        ("", "not valid JSON"),
        ("[]", "no version"),
        ('{"version": "one"}', 'version is "one"'),
        ('{"version": 1, "sensitivity": []}', r"sensitivity is \[\]"),
        ('{"version": 1, "sensitivity": NaN}', "sensitivity is NaN"),
        ('{"version": 2, "labels": [1]}', r"labels is \[1\]"),
        ('{"version": 2, "shipped_model": "mine"}', "shipped_model is 'mine'"),
    ],
)
def test_invalid_settings_name_field_and_value(tmp_path, text, message):
    (tmp_path / "library.json").write_text(text)
    with pytest.raises(KinactError, match=message):
        Library(tmp_path)
