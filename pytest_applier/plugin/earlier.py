"""Chooses the targets of another revision, as the same command would in a checkout of it."""

from __future__ import annotations

import dataclasses
import os
from argparse import Namespace
from pathlib import Path
from typing import Any, cast

import pytest

from pytest_applier.options import OPTIONS, SWITCH, TEXTS
from pytest_applier.plugin.configuration import invoker_of, read_profiles, read_toml, typed_arguments, use_invoker
from pytest_applier.plugin.selection import PastedId, choose_jobs
from pytest_applier.run.job import Job
from pytest_applier.run.revision import Copy
from pytest_applier.settings import mistake

_KINDS = {f"applier_{name}": kind for name, kind, *_ in OPTIONS}
_TARGETS = ("applier_check", "applier_inventory")


def earlier_jobs(config: pytest.Config, pasted: list[PastedId], copy: Copy) -> list[Job]:
    """Raises ApplierError if the command makes no sense there, as when all its targets are new."""
    view = cast(pytest.Config, _ConfigInCopy(config, copy))
    invoker = invoker_of(config)
    use_invoker(view, invoker._replace(root=copy.path_of(invoker.root), cwd=copy.path_of(invoker.cwd)))
    return choose_jobs(view, [one._replace(directory=copy.path_of(one.directory)) for one in pasted]).asked_for


class _ConfigInCopy:
    """pytest's configuration, with its paths and the keys of its file taken from the copy."""

    def __init__(self, config: pytest.Config, copy: Copy) -> None:
        self._config = config
        self._copy = copy
        self.stash = pytest.Stash()
        self.rootpath = self._moved(config.rootpath)
        self.inipath = config.inipath and self._moved(config.inipath)
        self.invocation_params = dataclasses.replace(
            config.invocation_params, dir=self._moved(config.invocation_params.dir)
        )
        paths = [copy.path_of(argument) for argument in typed_arguments(config) if "::" not in argument]
        self.args = paths or list(config.args)
        self.option = Namespace(**vars(config.option) | {"file_or_dir": paths})
        self._keys_now, self._keys_then = _ini_keys(config.inipath), _ini_keys(self.inipath)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._config, name)

    def getini(self, name: str) -> Any:
        if name not in _KINDS or self._keys_now.get(name) == self._keys_then.get(name):
            return self._config.getini(name)
        value = self._keys_then.get(name)
        if not isinstance(value, str):
            return value
        if _KINDS[name] == SWITCH:
            return value.strip().lower() in ("1", "y", "yes", "t", "true", "on")
        return [line.strip() for line in value.splitlines() if line.strip()] if _KINDS[name] == TEXTS else value

    def getoption(self, name: str, *default: Any) -> Any:
        value = self._config.getoption(name, *default)
        if name == "applier_allow_read":  # the copy's links lead there
            return [*(value or ()), self._copy.work_tree]
        if isinstance(value, str):
            return self._option(name, value)
        if not isinstance(value, list) or not value:
            return value
        values = [self._option(name, one) for one in value]
        if name in _TARGETS:
            values = [one for one in values if os.path.exists(self.invocation_params.dir / one.partition("::")[0])]
        elif name == "applier_profile":
            values = [one for one in values if one in read_profiles(cast(pytest.Config, self))[1]]
        if not values:
            raise mistake(f"nothing that `--{name.replace('_', '-')}` names exists there")
        return values

    def _option(self, name: str, text: str) -> str:
        """A relative path that leaves the work tree must still lead where it did."""
        if name == "applier_url_map":
            prefix, sign, path = text.rpartition("=")
        elif name == "applier_var":
            prefix, sign, path = ("", "@", text[1:]) if text.startswith("@") else (text, "", "")
        else:
            prefix, sign, path = "", "", text
        if not (os.path.isabs(path) or path.split(os.sep)[0] == os.pardir):
            return text
        return prefix + sign + self._copy.path_of(os.path.normpath(self._config.invocation_params.dir / path))

    def _moved(self, path: Path) -> Path:
        return Path(self._copy.path_of(str(path)))


def _ini_keys(path: Path | None) -> dict[str, Any]:
    if path is None or not path.is_file():
        return {}
    if path.suffix == ".toml":
        content = read_toml(path)
        table = content.get("tool", content).get("pytest", {})
        return dict(table.get("ini_options", table))
    import iniconfig

    try:
        sections = iniconfig.IniConfig(path).sections
    except iniconfig.ParseError as failure:
        raise mistake(f"`{path.name}` does not load: {failure.msg}") from None
    return dict(sections.get("pytest") or sections.get("tool:pytest") or {})
