"""Files of ZED, OpenSim, Pose2Sim, Nuitrack, ROS, MediaPipe, OpenPose and motion-capture rigs."""

import json
from dataclasses import replace

import numpy as np
import pytest

from kinact import KinactError, read
from kinact.formats import get_warnings
from kinact.formats.readers.ntu import is_ntu_120
from kinact.skeleton import FIFTEEN_JOINTS, NOT_TRACKED
from kinact.skeleton.joint_orders import JOINT_ORDERS
from tests.formats import published
from tests.formats.loggers import LONG_FORM, NAMED
from tests.formats.published import format_chain, format_markers, select_with_substitutes, write_files
from tests.formats.samples import assert_same_motion, format_table, get_wave, select_joints, write_and_read

LIMB_JOINTS = FIFTEEN_JOINTS.joints[3:]
ZED_AXES = {
    "IMAGE": [(1000, 0, 0), (0, -1000, 0), (0, 0, -1000)],
    "FOOT": [(1 / 0.3048, 0, 0), (0, 1 / 0.3048, 0), (0, 0, 1 / 0.3048)],
    "LEFT_HANDED_Y_UP": [(1, 0, 0), (0, 1, 0), (0, 0, -1)],
    "RIGHT_HANDED_Y_UP": [(1, 0, 0), (0, 1, 0), (0, 0, 1)],
    "RIGHT_HANDED_Z_UP": [(1, 0, 0), (0, 0, -1), (0, 1, 0)],
    "LEFT_HANDED_Z_UP": [(0, 0, -100), (100, 0, 0), (0, 100, 0)],
    "RIGHT_HANDED_Z_UP_X_FWD": [(0, 0, -1), (-1, 0, 0), (0, 1, 0)],
}


def assert_same_pose(actual, joints=LIMB_JOINTS):
    """Compare with the wave, ignoring a constant translation."""
    differences = select_joints(actual, joints) - select_joints(get_wave(), joints)
    np.testing.assert_allclose(differences - differences[0, 0], 0, atol=1e-3)
    np.testing.assert_allclose(actual.times, get_wave().times, atol=1e-3)


@pytest.mark.parametrize("axes", ZED_AXES)
@pytest.mark.parametrize("joint_count", [18, 34, 38])
def test_zed_reads_each_body_format_and_coordinate_system(tmp_path, axes, joint_count):
    to_point = (lambda point: dict(zip("xyz", point, strict=True))) if joint_count == 38 else list
    recording = read(
        write_files(tmp_path, published.format_zed(get_wave(), joint_count, ZED_AXES[axes], to_point))
    )
    assert (len(recording.layout), recording.bodies) == (joint_count, (3,))
    assert_same_motion(recording, get_wave(), LIMB_JOINTS)


def test_trc_reads_joint_centres_and_occlusions(tmp_path):
    lines = published.format_trc(get_wave())["trial.trc"].splitlines()
    assert_same_pose(write_and_read(tmp_path, "\n".join(lines) + "\n"))
    cells = lines[10].split("\t")
    lines[10] = "\t".join([*cells[:2], "", "", "", *cells[5:-4]])
    recording = write_and_read(tmp_path, "\n".join(lines[:-1]) + "\n")
    assert np.argwhere(recording.states == NOT_TRACKED).tolist() == [[4, 0], [4, 13]]
    assert get_warnings(recording) == ["Warning: the header states 48 frames, but the file has 47."]


@pytest.mark.parametrize(
    "names",
    [
        "{}SHO {}ELB {}WRA+{}WRB {}ASI+{}PSI {}KNE {}ANK {}THI",
        "{}.Acromium {}.Elbow {}.Wrist.Med+{}.Wrist.Lat {}.ASIS "
        "{}.Knee.Lat+{}.Knee.Med {}.Ankle.Lat {}.Thigh.Upper",
        "{}ACR {}LEL+{}MEL {}FAradius+{}FAulna {}HJC {}LFC+{}MFC {}LMAL+{}MMAL {}TH1",
        "{}_shoulder_study {}_lelbow_study+{}_melbow_study {}_lwrist_study+{}_mwrist_study {}HJC_study "
        "{}_knee_study+{}_mknee_study {}_ankle_study+{}_mankle_study {}_thigh1_study",
    ],
    ids=["Plug-in Gait", "gait2392", "Rajagopal", "OpenCap"],
)
def test_trc_estimates_joints_from_surface_markers(tmp_path, names):
    markers = {}
    for side in ("Left", "Right"):
        joints = [joint + side for joint in ("Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle", "Knee")]
        for group, points in zip(
            names.split(), select_joints(get_wave(), joints).swapaxes(0, 1), strict=True
        ):
            for name, offset in zip(group.split("+"), (0.03, -0.03) if "+" in group else (0,), strict=True):
                markers[name.format(side[0])] = points + np.array([offset, 0, 0])
    assert_same_pose(read(write_files(tmp_path, format_markers(markers, get_wave().times, "mm"))))


