"""Reads the settings from pytest: a flag wins over a profile, and a profile over an ini key."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from pytest_applier.options import OPTIONS
from pytest_applier.registry import Registry
from pytest_applier.run.job import Invoker
from pytest_applier.settings import Settings, mistake
from pytest_applier.values.findings import ApplierError, Location, nearest

_INVOKER = pytest.StashKey[Invoker]()
_TYPED = pytest.StashKey[list[str]]()
_WHOLE_RUN = ("profile", "report", "fail_under", "baseline", "update_baseline", "diff", "fix")
_DEFAULT_BASELINE = "applier-baseline.txt"


@contextmanager
def usage_errors() -> Iterator[None]:
    try:
        yield
    except ApplierError as failure:
        from pytest_applier.values.explanation import explain

        raise pytest.UsageError(explain(failure.finding).removeprefix(f"{failure.finding.code}: ")) from None


def invoker_of(config: pytest.Config) -> Invoker:
    if _INVOKER not in config.stash:
        registry = Registry()
        # Historic, so that a conftest.py which is loaded later is called too.
        config.hook.pytest_applier_configure.call_historic(kwargs={"registry": registry})
        cache_dir = None
        if config.pluginmanager.has_plugin("cacheprovider"):
            cache = config.rootpath / os.path.expanduser(os.path.expandvars(config.getini("cache_dir")))
            if not cache.exists():
                # pytest writes the folder's `.gitignore` only if it makes the folder itself.
                config.cache.set("applier/urls", "d/applier-urls")
            cache_dir = str(cache / "d" / "applier-urls")
        root, cwd = str(config.rootpath), str(config.invocation_params.dir)
        config.stash[_INVOKER] = Invoker(root, cwd, registry, cache_dir, survives_crashes=not config.option.fulltrace)
    return config.stash[_INVOKER]


def typed_arguments(config: pytest.Config) -> list[str]:
    """The paths and ids of the command line. Ask first before targets are chosen, which takes some from pytest."""
    return config.stash.setdefault(_TYPED, list(config.option.file_or_dir))


def use_invoker(config: pytest.Config, invoker: Invoker) -> None:
    config.stash[_INVOKER] = invoker


def read_settings(config: pytest.Config, profile: str = "") -> Settings:
    """All but `--applier-inventory`, whose values may be bare or hold ids."""
    ini_file = config.inipath
    keys = {name: value for name, *_ in OPTIONS if (value := config.getini(f"applier_{name}"))}
    settings = Settings().updated(keys, str(ini_file.parent if ini_file else config.rootpath), str(ini_file or ""))
    if profile:
        path, profiles = read_profiles(config)
        settings = settings.updated(_profile(profile, profiles, path), os.path.dirname(path), path)
    flags = {
        name: value
        for name, *_ in OPTIONS
        if name not in ("check", "inventory") and (value := config.getoption(f"applier_{name}")) is not None
    }
    is_bare = flags.get("baseline") is True
    if is_bare:
        del flags["baseline"]
    settings = settings.updated(flags, str(config.invocation_params.dir))
    if settings.baseline is None and (is_bare or settings.update_baseline):
        return settings._replace(baseline=str(config.rootpath / _DEFAULT_BASELINE))
    return settings


def read_profiles(config: pytest.Config) -> tuple[str, dict[str, Any]]:
    """The nearest pyproject.toml at or above pytest's root, and its profiles."""
    candidates = (folder / "pyproject.toml" for folder in (config.rootpath, *config.rootpath.parents))
    path = next((candidate for candidate in candidates if candidate.is_file()), config.rootpath / "pyproject.toml")
    if not path.is_file() or b"applier" not in path.read_bytes():
        return str(path), {}
    tool = read_toml(path).get("tool", {})
    profiles = tool.get("pytest-applier", {}).get("profiles", {})
    if not isinstance(profiles, dict) or not all(isinstance(profile, dict) for profile in profiles.values()):
        raise _in_file("each profile must be a table, `[tool.pytest-applier.profiles.NAME]`", str(path))
    return str(path), profiles


def read_toml(path: Path) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as failure:
        raise _in_file(f"invalid TOML: {failure}", str(path)) from None


def _profile(name: str, profiles: dict[str, Any], path: str) -> dict[str, Any]:
    if name not in profiles:
        similar = nearest(name, profiles)
        help = f"did you mean `{similar}`?" if similar else f"add `[tool.pytest-applier.profiles.{name}]`"
        raise _in_file(f"there is no profile `{name}`", path, help)
    for key in profiles[name]:
        if key.replace("-", "_") in _WHOLE_RUN:
            help = f"set `applier_{key.replace('-', '_')}` among pytest's ini options"
            raise _in_file(f"`{key}` belongs to the whole run, not to the profile `{name}`", path, help)
    return dict(profiles[name])


def _in_file(message: str, path: str, help: str = "") -> ApplierError:
    return ApplierError(mistake(message, help).finding._replace(location=Location(path)))
