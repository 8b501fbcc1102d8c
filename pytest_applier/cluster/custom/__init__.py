"""Custom kinds: their definitions in a project, in a catalogue of schemas, and among those that we bundle."""
