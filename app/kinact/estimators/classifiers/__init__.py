"""Trained classifiers of descriptors, as plain arrays that a file can store."""
