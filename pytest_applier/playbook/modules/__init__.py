"""The modules that are modelled. Each is a function from a `Call` to an `Outcome`."""
