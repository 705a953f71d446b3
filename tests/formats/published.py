"""Writers of each known format. Each returns texts by file name, with the file to read first."""

import json
import re
from itertools import chain

import numpy as np

from kinact.skeleton import FIFTEEN_JOINTS, KINECT_V1, KINECT_V2
from kinact.skeleton.joint_orders import AZURE_ORDER, JOINT_ORDERS, MSR_ACTION3D_ORDER
from tests.formats.samples import KINECT_ID, format_table, select_joints, write_file

START_MICROSECONDS = 2_000_000


def format_msrc12(recording):
    rows = [
        [START_MICROSECONDS + round(time * 1e6), *np.c_[points, np.ones(20)].ravel()]
        for time, points in zip(recording.times, select_joints(recording, KINECT_V1.joints), strict=True)
    ]
    tick = round((START_MICROSECONDS + 1e6) * 49.875)
    return {
        "P1_1_2_p06.csv": format_table(rows, " "),
        "P1_1_2_p06.tagstream": f"XQPCTick;Tag\n{tick};G2  duck\n",
    }


def format_action3d(recording):
    points = select_joints(recording, MSR_ACTION3D_ORDER).reshape(-1, 3)
    return {"a01_s02_e03_skeleton3D.txt": format_table(np.c_[points, np.ones(len(points))], " ")}


def format_utkinect(recording):
    rows = (
        [100 + row, *points.ravel()] for row, points in enumerate(select_joints(recording, KINECT_V1.joints))
    )
    labels = "s01_e01\nwalk: NaN NaN\nwaveHands: 106 130\n"
    return {"joints_s01_e01.txt": format_table(rows, "  "), "actionLabel.txt": labels}


def format_florence3d(recording):
    points = (1000 * select_joints(recording, FIFTEEN_JOINTS.joints)).round(1)
    rows = ([1, 4, 1, *frame.ravel()] for frame in points)
    return {"Florence_dataset_WorldCoordinates.txt": format_table(rows, " ")}


def format_ntu(recording, name="S001C002P003R001A023.skeleton"):
    """Format the performer next to a motionless false detection."""
    lines = [[len(recording)]]
    for points in recording.positions:
        lines.append([2])
        for body, skeleton in enumerate((recording.positions[0] + (1, 0, 1), points)):
            lines += [[KINECT_ID + body, 0, 1, 1, 0, 0, 0, 0.1, 0.1, 2], [25]]
            lines += [[*joint, 270, 190, 1000, 500, 1, 0, 0, 0, 2] for joint in skeleton.round(4)]
    return {name: format_table(lines, " ").replace("\n", "\r\n")}


def format_azure(recording):
    joints = [joint if joint in KINECT_V2 else "Head" for joint in AZURE_ORDER]
    points = (select_joints(recording, joints) * (-1000, -1000, 1000)).round(1).tolist()
    frames = [
        {"timestamp_usec": round(time * 1e6), "bodies": [{"body_id": 1, "joint_positions": skeleton}]}
        for time, skeleton in zip(recording.times, points, strict=True)
    ]
    return {"azure.json": json.dumps({"k4abt_sdk_version": "1.1", "frames": frames})}


def format_chain(names, offsets):
    if not names:
        return "End Site\n{\nOFFSET 0 -5 0\n}\n"
    inner = format_chain(names[1:], offsets[1:])
    return f"JOINT {names[0]}\n{{\nOFFSET {offsets[0]}\nCHANNELS 3 Zrotation Xrotation Yrotation\n{inner}}}\n"


def format_bvh(_=None):
    """In centimetres. In the second frame, the hanging left arm is raised sideways."""
    limbs = format_chain(["Head"], ["0 74 0"])
    for side, x in (("Left", 1), ("Right", -1)):
        arm, leg = ("Arm", "ForeArm", "Hand"), ("UpLeg", "Leg", "Foot")
        limbs += format_chain([side + bone for bone in arm], [f"{18 * x} 48 0", "0 -27 0", "0 -28 0"])
        limbs += format_chain([side + bone for bone in leg], [f"{9 * x} 0 0", "0 -42 0", "0 -38 0"])
    frames = np.zeros((2, 3 + 13 * 3))
    frames[:, 1], frames[1, 6] = 90, 90
    root = f"ROOT Hips\n{{\nOFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition\n{limbs}}}\n"
    return {"arm.bvh": f"HIERARCHY\n{root}MOTION\nFrames: 2\nFrame Time: 0.04\n{format_table(frames, ' ')}"}


def format_amc(_=None):
    """Format a clavicle and a humerus of ten inches each. The second frame raises the humerus."""
    bones = "".join(
        f"begin\nname {name}\ndirection 1 0 0\nlength 10\naxis 0 0 0 XYZ\n{dof}end\n"
        for name, dof in (("lclavicle", ""), ("lhumerus", "dof rz\n"))
    )
    skeleton = (
        ":units\nlength 1\nangle deg\n:root\norder TX TY TZ RX RY RZ\naxis XYZ\norientation 0 0 0\n"
        f":bonedata\n{bones}:hierarchy\nbegin\nroot lclavicle\nlclavicle lhumerus\nend\n"
    )
    frames = "".join(f"{n}\nroot 0 40 0 0 0 0\nlhumerus {angle}\n" for n, angle in ((1, 0), (2, 90)))
    return {"07_01.amc": f":FULLY-SPECIFIED\n:DEGREES\n{frames}", "07.asf": skeleton}


