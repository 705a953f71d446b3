"""Libraries whose labels.csv was written or edited outside the recorder."""

import shutil
import stat
from dataclasses import replace

import numpy as np
import pytest

from kinact.errors import KinactError
from kinact.formats import read_dataset, write_csv
from kinact.skeleton import BACKGROUND_LABEL, Span
from kinact.sources.performer import merge_recordings, perform_gestures, perform_idle
from kinact_recorder.library.library import Library

CLIP = perform_idle(4)
HAND_EDITED = (
    "Study 4, Zoë\n\nFile;Gesture;Start;End;Room;Notes;either_side;body;deleted\n# note; text\n"
    "a.csv;wave;0,5;1,0;;=1+1;;;\n\n# second day\nA.CSV;wave;2;3;;;;;\nb.csv;clap;0,10;0,40;;tired;;;\n"
)
EDITS = {
    "add": lambda library: library.add_take("new", CLIP, (1, 2)),
    "trim": lambda library: library.trim_take(library.takes[2], 1, 2),
    "rename": lambda library: library.rename_gesture("clap", "bang"),
    "either side": lambda library: library.set_either_side("clap", True),
    "delete": lambda library: library.delete_takes(library.takes[2:]),
    "delete in shared file": lambda library: library.delete_takes(library.takes[1:2]),
}


@pytest.fixture
def open_library(library):
    """Return a function that writes labels.csv beside a.csv and b.csv, and opens the directory."""
    for name in "ab":
        write_csv(CLIP, library.directory / f"{name}.csv")

    def open_with_labels(text):
        (library.directory / "labels.csv").write_bytes(text.encode())
        return Library(library.directory)

    return open_with_labels


def read_labels_text(library):
    return library.store.labels_path.read_bytes().decode("utf-8-sig")


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_edit_changes_one_line_and_undo_restores_text(open_library, edit):
    library = open_library(HAND_EDITED)
    path = library.store.labels_path
    path.chmod(0o640)
    mode = stat.S_IMODE(path.stat().st_mode)
    assert library.labels == ["wave", "clap"]
    edit(library)
    before, after = set(HAND_EDITED.split("\n")), set(read_labels_text(library).split("\n"))
    assert max(len(before - after), len(after - before)) == 1
    library.undo()
    assert (read_labels_text(library), stat.S_IMODE(path.stat().st_mode)) == (HAND_EDITED, mode)


@pytest.mark.parametrize(
    "text", ["file,label,start,end\na.csv,a,soon,2\n", 'file,label\na.csv,"a\nb.csv,b\n']
)
def test_invalid_labels_are_never_overwritten(open_library, text):
    library = open_library("file,label\n")
    library.store.labels_path.write_bytes(text.encode())
    with pytest.raises(KinactError, match="line 2"):
        library.add_take("a", CLIP)
    assert read_labels_text(library) == text


def test_external_edits_survive_while_library_is_open(open_library):
    library = open_library("file,label,start,end\na.csv,a,1,2\nb.csv,b,1,2\n")
    library.rename_gesture("b", "c")
    library.store.labels_path.write_text("file;label;start;end;subject;Notes\na.csv;a;1;2;Zoë;tired\n")
    library.trim_take(library.takes[0], 0.0, 0.2)
    library.delete_takes(library.takes)
    library.undo()
    assert [(take.subject, take.end, take.extra) for take in library.takes] == [
        ("Zoë", 0.2, {"Notes": "tired"})
    ]
    library.undo()
    with pytest.raises(KinactError, match="changed outside"):
        library.undo()
    assert library.undo_stack == []


def test_spreadsheet_labels_give_same_library(open_library, library):
    rows = ["FILE;Label;Either side;;", "a.csv;a;TRUE;;", ";;;;", "B.csv; A ;Yes;;", "b;None;;;"]
    (library.directory / "Labels.csv").write_bytes("\r\n".join(rows).encode("utf-8-sig"))
    library.refresh()
    assert [take.label for take in library.takes] == ["a", "a", BACKGROUND_LABEL]
    assert library.is_either_side("a")
    library.add_take("c", CLIP)
    assert [path.name for path in library.directory.glob("[Ll]abels.csv")] == ["Labels.csv"]


def test_deleted_take_in_shared_file_is_excluded_even_without_trash(open_library):
    library = open_library("file,label,start,end\na.csv,throw,0,1\na.csv,throw,2,3\nb.csv,clap,,\n")
    library.delete_takes(library.takes[1:])
    shutil.rmtree(library.directory / "trash")
    dataset = read_dataset(library.directory)
    assert [(item.spans, item.excluded_spans) for item in dataset.items] == [
        ((Span("throw", 0, 1),), (Span("", 2, 3),))
    ]
    assert (dataset.skipped, len(library.takes)) == ((), 1)
    library.delete_takes(library.takes)
    assert not (library.directory / "a.csv").exists()


def test_take_deleted_by_format_1_recorder_is_excluded(open_library):
    library = open_library("file,label,start,end\na.csv,throw,0,1\n")
    (library.directory / "library.json").write_text('{"version": 1}')
    (library.directory / "trash").mkdir()
    (library.directory / "trash/labels.csv").write_text("file,label,start,end\na.csv,throw,2,3\n")
    assert read_dataset(library.directory).items[0].excluded_spans == (Span("", 2, 3),)


def test_delete_does_not_move_file_outside_library(open_library, library):
    outside = shutil.copy(library.directory / "a.csv", library.directory.parent / "outside.csv")
    library = open_library("file,label\n../outside.csv,a\n")
    library.delete_takes(library.takes)
    assert (library.takes, outside.exists()) == ([], True)


@pytest.mark.parametrize("times", ["start_frame,end_frame\n{},30,60", "start_ms,end_ms\n{},1000,2000"])
def test_takes_in_other_units_are_loaded_trimmed_and_added(open_library, times):
    library = open_library("file,label," + times.format("a.csv,wave"))
    assert library.load_take(library.takes[0]).span == Span("wave", 1, 2)
    library.trim_take(library.takes[0], 0.5, 1.5)
    library.add_take("wave", CLIP, (2, 3))
    assert [replace(item.spans[0], body=None) for item in read_dataset(library.directory).items] == [
        Span("wave", 0.5, 1.5),
        Span("wave", 2, 3),
    ]
    library.undo()
    library.undo()
    assert read_dataset(library.directory).items[0].spans == (Span("wave", 1, 2),)


@pytest.mark.parametrize("times", ["101,102", "1,2", ","])
def test_trim_respects_file_clock(open_library, library, times):
    header, *lines = (library.directory / "a.csv").read_text().splitlines()
    shifted = (f"{float(time) + 100:.6f},{rest}" for time, rest in (line.split(",", 1) for line in lines))
    (library.directory / "a.csv").write_text("\n".join((header, *shifted)))
    library = open_library(f"file,label,start,end\na.csv,wave,{times}\n")
    library.trim_take(library.takes[0], 0.5, 1.5)
    assert read_dataset(library.directory).items[0].spans == (Span("wave", 0.5, 1.5),)


def test_load_take_selects_performer_by_body(open_library, library):
    waving = perform_gestures(["wave"], body=4, position=(1, 2.6))[0]
    write_csv(merge_recordings(perform_gestures(["duck"])[0], waving), library.directory / "a.csv")
    library = open_library("file,label,body\na.csv,wave,4\n")
    np.testing.assert_allclose(
        library.load_take(library.takes[0]).track.positions, waving.positions, atol=1e-5
    )
