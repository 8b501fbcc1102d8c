"""The openshift-applier role: entries, items, its facts, its command line and its tags."""