def test_trc_unknown_markers_are_named_by_option(tmp_path):
    markers = {f"M{index}": select_joints(get_wave(), [j])[:, 0] for index, j in enumerate(LIMB_JOINTS)}
    path = write_files(tmp_path, format_markers(markers, get_wave().times))
    with pytest.raises(KinactError, match="--joints NAMES"):
        read(path)
    assert_same_pose(read(path, joints=LIMB_JOINTS))


def test_nuitrack_handedness_ignores_limbs_behind_body(tmp_path):
    reflected = replace(get_wave(), positions=get_wave().positions * (1, 1, -1) + (0, 0, 5))
    assert_same_motion(
        read(write_files(tmp_path, published.format_nuitrack(reflected))), reflected, LIMB_JOINTS
    )


def test_rostopic_marker_array_is_read(tmp_path):
    fields = ("header.stamp", "id", *(f"{kind}.{a}" for kind in ("pose.position", "scale") for a in "xyz"))
    header = ["%time", *(f"field.markers{index}.{field}" for index in range(32) for field in fields)]
    points = select_with_substitutes(get_wave(), JOINT_ORDERS["azure"]) * (-1, -1, 1)
    rows = []
    for time, frame in zip(1_622_211_853 * 10**9 + (get_wave().times * 1e9).astype(int), points, strict=True):
        rows.append(
            [time, *(v for j, point in enumerate(frame) for v in (time, 100 + j, *point, 0.05, 0.05, 0.05))]
        )
    assert_same_motion(write_and_read(tmp_path, format_table([header, *rows])), get_wave(), LIMB_JOINTS)


def format_landmarks(points):
    rows = ([frame, index, *point] for frame, body in enumerate(points) for index, point in enumerate(body))
    return format_table([["frame", "landmark", "x", "y", "z"], *rows])


def test_mediapipe_world_landmarks_are_read_and_pixels_rejected(tmp_path):
    joints = JOINT_ORDERS["mediapipe"]
    points = select_with_substitutes(get_wave(), joints) - get_wave().positions[0, 0]
    assert_same_pose(write_and_read(tmp_path, format_landmarks(points * (-1, -1, 1))))
    for scale in ((100, 100, 100), (300, -300, 900)):
        with pytest.raises(KinactError, match="pixels"):
            write_and_read(tmp_path, format_landmarks(points * scale + (400, 400, 0)))


def test_openpose_2d_is_rejected(tmp_path):
    person = {"pose_keypoints_2d": [400.5, 100.5, 0.9] * 25, "pose_keypoints_3d": []}
    with pytest.raises(KinactError, match="2-D"):
        write_and_read(tmp_path, json.dumps({"version": 1.3, "people": [person]}))


RIGS = {  # root, pelvis, neck and head; then the clavicle and arm; then the leg
    "Mixamo": (
        "Armature m:Hips m:Neck m:Head",
        "m:{side}Shoulder m:{side}Arm m:{side}ForeArm m:{side}Hand",
        "m:{side}UpLeg m:{side}Leg m:{side}Foot",
    ),
    "Unreal": (
        "root pelvis neck_01 head",
        "clavicle_{s} upperarm_{s} lowerarm_{s} hand_{s}",
        "thigh_{s} calf_{s} foot_{s}",
    ),
    "Character Creator": (
        "RL_BoneRoot CC_Base_Hip CC_Base_NeckTwist01 CC_Base_Head",
        "CC_Base_{S}_Clavicle CC_Base_{S}_Upperarm CC_Base_{S}_Forearm CC_Base_{S}_Hand",
        "CC_Base_{S}_Thigh CC_Base_{S}_Calf CC_Base_{S}_Foot",
    ),
    "Rigify": (
        "root spine spine.004 spine.006",
        "shoulder.{S} upper_arm.{S} forearm.{S} hand.{S}",
        "thigh.{S} shin.{S} foot.{S}",
    ),
    "Xsens": (
        "Reference Hips Neck Head",
        "{side}Collar {side}Shoulder {side}Elbow {side}Wrist",
        "{side}Hip {side}Knee {side}Ankle",
    ),
    "Daz": (
        "Genesis hip neckLower head",
        "{s}Collar {s}ShldrBend {s}ForearmBend {s}Hand",
        "{s}ThighBend {s}Shin {s}Foot",
    ),
    "OptiTrack": ("Root Hip Neck Head", "{S}Shoulder {S}UArm {S}FArm {S}Hand", "{S}Thigh {S}Shin {S}Foot"),
    "mocopi": (
        "origin root neck_1 head",
        "{s}_shoulder {s}_up_arm {s}_low_arm {s}_hand",
        "{s}_up_leg {s}_low_leg {s}_foot",
    ),
}