def select_with_substitutes(recording, joints):
    """Return positions for `joints`, with nearby points for those that Kinect does not have."""
    face = {"Nose": (0, -0.03, -0.1), "EarLeft": (-0.07, 0, 0), "EarRight": (0.07, 0, 0)}
    offsets = np.array([face.get(joint, (0, 0, 0)) for joint in joints])
    return select_joints(recording, [joint if joint in KINECT_V2 else "Head" for joint in joints]) + offsets


def format_zed(recording, joint_count=34, axes=((1, 0, 0), (0, 1, 0), (0, 0, 1)), to_point=list):
    """Format in the SDK's RIGHT_HANDED_Y_UP system, or in the one that `axes` maps it to."""
    points = (
        select_with_substitutes(recording, JOINT_ORDERS[f"zed-{joint_count}"])
        * (-1, 1, -1)
        @ np.transpose(axes)
    )
    frames = {}
    for time, keypoints in zip(recording.times.tolist(), points.round(4).tolist(), strict=True):
        nanoseconds = 1_763_738_309_320_044_000 + round(time * 1e9)
        body = {
            "id": 3,
            "tracking_state": "OK",
            "bounding_box": [[0.1, 0.2, 0.3]] * 8,
            "velocity": [np.nan] * 3,
        }
        body["keypoint"] = list(map(to_point, keypoints))
        frames[nanoseconds // 10**6] = {"is_new": True, "timestamp": nanoseconds, "body_list": [body]}
    return {"bodies.json": json.dumps(frames)}


def format_markers(markers, times, units="m"):
    """Format a TRC file from positions in Kinect's axes by marker name. The performer faces +x."""
    scale = {"m": 1, "mm": 1000}[units]
    points = ((np.stack(list(markers.values()), axis=1) - (0, -1, 2)) * (1, 1, -1))[..., ::-1] * scale
    header = [
        ["PathFileType", 4, "(X/Y/Z)", "trial.trc"],
        ["DataRate", "CameraRate", "NumFrames", "NumMarkers", "Units"],
        [30, 30, len(times), len(markers), units],
        ["Frame#", "Time", *(cell for name in markers for cell in (name, "", ""))],
        ["", "", *(f"{axis}{index + 1}" for index in range(len(markers)) for axis in "XYZ")],
        [],
    ]
    rows = [
        [index + 1, round(time, 5), *points[index].ravel().round(5), ""] for index, time in enumerate(times)
    ]
    return {"trial.trc": format_table(header + rows, "\t")}


def format_trc(recording):
    joints = [joint for joint in FIFTEEN_JOINTS.joints if joint != "SpineMid"]
    names = [re.sub(r"(.*)([LR])(eft|ight)", r"\2\1", joint) for joint in joints]
    return format_markers(
        dict(zip(names, select_joints(recording, joints).swapaxes(0, 1), strict=True)), recording.times
    )


def format_cad60(recording):
    rows = []
    for number, points in enumerate(
        (1000 * select_joints(recording, JOINT_ORDERS["cad-60"])).round(1).tolist(), 1
    ):
        cells = [[*np.eye(3).ravel(), 1] * (index < 11) + [*point, 1] for index, point in enumerate(points)]
        rows.append([number, *chain.from_iterable(cells), ""])
    return {"0512164529.txt": format_table(rows) + "END"}


def format_nuitrack(recording):
    """With Nuitrack's mirror setting off, a facing person's left side has the larger x."""
    names = {
        "SpineBase": "WAIST",
        "SpineMid": "TORSO",
        "ClavicleLeft": "LEFT_COLLAR",
        "ClavicleRight": "RIGHT_COLLAR",
    }
    joints = JOINT_ORDERS["nuitrack-20"]
    titles = [names.get(joint) or re.sub(r"(.*)(Left|Right)", r"\2_\1", joint).upper() for joint in joints]
    header = [
        "timestamp",
        "serial",
        "id",
        *(f"JOINT_{title}.{a}" for title in titles for a in ("x", "y", "z", "rot")),
    ]
    points = (select_with_substitutes(recording, joints) * (-1, 1, 1)).round(4)
    rows = [
        [1715151474879921 + round(time * 1e6), "AS3M", 1, *np.c_[frame, np.full(20, 170.5)].ravel()]
        for time, frame in zip(recording.times, points, strict=True)
    ]
    return {"SkeletonData.csv": format_table([header, *rows])}


def format_openpose(recording):
    points = (select_with_substitutes(recording, JOINT_ORDERS["openpose"]) * (-1, -1, 1)).round(4)
    people = ({"pose_keypoints_3d": np.c_[frame, np.ones(25)].ravel().tolist()} for frame in points)
    return {
        "keypoints.json": "\n".join(json.dumps({"version": 1.3, "people": [person]}) for person in people)
    }


DATASET_WRITERS = (format_msrc12, format_action3d, format_utkinect, format_florence3d)
SENSOR_WRITERS = (
    *DATASET_WRITERS,
    format_ntu,
    format_azure,
    format_zed,
    format_trc,
    format_cad60,
    format_nuitrack,
    format_openpose,
)
WRITERS = (*SENSOR_WRITERS, format_bvh, format_amc)


def write_files(directory, files):
    paths = [write_file(directory, text, name) for name, text in files.items()]
    return paths[0]
