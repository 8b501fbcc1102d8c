"""Exploring: works back from conditions to the inputs that take each task and branch, and runs those."""
