"""The session summary: sets, repetitions, holds and ranges of motion, as CSV or HTML."""

lazy from kinact.outputs.summary.collector import SummaryCollector
lazy from kinact.outputs.summary.files import SUMMARY_SUFFIXES, write_summary
lazy from kinact.outputs.summary.output import SummaryOutput

__all__ = ["SUMMARY_SUFFIXES", "SummaryCollector", "SummaryOutput", "write_summary"]
