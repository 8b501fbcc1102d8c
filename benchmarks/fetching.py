"""What 20 URLs that each take 200 ms add to a whole `pytest --applier-inventory` process.

Run `python benchmarks/fetching.py`. The same 20 items are read from files and from a loopback server, in turns.
"""

import json
import tempfile
from pathlib import Path

from measuring import PYTEST, in_turns, write_files

from pytest_applier.portable.server import Server

URLS = 20
DELAY_SECONDS = 0.2
ROUNDS = 7


def manifest(name):
    return json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}})


def write_inventory(folder, locations):
    """Gives the command that checks it."""
    content = [{"name": name, "file": location} for name, location in locations.items()]
    variables = {"openshift_cluster_content": [{"object": "settings", "content": content}]}
    write_files(folder, {"hosts": "[seed-hosts]\nlocalhost\n", "group_vars/all.yml": json.dumps(variables)})
    return [*PYTEST, "--cache-clear", f"--applier-inventory={folder.name}"]


def main():
    names = [f"settings-{number}" for number in range(URLS)]
    with tempfile.TemporaryDirectory() as folder, Server() as server:
        project = write_files(Path(folder), {f"{name}.json": manifest(name) for name in names})
        from_files = write_inventory(project / "local", {name: f"{name}.json" for name in names})
        urls = {name: server.serve(f"{name}.json", manifest(name), delay=DELAY_SECONDS) for name in names}
        from_urls = write_inventory(project / "remote", urls)
        local, remote = (cost.wall_seconds for cost in in_turns(ROUNDS, (from_files, project), (from_urls, project)))
        requests = len(server.requests) / (ROUNDS + 1)
    added, one_by_one = remote - local, URLS * DELAY_SECONDS
    print(f"from files  {local:.2f} s (median of {ROUNDS})")
    print(f"from URLs   {remote:.2f} s, with {requests:g} requests a run")
    print(f"added       {added:.2f} s, {added / one_by_one:.0%} of the {one_by_one:g} s that one at a time would take")


if __name__ == "__main__":
    main()
