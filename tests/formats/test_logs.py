import itertools

import numpy as np
import pytest

from kinact.errors import KinactError
from kinact.formats import get_warnings, read, write_csv
from kinact.skeleton import INFERRED, KINECT_V1, KINECT_V2, NOT_TRACKED, Recording
from tests.formats import loggers
from tests.formats.loggers import (
    LOGGERS,
    LONG_FORM,
    NAMED,
    UPPER_BODY,
    V2,
    create_axis_titles,
    create_wide_logger,
    format_milliseconds,
    format_seconds,
)
from tests.formats.samples import (
    KINECT_ID,
    assert_same_motion,
    format_table,
    get_two_people,
    get_wave,
    write_and_read,
    write_file,
)


def create_recording(positions, times=None):
    return Recording.from_rows(KINECT_V2, get_wave().times if times is None else times, positions)


@pytest.mark.parametrize("logger", LOGGERS)
def test_read_recovers_motion_from_each_logger(tmp_path, logger):
    text, joints = LOGGERS[logger](get_wave())
    recording = write_and_read(tmp_path, text, "log.txt")
    assert len(recording.layout) == len(joints)
    assert_same_motion(recording, get_wave(), joints)


@pytest.mark.parametrize(
    "logger",
    [
        "extra values",
        "bare with states",
        "names in the row",
        "long form, numbered",
        "long form, named, bare",
        "json frames",
    ],
)
def test_read_retains_tracking_states(tmp_path, logger):
    recording = write_and_read(tmp_path, LOGGERS[logger](get_wave())[0])
    assert (recording.states == get_wave().states).all()
    assert (recording.states == INFERRED).any()


def test_read_sorts_joints_into_sensor_order(tmp_path):
    assert write_and_read(tmp_path, LOGGERS["bare kinect-v2-sorted"](get_wave())[0]).layout == KINECT_V2
    assert write_and_read(tmp_path, LOGGERS["bare utd-mhad"](get_wave())[0]).layout == KINECT_V1


def _edit_lines(edit):
    return lambda text: "\n".join(edit(text.splitlines())) + "\n"


TEXT_VARIANTS = {
    "byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR line ends": lambda text: text.replace("\n", "\r"),
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "capitals": str.upper,
    "spaces": lambda text: text.replace(",", " , ").replace("_", " "),
    "a title": lambda text: "Caf\u00e9 session 3, exported 2024-02-01\nfloor,0.0,0.99,0.1\n\n" + text,
    "a title in another encoding": lambda text: ("Caf\u00e9\n" + text).encode("cp1252"),
    "a line for Excel": lambda text: "sep=,\n" + text,
    "empty rows": _edit_lines(lambda lines: [*lines[:9], "", ",,,,", " ", *lines[9:], ",,,", "END"]),
    "an empty last column": lambda text: text.replace("\n", ",\n"),
    "every cell quoted": _edit_lines(lambda lines: ['"' + line.replace(",", '","') + '"' for line in lines]),
    "each line one cell": _edit_lines(lambda lines: [f'"{line}"' for line in lines]),
    "typographic minus": lambda text: text.replace("-", "\u2212"),
    "an incomplete last line": lambda text: text + text.splitlines()[-1][:9],
}


@pytest.mark.parametrize("variant", TEXT_VARIANTS)
@pytest.mark.parametrize("logger", ["named", "bare", "long form"])
def test_read_table_is_invariant_to_text_variant(tmp_path, logger, variant):
    assert_same_motion(
        write_and_read(tmp_path, TEXT_VARIANTS[variant](LOGGERS[logger](get_wave())[0]), "m\u00e9 log.CSV"),
        get_wave(),
    )


def test_read_skips_unit_row_and_repeated_header(tmp_path):
    header, *rows = NAMED(get_wave())[0].splitlines()
    text = "\n".join([header, "s" + ",m" * 75, *rows[:20], header, *rows[20:]])
    assert_same_motion(write_and_read(tmp_path, text), get_wave())


AXES = [
    (order, signs)
    for order in itertools.permutations(range(3))
    for signs in itertools.product((1, -1), repeat=3)
]


