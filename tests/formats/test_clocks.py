import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinact import read
from kinact.formats import get_warnings
from kinact.formats.timing import repair_times
from tests.formats import published
from tests.formats.samples import format_table, get_wave, write_and_read

MILLISECONDS = np.cumsum(np.random.default_rng(0).integers(31, 37, 200)) + 58_700  # crosses a minute
EPOCH = 1_700_000_000


def read_log(directory, titles, clocks):
    """Read a log whose x coordinate is the row index, in millimetres."""
    rows = [[*cells, index / 1000, 0.5, 2.5] for index, cells in enumerate(clocks)]
    recording = write_and_read(directory, format_table([[*titles, "Head_x", "Head_y", "Head_z"], *rows]))
    np.testing.assert_allclose(recording.positions[:, 0, 0], np.arange(len(rows)) / 1000)
    return recording


def assert_times(recording, milliseconds=MILLISECONDS, tolerance=1e-4):
    np.testing.assert_allclose(recording.times, (milliseconds - milliseconds[0]) / 1000, atol=tolerance)


WRAPPING_CLOCKS = {
    "milliseconds": lambda ms: [ms % 1000],
    "time": lambda ms: [f"10:{ms // 60000}:{ms // 1000 % 60}.{ms % 1000}"],
    "Time": lambda ms: [f"10:{ms // 60000}:{ms // 1000 % 60}:{ms % 1000}"],
    "TIME": lambda ms: [f"10:{ms // 60000:02}:{ms % 60000 / 1000:g}"],
    "elapsed": lambda ms: [f"{ms // 60000}:{ms // 1000 % 60}:{ms % 1000}"],
    "seconds": lambda ms: [f"{ms % 60000 / 1000}"],
    "stamp": lambda ms: [f"{EPOCH + ms // 1000}.{ms % 1000 * 10**6}"],
    "t": lambda ms: [f"{ms // 1000}.{ms % 1000}"],
    "timestamp": lambda ms: [ms % 2**16],
    "Timestamp": lambda ms: [f"10{ms // 60000:02}{ms % 60000:05}"],
    "clock": lambda ms: [f"10{ms // 60000:02}{ms % 60000 / 1000:06.3f}"],
    "Clock": lambda ms: [f"10_{ms // 60000}_{ms // 1000 % 60}_{ms % 1000}"],
    "Time,header.stamp.secs,header.stamp.nsecs": lambda ms: [EPOCH + ms / 1000, 0, 0],
    "nsec": lambda ms: [ms % 1000 * 10**6],
}
SPLIT_CLOCKS = {
    "sec,nsec": lambda ms: [EPOCH + ms // 1000, ms % 1000 * 10**6],
    "header.stamp.nanosec,header.stamp.sec": lambda ms: [ms % 1000 * 10**6, EPOCH + ms // 1000],
    "tv_sec,tv_usec": lambda ms: [ms // 1000, ms % 1000 * 1000],
    "time,ms": lambda ms: [f"10:{ms // 60000:02}:{ms // 1000 % 60:02}", ms % 1000],
    "hour,minute,second,millisecond": lambda ms: [10, ms // 60000, ms // 1000 % 60, ms % 1000],
}


@pytest.mark.parametrize("titles", WRAPPING_CLOCKS)
def test_wrapping_or_unpadded_clock_is_decoded(tmp_path, titles):
    recording = read_log(tmp_path, [titles], map(WRAPPING_CLOCKS[titles], MILLISECONDS.tolist()))
    assert_times(recording)
    assert not get_warnings(recording)


@pytest.mark.parametrize("titles", SPLIT_CLOCKS)
def test_split_clock_retains_long_gap(tmp_path, titles):
    milliseconds = MILLISECONDS + 75_000 * (np.arange(200) > 120)
    assert_times(
        read_log(tmp_path, titles.split(","), map(SPLIT_CLOCKS[titles], milliseconds.tolist())), milliseconds
    )


@pytest.mark.parametrize("rows", [[0], [77], [199], [5, 7, 9], range(50), range(60, 110)], ids=str)
@pytest.mark.parametrize("scale", [1e-3, 1])
def test_zero_timestamps_are_interpolated(tmp_path, rows, scale):
    values = (EPOCH * 1000 + MILLISECONDS) * scale
    values[list(rows)] = 0
    recording = read_log(tmp_path, ["time"], ([f"{value:.3f}"] for value in values))
    assert_times(recording, tolerance=0.06)
    assert get_warnings(recording) == [
        f"Warning: {len(rows)} of 200 timestamps were invalid and are interpolated."
    ]


@pytest.mark.parametrize("value", ["0", "99999.5", "00:00:00.000"])
def test_outlier_timestamp_is_interpolated(tmp_path, value):
    cells = [
        f"19:{ms // 60000}:{ms % 60000 / 1000:06.3f}" if ":" in value else ms / 1000 for ms in MILLISECONDS
    ]
    cells[90] = value
    assert_times(read_log(tmp_path, ["t"], zip(cells)), tolerance=0.01)


@pytest.mark.parametrize("jump_seconds", [-0.3, -2, -3600, -EPOCH + 5, EPOCH])
@pytest.mark.parametrize("titles", [["timestamp"], ["time", "body"]])
def test_clock_change_is_removed(tmp_path, jump_seconds, titles):
    seconds = EPOCH + MILLISECONDS / 1000 + jump_seconds * (np.arange(200) > 150)
    recording = read_log(tmp_path, titles, ([f"{time:.6f}", 1][: len(titles)] for time in seconds))
    assert_times(recording, tolerance=0.01)
    assert "the clock jumps" in get_warnings(recording)[0]


def test_coarse_clock_set_back_is_joined(tmp_path):
    clocks = ([f"{2 - (index > 100)}:15:{index // 20:02}"] for index in range(200))
    assert read_log(tmp_path, ["time"], clocks).duration == pytest.approx(10, abs=1)


def test_long_pause_is_retained(tmp_path):
    milliseconds = MILLISECONDS + 8 * 3_600_000 * (np.arange(200) > 100)
    recording = read_log(tmp_path, ["timestamp"], zip(EPOCH * 1000 + milliseconds, strict=True))
    assert_times(recording, milliseconds)
    assert recording.clock_origin == pytest.approx(EPOCH + milliseconds[0] / 1000, abs=1e-3)


def test_azure_clock_is_repaired_and_replaced_by_rate(tmp_path):
    document = json.loads(published.format_azure(get_wave())["azure.json"])
    for frame in document["frames"][:20]:
        frame["timestamp_usec"] += 60_000_000
    path = published.write_files(tmp_path, {"azure.json": json.dumps(document)})
    np.testing.assert_allclose(read(path).times, get_wave().times, atol=1e-4)
    np.testing.assert_allclose(read(path, rate=15).times, 2 * get_wave().times)


@given(st.integers(1, 80), st.integers(1, 12))
def test_repair_times_leaves_displaced_row_to_sorting(row, delay):
    order = list(range(100))
    order.insert(row + delay, order.pop(row))
    seconds = np.array(order) / 30
    repaired, warnings = repair_times(seconds, np.zeros(100, int))
    np.testing.assert_array_equal(repaired, seconds)
    assert warnings == ["Warning: the rows are not in time order, and are sorted."]
