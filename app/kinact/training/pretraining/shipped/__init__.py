"""Builds the shipped gesture models: `python -m kinact.training.pretraining.shipped --help`."""
