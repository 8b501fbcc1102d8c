"""The role's order of events: entries, items and steps."""
