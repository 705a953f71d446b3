"""The configuration of one run, from command-line flags and a TOML file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kinact.errors import KinactError
from kinact.events import ControlPolicy
from kinact.formats.options import OPTIONS as READ_OPTION_NAMES
from kinact.outputs.config import OutputConfig
from kinact.runtime.diagnostics import enable_tracebacks
from kinact.skeleton.zone import Zone
lazy from kinact.runtime.config_file import read_config_file


@dataclass(frozen=True, kw_only=True)
class RunConfig(OutputConfig):
    """Every setting of `live`, `detect` and `record`. Each field is a long flag and a TOML key.

    Parameters
    ----------
    source
        A sensor name or a path. None selects a Kinect, or else the simulated performer.
    model
        A model file or the name of a shipped model. None selects the default model.
    duration
        Seconds after which to stop.
    sensitivity
        From 0 to 1. None keeps the model's own.
    control
        A `ControlPolicy` value.
    zone
        Text that `Zone.parse` accepts.
    snapshot
        PNG file for a picture of the window as it closes.
    fullscreen
        Whether the window starts in full screen.
    kiosk
        Whether to run unattended: the visitors' view, in full screen, waiting for a missing sensor.
    spans
        Whether printed lines are finished gestures in place of events.
    diagnostic_log
        Rotating log file. In kiosk mode None selects the user's log directory.
    read_options
        Options of `kinact.read` for file sources. In the TOML file they are top-level keys.
    """

    source: str | None = None
    model: str | None = None
    duration: float | None = None
    sensitivity: float | None = None
    control: str = ControlPolicy.EVERYONE
    zone: str | None = None
    snapshot: Path | None = None
    fullscreen: bool = False
    kiosk: bool = False
    spans: bool = False
    diagnostic_log: Path | None = None
    read_options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.duration is not None and not self.duration >= 0:
            raise KinactError(f"duration is {self.duration}; expected a number of seconds, 0 or more.")
        if self.sensitivity is not None and not 0 <= self.sensitivity <= 1:
            raise KinactError(f"sensitivity is {self.sensitivity}; expected a value from 0 to 1.")
        self.parse_control()

    def parse_control(self) -> tuple[ControlPolicy, Zone | None]:
        """Return the parsed `control` and `zone`."""
        return ControlPolicy.parse(self.control), None if self.zone is None else Zone.parse(self.zone)


def build_run_config(flags: Mapping[str, Any], source: str | None = None) -> RunConfig:
    """Merge command-line values over those of the TOML file that `flags["config"]` names, if any.

    Parameters
    ----------
    flags
        The options that were given, by `RunConfig` field name or reading option name.
    source
        The SOURCE argument, if it was given.
    """
    values = dict(flags)
    if (path := values.pop("config", None)) is not None:
        values = read_config_file(path, RunConfig) | values
    if values.pop("verbose", False):
        enable_tracebacks()
    if source is not None:
        values["source"] = source
    read_options = {name: values.pop(name) for name in READ_OPTION_NAMES if name in values}
    return RunConfig(**values, read_options=read_options)
