"""The command that runs a job again, without exploring."""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Iterator

from pytest_applier.run.job import Job

_PATHS = ("inventory", "resource", "seed", "schemas", "roles_path", "allow_read")
_WORDS = ("tags", "skip_tags")
_SWITCHES = ("twice", "load_plugins", "empty_cluster", "settle", "offline")


def command_for(job: Job) -> str:
    """For the folder in which this run was started. `--applier-input` is still to be added."""
    flags = (f"--applier-{name.replace('_', '-')}" + (f"={value}" if value else "") for name, value in _options(job))
    return shlex.join(["pytest", *flags])


def _options(job: Job) -> Iterator[tuple[str, str]]:
    settings = job.settings

    def shown(path: str) -> str:
        return path if "://" in path else os.path.relpath(path, job.invoker.cwd)

    yield "check", shown(job.directory)
    yield from ((name, shown(path)) for name in _PATHS for path in getattr(settings, name))
    yield from ((name, word) for name in _WORDS for word in getattr(settings, name))
    yield from (("url_map", f"{prefix}={shown(folder)}") for prefix, folder in settings.url_map)
    for given in settings.var:
        text = given if isinstance(given, str) else json.dumps(given, default=str)
        yield "var", f"@{shown(text[1:])}" if text.startswith("@") else text
    others = {"toolchain": job.variant or next(iter(settings.toolchain), ""), "hosts": settings.hosts}
    others["replay"] = settings.replay and shown(settings.replay)
    yield from ((name, value) for name, value in others.items() if value)
    yield from ((name, "") for name in _SWITCHES if getattr(settings, name))
