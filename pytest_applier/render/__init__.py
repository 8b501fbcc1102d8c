"""From a source's text to objects: the Go tools' YAML, `oc process`, Helm, Kustomize and the template layers."""
