"""What 20 URLs that each take 200 ms add to a whole `pytest --applier-inventory` process.

Run `python benchmarks/fetching.py`. The same 20 items are read from files and from a loopback server, in turns.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pytest_applier.portable.server import Server

URLS = 20
DELAY_SECONDS = 0.2
ROUNDS = 7


def manifest(name):
    return json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}})


def write_inventory(folder, locations):
    content = [{"name": name, "file": location} for name, location in locations.items()]
    (folder / "group_vars").mkdir(parents=True)
    (folder / "hosts").write_text("[seed-hosts]\nlocalhost ansible_connection=local\n")
    variables = {"openshift_cluster_content": [{"object": "settings", "content": content}]}
    (folder / "group_vars/all.yml").write_text(json.dumps(variables))


def seconds(project, inventory):
    command = [sys.executable, "-m", "pytest", "-q", "--cache-clear", f"--applier-inventory={inventory}"]
    start = time.perf_counter()
    output = subprocess.check_output(command, cwd=project, text=True)
    elapsed = time.perf_counter() - start
    if f"{URLS} passed" not in output:
        sys.exit(output)
    return elapsed


def main():
    names = [f"settings-{number}" for number in range(URLS)]
    with tempfile.TemporaryDirectory() as folder, Server() as server:
        project = Path(folder)
        for name in names:
            (project / f"{name}.json").write_text(manifest(name))
        write_inventory(project / "local", {name: f"{name}.json" for name in names})
        urls = {name: server.serve(f"{name}.json", manifest(name), delay=DELAY_SECONDS) for name in names}
        write_inventory(project / "remote", urls)
        rounds = [(seconds(project, "local"), seconds(project, "remote")) for _ in range(ROUNDS)]
        requests = len(server.requests) / ROUNDS
    local, remote = (statistics.median(column) for column in zip(*rounds, strict=True))
    added, one_by_one = remote - local, URLS * DELAY_SECONDS
    print(f"from files  {local:.2f} s (median of {ROUNDS})")
    print(f"from URLs   {remote:.2f} s, with {requests:g} requests a run")
    print(f"added       {added:.2f} s, {added / one_by_one:.0%} of the {one_by_one:g} s that one at a time would take")


if __name__ == "__main__":
    main()
