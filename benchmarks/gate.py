"""What a diff and a baseline add to a plain run: processor time of whole processes, measured in turns.

Run `python benchmarks/gate.py`.
"""

import subprocess
import tempfile
from pathlib import Path

from inventories import CHECK, write_project
from measuring import in_turns, measure

TURNS = 5


def compare(title, folder, flag):
    plain, flagged = (cost.seconds for cost in in_turns(TURNS, (CHECK, folder), ([*CHECK, flag], folder)))
    print(f"{title}: {plain:.2f} s plain, {flagged:.2f} s with {flag}, x{flagged / plain:.2f}", flush=True)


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
    measure([*CHECK, "--applier-update-baseline"], folder)
    entries = (folder / "applier-baseline.txt").read_text().count("\n  ")
    compare(f"{items} items, {entries} entries", folder, "--applier-baseline")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        diff(Path(scratch, "small"), 50)
        diff(Path(scratch, "large"), 500)
        baseline(Path(scratch, "baseline"), 500, 10)
