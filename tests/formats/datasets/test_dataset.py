import shutil

import numpy as np
import pytest

from kinact import KinactError, read, read_dataset
from kinact.formats import find_item, write_csv
from kinact.formats.datasets.validation import validate_dataset
from kinact.skeleton import Span
from kinact.sources.performer import merge_recordings, perform_idle

HEADER = "file,label,start,end\n"


def test_read_dataset_reports_every_unused_row(directory, write_table):
    rows = "takes/a.csv,wave,0,1\ntakes/a.csv,,1,2\ntakes/a.csv,,2,3\ngone.csv,wave,,\n,wave,3,4\n"
    dataset = read_dataset(write_table(HEADER + rows))
    assert [name for name, _ in dataset.skipped] == [
        "takes/a.csv, 1 to 2",
        "takes/a.csv, 2 to 3",
        "gone.csv",
        "a row labelled 'wave', 3 to 4",
    ]
    assert dataset.items[0].excluded_spans == (Span("", 1, 2), Span("", 2, 3))


def test_validate_dataset_reports_unreadable_files_and_out_of_range_rows(directory, write_table):
    (directory / "takes/b.csv").write_text("not,a\nrecording,at all\n")
    rows = "takes/a.csv,wave,1,2\ntakes/a.csv,wave,3.5,4.5\ntakes/a.csv,wave,20,21\ntakes/b.csv,clap,,\n"
    dataset = validate_dataset(read_dataset(write_table(HEADER + rows)))
    assert [item.spans for item in dataset.items] == [(Span("wave", 1, 2), Span("wave", 3.5, 4.5))]
    assert [name for name, _ in dataset.skipped] == ["takes/a.csv, “wave” at 20 to 21 s", "takes/b.csv"]
    assert "lasts 4.0 s" in dataset.skipped[0][1]


def test_read_column_sets_reading_option(directory, write_table):
    (item,) = read_dataset(write_table("file,label,read_mirror\ntakes/a.csv,wave,yes\n")).items
    np.testing.assert_allclose(item.load().positions, read(item.path).mirrored().positions)


def test_file_with_two_subjects_is_split_by_body(tmp_path, write_table):
    people = [perform_idle(2, body=body, position=(x, 2.5)) for body, x in ((1, -1), (2, 1))]
    write_csv(merge_recordings(*people), tmp_path / "pair.csv")
    table = "file,label,subject,body\npair.csv,wave,anna,1\npair.csv,clap,ben,2\n"
    items = read_dataset(write_table(table)).items
    assert [(item.subject, item.spans[0].label, item.load().bodies) for item in items] == [
        ("anna", "wave", (1,)),
        ("ben", "clap", (2,)),
    ]
    assert len(find_item(tmp_path / "pair.csv").spans) == 2
    with pytest.raises(KinactError, match=r"different subjects .* body column"):
        read_dataset(write_table("file,label,subject,start,end\npair.csv,a,anna,0,1\npair.csv,a,ben,1,2\n"))


def test_subdirectories_are_classes(directory):
    root = directory / "classes"
    for name in ("wave/10.csv", "wave/2.csv", "big clap/anna/1.csv", "None/idle.csv", "loose.csv"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(directory / "takes/a.csv", root / name)
    for name in ("wave/3.xlsx", "wave/Thumbs.db", "wave/.DS_Store", "README.txt"):
        (root / name).write_text("text")
    dataset = read_dataset(root)
    assert dataset.labels == ("big clap", "wave")
    assert [(item.name, item.spans) for item in dataset.items] == [
        ("loose.csv", ()),
        ("big clap/anna/1.csv", (Span("big clap"),)),
        ("None/idle.csv", (Span("none"),)),
        ("wave/2.csv", (Span("wave"),)),
        ("wave/10.csv", (Span("wave"),)),
    ]
    assert [name for name, _ in dataset.skipped] == ["wave/3.xlsx"]


def test_flat_directory_and_library_without_labels_are_unlabelled(directory):
    assert read_dataset(directory / "takes").labels == ()
    (directory / "library.json").write_text('{"version": 1}')
    assert read_dataset(directory).labels == ()


def test_published_recordings_without_tags_can_be_sorted_into_classes(data, tmp_path):
    (tmp_path / "duck").mkdir()
    shutil.copy(next((data / "msrc12").rglob("P1_1_2_*.csv")), tmp_path / "duck")
    assert read_dataset(tmp_path).labels == ("duck",)


def test_overshooting_row_is_skipped_only_beside_row_past_end(directory, write_table):
    rows = "takes/a.csv,wave,3,40\ntakes/a.csv,wave,60,90\ntakes/b.csv,wave,1,99\n"
    dataset = validate_dataset(read_dataset(write_table(HEADER + rows)))
    assert [item.spans for item in dataset.items] == [(Span("wave", 1, 99),)]
    assert len(dataset.skipped) == 2


def test_validate_dataset_refuses_when_nothing_is_usable(directory, write_table):
    with pytest.raises(KinactError, match=r"nothing usable.*past the end"):
        validate_dataset(read_dataset(write_table(HEADER + "takes/a.csv,wave,60,90\n")))


def test_invalid_body_cell_is_reported(directory, write_table):
    dataset = read_dataset(write_table("file,label,body\ntakes/a.csv,wave,left\ntakes/b.csv,wave,#2\n"))
    assert "body is 'left'" in dataset.notes[0]
    assert [item.spans[0].body for item in dataset.items] == [None, 2]


@pytest.mark.parametrize("parents", [["gestures"], ["Train", "test"]])
def test_parent_of_class_directories_is_no_label(tmp_path, parents):
    for parent in parents:
        for label in ("wave", "clap"):
            (tmp_path / parent / label).mkdir(parents=True)
            write_csv(perform_idle(1), tmp_path / parent / label / "1.csv")
    dataset = read_dataset(tmp_path)
    assert (dataset.labels, len(dataset.items)) == ((), 2 * len(parents))
    assert f"Give {tmp_path / parents[0]}," in dataset.notes[0]
    assert read_dataset(tmp_path / parents[0]).labels == ("clap", "wave")
