"""What fixing 50 findings costs beside a plain run: processor time of whole processes, measured in turns.

Run `python benchmarks/fixes.py`.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from inventories import CHECK, write_project
from measuring import measure

TURNS = 5
FINDINGS = 50
MISTAKE = "TAG: 1.10"


def turn(folder, items):
    """Fixing mends the project, so each turn writes it anew."""
    variables = write_project(folder, items) / "inventory/group_vars/all.yml"
    variables.write_text(variables.read_text().replace("TAG: '{{ tag }}'", MISTAKE, FINDINGS))
    plain = measure(CHECK, folder, ("passed", "failed"))
    fixing = measure([*CHECK, "--applier-fix"], folder)
    if MISTAKE in variables.read_text():
        sys.exit(f"{variables} is not mended")
    return plain.seconds, fixing.seconds


if __name__ == "__main__":
    for items in (50, 500):
        with tempfile.TemporaryDirectory() as scratch:
            turn(Path(scratch), items)  # warms the caches
            turns = [turn(Path(scratch), items) for _ in range(TURNS)]
        plain, fixing = map(statistics.median, zip(*turns, strict=True))
        print(
            f"{items} items: {plain:.2f} s plain, {fixing:.2f} s fixing {FINDINGS}, x{fixing / plain:.2f}", flush=True
        )
