import numpy as np
import pytest

from kinact import KinactError, read, read_dataset
from kinact.formats import find_item
from kinact.skeleton import FIFTEEN_JOINTS, KINECT_V1, Span
from kinact.skeleton.joint_orders import JOINT_ORDERS
from tests.formats import published
from tests.formats.published import DATASET_WRITERS, WRITERS, write_files
from tests.formats.samples import KINECT_ID, assert_same_motion, get_wave, select_joints


@pytest.mark.parametrize(
    ("writer", "joints", "options"),
    [
        (published.format_msrc12, KINECT_V1.joints, {}),
        (published.format_action3d, KINECT_V1.joints, {"rate": 30}),
        (published.format_utkinect, KINECT_V1.joints, {}),
        (published.format_florence3d, FIFTEEN_JOINTS.joints, {"rate": 30}),
        (published.format_ntu, None, {}),
        (published.format_azure, KINECT_V1.joints, {}),
        (published.format_zed, KINECT_V1.joints, {}),
        (published.format_cad60, JOINT_ORDERS["cad-60"], {}),
        (published.format_nuitrack, FIFTEEN_JOINTS.joints, {}),
        (published.format_openpose, FIFTEEN_JOINTS.joints[3:], {}),
    ],
)
def test_read_recovers_motion_from_each_format(tmp_path, writer, joints, options):
    assert_same_motion(
        read(write_files(tmp_path, writer(get_wave())), **options).main_body(), get_wave(), joints
    )


@pytest.mark.parametrize(
    ("writer", "subject", "span"),
    [
        (published.format_msrc12, "6", Span("duck", 1.0, 1.0)),
        (published.format_action3d, "2", Span("high-arm-wave")),
        (published.format_utkinect, "1", Span("wave-hands", 0.2, 1.0)),
        (published.format_florence3d, "4", Span("wave")),
        (published.format_ntu, "3", Span("A023")),
    ],
)
def test_read_dataset_finds_labels_and_subjects(tmp_path, writer, subject, span):
    path = write_files(tmp_path / "un dossier é", writer(get_wave()))
    (item,) = read_dataset(tmp_path).items
    assert (item.subject, item.spans, find_item(path).spans) == (subject, (span,), (span,))


def test_ntu_retains_ids_and_cameras(tmp_path):
    assert read(write_files(tmp_path, published.format_ntu(get_wave()))).bodies == (KINECT_ID, KINECT_ID + 1)
    assert read_dataset(tmp_path).items[0].camera == "2"


def test_bvh_forward_kinematics(tmp_path):
    recording = read(write_files(tmp_path, published.format_bvh()))
    shoulder, wrist = select_joints(recording, ("ShoulderLeft", "WristLeft")).swapaxes(0, 1)
    np.testing.assert_allclose(wrist - shoulder, [(0, -0.55, 0), (-0.55, 0, 0)], atol=1e-9)
    assert recording.duration == pytest.approx(0.04)


def test_amc_forward_kinematics(tmp_path):
    shoulder, elbow = select_joints(
        read(write_files(tmp_path, published.format_amc())), ("ShoulderLeft", "ElbowLeft")
    ).swapaxes(0, 1)
    np.testing.assert_allclose(elbow - shoulder, [(-0.254, 0, 0), (0, 0.254, 0)], atol=1e-9)


def test_amc_error_names_missing_skeleton(tmp_path):
    path = write_files(tmp_path, published.format_amc())
    (tmp_path / "07.asf").unlink()
    with pytest.raises(KinactError, match=r"07\.asf"):
        read(path)


TEXT_VARIANTS = {
    "byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\r\n", "\n").replace("\n", "\r\n"),
    "empty lines": lambda text: text.replace("\n", "\n\n"),
}


@pytest.mark.parametrize("variant", TEXT_VARIANTS)
@pytest.mark.parametrize("writer", WRITERS)
def test_read_format_is_invariant_to_text_variant(tmp_path, writer, variant):
    clean = write_files(tmp_path / "clean", writer(get_wave()))
    other = write_files(
        tmp_path / "other",
        {name.upper(): TEXT_VARIANTS[variant](text) for name, text in writer(get_wave()).items()},
    )
    assert_same_motion(read(other), read(clean))
    assert find_item(other).spans == find_item(clean).spans


