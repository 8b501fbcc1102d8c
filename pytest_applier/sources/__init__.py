"""Where manifests and Templates come from: files, URLs, and names on the cluster."""
