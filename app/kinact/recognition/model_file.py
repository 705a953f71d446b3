"""The model file's container: a joblib file of plain data, with a format version and a checksum.

Formats 2 and 3 are `{"format", "version", "sha256", "content"}`, where `content` is the bytes of a plain
pickle and `sha256` is their digest. Format 1 has no checksum, and its fields are at the top level.
Clip classifiers use the same container, under their own `format` name.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy import joblib

from kinact.errors import KinactError
from kinact.recognition import plain_pickle
from kinact.recognition.schema import MAX_MODEL_BYTES, Field, SchemaError
from kinact.utils.files import atomic_write

FORMAT = "kinact-model"
FORMAT_VERSION = 3


@dataclass(frozen=True)
class FileKind:
    """A kind of file that uses this container.

    Parameters
    ----------
    format, version
        The stored name, and the version that is written.
    noun
        Its name in messages.
    command
        The command that writes it.
    description
        What distinguishes it from the other kind, as a noun phrase.
    usage
        How it is used, as a sentence.
    """

    format: str
    version: int
    noun: str
    command: str
    description: str
    usage: str


LIVE_MODEL = FileKind(
    FORMAT,
    FORMAT_VERSION,
    "model",
    "kinact train",
    "a live model, made by `kinact train`",
    "Give it to --model of `kinact live`, `detect` or `evaluate`.",
)
CLIP_CLASSIFIER = FileKind(
    "kinact-clip-classifier",
    1,
    "clip classifier",
    "kinact train-classifier",
    "a clip classifier, made by `kinact train-classifier`",
    "Apply it with `kinact classify`.",
)


def write_model_file(path: Path, content: dict[str, Any], kind: FileKind = LIVE_MODEL) -> None:
    """Write a model file atomically. The same content always gives the same bytes.

    Parameters
    ----------
    path
        The file to create or replace.
    content
        Dicts, lists, strings, bytes and Python numbers.
    kind
        The kind of file.
    """
    serialized = plain_pickle.dumps(content)
    digest = hashlib.sha256(serialized).hexdigest()
    container = {"format": kind.format, "version": kind.version, "sha256": digest, "content": serialized}
    try:
        plain_pickle.loads(serialized)
    except ValueError as error:
        raise KinactError(
            f"Cannot write {path}: the {kind.noun} could not be loaded again ({error})."
        ) from error
    with atomic_write(path) as file:
        joblib.dump(container, file, protocol=4)


def read_model_file[T](path: Path, parse: Callable[[Field, int], T], kind: FileKind = LIVE_MODEL) -> T:
    """Read a model file, and turn every failure into a `KinactError` that names it.

    Parameters
    ----------
    path
        The file.
    parse
        Builds the result from the content and the format version. It may raise `SchemaError`.
    kind
        The expected kind of file.
    """
    advice = f"Choose a file made by `{kind.command}`{' or `kinact record`' * (kind is LIVE_MODEL)}."
    try:
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise KinactError(f"{path} exceeds a {kind.noun}'s limit of {MAX_MODEL_BYTES >> 20} MB. {advice}")
        return parse(*_open_container(path, kind))
    except OSError as error:
        raise KinactError(
            f"Cannot read the {kind.noun} {path}: {error.strerror or error}. {advice}"
        ) from error
    except plain_pickle.NotPlainDataError as error:
        raise KinactError(
            f"{path} holds more than plain data and could run code, so it was not loaded. {advice}"
        ) from error
    except SchemaError as error:
        raise KinactError(
            f"{path}: invalid {kind.noun} file: {error}. Retrain it with `{kind.command}`."
        ) from error
    except ValueError as error:
        raise KinactError(f"{path} is not a Kinact {kind.noun}, or is damaged. {advice}") from error


def _open_container(path: Path, kind: FileKind) -> tuple[Field, int]:
    data = plain_pickle.loads(path.read_bytes())
    stored_format = data.get("format") if isinstance(data, dict) else None
    if stored_format != kind.format:
        for other in (LIVE_MODEL, CLIP_CLASSIFIER):
            if stored_format == other.format:
                raise KinactError(
                    f"{path} is {other.description}; expected {kind.description}. {other.usage}"
                )
        raise ValueError(f"format is not {kind.format}")
    container = Field(data)
    version = container["version"].as_int(1)
    if version > kind.version:
        raise KinactError(
            f"{path} has {kind.noun} format {version}, from a newer version of Kinact. "
            "Upgrade Kinact to open it."
        )
    if kind is LIVE_MODEL and version == 1:
        return container, version
    serialized = container["content"].as_bytes()
    if hashlib.sha256(serialized).hexdigest() != container["sha256"].value:
        raise KinactError(
            f"{path} is damaged: its content does not match its checksum. Copy it again, or retrain it."
        )
    return Field(plain_pickle.loads(serialized)), version
