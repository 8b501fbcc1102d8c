"""The Kubernetes API over HTTP, on loopback, in front of a backend."""
