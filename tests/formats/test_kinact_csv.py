from dataclasses import replace

import numpy as np
import pytest

from kinact import KinactError, read
from kinact.formats import write_csv
from tests.formats import published
from tests.formats.loggers import NAMED
from tests.formats.samples import assert_same_motion, get_two_people, get_wave, write_and_read

POSTURES = {
    "lying": lambda points: points[..., [1, 0, 2]] * (1, -1, 1),
    "mirror image": lambda points: points * (-1, 1, 1),
    "behind the origin": lambda points: points * (-1, 1, -1),
    "at the origin": lambda points: points - (0, 0, 2.5),
}


def round_trip(recording, directory):
    write_csv(recording, directory / "take.csv")
    return read(directory / "take.csv")


@pytest.mark.parametrize("get_recording", [get_wave, get_two_people])
def test_round_trip_preserves_recording(tmp_path, get_recording):
    expected = get_recording()
    actual = round_trip(expected, tmp_path)
    assert_same_motion(actual, expected, metres=1e-6, seconds=1e-6)
    np.testing.assert_array_equal(actual.row_bodies, expected.row_bodies)
    np.testing.assert_array_equal(actual.states, expected.states)
    assert actual.hand_states is None
    assert "hand_state" not in (tmp_path / "take.csv").read_text()


@pytest.mark.parametrize("writer", published.WRITERS)
def test_round_trip_preserves_every_layout(tmp_path, writer):
    expected = read(published.write_files(tmp_path, writer(get_wave())))
    actual = round_trip(expected, tmp_path)
    assert actual.layout == expected.layout
    assert_same_motion(actual, expected, metres=1e-6, seconds=1e-6)


@pytest.mark.parametrize("get_recording", [get_wave, get_two_people])
def test_round_trip_preserves_hand_states(tmp_path, get_recording):
    recording = get_recording()
    hand_states = np.random.default_rng(0).integers(0, 5, (len(recording.positions), 2))
    actual = round_trip(replace(recording, hand_states=hand_states), tmp_path)
    np.testing.assert_array_equal(actual.hand_states, hand_states)
    np.testing.assert_array_equal(actual.states, recording.states)


def test_hand_state_names_are_read_and_others_rejected(tmp_path):
    text = "time;Head_x;Head_y;Head_z;left_hand_state;right_hand_state\n"
    text += "0,0;0,1;0,5;2,5;Open;4\n0,1;0,1;0,5;2,5;;{}\n"
    assert write_and_read(tmp_path, text.format("Not Tracked")).hand_states.tolist() == [[2, 4], [0, 1]]
    with pytest.raises(KinactError, match=r"line 3, column 6 .* is not a hand state"):
        write_and_read(tmp_path, text.format(7))


@pytest.mark.parametrize("posture", POSTURES)
def test_axes_are_not_inferred(tmp_path, posture):
    expected = replace(get_wave(), positions=POSTURES[posture](get_wave().positions))
    assert_same_motion(round_trip(expected, tmp_path), expected)
    assert_same_motion(write_and_read(tmp_path, NAMED(expected)[0]), expected)
    assert_same_motion(read(tmp_path / "take.csv", up="y"), expected)


def test_upside_down_body_is_turned_only_without_body_column(tmp_path):
    inverted = replace(get_wave(), positions=get_wave().positions * (-1, -1, 1))
    assert_same_motion(round_trip(inverted, tmp_path), inverted)
    assert_same_motion(write_and_read(tmp_path, NAMED(inverted)[0]), get_wave())


@pytest.mark.parametrize("name", ["everyday/0116", "everyday/0123", "signs/1007", "signs/1016", "signs/1017"])
def test_real_files_are_read_unchanged(data, name):
    path = data / f"{name}.csv"
    stored = np.genfromtxt(path, delimiter=",", skip_header=1)[:, 1:]
    np.testing.assert_array_equal(read(path).positions.reshape(stored.shape), np.nan_to_num(stored))
