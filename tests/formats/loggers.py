"""Loggers that format a recording in many layouts. Each returns the text and the joints that it wrote."""

import json
import re

import numpy as np

from kinact.skeleton import KINECT_V1, KINECT_V2
from kinact.skeleton.joint_orders import JOINT_ORDERS
from tests.formats.samples import KINECT_ID, format_table, select_joints

V1, V2 = KINECT_V1.joints, KINECT_V2.joints
UPPER_BODY = ("HandRight", "Head", "ShoulderLeft", "ShoulderRight", "ElbowRight", "ElbowLeft", "HandLeft")
STATES = ("NotTracked", "Inferred", "Tracked")
QUATERNION = (0.01, 0.98, 0.13, 0.04)  # a quaternion


def to_snake_case(joint):
    return re.sub(r"(?<=.)([A-Z])", r"_\1", joint).lower()


def move_side_first(joint):
    return re.sub(r"(.*)(Left|Right)", r"\2\1", joint)


def format_clock(time, start=12 * 3600 + 59 * 60 + 59.5, point=".", hours=24):
    total = round(1000 * (start + time))
    whole_seconds = f"{total // 3600000 % hours:02}:{total // 60000 % 60:02}:{total // 1000 % 60:02}"
    return f"{whole_seconds}{point}{total % 1000:03}"


def iter_frames(recording, joints):
    """Yield (time, [(joint, x, y, z, state)]) for each row."""
    states = recording.states[:, [recording.layout.index(joint) for joint in joints]].tolist()
    for time, points, tracking in zip(
        recording.row_times.tolist(), select_joints(recording, joints).tolist(), states, strict=True
    ):
        yield time, [(j, *p, s) for j, p, s in zip(joints, points, tracking, strict=True)]


def create_wide_logger(
    joints=V2,
    prefix_titles=None,
    name=None,
    prefix=lambda t: [],
    cell=lambda j, x, y, z, s: [x, y, z],
    suffix=(),
    sep=",",
    preamble="",
):
    def write(recording):
        header = (
            [[*(prefix_titles or []), *(title for joint in joints for title in name(joint))]] if name else []
        )
        rows = [
            [*prefix(time), *(value for point in points for value in cell(*point)), *suffix]
            for time, points in iter_frames(recording, joints)
        ]
        return preamble + format_table(header + rows, sep), joints

    return write


def create_long_logger(row, prefix_titles=None, joints=V2, sep=",", marker=None):
    def write(recording):
        rows = [prefix_titles] if prefix_titles else []
        for time, points in iter_frames(recording, joints):
            rows += [[marker(time)]] if marker else []
            rows += [row(time, *point) for point in points]
        return format_table(rows, sep), joints

    return write


def create_json_logger(frame, serialize=json.dumps, joints=V2):
    return lambda recording: (serialize([frame(*item) for item in iter_frames(recording, joints)]), joints)


def edit_output(write, edit):
    def rewrite(recording):
        text, joints = write(recording)
        return edit(text), joints

    return rewrite


def create_axis_titles(pattern="{}_{}", rename=str, axes="xyz"):
    return lambda joint: [pattern.format(rename(joint), axis) for axis in axes]


def format_seconds(time):
    return [round(time, 4)]


def format_milliseconds(time):
    return [round(1000 * time)]


def get_frame_number(time):
    return round(30 * time)


def use_decimal_commas(text):
    return text.replace(".", ",")


def _sort_by_joint(text):
    header, *rows = text.splitlines()
    return "\n".join([header, *sorted(rows, key=lambda row: row.split(",")[1])])


def _format_axis_blocks(recording):
    return format_table(np.transpose(recording.positions, (0, 2, 1)).reshape(len(recording), -1)), V2


