"""Bounds on untrusted input, far above real use. docs/limits.md states them."""

from __future__ import annotations

from pytest_applier.values.findings import Code, Finding, Location, Reason

FILE_BYTES = 8 * 1024 * 1024
NESTING_DEPTH = 100
# Values in one YAML file once its aliases are expanded.
YAML_VALUES = 500_000
# Of all the files that one inventory reads. Lines and commas bound the values of any format, and are quick to count.
INVENTORY_BYTES = 4 * FILE_BYTES
INVENTORY_LINES_AND_COMMAS = 1_000_000
VARIABLE_DEPTH = 50
RENDERED_CHARACTERS = 16 * 1024 * 1024
HOSTS = 10_000
TASKS_PER_FILE = 20_000
# For checking one custom resource against its schema: about one for each value and each schema that applies to it.
SCHEMA_STEPS = 500_000

# Limits on work, which `--applier-limits` scales.
TEMPLATE_STEPS = 2_000_000
LOOP_TURNS = 100_000
# Of one step, or of one host's part in a play. Its longest loop counts for so many turns at most.
TASKS_PER_STEP = 30_000
TURNS_COUNTED = 20_000
STEPS_PER_STEP = 40_000_000
# Of all the values over 1 MiB that a run makes, since trails keep them alive.
SHARED_CHARACTERS = 8 * RENDERED_CHARACTERS
# Processor time, for regular expressions alone: their work cannot be counted.
PATTERN_SECONDS = 1.0

RAISE_THEM = "if this much work is meant, raise the limits with `--applier-limits=10`"


def refusal(message: str, location: Location | None, help: str = "", code: Code = "bad-item") -> Finding:
    return Finding(code, "error", message, location, help, reason=Reason.LIMIT)


def refusal_to_read(code: Code, message: str, location: Location | None, help: str = "") -> Finding:
    """Of a text that is past a limit, which then counts as a file that does not load."""
    return refusal(message, location, help, code)._replace(stops_reading=True)
