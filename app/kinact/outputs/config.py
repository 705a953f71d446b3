"""The settings of all outputs."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class OutputConfig:
    """Which outputs to open. Each field is a long flag and a key of the TOML file.

    Parameters
    ----------
    osc
        `[HOST:]PORT` to which gestures are sent as OSC.
    osc_confidences
        Whether to send every frame's confidences as well.
    wekinator
        Whether to use Wekinator's addresses.
    log
        JSON Lines file to which events are appended.
    keys
        Key map file.
    websocket
        `[HOST:]PORT` on which to serve the WebSocket and the example page.
    websocket_origin
        Browser origins to accept besides this computer's.
    summary
        CSV or HTML file to which the session summary is written at exit.
    """

    osc: str | None = None
    osc_confidences: bool = False
    wekinator: bool = False
    log: Path | None = None
    keys: Path | None = None
    websocket: str | None = None
    websocket_origin: tuple[str, ...] = ()
    summary: Path | None = None
