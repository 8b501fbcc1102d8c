"""The field types of built-in and OpenShift kinds, and reading an object by them."""