@pytest.mark.parametrize("rig", RIGS)
def test_bvh_identifies_joints_under_floor_root(tmp_path, rig):
    spine, arm, leg = RIGS[rig]
    root, pelvis, *head = spine.split()
    limbs = format_chain(head, ["0 54 0", "0 18 0"])
    for side, x in (("Left", 1), ("Right", -1)):
        names = {"side": side, "S": side[0], "s": side[0].lower()}
        limbs += format_chain(
            arm.format(**names).split(), [f"{3 * x} 48 0", f"{15 * x} 0 0", "0 -27 0", "0 -28 0"]
        )
        limbs += format_chain(leg.format(**names).split(), [f"{9 * x} 0 0", "0 -42 0", "0 -38 0"])
    hierarchy = f"ROOT {root}\n{{\nOFFSET 0 0 0\nJOINT {pelvis}\n{{\nOFFSET 0 90 0\n{limbs}}}\n}}\n"
    recording = write_and_read(
        tmp_path, f"HIERARCHY\n{hierarchy}MOTION\nFrames: 1\nFrame Time: 0.04\n{'0 ' * 48}"
    )
    joints = (
        "SpineBase",
        "Head",
        "ShoulderLeft",
        "ElbowRight",
        "WristLeft",
        "HipRight",
        "KneeLeft",
        "AnkleLeft",
    )
    expected = [(0, 90), (0, 162), (-18, 138), (18, 111), (-18, 83), (9, 90), (-9, 48), (-9, 10)]
    np.testing.assert_allclose(
        100 * select_joints(recording, joints)[0, :, :2] + (0, 100), expected, atol=1e-6
    )


@pytest.mark.parametrize(
    ("motion_name", "skeleton_name", "header", "rate"),
    [
        ("07_01.amc", "07.asf", "", 120),
        *((f"{subject}_01.amc", f"{subject}.asf", "", 60) for subject in (60, 61, 75, 87, 88, 89)),
        ("75_01.amc", "75.asf", ":SAMPLES-PER-SECOND 25\n", 25),
        ("HDM_bd_01-01_01_120.amc", "HDM_bd.asf", "", 120),
    ],
)
def test_amc_finds_rate_and_skeleton(tmp_path, motion_name, skeleton_name, header, rate):
    motion, skeleton = published.format_amc().values()
    files = {motion_name: header + motion, skeleton_name: skeleton, "HDM_bk.asf": "another subject"}
    assert read(write_files(tmp_path, files)).duration == pytest.approx(1 / rate)


def test_is_ntu_120():
    assert not is_ntu_120(["S017C003P020R002A060"])
    assert is_ntu_120(["S017C003P020R002A060", "S018C001P008R001A061"])


@pytest.mark.parametrize(
    ("joint", "typo"),
    [("SpineBase", "SpineBse"), ("HipLeft", "HipLetf"), ("SpineMid", "SpineMd"), ("Head", "Haed")],
)
def test_long_form_drops_only_misspelt_row(tmp_path, joint, typo):
    recording = write_and_read(tmp_path, LONG_FORM(get_wave())[0].replace(joint, typo, 1))
    expected = get_wave().positions.copy()
    expected[0, get_wave().layout.index(joint)] = 0
    np.testing.assert_array_equal(recording.positions, expected)
    assert get_warnings(recording) == [f"Warning: rows with unknown joints were dropped: '{typo}' (1)."]


