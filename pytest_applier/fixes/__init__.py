"""Turns findings into edits, and keeps those that a rerun shows to be right."""