@pytest.mark.parametrize(("order", "signs"), AXES)
def test_read_infers_any_axes(tmp_path, order, signs):
    text = NAMED(create_recording(get_wave().positions[..., order] * signs))[0].replace("time", "timestamp")
    if order[2] == 2 and signs[2] == 1 and order[1] == 0:  # the same as a person lying down
        with pytest.raises(KinactError, match="--up"):
            write_and_read(tmp_path, text)
        assert_same_motion(write_and_read(tmp_path, text, up="x" if signs[0] > 0 else "-x"), get_wave())
    else:
        assert_same_motion(write_and_read(tmp_path, text), get_wave())


@pytest.mark.parametrize(("factor", "unit"), [(1000, "millimetres"), (100, "centimetres"), (39.37, "inches")])
def test_read_infers_units_from_bone_lengths(tmp_path, factor, unit):
    recording = write_and_read(
        tmp_path, create_wide_logger()(create_recording(get_wave().positions * factor))[0]
    )
    assert_same_motion(recording, get_wave())
    assert unit in " ".join(recording.notes)


def test_unknown_unit_error_suggests_correct_option(tmp_path):
    text = NAMED(create_recording(get_wave().positions * 10))[0]
    with pytest.raises(KinactError, match=r"--units 0\.1$"):
        write_and_read(tmp_path, text)
    assert_same_motion(write_and_read(tmp_path, text, units=0.1), get_wave())


def test_read_retains_origin_joint(tmp_path):
    centred = get_wave().positions - get_wave().positions[:, :1]
    recording = write_and_read(
        tmp_path, create_wide_logger()(create_recording(centred))[0].replace("nan", "0")
    )
    assert (recording.states != NOT_TRACKED).all()
    assert (recording.positions[..., 2] > 2).all()
    np.testing.assert_allclose(recording.positions - recording.positions[:, :1], centred, atol=1e-6)


def test_read_does_not_mirror_body_facing_away(tmp_path):
    turned = create_recording(get_wave().positions * (-1, 1, -1) + (0, 0, 5.2))
    assert_same_motion(write_and_read(tmp_path, NAMED(turned)[0].replace("time", "t")), turned)


def test_mirror_option_swaps_sides(tmp_path):
    assert_same_motion(write_and_read(tmp_path, NAMED(get_wave())[0], mirror=True), get_wave().mirrored())


@pytest.mark.parametrize("depth", [0, 1, 1000])
@pytest.mark.parametrize("logger", ["named", "bare", "long form, unnamed"])
@pytest.mark.parametrize("image_size", [512, 1])
def test_read_rejects_image_coordinates(tmp_path, logger, depth, image_size):
    x, y, z = get_wave().positions.T
    screen = np.array([(0.5 + 0.7 * x / z) * image_size, (0.45 - 0.7 * y / z) * image_size, z * depth]).T
    with pytest.raises(KinactError, match="screen coordinates"):
        write_and_read(tmp_path, LOGGERS[logger](create_recording(screen))[0])


def test_joints_option_names_unknown_order(tmp_path):
    order = [V2[index] for index in np.random.default_rng(0).permutation(25)]
    for joints in (order, UPPER_BODY):
        text = create_wide_logger(joints, prefix=format_milliseconds)(get_wave())[0]
        with pytest.raises(KinactError, match="--joints"):
            write_and_read(tmp_path, text)
        assert_same_motion(write_and_read(tmp_path, text, joints=",".join(joints)), get_wave(), joints)


def test_columns_option_selects_position_set(tmp_path):
    text = create_wide_logger(cell=lambda j, x, y, z, s: [x + 1, y, z, x, y, z])(get_wave())[0]
    with pytest.raises(KinactError, match="--columns"):
        write_and_read(tmp_path, text)
    assert_same_motion(write_and_read(tmp_path, text, columns="4:6"), get_wave())


def _format_two_people(prefix, prefix_titles=None):
    rows = [
        [*prefix(time, body), *points.ravel()]
        for time, body, points in zip(
            get_two_people().row_times, get_two_people().row_bodies, get_two_people().positions, strict=True
        )
    ]
    return format_table(
        [[*prefix_titles, *(name for joint in V2 for name in create_axis_titles()(joint))]]
        * bool(prefix_titles)
        + rows
        if prefix_titles
        else rows
    )


