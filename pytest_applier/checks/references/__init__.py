"""References between objects that lead nowhere. The server accepts them all, and the workload then does not work."""
