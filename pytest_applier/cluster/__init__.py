"""One interface to a cluster, with a strict fake and real servers behind it."""
