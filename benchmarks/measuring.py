"""Measures whole processes, in turns, against pytest's floor: as many empty tests, importing Jinja2 and PyYAML.

Run the benchmarks in an environment that has this package installed from a wheel, and no other pytest plugin.
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

PYTEST = [sys.executable, "-m", "pytest", "-q"]
# Otherwise pytest would compile the floor's tests on every run, which flatters us.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


class Cost(NamedTuple):
    seconds: float  # of processor time, which a busy machine changes least
    wall_seconds: float
    mebibytes: float
    tests: int


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def write_floor(folder, tests, imports="import jinja2, yaml\n"):
    body = "".join(f"def test_{number}(): pass\n" for number in range(tests))
    return write_files(folder, {"test_floor.py": imports + body, "pytest.ini": ""})


def measure(command, folder, outcomes=("passed",)):
    """One run of pytest, which must end with no other `outcomes`."""
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True)
    output = process.stdout.read()
    usage = os.wait4(process.pid, 0)[2]
    wall_seconds = time.perf_counter() - start
    counts = re.findall(r"(\d+) (passed|failed|skipped|error)", output.strip().rpartition("\n")[2])
    if not counts or any(outcome not in outcomes for _, outcome in counts):
        sys.exit(f"{output}\nthe run in {folder} did not end as expected")
    tests = sum(int(count) for count, _ in counts)
    return Cost(usage.ru_utime + usage.ru_stime, wall_seconds, usage.ru_maxrss / 1024, tests)


def in_turns(rounds, *runs, summary=statistics.median):
    """A Cost for each run, given as the arguments of `measure`. A first round warms the caches, and does not count."""
    for run in runs:
        measure(*run)
    return _warm_in_turns(rounds, runs, summary)


def _warm_in_turns(rounds, runs, summary=statistics.median):
    measured = [[measure(*run) for run in runs] for _ in range(rounds)]
    return [Cost(*map(summary, zip(*column, strict=True))) for column in zip(*measured, strict=True)]


def against_floor(title, rounds, *run):
    """Prints a row, and gives the run's Cost."""
    tests = measure(*run).tests
    with tempfile.TemporaryDirectory() as folder:
        empty = [*PYTEST, "-p", "no:applier"], write_floor(Path(folder), tests)
        measure(*empty)
        ours, floor = _warm_in_turns(rounds, (run, empty))
    print(
        f"{title:24} {tests:5} tests {ours.seconds:6.2f} s, floor {floor.seconds:5.2f} s,"
        f" x{ours.seconds / floor.seconds:.2f} (wall x{ours.wall_seconds / floor.wall_seconds:.2f}),"
        f" {ours.mebibytes:.0f} MiB",
        flush=True,
    )
    return ours
