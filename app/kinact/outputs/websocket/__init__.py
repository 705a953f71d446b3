"""Skeletons and gestures as JSON over a WebSocket, and an example page on the same port."""
