"""Real clusters: a local API server, kind, and a context of the user's."""
