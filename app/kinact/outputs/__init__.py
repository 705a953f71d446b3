"""Destinations of gestures: JSON Lines, OSC, key presses, a WebSocket and a session summary."""

lazy from kinact.outputs.jsonl import JsonLog
lazy from kinact.outputs.keys.output import KeyOutput
lazy from kinact.outputs.osc import OscOutput, WekinatorOutput
lazy from kinact.outputs.output import Output
lazy from kinact.outputs.summary.output import SummaryOutput
lazy from kinact.outputs.websocket.server import WebSocketOutput

__all__ = [
    "JsonLog",
    "KeyOutput",
    "OscOutput",
    "Output",
    "SummaryOutput",
    "WebSocketOutput",
    "WekinatorOutput",
]
