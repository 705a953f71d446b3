"""Gestures as key presses. Only `keyboard` imports pynput."""
