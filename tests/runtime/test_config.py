from dataclasses import fields
from pathlib import Path

import pytest
import typer

from kinact.cli.main import build_app
from kinact.errors import KinactError
from kinact.formats.options import OPTIONS as READ_OPTION_NAMES
from kinact.runtime.config import RunConfig, build_run_config


@pytest.fixture
def load_config(tmp_path):
    def load(text, source=None, encoding="utf-8", **flags):
        (tmp_path / "kinact.toml").write_text(text, encoding, newline="")
        return build_run_config({"config": tmp_path / "kinact.toml", **flags}, source)

    return load


def test_every_long_flag_is_a_config_key():
    commands = typer.main.get_command(build_app()).commands
    flags = {
        option.removeprefix("--").replace("-", "_")
        for name in ("live", "detect", "record")
        for parameter in commands[name].params
        for option in parameter.opts
        if option.startswith("--")
    }
    keys = {field.name for field in fields(RunConfig)} - {"source", "read_options"}
    assert flags - {"config", "verbose"} == keys | set(READ_OPTION_NAMES)


def test_paths_are_relative_to_config_file(load_config, tmp_path):
    config = load_config(
        'source = "takes/a.csv"\nmodel = "mine.joblib"\nlog = "logs/l.jsonl"\nkeys = "~/k.csv"'
    )
    assert (Path(config.source), Path(config.model)) == (tmp_path / "takes/a.csv", tmp_path / "mine.joblib")
    assert (config.log, config.keys) == (tmp_path / "logs/l.jsonl", Path.home() / "k.csv")


def test_leading_tilde_of_filename_is_literal(load_config, tmp_path):
    assert load_config('log = "~gestures.jsonl"').log == tmp_path / "~gestures.jsonl"


@pytest.mark.parametrize("source", ["kinect", "demo", "osc://127.0.0.1:12345"])
def test_names_are_not_paths(load_config, source):
    config = load_config(f'source = "{source} "\nmodel = "controls"')
    assert (config.source, config.model) == (source, "controls")


def test_flags_override_config_file(load_config):
    text = 'source = "kinect"\nkiosk = true\nsensitivity = 0.2\ncontrol = "nearest"\nunits = "mm"'
    config = load_config(text, "demo", kiosk=False, sensitivity=0.9)
    assert config == RunConfig(
        source="demo", sensitivity=0.9, control="nearest", read_options={"units": "mm"}
    )


def test_spelling_variants_give_same_config(load_config):
    expected = load_config('osc = "9000"\nosc-confidences = true\nduration = 5.0')
    assert (
        load_config(
            "# Title\r\n\r\nOSC = 9000\r\nosc_confidences = 'yes'\r\nDuration = 5\r\n", encoding="utf-8-sig"
        )
        == expected
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fulscreen = true", "unknown key 'fulscreen'. Did you mean 'fullscreen'"),
        ("diagnostics-log = 'a'", "Did you mean 'diagnostic-log'"),
        ("qqq = 1", "The keys are .*kiosk"),
        ("[kinact]\nkiosk = true", "is a table"),
        ("kiosk = true\nKiosk = false", "given twice"),
        ("source = kinect", "not valid TOML.*line 1"),
        ('log = "C:\\temp\\new.jsonl"', "single quotes"),
        ("kiosk = True", "true and false in lower case"),
        ("source = ' '", "source is empty"),
        ("duration = true", "duration is true, but it takes a value"),
        ("kiosk = 'maybe'", "kiosk is 'maybe'"),
        ("sensitivity = 50", "sensitivity is 50.0; expected a value from 0 to 1"),
        ("duration = -1", "duration is -1"),
        ("control = 'closest'", "everyone, nearest, raise-hand"),
        ("zone = '1,2'", "zone is '1,2'"),
        pytest.param("#" * 1_000_001, "characters", id="oversized"),
    ],
)
def test_invalid_config_names_cause(load_config, text, message):
    with pytest.raises(KinactError, match=message):
        load_config(text)
