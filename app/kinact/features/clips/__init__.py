"""Descriptors of whole clips."""
