"""Options, collection and fixtures."""
