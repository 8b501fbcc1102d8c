"""What a diff and a baseline add to a plain run: processor time of whole processes, measured in turns.

Run `python benchmarks/gate.py`.
"""

import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from inventories import CHECK, write_project

TURNS = 5


def seconds(folder, *flags):
    before = os.times()
    subprocess.run([*CHECK, "-p", "no:cacheprovider", *flags], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def compare(title, folder, flag):
    turns = [(seconds(folder), seconds(folder, flag)) for _ in range(TURNS)]
    plain, flagged = map(statistics.median, zip(*turns, strict=True))
    ratio = statistics.median(with_flag / without for without, with_flag in turns)
    print(f"{title}: {plain:.2f} s plain, {flagged:.2f} s with {flag}, ratio {ratio:.2f}", flush=True)


def diff(folder, items):
    write_project(folder, items)
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "before"]):
        subprocess.run(["git", *command], cwd=folder, check=True)
    variables = folder / "inventory/group_vars/all.yml"
    variables.write_text(variables.read_text().replace("replicas: 2", "replicas: 3"))
    compare(f"{items} items, each changed", folder, "--applier-diff=HEAD")


def baseline(folder, items, warnings_each):
    write_project(folder, items)
    template = folder / "web.yml"
    typos = "".join(f"    typo{number}: 1\n" for number in range(warnings_each))
    template.write_text(template.read_text().replace("    kind: Service\n", f"    kind: Service\n{typos}"))
    seconds(folder, "--applier-update-baseline")
    entries = (folder / "applier-baseline.txt").read_text().count("\n  ")
    compare(f"{items} items, {entries} entries", folder, "--applier-baseline")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        diff(Path(scratch, "small"), 50)
        diff(Path(scratch, "large"), 500)
        baseline(Path(scratch, "baseline"), 500, 10)
