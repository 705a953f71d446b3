import numpy as np
import pytest

from kinact import KinactError, read_dataset
from kinact.formats import find_item
from kinact.formats.datasets import labelled
from kinact.sources.performer import perform_gestures, perform_idle


def write_log(path, recording, clock, clock_name="time"):
    header = [clock_name, *(f"{joint}_{axis}" for joint in recording.layout.joints for axis in "xyz")]
    values = np.column_stack([clock, recording.positions.reshape(len(recording), -1)])
    np.savetxt(path, values, "%.4f", ",", header=",".join(header), comments="")


def format_table(intervals, offset=0.0, file="log.csv", clock=""):
    rows = (f"{file},kick,{start + offset},{end + offset},{clock}\n" for start, end in intervals)
    return "file,label,start,end,clock\n" + "".join(rows)


def get_intervals(item):
    return np.array([(span.start, span.end) for span in item.spans])


@pytest.mark.parametrize("origin", [2.0, 40.0, 1.7e9])
@pytest.mark.parametrize("is_on_file_clock", [True, False])
def test_clock_is_inferred_from_range_or_movement(tmp_path, write_table, origin, is_on_file_clock):
    recording, spans = perform_gestures(["kick"] * 4, rest=3, intervals=True)
    expected = np.array([(span.start, span.end) for span in spans])
    write_log(tmp_path / "log.csv", recording, recording.times + origin)
    dataset = read_dataset(write_table(format_table(expected, origin * is_on_file_clock)))
    np.testing.assert_allclose(get_intervals(dataset.items[0]), expected, atol=0.02)
    np.testing.assert_allclose(get_intervals(find_item(tmp_path / "log.csv")), expected, atol=0.02)
    assert ("on that clock" in dataset.notes[0]) == is_on_file_clock


def test_clock_is_inferred_from_copied_timestamps(tmp_path, write_table):
    recording = perform_idle(12)
    clock = (2.01 + np.arange(len(recording)) / 29).round(4)
    write_log(tmp_path / "log.csv", recording, clock)
    intervals = clock[[[70, 100], [150, 190]]]
    (item,) = read_dataset(write_table(format_table(intervals))).items
    np.testing.assert_allclose(get_intervals(item), intervals - 2.01, atol=1e-3)


@pytest.fixture
def ambiguous_log(tmp_path):
    recording = perform_idle(12)
    write_log(tmp_path / "log.csv", recording, recording.times + 2)
    return [(4.01, 5.02), (7.01, 8.02)]


def test_ambiguous_clock_is_refused(ambiguous_log, write_table):
    with pytest.raises(KinactError, match=r"starts at 2 s.*add a column clock"):
        read_dataset(write_table(format_table(ambiguous_log)))


@pytest.mark.parametrize(("clock", "offset"), [("file", 2), ("Elapsed", 0)])
def test_clock_column_resolves_ambiguity(ambiguous_log, write_table, clock, offset):
    (item,) = read_dataset(write_table(format_table(ambiguous_log, clock=clock))).items
    np.testing.assert_allclose(get_intervals(item) + offset, ambiguous_log, atol=0.02)


def test_ambiguous_file_follows_other_files(ambiguous_log, tmp_path, write_table):
    recording = perform_idle(5)
    write_log(tmp_path / "late.csv", recording, recording.times + 100)
    dataset = read_dataset(write_table(format_table(ambiguous_log) + "late.csv,kick,101,102,\n"))
    np.testing.assert_allclose(get_intervals(dataset.items[0]) + 2, ambiguous_log, atol=0.02)


@pytest.mark.parametrize("frames", ["1030,1060", "15,30"], ids=["counter", "index"])
def test_frames_refer_to_file_counter_or_index(tmp_path, write_table, frames):
    recording = perform_idle(3)
    write_log(tmp_path / "log.csv", recording, 1000 + 2 * np.arange(len(recording)), "frame")
    (item,) = read_dataset(write_table(f"file,label,start_frame,end_frame\nlog.csv,kick,{frames}\n")).items
    np.testing.assert_allclose(get_intervals(item)[0], item.load().times[[15, 30]], atol=1e-5)


def test_listing_kinact_csv_loads_no_recording(directory, write_table, monkeypatch):
    monkeypatch.delattr(labelled, "read")
    assert len(read_dataset(write_table(format_table([(1, 2)], file="takes/a.csv"))).items) == 1


@pytest.mark.parametrize("offset", [0, 2])
def test_clock_of_real_action_points_is_inferred(data, tmp_path, write_table, offset):
    item = find_item(data / "msrc12" / "P1_1_2_p28.csv")
    recording, expected = item.load(), get_intervals(item)
    recording = recording.between(recording.row_times[0], recording.duration)
    expected -= item.load().row_times[0]
    write_log(tmp_path / "log.csv", recording, recording.times + 2)
    (result,) = read_dataset(write_table(format_table(expected, offset))).items
    np.testing.assert_allclose(get_intervals(result), expected, atol=0.01)


def test_clock_is_inferred_from_timestamps_with_two_decimals(tmp_path, write_table):
    recording = perform_idle(20)
    clock = 2.017 + np.arange(len(recording)) / 30
    write_log(tmp_path / "log.csv", recording, clock)
    intervals = clock[[[70, 101], [151, 190], [250, 281], [350, 391]]].round(2)
    (item,) = read_dataset(write_table(format_table(intervals))).items
    np.testing.assert_allclose(get_intervals(item), intervals - 2.017, atol=1e-3)


def test_round_times_are_no_evidence_of_clock(tmp_path, write_table):
    recording = perform_idle(12)
    write_log(tmp_path / "log.csv", recording, recording.times + 2.017)
    with pytest.raises(KinactError, match="add a column clock"):
        read_dataset(write_table(format_table([(4.1, 5.2), (7.3, 8.5)])))