@pytest.mark.parametrize("writer", DATASET_WRITERS)
def test_read_numbers_accepts_spreadsheet_export(tmp_path, writer):
    clean = write_files(tmp_path / "clean", writer(get_wave()))
    rows = (";".join(line.split()).replace(".", ",") for line in clean.read_text().splitlines())
    other = write_files(
        tmp_path / "other", writer(get_wave()) | {clean.name: "My export\n\n" + "\n".join(rows)}
    )
    assert_same_motion(read(other), read(clean))


@pytest.mark.parametrize(
    ("name", "recordings", "people", "labels", "skipped"),
    [
        ("msrc12", 395, 20, 12, "P1_1_12A_p19.csv"),
        ("msr-action3d", 567, 10, 20, None),
        ("utkinect", 20, 10, 10, "s10_e02 carry"),
        ("florence3d", 215, 10, 9, None),
        ("rehab", 708, 7, 9, None),
    ],
)
def test_real_dataset_counts(data, name, recordings, people, labels, skipped):
    dataset = read_dataset(data / name)
    counts = len(dataset.items), len({item.subject for item in dataset.items}), len(dataset.labels)
    assert counts == (recordings, people, labels)
    assert skipped in dict(dataset.skipped) if skipped else not dataset.skipped


def test_utkinect_corrects_mistyped_push(data):
    (push,) = (
        span for span in find_item(next(data.rglob("joints_s03_e01.txt"))).spans if span.label == "push"
    )
    assert push.end - push.start < 3


@pytest.mark.parametrize(
    ("name", "frames", "joints"),
    [
        ("wide-named.csv", 1099, 25),
        ("headerless-xyz-state.csv", 154, 25),
        ("long-form.csv", 217, 20),
        ("azure-cells.csv", 326, 32),
        ("kinectron.json", 286, 25),
        ("xef-export-decimal-comma.csv", 218, 25),
    ],
)
def test_real_logs_are_upright_and_in_view(data, name, frames, joints):
    recording = read(data / "loggers" / name)
    assert (len(recording), len(recording.layout)) == (frames, joints)
    head, hip, left, right = np.median(
        select_joints(recording, ("Head", "SpineBase", "ShoulderLeft", "ShoulderRight")), axis=0
    )
    assert 0.4 < (head - hip)[1] < 0.9
    assert 0.2 < np.linalg.norm(right - left) < 0.5
    assert 1 < hip[2] < 4.5


def test_real_image_coordinates_are_rejected(data):
    with pytest.raises(KinactError, match="screen coordinates"):
        read(data / "loggers" / "a01_s01_e01_skeleton.txt")


def read_c3d_millimetres(path):
    """Return shape (frame_count, point_count, 3), from a file in DEC's byte order."""
    words = np.fromfile(path, "<i2")

    def decode_floats(pairs):
        return pairs.reshape(-1, 2)[:, ::-1].copy().view("<f4").ravel() / 4

    points, frames, scale = int(words[1]), int(words[4] - words[3] + 1), decode_floats(words[6:8])[0]
    values = words[256 * (int(words[8]) - 1) :]
    values = (
        decode_floats(values[: 8 * points * frames]) if scale < 0 else values[: 4 * points * frames] * scale
    )
    return values.reshape(frames, points, 4)[..., :3]


def test_amc_matches_c3d_within_one_millimetre(data):
    points = {
        "SpineBase": 41,
        "Head": 57,
        "WristLeft": 64,
        "WristRight": 65,
        "AnkleLeft": 46,
        "AnkleRight": 47,
    }
    actual = select_joints(read(data / "cmu-kinematics" / "05_13.amc"), points)
    expected = read_c3d_millimetres(data / "cmu-kinematics" / "05_13.c3d")[:, list(points.values())]
    capture_positions = (actual - (0, -1, 3)) * (-1, 1, -1)
    assert np.abs(1000 * capture_positions[..., [2, 0, 1]] - expected).max() < 1


def test_bvh_legs_match_amc(data):
    legs = ("HipLeft", "KneeLeft", "AnkleLeft", "KneeRight", "AnkleRight")
    bvh, amc = (
        select_joints(read(data / "cmu-kinematics" / name), legs) for name in ("02_01.bvh", "02_01.amc")
    )
    np.testing.assert_allclose(bvh[1:], amc, atol=1e-3)
