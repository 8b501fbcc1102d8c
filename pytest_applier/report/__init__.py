"""Text, JSON, SARIF, annotations and manifests, all from the same findings."""