NAMED = create_wide_logger(prefix_titles=["time"], name=create_axis_titles(), prefix=format_seconds)
LONG_FORM = create_long_logger(
    lambda t, j, x, y, z, s: [*format_milliseconds(t), j, x, y, z], ["Time", "JointType", "X", "Y", "Z"]
)
LOGGERS = {
    "named": NAMED,
    "joined names": create_wide_logger(
        prefix_titles=["TimeStamp", "TrackingID"],
        name=create_axis_titles("{}{}", axes="XYZ"),
        prefix=lambda t: [format_clock(t), KINECT_ID],
    ),
    "lower case": create_wide_logger(name=create_axis_titles("{}{}", str.lower)),
    "capitals": create_wide_logger(
        prefix_titles=["TIME"], name=create_axis_titles("{}.{}", str.upper, "XYZ"), prefix=format_milliseconds
    ),
    "axis first": create_wide_logger(
        name=lambda joint: [f"{axis} {to_snake_case(move_side_first(joint))}" for axis in "xyz"], sep="\t"
    ),
    "prefixed": create_wide_logger(
        prefix_titles=["userId", "utcMicrosecondsSinceEpoch"],
        name=create_axis_titles("joint{}{}", move_side_first, "XYZ"),
        prefix=lambda t: [1, 1636999999000000 + round(t * 1e6)],
        cell=lambda j, x, y, z, s: [round(1000 * v, 1) for v in (x, y, z)],
    ),
    "single letters": create_wide_logger(
        UPPER_BODY,
        name=create_axis_titles("{}_{}", lambda joint: re.sub(r"(.*)([LR])(eft|ight)", r"\2\1", joint)),
    ),
    "v1 names": create_wide_logger(
        V1,
        ["Frame"],
        create_axis_titles("JointType.{}.Position.{}", axes="XYZ"),
        lambda t: [get_frame_number(t) + 500],
    ),
    "a subset": create_wide_logger(UPPER_BODY, ["t"], create_axis_titles(), format_seconds),
    "three joints": create_wide_logger(
        ("Head", "HandLeft", "HandRight"), ["t"], create_axis_titles(), format_seconds
    ),
    "one joint": create_wide_logger(("HandRight",), ["time (ms)"], create_axis_titles(), format_milliseconds),
    "extra values": create_wide_logger(
        prefix_titles=["", "date", "ticks", "HandLeftState"],
        name=lambda j: [
            f"{j}_{v}"
            for v in ("rot_x", "rot_y", "rot_z", "rot_w", "x", "y", "z", "colorX", "colorY", "TrackingState")
        ],
        prefix=lambda t: [get_frame_number(t), "01/02/2024", 638424000000000000 + round(t * 1e7), "Open"],
        cell=lambda j, x, y, z, s: [
            *QUATERNION,
            x,
            y,
            z,
            round(900 + 400 * x),
            round(500 - 400 * y),
            STATES[s],
        ],
    ),
    "two header rows": create_wide_logger(
        name=lambda joint: "XYZ", suffix=[""], sep=";", preamble="".join(f"{joint};;;" for joint in V2) + "\n"
    ),
    "names in the preamble": create_wide_logger(UPPER_BODY, preamble=",".join(UPPER_BODY) + "\n"),
    "numbered": create_wide_logger(
        prefix_titles=["frame"],
        name=lambda j: [f"{axis}{V2.index(j)}" for axis in "xyz"],
        prefix=lambda t: [get_frame_number(t)],
    ),
    "numbered subset": create_wide_logger(
        V2[2:12], name=lambda j: [f"joint_{V2.index(j)}_{axis}" for axis in "xyz"]
    ),
    "foreign names": create_wide_logger(
        V1, ["Tiempo"], lambda j: [f"{j[::-1].lower()}_{axis}" for axis in "xyz"], format_milliseconds
    ),
    "counted header": create_wide_logger(
        preamble=format_table([["", *range(75)]]), prefix=lambda t: [get_frame_number(t)]
    ),
    "numpy": create_wide_logger(
        name=create_axis_titles(),
        cell=lambda j, x, y, z, s: [f"{v:.18e}" for v in (x, y, z)],
        sep=" ",
        preamble="# ",
    ),
    "bare": create_wide_logger(),
    "bare, labelled": create_wide_logger(prefix=lambda t: ["wave", 3], suffix=["right", 1]),
    "bare with states": create_wide_logger(
        prefix=lambda t: [89810293609 + round(t * 1e7)], cell=lambda j, *v: v, suffix=[""]
    ),
    "bare with an index": create_wide_logger(
        V1, prefix=format_milliseconds, cell=lambda j, x, y, z, s: [V1.index(j), x, y, z], sep="  "
    ),
    "bare with quaternions": create_wide_logger(
        prefix=format_seconds, cell=lambda j, x, y, z, s: [*QUATERNION, x, y, z, s], sep="|"
    ),
    "bare with a date": create_wide_logger(
        prefix=lambda t: ["2024-02-01", format_clock(t, 86399.5)], sep=" "
    ),
    "bare millimetres": create_wide_logger(
        prefix=format_milliseconds, cell=lambda j, x, y, z, s: [round(1000 * v) for v in (x, y, z)]
    ),
    "every x first": _format_axis_blocks,
    "names in the row": create_wide_logger(
        prefix=lambda t: [51615 + get_frame_number(t), 3],
        cell=lambda j, x, y, z, s: [f"({j}", STATES[s], x, y, z, 250 + x, f"{200 - y})"],
    ),
    "cells with spaces": create_wide_logger(name=lambda j: [j], cell=lambda j, x, y, z, s: [f"{x} {y} {z}"]),
    "quoted tuples": create_wide_logger(
        prefix_titles=["time"],
        name=lambda j: [j],
        prefix=format_seconds,
        cell=lambda j, x, y, z, s: [f'"({x}, {y}, {z})"'],
    ),
    "unquoted tuples": create_wide_logger(
        prefix_titles=["time"],
        name=lambda j: [j],
        prefix=format_seconds,
        cell=lambda j, x, y, z, s: [f"[{x}, {y}, {z}]"],
    ),
    "commas within semicolons": create_wide_logger(
        prefix=format_milliseconds, cell=lambda j, x, y, z, s: [f"{x},{y},{z}"], sep=";"
    ),
    "semicolons within commas": create_wide_logger(
        name=lambda j: [j], cell=lambda j, x, y, z, s: [f"{x};{y};{z}"]
    ),
    "decimal commas and spaces": edit_output(
        create_wide_logger(prefix=format_seconds, sep=" "), use_decimal_commas
    ),
    "decimal commas and tabs": edit_output(
        create_wide_logger(
            prefix_titles=["Zeit"], name=create_axis_titles(), prefix=lambda t: [format_clock(t)], sep="\t"
        ),
        use_decimal_commas,
    ),
    "decimal commas in quotes": create_wide_logger(
        name=create_axis_titles(),
        cell=lambda j, x, y, z, s: [use_decimal_commas(f'"{v}"') for v in (x, y, z)],
    ),
    "commas between commas": create_wide_logger(
        prefix_titles=["ms"],
        name=create_axis_titles(),
        prefix=format_milliseconds,
        cell=lambda j, x, y, z, s: [use_decimal_commas(f"{v:.5f}") for v in (x, y, z)],
    ),
    "twelve-hour clock": create_wide_logger(
        prefix_titles=["Time"],
        name=create_axis_titles(),
        prefix=lambda t: [format_clock(t, 43199.5, ":", 12)],
    ),
    "clock with dashes": create_wide_logger(
        prefix=lambda t: ["2024-02-01_" + format_clock(t, point="-").replace(":", "-")]
    ),
    "minutes and seconds": create_wide_logger(
        prefix_titles=["Time"], name=create_axis_titles(), prefix=lambda t: [format_clock(t, 3599.5)[3:]]
    ),
    "time above each row": create_wide_logger(prefix=lambda t: [f"Time: {round(1000 * t)}\n0"]),
    "long form": LONG_FORM,
    "long form, sorted by joint": edit_output(LONG_FORM, _sort_by_joint),
    "long form, numbered": create_long_logger(
        lambda t, j, x, y, z, s: [round(t * 1e7), V2.index(j), x, y, z, *QUATERNION, s],
        [
            "# Timestamp",
            "JointID",
            *(
                f"{kind}.{axis}"
                for kind, axes in (("Position", "XYZ"), ("Orientation", "XYZW"))
                for axis in axes
            ),
            "State",
        ],
        sep=", ",
    ),
    "long form, numbered, bare": create_long_logger(
        lambda t, j, x, y, z, s: [*format_seconds(t), V1.index(j) + 1, x, y, z], joints=V1, sep=";"
    ),
    "long form, named, bare": create_long_logger(
        lambda t, j, x, y, z, s: [j, STATES[s], x, y, z, 250 + 90 * x, 200 - 90 * y]
    ),
    "long form, a time each": create_long_logger(
        lambda t, j, x, y, z, s: [round(t + V2.index(j) / 1e5, 6), j, x, y, z], joints=UPPER_BODY
    ),
    "long form, unnamed": create_long_logger(lambda t, j, x, y, z, s: [x, y, z], sep=" "),
    "long form, under markers": create_long_logger(
        lambda t, j, x, y, z, s: [j, x, y, z], sep="\t", marker=lambda t: f"Timestamp: {round(1000 * t)}"
    ),
    "long form, as printed": create_long_logger(
        lambda t, j, x, y, z, s: [f"{j}:", f"X={x}", f"Y={y}", f"Z={z}"],
        sep=" ",
        marker=lambda t: f"--- Frame {get_frame_number(t)}",
    ),
    "long form, as labelled": create_long_logger(
        lambda t, j, x, y, z, s: [f"Joint: {j}", f"X: {x}", f"Y: {y}", f"Z: {z}"], sep=", "
    ),
    "json bodies": create_json_logger(
        lambda t, points: {
            "bodyIndex": 0,
            "trackingId": str(KINECT_ID),
            "joints": [
                {"depthX": 0.4, "depthY": 0.6, "cameraX": x, "cameraY": y, "cameraZ": z, "orientationW": 1}
                for _, x, y, z, _ in points
            ],
            "record_startime": 1518026639637,
            "record_timestamp": round(1000 * t),
        }
    ),
    "json frames": create_json_logger(
        lambda t, points: {
            "timestamp": t,
            "floor": {"x": 0, "y": 1, "z": 0, "w": 1},
            "bodies": [
                {"id": 0, "tracked": False},
                {
                    "id": 4,
                    "joints": {
                        j: {"position": {"X": x, "Y": y, "Z": z}, "state": STATES[s]}
                        for j, x, y, z, s in points
                    },
                },
            ],
        },
        lambda rows: json.dumps({"sensor": "v2", "frames": rows}, indent=1),
    ),
    "json lines": create_json_logger(
        lambda t, points: {
            "t": t,
            "joints": [{"name": to_snake_case(j), "pos": [x, y, z]} for j, x, y, z, _ in points],
        },
        lambda rows: "\n".join(map(json.dumps, rows)),
        UPPER_BODY,
    ),
    "json arrays": create_json_logger(lambda t, points: [point[1:4] for point in points]),
    "json flat": create_json_logger(
        lambda t, points: (
            {"time": t} | {f"{p[0]}_{axis}": p[n] for p in points for n, axis in enumerate("xyz", 1)}
        )
    ),
    "json by time": create_json_logger(
        lambda t, points: (round(1000 * t), {j: [x, y, z] for j, x, y, z, _ in points}),
        lambda rows: json.dumps(dict(rows)),
    ),
    "json long form": create_json_logger(
        lambda t, points: [{"time": t, "joint": j, "x": x, "y": y, "z": z} for j, x, y, z, _ in points],
        lambda rows: json.dumps([point for row in rows for point in row]),
    ),
    "json unclosed list": create_json_logger(
        lambda t, points: {"time": t, **{j: {"x": x, "y": y, "z": z} for j, x, y, z, _ in points}},
        lambda rows: "[" + "".join(json.dumps(row) + ",\n" for row in rows),
    ),
    **{
        f"bare {title}": create_wide_logger(order)
        for title, order in JOINT_ORDERS.items()
        if all(j in KINECT_V2 for j in order)
    },
}
