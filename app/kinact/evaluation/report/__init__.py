"""Evaluation results as terminal tables and HTML reports."""
