"""An error of ours, as a finding, so that it costs one target and not the run."""

from __future__ import annotations

import os
import re

from pytest_applier.values.findings import Finding, Location, Reason

_FRAMES_SHOWN = 6


def crash_finding(crash: Exception, target: str) -> Finding:
    import platform
    import traceback
    from importlib.metadata import version

    frames = traceback.extract_tb(crash.__traceback__)[-_FRAMES_SHOWN:]
    notes = tuple(f"in {_short(frame.filename)}:{frame.lineno}, {frame.name}" for frame in frames)
    # What an exception quotes may be a secret that the run has not learnt of yet.
    words = re.sub(r"""(?s)(: |^)['"].*""", r"\1***", str(crash)).partition("\n")[0]
    message = f"pytest-applier stopped at an internal error: {type(crash).__name__}: {words}"
    help = (
        "report it to pytest-applier's issue tracker, with these lines and the smallest input that causes it"
        f" (pytest-applier {version('pytest-applier')}, Python {platform.python_version()});"
        " `--full-trace` stops at the error and shows all of it"
    )
    return Finding("not-verified", "error", message, Location(target), help, notes, reason=Reason.NOT_STARTED)


def _short(path: str) -> str:
    return "/".join(path.split(os.sep)[-3:])
