"""What fixing 50 findings costs beside a plain run: processor time of whole processes, measured in turns.

Run `python benchmarks/fixes.py`.
"""

import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from inventories import CHECK, write_project

TURNS = 3
FINDINGS = 50


def seconds(folder, *flags):
    before = os.times()
    done = subprocess.run([*CHECK, "-p", "no:cacheprovider", *flags], cwd=folder, capture_output=True, text=True)
    after = os.times()
    expected = f"fixed {FINDINGS} findings" if flags else f"{FINDINGS} findings look fixable"
    assert expected in done.stdout, done.stdout
    return after.children_user + after.children_system - before.children_user - before.children_system


def turn(folder, items):
    variables = write_project(folder, items) / "inventory/group_vars/all.yml"
    variables.write_text(variables.read_text().replace("TAG: '{{ tag }}'", "TAG: 1.10", FINDINGS))
    return seconds(folder), seconds(folder, "--applier-fix")


if __name__ == "__main__":
    for items in (50, 500):
        with tempfile.TemporaryDirectory() as scratch:
            turns = [turn(Path(scratch), items) for _ in range(TURNS)]
        plain, fixing = map(statistics.median, zip(*turns, strict=True))
        ratio = statistics.median(with_flag / without for without, with_flag in turns)
        print(f"{items} items: {plain:.2f} s plain, {fixing:.2f} s fixing {FINDINGS}, ratio {ratio:.2f}", flush=True)
