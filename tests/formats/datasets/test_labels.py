from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinact import KinactError, read_dataset
from kinact.formats import LabelRow, read_labels, write_labels
from kinact.formats.datasets.labels import LabelsTable
from kinact.skeleton import Span

CLEAN = "file,label,subject,start,end\ntakes/a.csv,big wave,1,0.5,1.25\ntakes/b.csv,clap,2,,\n"
VARIANTS = {
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("0.5", "0,5").replace("1.25", "1,25"),
    "tabs": CLEAN.replace(",", "\t"),
    "capitals": CLEAN.replace("file,label,subject", " File , LABEL,Subject ").replace("a.csv", "A.CSV"),
    "title and empty rows": "My gestures\n\n" + CLEAN.replace("\n", "\n,,,,\n"),
    "spreadsheet numbers": CLEAN.replace(",1,", ",01,").replace(",2,", ",2.0,"),
    "backslashes": CLEAN.replace("/", "\\"),
    "comments": CLEAN + '# note, text\n#takes/a.csv,clap,1,2,3\n# a 5" step, "left\n# a,b,c,d,e,f,g\n',
    "repeated header": CLEAN + "File,Label,Subject,Start,End\n",
    "no final line break": CLEAN.rstrip(),
}


@pytest.mark.parametrize("text", VARIANTS.values(), ids=VARIANTS)
def test_read_dataset_ignores_table_dialect(directory, write_table, text):
    dataset = read_dataset(write_table(text))
    assert [(item.path.name.lower(), item.subject, item.spans) for item in dataset.items] == [
        ("a.csv", "1", (Span("big wave", 0.5, 1.25),)),
        ("b.csv", "2", (Span("clap"),)),
    ]
    assert dataset.skipped == ()


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        *(
            (columns, "0.5,1.5")
            for columns in (
                "onset,offset",
                "from,to",
                "t_start,t_end",
                "Start (s),Stop (s)",
                "time_begin,time_end",
                "startTime,endTime",
                "t0,t1",
            )
        ),
        ("start_ms,end_ms", "500,1500"),
        ("Onset [ms],Offset [ms]", "500,1500"),
        ("start_us,end_us", "500000,1500000"),
        ("start,end", "500 ms,0:01.5"),
        ("start_frame,end_frame", "15,45"),
        ("frame_start,frame_end", "15,45"),
        ("first frame,last frame", "15.0,45.0"),
        ("onset,duration", "0.5,1"),
        ("end,start", "1.5,0.5"),
        ("start,end,start_frame,end_frame", ",,15,45"),
        ("start_frame,end_frame,start,end", "1,2,0.5,1.5"),
        ("from,to,start,end", "Bonn,Rome,0.5,1.5"),
    ],
)
def test_read_dataset_converts_time_columns_to_seconds(directory, write_table, columns, cells):
    (item,) = read_dataset(write_table(f"file,label,{columns}\ntakes/a.csv,wave,{cells}\n")).items
    assert (item.spans[0].start, item.spans[0].end) == pytest.approx((0.5, 1.5), abs=0.02)


def test_lone_time_column_is_action_points_only_if_file_repeats(directory, write_table):
    (item,) = read_dataset(write_table("file,label,time\ntakes/a.csv,wave,1\ntakes/a.csv,wave,3\n")).items
    assert item.spans == (Span("wave", 1, 1), Span("wave", 3, 3))
    (item,) = read_dataset(write_table("file,label,time\ntakes/a.csv,wave,10:31\n")).items
    assert item.spans == (Span("wave"),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("takes/a.csv,wave\n", "no header"),
        (CLEAN.replace("0.5", "0,5"), "line 2: 6 cells under 5"),
        (CLEAN.replace("0.5", ""), "both start and end"),
        (CLEAN.replace(",end", ",end_ms"), "in one unit"),
        (CLEAN.replace("0.5", "3"), "before start"),
        (CLEAN.replace("0.5", "soon"), "start is 'soon'. Give seconds"),
        ('file,label,start_ms,end_ms\ntakes/a.csv,wave,0,"1,500"\n', "thousands separator"),
        ("file,label,start_frame,end_frame\ntakes/a.csv,wave,0,1.500\n", "thousands separator"),
        (CLEAN.replace("big", '"big'), "line 2: a quote"),
        (CLEAN.replace("subject", "start"), "two columns named start"),
        ("file,label,von,bis\ntakes/a.csv,wave,0,1\ntakes/a.csv,wave,2,3\n", "columns von, bis"),
    ],
)
def test_read_dataset_names_invalid_cell(directory, write_table, text, message):
    with pytest.raises(KinactError, match=message):
        read_dataset(write_table(text))


