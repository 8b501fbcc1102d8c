"""`kubectl` and `oc`."""
