import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

pytest.importorskip("pooch")

from kinact.errors import KinactError
from kinact.formats.video import describe_weights, weights
from kinact.formats.video.progress import redirect_progress
from kinact.formats.video.weights import ARCHIVE_NAME, fetch_weights, get_weights_directory

MEMBERS = {"pose_detector.tflite": b"d" * 100_000, "pose_landmarks_detector.tflite": b"l" * 200_000}


class ArchiveHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.request_count += 1
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(self.server.archive)))
        self.end_headers()
        self.wfile.write(self.server.archive[: self.server.sent_byte_count])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    """Serve an archive on loopback in place of the real one, with an empty cache."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in MEMBERS.items():
            archive.writestr(name, content)
    with HTTPServer(("127.0.0.1", 0), ArchiveHandler) as server:
        server.archive, server.status = buffer.getvalue(), 200
        server.request_count, server.sent_byte_count = 0, None
        monkeypatch.setattr(weights, "ARCHIVE_URL", f"http://127.0.0.1:{server.server_port}/{ARCHIVE_NAME}")
        monkeypatch.setattr(weights, "ARCHIVE_SHA256", hashlib.sha256(server.archive).hexdigest())
        monkeypatch.delenv("KINACT_POSE_MODELS", raising=False)
        monkeypatch.setenv("KINACT_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_fetch_weights_downloads_once_with_progress(server):
    reports = []
    assert "will be downloaded" in describe_weights()
    with redirect_progress(lambda *report: reports.append(report)):
        paths = fetch_weights()
    assert {path.name: path.read_bytes() for path in paths} == MEMBERS
    assert reports[0] < reports[-1] == (300, 300)
    assert fetch_weights() == paths
    assert server.request_count == 1
    assert describe_weights() == f"The pose weights are in {paths.detector.parent}."


@pytest.mark.parametrize(
    ("attribute", "value", "expected_message"),
    [("archive", b"a login page", "checksum"), ("status", 404, "404"), ("sent_byte_count", 1000, "Cannot")],
)
def test_fetch_weights_discards_failed_download(server, attribute, value, expected_message):
    setattr(server, attribute, value)
    with pytest.raises(KinactError, match=expected_message):
        fetch_weights()
    assert not list(get_weights_directory().iterdir())


@pytest.mark.parametrize(("retry_seconds", "expected_request_count"), [(3600, 1), (0, 3)])
def test_fetch_weights_delays_retries(server, monkeypatch, retry_seconds, expected_request_count):
    monkeypatch.setattr(weights, "RETRY_SECONDS", retry_seconds)
    server.status = 503
    for _ in range(3):
        with pytest.raises(KinactError, match="503"):
            fetch_weights()
    assert server.request_count == expected_request_count


def test_fetch_weights_offline_message_gives_working_remedy(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(KinactError) as error:
        fetch_weights()
    expected_path = get_weights_directory() / ARCHIVE_NAME
    assert weights.ARCHIVE_URL in str(error.value)
    assert str(error.value).endswith(f"save it as {expected_path}")
    expected_path.write_bytes(server.archive)
    assert fetch_weights().landmarker.read_bytes() == MEMBERS["pose_landmarks_detector.tflite"]


def test_fetch_weights_verifies_saved_archive(server, monkeypatch, tmp_path):
    monkeypatch.setenv("KINACT_POSE_MODELS", str(tmp_path))
    (tmp_path / ARCHIVE_NAME).write_bytes(server.archive[:-1])
    with pytest.raises(KinactError, match="expected SHA-256"):
        fetch_weights()


def test_fetch_weights_leaves_named_directory_unchanged(server, monkeypatch, tmp_path):
    directory = tmp_path / "named"
    directory.mkdir()
    monkeypatch.setenv("KINACT_POSE_MODELS", str(directory))
    with pytest.raises(KinactError, match=f"contains no pose weights.*{ARCHIVE_NAME}"):
        fetch_weights()
    (directory / ARCHIVE_NAME).write_bytes(server.archive)
    assert [path.read_bytes() for path in fetch_weights()] == list(MEMBERS.values())
    assert list(directory.iterdir()) == [directory / ARCHIVE_NAME]
    assert server.request_count == 0


@pytest.mark.parametrize("names", [list(MEMBERS), ["pose_detection.tflite", "pose_landmark_full.tflite"]])
def test_fetch_weights_accepts_either_pair_of_names(server, monkeypatch, tmp_path, names):
    monkeypatch.setenv("KINACT_POSE_MODELS", str(tmp_path))
    for name in names:
        (tmp_path / name).touch()
    assert [path.name for path in fetch_weights()] == names