@pytest.mark.parametrize(
    ("cell", "body"),
    [("2", 2), ("2.0", 2), ("72057594037928243", 72057594037928243), ("7.20576E+16", 72057600000000000)],
)
def test_read_labels_parses_body(write_table, cell, body):
    assert read_labels(write_table(f"file,label,Tracking ID\na.csv,wave,{cell}\n"))[0].body == body


def test_read_labels_keeps_non_numeric_body_as_extra(write_table):
    (row,) = read_labels(write_table("file,label,body\na.csv,wave,upper\n"))
    assert (row.body, row.extra) == (None, {"body": "upper"})


def test_hash_starts_label_or_file_name_that_is_no_comment(directory, write_table):
    (directory / "#1.csv").touch()
    assert read_labels(write_table("file,label\n#1.csv,wave\n")) == [LabelRow("#1.csv", "wave")]
    table = LabelsTable.read(write_table("label,file\n#1,takes/a.csv\n# off,takes/b.csv\n"))
    table.records.append(table.create_record(LabelRow("takes/b.csv", "# 2")))
    table.write()
    assert [row.label for row in read_labels(table.path)] == ["#1", "# 2"]


@given(
    st.text(st.characters(exclude_categories=("Cc", "Cs"), exclude_characters="\ufffd"), min_size=1).filter(
        lambda text: text.strip().casefold() != "none"
    )
)
def test_write_labels_round_trips_and_escapes_formulas(tmp_path_factory, label):
    path = tmp_path_factory.mktemp("labels") / "labels.csv"
    rows = [LabelRow("a.csv", label, "7", 0.25, 1.5, {"note": label}, 2**63)]
    write_labels(rows, path)
    assert read_labels(path) == rows
    assert path.read_text("utf-8-sig").split("a.csv,", 1)[1].lstrip('"')[0] not in "=+-@"


@pytest.mark.parametrize("text", VARIANTS.values(), ids=VARIANTS)
def test_table_write_preserves_text(directory, write_table, text):
    LabelsTable.read(path := write_table(text)).write()
    assert path.read_bytes().decode("utf-8-sig").rstrip() == text.removeprefix("\ufeff").rstrip()


def test_table_edit_changes_only_edited_cells(write_table):
    title = "Study 4;;\n\nGesture;File;Onset (ms);Offset (ms);Room;;Notes\n"
    title += '# note; text\nWave ;a.csv;500,5;900;;;"x\ny"\n'
    table = LabelsTable.read(write_table(title + "wave;b.csv;100;200;;;=1+1\n;;;\n"))
    table.records[2] = table.create_record(replace(table.rows[1], end=0.3505), table.records[2])
    table.write()
    assert table.path.read_text("utf-8-sig") == title + "wave;b.csv;100;350,5;;;=1+1\n;;;\n"


@pytest.mark.parametrize(
    "header",
    ["start_frame,end_frame", "start_ms,end_ms", "onset,duration", "time,note", "frame,note", "a,b"],
)
def test_table_stores_new_row_under_any_time_columns(write_table, header):
    table = LabelsTable.read(write_table(f"file,label,{header}\na.csv,wave,1,2\na.csv,wave,3,4\n"))
    expected = [*table.rows, LabelRow("b.csv", "clap", "Zoë", 0.25, 1.5, {"either_side": "yes"}, 7)]
    table.records.append(table.create_record(expected[-1]))
    table.write()
    assert [replace(row, extra={}) for row in read_labels(table.path)] == [
        replace(row, extra={}) for row in expected
    ]
    assert read_labels(table.path)[-1] == expected[-1]


@given(st.lists(st.sampled_from([*',;"#\n\r 1.:e-', "start", "end", "time", "_ms", "body", "a.csv"])))
def test_read_labels_raises_only_kinact_error(tmp_path_factory, pieces):
    path = tmp_path_factory.mktemp("labels") / "labels.csv"
    path.write_bytes(("file,label," + "".join(pieces)).encode())
    try:
        table = LabelsTable.read(path)
    except KinactError:
        return
    table.write()
    assert read_labels(path) == table.rows


@pytest.mark.parametrize(
    ("columns", "cells"), [("Begin Time - ss.msec,End Time - ss.msec", "1.5,2.5"), ("start,length", "1.5,1")]
)
def test_read_labels_reads_elan_and_length_columns(write_table, columns, cells):
    (row,) = read_labels(write_table(f"file,label,{columns}\na.csv,wave,{cells}\n"))
    assert (row.start, row.end) == (1.5, 2.5)
