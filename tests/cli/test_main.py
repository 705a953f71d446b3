import subprocess
import sys
from importlib.metadata import version

import pytest

from kinact.recognition.recognizer import Recognizer


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["detect"], "SOURCE"),
        (["detect", "demo", "--duration", "nan"], "--duration"),
        (["detect", "demo", "--sensitivity", "7"], "from 0 to 1"),
        (["detect", "demo", "--osc-confidences"], "--osc"),
        (["detect", "demo", "--model", "take.csv"], "take.csv"),
        (["detect", "demo", "--config", "missing.toml"], "missing.toml"),
        (["detect", "take.csv", "--log", "take.csv"], "not a Kinact log"),
        (["detetc"], "detetc"),
        (["soak", "--hours", "0.01"], "3 minutes"),
    ],
)
def test_error_names_cause_in_two_lines(kinact, arguments, cause):
    status, stdout, stderr = kinact(*arguments)
    assert (status != 0, stdout) == (True, "")
    assert cause in stderr
    assert len(stderr.splitlines()) <= 2


@pytest.mark.parametrize(
    ("arguments", "has_traceback"),
    [
        (["detect", "demo"], False),
        (["--verbose", "detect", "demo"], True),
        (["detect", "demo", "--verbose"], True),
    ],
)
def test_verbose_prints_traceback(kinact, monkeypatch, arguments, has_traceback):
    monkeypatch.setattr(Recognizer, "run", lambda *_: 1 / 0)
    status, _, stderr = kinact(*arguments)
    assert (status, "division by zero" in stderr, "Traceback" in stderr) == (1, True, has_traceback)


def test_version(kinact):
    assert kinact("--version") == (0, f"kinact {version('kinact')}\n", "")


@pytest.mark.parametrize(
    ("arguments", "excluded_modules"),
    [
        (["--help"], {"numpy", "PyQt5", "rich"}),
        (["detect", "demo"], {"sklearn", "scipy", "PyQt5", "websockets", "av", "torch"}),
    ],
)
def test_command_imports_only_required_libraries(arguments, excluded_modules):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "kinact", *arguments], capture_output=True
    )
    imported_modules = {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}
    assert (result.returncode, "typer" in imported_modules) == (0, True)
    assert imported_modules & excluded_modules == set()
