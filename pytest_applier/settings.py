"""The options of one check, validated, with their paths made absolute."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Callable, Mapping
from typing import Any, get_args

from pytest_applier.options import BARE, OPTIONS, SWITCH, TEXTS
from pytest_applier.records import NamedTuple
from pytest_applier.toolchain import parse_toolchain
from pytest_applier.values.findings import ApplierError, Code, Location, error, nearest

REPORT_SUFFIXES = (".json", ".sarif", ".md", ".lcov", ".patch")


class Ignore(NamedTuple):
    """A value of `--applier-ignore` or `--applier-error`."""

    code: str
    glob: str

    def __str__(self) -> str:
        return f"{self.code}:{self.glob}" if self.glob else self.code


class Settings(NamedTuple):
    inventory: tuple[str, ...] = ()
    # Each as Ansible's -e takes it, or a mapping.
    var: tuple[str | Mapping[str, Any], ...] = ()
    playbook: str | None = None
    hosts: str | None = None
    toolchain: tuple[str, ...] = ()
    cluster: str = "fake"
    allow_writes: bool = False
    keep_cluster: bool = False
    seed: tuple[str, ...] = ()
    url_map: tuple[tuple[str, str], ...] = ()
    offline: bool = False
    roles_path: tuple[str, ...] = ()
    allow_read: tuple[str, ...] = ()
    strict: bool = False
    fail_under: float | None = None
    ignore: tuple[Ignore, ...] = ()
    record: str | None = None
    replay: str | None = None
    profile: tuple[str, ...] = ()
    report: tuple[str, ...] = ()
    render: str | None = None
    check: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    skip_tags: tuple[str, ...] = ()
    resource: tuple[str, ...] = ()
    twice: bool = False
    load_plugins: bool = False
    empty_cluster: bool = False
    schemas: tuple[str, ...] = ()
    settle: bool = False
    limits: float = 1
    explore: int = 0
    input: str = ""
    error: tuple[Ignore, ...] = ()
    baseline: str | None = None
    update_baseline: bool = False
    diff: str | None = None
    export: str | None = None
    fix: bool = False

    def updated(self, given: Mapping[str, Any], directory: str, written_in: str | None = None) -> Settings:
        """With other options on top, their paths relative to `directory`. `var`, `ignore` and `error` add up."""
        try:
            changes = dict(_read(key, value, directory) for key, value in given.items())
        except ApplierError as failure:
            raise ApplierError(
                failure.finding._replace(location=Location(written_in) if written_in else None)
            ) from None
        for key in ("var", "ignore", "error"):
            changes[key] = getattr(self, key) + changes.get(key, ())
        if changes.get("record") or changes.get("replay"):  # either one replaces both
            changes = {"record": None, "replay": None} | changes
        return self._replace(**changes)

    @property
    def reports_fixes(self) -> bool:
        return any(path.endswith((".patch", ".sarif")) for path in self.report)

    def named_folders(self) -> list[str]:
        """What the options name may be read, wherever it is."""
        files = [text[1:] for text in self.var if isinstance(text, str) and text.startswith("@")]
        mapped = [folder for _, folder in self.url_map]
        playbook_dir = self.playbook and os.path.dirname(self.playbook)
        named = [*files, *mapped, *self.seed, *self.roles_path, *self.allow_read, playbook_dir, self.replay]
        named += [*self.resource, *self.schemas]
        return [path for path in named if path and os.path.isabs(path)]


def mistake(message: str, help: str = "") -> ApplierError:
    return ApplierError(error("bad-item", message, help=help))


_KINDS = {name: kind for name, kind, _, _ in OPTIONS}
_EXISTING_PATHS = {
    "check",
    "inventory",
    "playbook",
    "resource",
    "schemas",
    "seed",
    "roles_path",
    "allow_read",
    "replay",
}


def _read(key: str, value: Any, directory: str) -> tuple[str, Any]:
    name = "var" if key == "vars" else key.replace("-", "_")
    if name not in _KINDS:
        similar = nearest(name, _KINDS)
        raise mistake(f"there is no option `{key}`", f"did you mean `{similar}`?" if similar else "")
    if _KINDS[name] == SWITCH:
        if not isinstance(value, bool):
            raise mistake(f"`{key}` takes true or false")
        return name, value
    if name == "explore" and isinstance(value, bool):
        value = BARE[name] if value else 0
    if name == "input" and isinstance(value, Mapping):
        value = json.dumps(value, default=str)
    if name == "hosts" and isinstance(value, list | tuple):
        value = ",".join(map(str, value))
    if name == "url_map" and isinstance(value, Mapping):
        value = [f"{prefix}={folder}" for prefix, folder in value.items()]
    if _KINDS[name] == TEXTS:
        return name, tuple(
            _value(name, one, directory) for one in (value if isinstance(value, list | tuple) else [value])
        )
    return name, _value(name, value, directory)


def _value(name: str, value: Any, directory: str) -> Any:
    flag = f"--applier-{name.replace('_', '-')}"
    if name == "var" and isinstance(value, Mapping):
        return value
    if not isinstance(value, str | os.PathLike | int | float):
        raise mistake(f"`{flag}` takes text")
    text = str(value)
    if name == "var" and text.startswith("@"):
        return "@" + _existing(flag, text[1:], directory)
    if name in ("seed", "schemas") and "://" in text:
        return text
    if name in _EXISTING_PATHS:
        return _existing(flag, text, directory)
    if name == "report" and not text.endswith(REPORT_SUFFIXES):
        raise mistake(f"`{flag}={text}` must end in one of {', '.join(f'`{end}`' for end in REPORT_SUFFIXES)}")
    if name in ("baseline", "diff", "export") and not text.strip():
        raise mistake(f"`{flag}` is empty", "if its value comes from a variable, set that variable")
    if name in ("report", "record", "render", "baseline", "export"):
        return _absolute(text, directory)
    if name == "url_map":
        prefix, _, folder = text.rpartition("=")
        if "://" not in prefix:
            raise mistake(f"`{flag}` takes PREFIX=DIR, such as `https://example.com/templates/=vendor`")
        return prefix, _existing(flag, folder, directory)
    if name == "toolchain":
        parse_toolchain(text)
    return _PARSERS[name](flag, text) if name in _PARSERS else text


def _absolute(path: str, directory: str) -> str:
    # No shell expands the tilde in `--flag=~/x`.
    return os.path.normpath(os.path.join(directory, os.path.expanduser(path)))


def _existing(flag: str, text: str, directory: str) -> str:
    path = _absolute(text, directory)
    if not os.path.exists(path):
        folder, name = os.path.split(path)
        similar = nearest(name, os.listdir(folder)) if os.path.isdir(folder) else None
        raise mistake(f"`{flag}` names `{text}`, which does not exist", f"`{similar}` is beside it" if similar else "")
    return path


def _code_and_glob(flag: str, text: str) -> Ignore:
    code, _, glob = text.partition(":")
    if code not in get_args(Code):
        raise mistake(f"`{flag}` names no finding code: `{code}`", f"use one of {', '.join(get_args(Code))}")
    return Ignore(code, glob)


def _percentage(flag: str, text: str) -> float:
    try:
        share = float(text.removesuffix("%"))
    except ValueError:
        share = -1
    if not 0 <= share <= 100:
        raise mistake(f"`{flag}={text}` is not a percentage from 0 to 100")
    return share


def _factor(flag: str, text: str) -> float:
    try:
        factor = float(text)
    except ValueError:
        factor = 0
    if not 0 < factor < math.inf:
        raise mistake(f"`{flag}={text}` is not a number above 0", f"`{flag}=10` allows ten times as much")
    return factor


def _runs(flag: str, text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        help = f"if that is a path, put it before `{flag}`, or write `{flag}={BARE['explore']}`"
        raise mistake(f"`{flag}` takes a number of runs, and gets `{text}`", help)
    return int(text)


def _inputs(flag: str, text: str) -> str:
    try:
        inputs = json.loads(text)
    except (ValueError, RecursionError):
        inputs = None
    if not isinstance(inputs, dict):
        raise mistake(f"`{flag}` takes a JSON object", "copy it from a finding of `--applier-explore`")
    for name, value in inputs.items():
        if name[:1] in ("", "@") and not (name in _INPUT_FORMS and _INPUT_FORMS[name](value)):
            raise mistake(
                f"`{flag}` does not take this `{name}`", f"docs/exploring.md describes {', '.join(_INPUT_FORMS)}"
            )
    return text


_INPUT_FORMS: dict[str, Callable[[Any], bool]] = {
    "@resource": lambda value: isinstance(value, str),
    "@platform": lambda value: value in ("kubernetes", "openshift"),
    "@serves": lambda value: isinstance(value, dict),
    "@holds": lambda value: isinstance(value, dict) and all(isinstance(one, dict) for one in value.values()),
    "@finds": lambda value: isinstance(value, list) and all(isinstance(place, str) for place in value),
}
_PARSERS: dict[str, Callable[[str, str], Any]] = {
    "ignore": _code_and_glob,
    "error": _code_and_glob,
    "fail_under": _percentage,
    "limits": _factor,
    "explore": _runs,
    "input": _inputs,
}
