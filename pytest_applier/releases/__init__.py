"""Every difference between releases, as named capabilities. Nothing else tests a version."""
