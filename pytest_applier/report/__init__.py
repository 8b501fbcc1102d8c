"""The summary, the report files, rendered manifests and exports, all from the same results."""