def test_long_form_merges_synonyms(tmp_path):
    assert_same_motion(
        write_and_read(tmp_path, LONG_FORM(get_wave())[0].replace("SpineBase", "pelvis", 3)), get_wave()
    )


def test_long_form_misspelling_does_not_replace_another_joint(tmp_path):
    lines = LONG_FORM(get_wave())[0].replace("HipLeft", "HipLetf").splitlines()
    recording = write_and_read(tmp_path, "\n".join(line for line in lines if "SpineBase" not in line))
    assert "SpineBase" not in recording.layout
    assert "'HipLetf' (48)" in get_warnings(recording)[0]


def test_wide_form_warns_of_misspelt_joint(tmp_path):
    recording = write_and_read(tmp_path, NAMED(get_wave())[0].replace("ElbowLeft", "ElbwLeft"))
    assert get_warnings(recording) == ["Warning: unknown joints were dropped: 'ElbwLeft_x' (ElbowLeft?)."]


@pytest.mark.parametrize(
    ("name", "frame_count", "duration", "joint_count", "top", "bottom", "height"),
    [
        ("floor-root.bvh", 40, 1.3, 22, "Head", "Ankle", 1.29),
        ("ros-sec-nsec.csv", 150, 4.95, 20, "Head", "Ankle", 1.53),
        ("zed-bodies.json", 20, 2.2, 18, "Nose", "Ankle", 1.42),
        ("hip-centred.csv", 48, 47 / 30, 14, "Head", "SpineBase", 0.60),
        ("opensim.trc", 25, 0.4, 21, "Head", "Ankle", 1.64),
        ("cad60-layout.txt", 65, 64 / 30, 15, "Head", "Foot", 1.46),
    ],
)
def test_real_files_of_other_tools(data, name, frame_count, duration, joint_count, top, bottom, height):
    recording = read(data / "reported" / name)
    assert (len(recording), len(recording.layout), len(recording.bodies)) == (frame_count, joint_count, 1)
    assert recording.duration == pytest.approx(duration, abs=0.01)
    bottoms = [joint for joint in (bottom, f"{bottom}Left", f"{bottom}Right") if joint in recording.layout]
    heights = select_joints(recording, [top, *bottoms])[..., 1]
    assert np.median(heights[:, 0] - heights[:, 1:].mean(axis=1)) == pytest.approx(height, abs=0.02)
    assert np.median(recording.positions[..., 2]) > 1


@pytest.mark.parametrize("name", ["mediapipe-pixels.csv", "openpose-frame.json"])
def test_real_pixel_files_are_rejected(data, name):
    with pytest.raises(KinactError, match="2-D positions in pixels"):
        read(data / "reported" / name)


def test_zed_error_names_missing_key(tmp_path):
    text = published.format_zed(get_wave())["bodies.json"].replace('"keypoint"', '"keypoint_2d"')
    with pytest.raises(KinactError, match="'keypoint' is missing"):
        write_and_read(tmp_path, text)


def test_headerless_nuitrack_with_unused_joints_is_identified(data, tmp_path):
    source = read(data / "msrc12" / "P1_1_4_p19.csv").between(4, 9)
    substitutes = {"Neck": "ShoulderCenter", "SpineMid": "Spine", "SpineBase": "HipCenter"}
    positions = np.zeros((len(source), 24, 3))
    for index, joint in enumerate(JOINT_ORDERS["nuitrack"]):
        name = "ShoulderCenter" if joint.startswith("Clavicle") else substitutes.get(joint, joint)
        if name in source.layout:
            positions[:, index] = 100 * source.positions[:, source.layout.index(name)]
    rows = np.column_stack([source.times, positions.reshape(len(source), -1)]).round(4)
    assert_same_motion(write_and_read(tmp_path, format_table(rows)), source, LIMB_JOINTS)


def test_cad60_accepts_fractional_confidences(tmp_path):
    positions = 1000 * select_with_substitutes(get_wave(), JOINT_ORDERS["cad-60"])
    orientation = [1, 0, 0, 0, 1, 0, 0, 0, 1, 0.93]
    rows = [
        [
            number,
            *(v for index, point in enumerate(pose) for v in (*orientation * (index < 11), *point, 0.87)),
        ]
        for number, pose in enumerate(positions.round(1).tolist(), 1)
    ]
    assert_same_motion(write_and_read(tmp_path, format_table(rows)), get_wave(), ("ElbowLeft", "KneeRight"))
