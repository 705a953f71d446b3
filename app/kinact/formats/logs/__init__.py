"""Readers of tables and JSON logs that have no published layout."""