TWO_PERSON_LOGS = {
    "named ids": lambda: _format_two_people(lambda t, body: [t, body], ["Time", "Tracking ID"]),
    "words for ids": lambda: _format_two_people(lambda t, body: [t, "AB"[body % 2]], ["Time", "player"]),
    "bare ids": lambda: _format_two_people(lambda t, body: [round(t * 1000), body]),
    "bare indices": lambda: _format_two_people(lambda t, body: [round(t * 30), body % 2]),
    "rounded by a spreadsheet": lambda: _format_two_people(
        lambda t, body: [t, "7.20576E+16"], ["time", "body"]
    ),
    "neither ids nor time": lambda: _format_two_people(lambda t, body: []),
    "a time each": lambda: _format_two_people(
        lambda t, body: [t + (body - KINECT_ID) / 1000, body], ["time", "id"]
    ),
    "one after the other": lambda: "".join(
        sorted(
            _format_two_people(lambda t, body: [body, round(t * 1000)]).splitlines(True),
            key=lambda line: line[:17],
        )
    ),
    "side by side": lambda: format_table(get_two_people().positions.reshape(40, -1)),
    "side by side, named": lambda: format_table(
        [
            [f"body{n}_{name}" for n in (0, 1) for joint in V2 for name in create_axis_titles()(joint)],
            *get_two_people().positions.reshape(40, -1),
        ]
    ),
    "long form": lambda: format_table(
        [["frame", "body", "joint", "x", "y", "z"]]
        + [
            [row // 2, get_two_people().row_bodies[row], joint, *get_two_people().positions[row, index]]
            for row in range(80)
            for index, joint in enumerate(V2)
        ]
    ),
}


@pytest.mark.parametrize("variant", TWO_PERSON_LOGS)
def test_read_separates_two_people(tmp_path, variant):
    recording = write_and_read(tmp_path, TWO_PERSON_LOGS[variant]())
    assert_same_motion(recording, get_two_people())
    assert len(recording.bodies) == 2
    assert len(set(recording.row_bodies[::2])) == 1
    if variant in ("named ids", "bare ids", "long form"):
        assert recording.bodies == get_two_people().bodies


def format_timed_log(*times, prefix_titles="time"):
    column = iter(*times)
    return create_wide_logger(
        prefix_titles=[prefix_titles], name=create_axis_titles(), prefix=lambda t: [next(column)]
    )(get_wave())[0]


def test_time_starts_at_first_untracked_row(tmp_path):
    header, *rows = create_wide_logger(
        prefix_titles=["time"], name=create_axis_titles(), prefix=lambda t: format_seconds(t + 1)
    )(get_wave())[0].splitlines()
    for empty_cells in ("", ",0" * 75, "," * 75, ",NaN" * 75):
        recording = write_and_read(
            tmp_path, "\n".join([header, *(f"{n / 30}{empty_cells}" for n in range(30)), *rows])
        )
        assert len(recording) == 78
        assert recording.row_times[0] == pytest.approx(1)


def test_coarse_clock_is_interpolated(tmp_path):
    recording = write_and_read(tmp_path, format_timed_log(f"10:15:{(n + 4) // 12:02}" for n in range(48)))
    np.testing.assert_allclose(recording.times, np.arange(48) / 12, atol=1e-9)


def test_restarted_clock_is_joined(tmp_path):
    assert_same_motion(write_and_read(tmp_path, format_timed_log(n % 30 / 30 for n in range(48))), get_wave())


def test_reversed_rows_are_sorted(tmp_path):
    header, *rows = NAMED(get_wave())[0].splitlines()
    assert_same_motion(write_and_read(tmp_path, "\n".join([header, *rows[::-1]])), get_wave())


def test_ambiguous_time_unit_is_rejected(tmp_path):
    text = format_timed_log(n * 83_333 * 2 // 2 * 12 // 10 * 15 // 10 for n in range(48))  # 6.7 Hz or 67 Hz
    with pytest.raises(KinactError, match=r"(?s)microseconds or ticks.*--time-unit"):
        write_and_read(tmp_path, text)
    assert write_and_read(tmp_path, text, time_unit="ticks").duration == pytest.approx(47 * 0.015, rel=1e-3)


def test_constant_clock_requires_rate(tmp_path):
    text = format_timed_log(["6.38424E+17"] * 48)
    with pytest.raises(KinactError, match="--rate"):
        write_and_read(tmp_path, text)
    assert write_and_read(tmp_path, text, rate=15).duration == pytest.approx(47 / 15)


def replace_cell(text, line, column, cell):
    rows = [row.split(",") for row in text.splitlines()]
    rows[line - 1][column - 1 : column] = [] if cell is None else [cell]
    return format_table(rows)


@pytest.mark.parametrize("cell", ["", "NaN", "-\u221e", "n/a", "-1.#IND"])
def test_missing_value_affects_one_joint(tmp_path, cell):
    recording = write_and_read(tmp_path, replace_cell(NAMED(get_wave())[0], 7, 11, cell))
    assert np.argwhere(recording.states == NOT_TRACKED).tolist() == [[5, KINECT_V2.index("Head")]]


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        (11, "#VALUE!", r"line 7, column 11 \(Head_x\): '#VALUE!' is not a number"),
        (11, "(0.25)", "is not a number"),
        (11, None, "line 7: 75 cells where 76 were expected"),
        (11, "0,25", "line 7: 77 cells"),
        (1, "soon", "line 7, column 1 .* is not a time"),
    ],
)
def test_invalid_row_error_names_line(tmp_path, column, cell, message):
    with pytest.raises(KinactError, match=message):
        write_and_read(tmp_path, replace_cell(NAMED(get_wave())[0], 7, column, cell))


