"""Locating the pose networks' weights, and downloading them on first use."""

import os
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

lazy import pooch

from kinact.errors import KinactError
from kinact.formats.video.cache import CACHE_VARIABLE, get_cache_directory
from kinact.formats.video.progress import open_progress
from kinact.utils.console import ProgressCallback, print_stderr
from kinact.utils.files import atomic_write

WEIGHTS_VARIABLE = "KINACT_POSE_MODELS"
ARCHIVE_NAME = "pose_landmarker_full.task"
ARCHIVE_URL = f"https://storage.googleapis.com/mediapipe-models/pose_landmarker/pose_landmarker_full/float16/1/{ARCHIVE_NAME}"
ARCHIVE_SHA256 = "5134a3aad27a58b93da0088d431f366da362b44e3ccfbe3462b3827a839011b1"
DOWNLOAD_TIMEOUT_SECONDS = 15
RETRY_SECONDS = 10

_ARCHIVE_MEMBERS = ("pose_detector.tflite", "pose_landmarks_detector.tflite")
_WHEEL_MEMBERS = ("pose_detection.tflite", "pose_landmark_full.tflite")  # in the mediapipe 0.10 wheel
_BYTES_PER_KILOBYTE = 1000
_download_failures: dict[Path, tuple[float, str]] = {}  # by archive: the retry time and the error message


class WeightPaths(NamedTuple):
    """The two networks' TensorFlow Lite files."""

    detector: Path
    landmarker: Path


def get_weights_directory() -> Path:
    """Return the directory that `KINACT_POSE_MODELS` names, or else the default one in the cache."""
    return Path(os.environ.get(WEIGHTS_VARIABLE) or _get_default_directory()).expanduser()


def _get_default_directory() -> Path:
    return get_cache_directory() / "pose-models"


def find_weights(directory: Path) -> WeightPaths | None:
    """Return the weights in `directory`, under either pair of file names, or None."""
    for names in (_ARCHIVE_MEMBERS, _WHEEL_MEMBERS):
        paths = WeightPaths(*(directory / name for name in names))
        if all(path.is_file() for path in paths):
            return paths
    return None


def describe_weights() -> str:
    """Return one line that says where the weights are, or how they will be obtained."""
    directory = get_weights_directory()
    if find_weights(directory) or (directory / ARCHIVE_NAME).is_file():
        return f"The pose weights are in {directory}."
    if os.environ.get(WEIGHTS_VARIABLE):
        return _format_missing_message(directory)
    return f"The pose weights (9 MB) will be downloaded to {directory} on first use."


def fetch_weights() -> WeightPaths:
    """Return the weights. Download them if they are missing, unless `KINACT_POSE_MODELS` is set."""
    directory = get_weights_directory()
    if paths := find_weights(directory):
        return paths
    archive = directory / ARCHIVE_NAME
    if not archive.is_file():
        if os.environ.get(WEIGHTS_VARIABLE):
            raise KinactError(_format_missing_message(directory))
        _download_unless_recently_failed(archive)
    return _extract_archive(archive)


def _format_missing_message(directory: Path) -> str:
    return (
        f"{WEIGHTS_VARIABLE} is {directory}, which contains no pose weights. Save {ARCHIVE_URL} there as "
        f"{ARCHIVE_NAME}, or unset the variable to let Kinact download it."
    )


@dataclass
class _DownloadProgress:
    """Adapts a `ProgressCallback` to the progress bar interface of pooch."""

    report_progress: ProgressCallback
    total: int = 0
    byte_count: int = 0

    def update(self, byte_count: int) -> None:
        self.byte_count = min(self.byte_count + byte_count, self.total)
        self.report_progress(self.byte_count // _BYTES_PER_KILOBYTE, self.total // _BYTES_PER_KILOBYTE)

    def reset(self) -> None:
        self.byte_count = 0

    def close(self) -> None:
        pass


def _download_unless_recently_failed(archive: Path) -> None:
    """Download `archive`, or repeat a recent error, so that a dataset's files do not each await a timeout."""
    retry_time, message = _download_failures.get(archive, (0.0, ""))
    if time.monotonic() < retry_time:
        raise KinactError(message)
    print_stderr(f"Downloading the pose weights (9 MB, once) from {ARCHIVE_URL}")
    with open_progress("Pose weights, kB") as report_progress:
        _download_archive(archive, report_progress)


def _download_archive(archive: Path, report_progress: ProgressCallback) -> None:
    downloader = pooch.HTTPDownloader(
        progressbar=_DownloadProgress(report_progress), chunk_size=2**16, timeout=DOWNLOAD_TIMEOUT_SECONDS
    )
    remedy = f"Download {ARCHIVE_URL} in a browser or on another computer, and save it as {archive}"
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(ARCHIVE_URL, ARCHIVE_SHA256, archive.name, archive.parent, downloader=downloader)
    except OSError as error:  # the base class of the exceptions of requests
        response = getattr(error, "response", None)
        reason = (error.strerror or "no connection") if response is None else f"HTTP {response.status_code}"
        raise _record_failure(archive, f"Cannot download the pose weights ({reason}). {remedy}") from error
    except ValueError as error:
        message = f"The downloaded pose weights have the wrong SHA-256 checksum, and were discarded. {remedy}"
        raise _record_failure(archive, message) from error


def _record_failure(archive: Path, message: str) -> KinactError:
    _download_failures[archive] = (time.monotonic() + RETRY_SECONDS, message)
    return KinactError(message)


def _extract_archive(archive: Path) -> WeightPaths:
    """Verify `archive`, which the user may have saved, and extract the networks to the cache."""
    if pooch.file_hash(str(archive)) != ARCHIVE_SHA256:
        raise KinactError(
            f"{archive} does not have the expected SHA-256 checksum, {ARCHIVE_SHA256}. "
            f"Delete it, or replace it with {ARCHIVE_URL}"
        )
    directory = _get_default_directory()
    if paths := find_weights(directory):
        return paths
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise KinactError(
            f"Cannot create {directory}: {error.strerror}. Set {CACHE_VARIABLE} to a writable directory."
        ) from error
    paths = WeightPaths(*(directory / name for name in _ARCHIVE_MEMBERS))
    with zipfile.ZipFile(archive) as members:
        for path in paths:
            with atomic_write(path) as file:
                file.write(members.read(path.name))
    return paths
