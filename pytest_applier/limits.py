"""Bounds on untrusted input, far above real use. docs/limits.md states them."""

FILE_BYTES = 8 * 1024 * 1024
NESTING_DEPTH = 100
# Values in one YAML file once its aliases are expanded.
YAML_VALUES = 500_000
# Of all the files that one inventory reads. Lines and commas bound the values of any format, and are quick to count.
INVENTORY_BYTES = 4 * FILE_BYTES
INVENTORY_LINES_AND_COMMAS = 1_000_000
VARIABLE_DEPTH = 50
RENDERED_CHARACTERS = 16 * 1024 * 1024
EVALUATION_SECONDS = 3.0
# Of those seconds, what each template and step may use without drawing on them: 50 ms.
FREE_SHARE = 1 / 60
HOSTS = 10_000
TASKS_PER_STEP = 20_000
