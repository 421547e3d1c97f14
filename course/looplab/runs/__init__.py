"""Runs, findings and verdicts as plain data."""
