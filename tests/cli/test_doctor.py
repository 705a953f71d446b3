import platform
import re

import pytest
from typer.testing import CliRunner

from kinact.cli.commands import doctor
from kinact.cli.main import build_app
from kinact.sources.camera import CameraInfo
from tests.sources.kinect_mocks.clocks import StreamingClock
from tests.sources.kinect_mocks.registry import install_registry
from tests.sources.kinect_mocks.stubs import install_stub_sensor

CHECK_NAMES = ["platform", "runtime", "driver", "microphone", "sensor", "camera", "display", "model"]


@pytest.fixture
def run_doctor(monkeypatch):
    """Return a function that gives the exit status, the checks that are not ok, and the output."""

    def run(*arguments, system="Linux", display_error=None, cameras=(), extra_message=None, clock=None):
        monkeypatch.setattr(platform, "system", lambda: system)
        monkeypatch.setattr(doctor, "get_display_error", lambda: display_error)
        monkeypatch.setattr(doctor, "list_cameras", lambda: cameras)
        monkeypatch.setattr(doctor, "find_missing_extra_message", lambda: extra_message)
        monkeypatch.setattr("kinact.sources.kinect.source.Clock", lambda: clock)
        result = CliRunner().invoke(build_app(), ["doctor", *arguments], catch_exceptions=False)
        rows = re.findall(r"(?m)^(ok|FAIL|warn|skip) +(\w+)", result.output)
        assert [name for _, name in rows] == CHECK_NAMES
        return result.exit_code, {name: status for status, name in rows if status != "ok"}, result.output

    return run


def test_other_platform_suggests_osc_and_demo(run_doctor):
    exit_status, statuses, output = run_doctor(extra_message='Install "kinact[camera]".')
    assert (exit_status, statuses) == (1, {"platform": "FAIL"} | dict.fromkeys(CHECK_NAMES[1:6], "skip"))
    assert "`kinact live osc://0.0.0.0`" in output
    assert "kinact live demo" in output
    assert "kinact[camera]" in output


def test_cameras_are_listed_as_plain_text(run_doctor):
    cameras = [
        CameraInfo("camera:0", "Front [/bold]", "first"),
        CameraInfo("camera:2", "USB :smile:", "second"),
    ]
    _, statuses, output = run_doctor(cameras=cameras)
    assert "camera" not in statuses
    assert "camera:0  Front [/bold]\n" in output
    assert "camera:2  USB :smile:\n" in output
    assert "kinact live camera" in output


def test_missing_runtime_fails(run_doctor):
    with install_stub_sensor(runtime_installed=False):
        exit_status, statuses, _ = run_doctor(system="Windows")
    assert (exit_status, statuses) == (1, {"runtime": "FAIL"} | dict.fromkeys(CHECK_NAMES[2:6], "skip"))


def test_working_sensor_passes_without_camera(run_doctor):
    with install_stub_sensor() as sensor, install_registry():
        exit_status, statuses, output = run_doctor(system="Windows", clock=StreamingClock(sensor, {}))
    assert (exit_status, statuses) == (0, {"camera": "skip"})
    assert "30 frames per second" in output


def test_restarting_sensor_fails_with_driver_warnings(run_doctor):
    with install_stub_sensor() as sensor, install_registry(["2.0.1410.19000"], "Deny"):
        exit_status, statuses, output = run_doctor(system="Windows", clock=StreamingClock(sensor, {}, 5))
    assert exit_status == 1
    assert statuses == {"driver": "warn", "microphone": "warn", "sensor": "FAIL", "camera": "skip"}
    assert "stopped after 5 s" in output


def test_display_and_model_fail_independently(run_doctor, tmp_path):
    (path := tmp_path / "broken.joblib").write_text("not a model")
    exit_status, statuses, output = run_doctor("--model", str(path), display_error="Set DISPLAY.")
    assert (exit_status, statuses["display"], statuses["model"]) == (1, "FAIL", "FAIL")
    assert "Set DISPLAY." in output
    assert "broken.joblib" in output
