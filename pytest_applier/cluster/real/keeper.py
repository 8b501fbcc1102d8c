"""Cleans up after a process that could not, even one that was killed outright.

Run as a script, it waits until its standard input closes, and carries out the last plan that it was sent.
It imports nothing of ours, so that it starts at once.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from typing import TypedDict

_COMMAND_SECONDS = 120
_KILL_SECONDS = 2.0


class Cleanup(TypedDict):
    groups: list[tuple[int, float]]  # process groups, each with the seconds that it gets to stop by itself
    commands: list[tuple[list[str], dict[str, str]]]  # each with its environment
    folder: str


def carry_out(plan: Cleanup, reap: Callable[[], object] = lambda: None) -> None:
    for group, grace in reversed(plan["groups"]):
        end_group(group, grace, reap)
    for command, environment in plan["commands"]:
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_COMMAND_SECONDS,
                start_new_session=True,
            )
    shutil.rmtree(plan["folder"], ignore_errors=True)


def end_group(group: int, grace: float, reap: Callable[[], object]) -> None:
    """Asks first, if there is any grace, and kills later. `reap` collects the caller's own dead children."""
    if not hasattr(os, "killpg"):  # Windows, where this ends the program itself at once
        with contextlib.suppress(OSError):
            os.kill(group, signal.SIGTERM)
        reap()
        return
    attempts = [(signal.SIGTERM, grace)] if grace else []
    with contextlib.suppress(ProcessLookupError, PermissionError):
        for number, patience in (*attempts, (signal.SIGKILL, _KILL_SECONDS)):
            os.killpg(group, number)
            deadline = time.monotonic() + patience
            while time.monotonic() < deadline:
                reap()
                os.killpg(group, 0)
                time.sleep(0.005)


if __name__ == "__main__":
    plans = [line for line in sys.stdin if line.endswith("\n")]
    if plans:
        carry_out(json.loads(plans[-1]))
