"""A model of the shell: enough to follow what reaches a client. Nothing is run."""