def test_missing_long_form_row_affects_one_joint(tmp_path):
    lines = LONG_FORM(get_wave())[0].splitlines()
    del lines[26]
    recording = write_and_read(tmp_path, "\n".join(lines))
    assert np.argwhere(recording.states == NOT_TRACKED).tolist() == [[1, 0]]
    assert len(recording) == 48


def _format_decimal_commas(scale, **style):
    return create_wide_logger(
        cell=lambda j, x, y, z, s: [loggers.use_decimal_commas(f"{v * scale:.2f}") for v in (x, y, z)],
        **style,
    )(get_wave())[0]


INVALID_LOGS = {
    "is empty": lambda: "\n\n",
    "no rows of numbers": lambda: "time,Head_x,Head_y,Head_z\n",
    "Nobody is tracked": lambda: format_table([[n, *[0] * 75] for n in range(40)]),
    "no z": lambda: create_wide_logger(name=create_axis_titles(axes="xy"), cell=lambda j, x, y, z, s: [x, y])(
        get_wave()
    )[0],
    "only rotations": lambda: create_wide_logger(name=create_axis_titles("{}_rot_{}"))(get_wave())[0],
    "no y column for Head": lambda: NAMED(get_wave())[0].replace("Head_y", "Hed_y"),
    "do not make a human body": lambda: NAMED(
        create_recording(np.random.default_rng(0).normal(size=(48, 25, 3)) ** 3)
    )[0],
    "Are they x, y, z positions": lambda: format_table(np.random.default_rng(0).normal(size=(60, 75))),
    "decimal commas between commas": lambda: _format_decimal_commas(1000, name=create_axis_titles()),
    "not UTF-8": lambda: NAMED(get_wave())[0].encode("utf-16"),
    "no skeletons": lambda: '{"name": "settings"}',
    "not valid JSON": lambda: LOGGERS["json frames"](get_wave())[0][:-900],
}


@pytest.mark.parametrize("cause", INVALID_LOGS)
def test_invalid_log_error_names_cause(tmp_path, cause):
    with pytest.raises(KinactError, match=cause):
        write_and_read(tmp_path, INVALID_LOGS[cause]())


def test_native_header_with_millimetres_is_calibrated(tmp_path):
    write_csv(create_recording(get_wave().positions[..., [0, 2, 1]] * 1000), tmp_path / "take.csv")
    assert_same_motion(read(tmp_path / "take.csv"), get_wave())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"units": "furlongs"}, "--units is 'furlongs'"),
        ({"rate": 0}, "--rate"),
        ({"up": "w"}, "--up"),
        ({"joints": "Head,Tail"}, "'Tail' is no joint"),
        ({"colour": 1}, "no reading option"),
        ({"clip": 1}, "takes no --clip"),
    ],
)
def test_invalid_option_error_names_option(tmp_path, options, message):
    with pytest.raises(KinactError, match=message):
        read(write_file(tmp_path, NAMED(get_wave())[0]), **options)


@pytest.mark.parametrize(("logger", "line"), [(LONG_FORM, "0,Head,0.1"), (NAMED, "0.0,0.1")])
def test_truncated_line_is_reported(tmp_path, logger, line):
    lines = logger(get_wave())[0].splitlines()
    lines[4] = line
    recording = write_and_read(tmp_path, "\n".join(lines))
    assert get_warnings(recording) == ["Warning: incomplete lines were dropped: 5."]
