"""Bounds on untrusted input, far above real use. docs/limits.md states them."""

FILE_BYTES = 8 * 1024 * 1024
NESTING_DEPTH = 100
# Values in one YAML file once its aliases are expanded.
YAML_VALUES = 250_000
VARIABLE_DEPTH = 50
RENDERED_CHARACTERS = 16 * 1024 * 1024
EVALUATION_SECONDS = 3.0
HOSTS = 10_000
TASKS_PER_STEP = 20_000
