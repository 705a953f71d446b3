"""The library of takes and its files."""
