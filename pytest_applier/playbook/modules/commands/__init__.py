"""`command` and `shell`: client command lines are interpreted, and nothing is run."""
