"""Inference of units, axes and handedness, and forward kinematics."""
