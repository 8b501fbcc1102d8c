"""Finds targets, plans their tests and executes them."""
