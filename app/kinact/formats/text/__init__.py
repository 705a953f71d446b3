"""Parsers of delimited text and JSON."""
