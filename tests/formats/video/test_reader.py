"""The real networks on real video."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("av")

import av

from kinact.errors import KinactError
from kinact.formats import read
from kinact.formats.notes import get_warnings
from kinact.formats.video import cache, extra, poses
from kinact.formats.video.networks import PoseNetworks
from kinact.formats.video.progress import redirect_progress
from kinact.skeleton.recording import NOT_TRACKED, TRACKED
from tests.support.camera import CHEST_UP_CROP, crop_video, read_images, write_video

# Records every use of a socket or child process, and then runs the command.
AUDITED_COMMAND = """
import atexit, sys
events = []
prefixes = ("socket.", "subprocess.", "_posixsubprocess.", "os.fork", "os.posix_spawn", "os.exec", "urllib.")
def audit(event, arguments):
    if event.startswith(prefixes):
        events.append(event)
        raise PermissionError(event)
sys.addaudithook(audit)
def print_report():
    loaded = [name for name, module in sys.modules.items() if module]
    print("events", events, "telemetry", [name for name in loaded if "telemetry" in name])
    print("openvino" in loaded)
atexit.register(print_report)
from kinact.formats import read
read(sys.argv[1])
"""


@pytest.fixture(scope="module")
def clip(clip_path):
    return read_images(clip_path)


@pytest.fixture
def short_path(clip, tmp_path, monkeypatch):
    """Return a video of three frames, with an empty cache."""
    monkeypatch.setenv("KINACT_CACHE", str(tmp_path / "cache"))
    return write_video(tmp_path / "short.mp4", clip[0][:3], clip[1][:3])


def get_joint(recording, name):
    return recording.positions[:, recording.layout.index(name)]


def compute_reach(recording):
    return get_joint(recording, "WristRight") - get_joint(recording, "ShoulderRight")


def count_estimated_frames(path):
    reports = []
    with redirect_progress(lambda *report: reports.append(report)):
        read(path)
    return len(reports)


def test_read_matches_kinect_axes_sides_and_distance(data, clip_path):
    video, kinect = read(clip_path), read(data / "video" / "kinect" / "a1_s1_t1.csv")
    assert (len(video), video.bodies, get_warnings(video)) == (42, (1,), [])
    assert (video.states == TRACKED).all()
    for joint in ("Head", "ShoulderLeft", "WristRight", "HipRight", "AnkleLeft"):
        assert np.linalg.norm(get_joint(video, joint)[0] - get_joint(kinect, joint)[0]) < 0.25, joint
    assert compute_reach(video)[:, 0].min() < -0.25  # across the body
    assert compute_reach(video)[:, 2].min() < -0.3  # towards the camera


def test_read_rotated_variable_rate_video_matches_original(clip_path, clip, tmp_path):
    indices = [index for index in range(42) if index < 12 or index % 3]
    times, images = np.array(clip[0])[indices], [np.rot90(clip[1][index]) for index in indices]
    path = write_video(
        tmp_path / "Phone é%d.MOV", times, images, configure_stream=lambda s: s.set_display_rotation(-90)
    )
    recording = read(path)
    np.testing.assert_allclose(recording.times, times, atol=1e-3)
    assert np.abs(compute_reach(recording) - compute_reach(read(clip_path))[indices]).mean() < 0.03


def test_read_chest_up_video_omits_legs_and_rests_hidden_arms(clip_path, tmp_path):
    recording = read(crop_video(clip_path, tmp_path / "crop.mp4", CHEST_UP_CROP))
    assert (recording.states[:, recording.layout.index("KneeLeft")] == NOT_TRACKED).all()
    assert compute_reach(recording)[0] == pytest.approx(compute_reach(read(clip_path))[0], abs=0.08)
    assert compute_reach(recording)[:, 0].min() < -0.2


def test_read_recovers_translation(clip, tmp_path):
    shifts = [0, 0, 10, 20, 30, 40, 40, 40, 40]  # 40 pixels are 22 cm at this distance
    images = [np.roll(clip[1][0], (-shift, shift), (0, 1)) for shift in shifts]
    hips = get_joint(read(write_video(tmp_path / "jump.mp4", np.arange(9) / 30, images)), "HipCenter")
    assert hips[-1] - hips[0] == pytest.approx([-0.22, 0.22, 0], abs=0.05)


@pytest.mark.parametrize(("gap_seconds", "expected_bodies"), [(0.1, (1,)), (1.0, (1, 2))])
def test_read_assigns_new_id_after_long_absence(clip, tmp_path, gap_seconds, expected_bodies):
    person, empty = clip[1][0], np.full_like(clip[1][0], 128)
    recording = read(write_video(tmp_path / "gap.mp4", [0, 0.1, 0.1 + gap_seconds], [person, empty, person]))
    assert [len(frame.bodies) for frame in recording] == [1, 0, 1]
    assert recording.bodies == expected_bodies


def test_read_finds_nobody_in_furniture(clip_path, tmp_path):
    _, images = read_images(clip_path.with_name("a1_s7_t1.mp4"))
    images = [image[:, :240] for image in images[:20]]  # a bookcase that both networks score above 0.5
    recording = read(write_video(tmp_path / "room.mp4", np.arange(20) / 10, images))
    assert (len(recording), recording.bodies) == (20, ())
    assert "Nobody was found" in get_warnings(recording)[0]


@pytest.mark.parametrize(("is_nearer", "expected_bodies"), [(True, (1, 2)), (False, (1,))])
def test_read_switches_only_to_much_nearer_person(clip, tmp_path, is_nearer, expected_bodies):
    alone = clip[1][0][100:]
    newcomer = alone[:190, 270:390].repeat(2, axis=0).repeat(2, axis=1) if is_nearer else alone[:, 270:390]
    together = alone.copy()
    together[:, -newcomer.shape[1] :] = newcomer
    recording = read(write_video(tmp_path / "two.mp4", [0, 0.5, 1.1, 2.2], [alone, *[together] * 3]))
    assert recording.bodies == expected_bodies
    assert (get_joint(recording, "Head")[-1, 0] < -0.4) == is_nearer


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv"])
def test_read_warns_of_truncated_video(clip, tmp_path, name):
    options = {"movflags": "faststart"} if name.endswith("mp4") else None
    path = write_video(tmp_path / name, *clip, container_options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 3])
    for _ in ("estimated", "cached"):
        recording = read(path)
        assert 0 < len(recording) < 30
        assert "may be truncated" in get_warnings(recording)[-1]


def test_read_warns_of_corrupt_frames(clip, tmp_path):
    path = write_video(tmp_path / "corrupt.mp4", clip[0][:15], clip[1][:15])
    content = bytearray(path.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 8000] = bytes(8000)
    path.write_bytes(content)
    assert "could not be decoded" in get_warnings(read(path))[0]


def test_read_warns_of_frames_that_demuxer_skips(clip, tmp_path):
    path = write_video(tmp_path / "corrupt.mkv", clip[0][:25], clip[1][:25])
    assert get_warnings(read(path)) == []
    with av.open(path) as container:
        offset = [packet.pos for packet in container.demux() if packet.is_keyframe][1]
    content = bytearray(path.read_bytes())
    content[offset - 4 : offset + 4] = bytes(8)  # the header of a block
    path.write_bytes(content)
    assert "has no frames for 0.5 s" in get_warnings(read(path))[0]


def test_read_applies_rate_and_mirror(short_path):
    recording = read(short_path, rate=10, mirror=True)
    np.testing.assert_allclose(recording.times, [0, 0.1, 0.2])
    np.testing.assert_allclose(recording.positions, read(short_path).mirrored().positions)


def test_read_caches_by_content(short_path, clip, tmp_path):
    expected = read(short_path)
    copy_path = shutil.copy(short_path, tmp_path / "copy.mp4")
    assert count_estimated_frames(copy_path) == 0
    np.testing.assert_array_equal(read(copy_path).positions, expected.positions)
    write_video(copy_path, clip[0][:2], clip[1][20:22])
    assert count_estimated_frames(copy_path) == 2


def test_read_replaces_damaged_cache_entry(short_path, tmp_path):
    read(short_path)
    (entry_path,) = (tmp_path / "cache").rglob("*.npz")
    entry_path.write_bytes(entry_path.read_bytes()[:500])
    assert [count_estimated_frames(short_path) for _ in range(2)] == [3, 0]


def test_read_works_without_writable_cache(short_path, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file, not a directory")
    assert len(read(short_path)) == 3
    assert "KINACT_CACHE" in caplog.text


def test_store_entry_evicts_least_recently_used(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 20_000)
    paths = [tmp_path / f"{letter * 64}.npz" for letter in "abc"]
    for index, path in enumerate(paths[:2]):
        cache.store_entry(path, {"times": np.zeros(1000)})
        os.utime(path, (index, index))
    cache.load_entry(paths[0], ["times"])
    cache.store_entry(paths[2], {"times": np.zeros(1000)})
    assert [path.exists() for path in paths] == [True, False, True]


def test_read_rejects_long_video_before_estimating(short_path, monkeypatch):
    monkeypatch.setattr(poses, "MAX_VIDEO_FRAMES", 1)
    monkeypatch.setattr(poses, "PoseEstimator", None)
    with pytest.raises(KinactError, match="reads at most 1"):
        read(short_path)


def test_read_names_missing_extra(short_path, monkeypatch):
    monkeypatch.setattr(extra, "find_spec", lambda name: None)
    with pytest.raises(KinactError, match=r'pip install "\.\[camera\]"'):
        read(short_path)


def test_pose_networks_reject_wrong_weights(pose_weights, tmp_path):
    (tmp_path / "damaged.tflite").write_bytes(pose_weights.detector.read_bytes()[:1000])
    for path in (tmp_path / "damaged.tflite", pose_weights.landmarker):
        with pytest.raises(KinactError, match="not the expected BlazePose network"):
            PoseNetworks(pose_weights._replace(detector=path))


def test_read_uses_no_network_and_stores_only_poses(short_path, tmp_path):
    home, temporary = tmp_path / "home", tmp_path / "temporary"
    home.mkdir()
    temporary.mkdir()
    # OpenVINO's telemetry disables itself in CI, which would hide a regression.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("CI", "XDG_"))}
    environment |= {"HOME": str(home), "USERPROFILE": str(home), "TMPDIR": str(temporary)}
    command = [sys.executable, "-c", AUDITED_COMMAND, short_path]
    result = subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True, check=True)
    assert result.stdout == "events [] telemetry []\nTrue\n"
    assert [*home.iterdir(), *temporary.iterdir()] == []
    (entry_path,) = (path for path in (tmp_path / "cache").rglob("*") if path.is_file())
    assert entry_path.stat().st_size < 5000


def test_importing_sources_loads_no_camera_library():
    code = "import sys, kinact.sources.camera; print({'av', 'openvino', 'pooch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_commands_accept_video(kinact, clip_path):
    assert "42" in kinact("info", clip_path)[1]
    assert kinact("convert", clip_path, "clip.csv")[0] == 0
    np.testing.assert_allclose(read("clip.csv").positions, read(clip_path).positions, atol=1e-4)
    status, stdout, _ = kinact("detect", clip_path.with_name("a5_s1_t1.mp4"))
    assert (status, [json.loads(line)["label"] for line in stdout.splitlines()]) == (0, ["throw"])
