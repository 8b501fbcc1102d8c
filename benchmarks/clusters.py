"""How long each cluster takes to be ready. Run by hand: python benchmarks/clusters.py

Each start is timed in a new process that has imported pytest, from our first import to the first answered request.
kmock is measured beside the fake if it is installed, and the real server if it is on PATH or in KUBEBUILDER_ASSETS.
"""

import importlib.util
import os
import shutil
import statistics
import subprocess
import sys

from measuring import ENVIRONMENT

RUNS = 7
TIMED = """
import socket, time, pytest
from urllib.parse import urlsplit

def ask(url):
    with socket.socket() as link:
        link.connect(("127.0.0.1", urlsplit(url).port))
        link.sendall(b"GET /version HTTP/1.1\\r\\nHost: localhost\\r\\n\\r\\n")
        assert b" 200 " in link.recv(100)

def lap(name):
    global wall, processor
    print(name, time.perf_counter() - wall, time.process_time() - processor, sep=";")
    wall, processor = time.perf_counter(), time.process_time()

wall, processor = time.perf_counter(), time.process_time()
"""
OURS = """
from pytest_applier.cluster.provider import ClusterProvider
provider = ClusterProvider({spec!r})
cluster = provider.fresh()
lap("{spec}: started")
ask(cluster.url)
lap("{spec}: then its front ready")
cluster.apply({{"apiVersion": "v1", "kind": "Namespace", "metadata": {{"name": "a"}}}})
cluster.apply({{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {{"name": "a", "namespace": "a"}}}})
wall, processor = time.perf_counter(), time.process_time()
cluster.close()
lap("{spec}: front stopped")
cluster = provider.fresh()
ask(cluster.url)
lap("{spec}: clean and ready again")
provider.close()
"""
KMOCK = """
import asyncio, kmock
async def main():
    async with kmock.KubernetesEmulator() as emulator, kmock.Server(emulator):
        await asyncio.to_thread(ask, str(emulator.url))
        lap("kmock: started and ready")
asyncio.run(main())
"""


def main():
    programs = [OURS.format(spec="fake")]
    if importlib.util.find_spec("kmock"):
        programs.append(KMOCK)
    if shutil.which("kube-apiserver") or os.environ.get("KUBEBUILDER_ASSETS"):
        programs.append(OURS.format(spec="apiserver"))
    laps = {}
    # As in an installed package, the modules are compiled already: the first round, which does that, is not counted.
    for program in programs * (RUNS + 1):
        output = subprocess.run(
            [sys.executable, "-c", TIMED + program], env=ENVIRONMENT, stdout=subprocess.PIPE, text=True, check=True
        )
        for name, *seconds in (line.split(";") for line in output.stdout.splitlines()):
            laps.setdefault(name, []).append([1000 * float(each) for each in seconds])
    print(f"{RUNS} runs each, {os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
    print(f"{'ms':34}{'median':>9}{'best':>9}{'own CPU':>9}")
    for name, rows in laps.items():
        wall, processor = zip(*rows[1:], strict=True)
        print(f"{name:34}{statistics.median(wall):9.1f}{min(wall):9.1f}{statistics.median(processor):9.1f}")


if __name__ == "__main__":
    main()
