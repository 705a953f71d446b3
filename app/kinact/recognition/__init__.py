"""Inference: the model, its file and the recognizer."""
