"""Does at once what a cluster's controllers would do in time, through any backend."""
