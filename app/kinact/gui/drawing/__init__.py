"""Painting routines and the theme."""
