"""Reads manifests and Templates from files and URLs, as each program would."""
