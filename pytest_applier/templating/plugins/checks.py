"""Jinja's and Ansible's tests, the things after `is`."""

from __future__ import annotations

import math
import operator
import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from pytest_applier.file_tree import FileTree
from pytest_applier.templating import cache
from pytest_applier.templating.operators import remainder
from pytest_applier.templating.plugins import names
from pytest_applier.templating.plugins.registry import Plugins
from pytest_applier.templating.provenance import read_of
from pytest_applier.templating.values import Failed, Function, Misuse, NotModelled, Undefined
from pytest_applier.values.booleans import as_switch
from pytest_applier.values.causes import Change
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

TESTS = Plugins()


def _of_kind(name: str, check: Callable[[Any], bool]) -> None:
    """A test of a value's type, which is known even if parts of the value are not."""

    def test(run: Operations, value: Traced) -> Traced:
        if is_unknown(value.value):
            return run.unknown_from(value)
        passed_on = Failed if name.endswith("defined") else Undefined
        if run.ansible.data_tagging and isinstance(value.value, passed_on):
            return value
        # Its type says nothing of a structure's members, so only the read is kept of a variable's history.
        whole = value.variable and isinstance(value.value, dict | list)
        source = read_of(value) if whole else value
        return Traced(check(value.value), run.place, sources=(source,), note=f"is {name}", cause=Change.TYPE_TEST)

    TESTS.add(name, sight="traced")(test)


_KINDS: dict[str, Callable[[Any], bool]] = {
    "defined": lambda value: not isinstance(value, Undefined),
    "undefined": lambda value: isinstance(value, Undefined),
    "none": lambda value: value is None,
    "boolean": lambda value: isinstance(value, bool),
    "true": lambda value: value is True,
    "false": lambda value: value is False,
    "integer": lambda value: type(value) is int,
    "float": lambda value: isinstance(value, float),
    "number": lambda value: isinstance(value, int | float),
    "string": lambda value: isinstance(value, str),
    "mapping": lambda value: isinstance(value, Mapping),
    "sequence": lambda value: isinstance(value, str | list | tuple | range | Mapping),
    "iterable": lambda value: isinstance(value, Iterable) and iter(value) is not None,
    "callable": lambda value: isinstance(value, Function | Undefined),
}
for _name, _check in _KINDS.items():
    _of_kind(_name, _check)


def _comparison(name: str) -> Callable[[Operations, Traced, Traced], Traced]:
    def test(run: Operations, value: Traced, other: Traced) -> Traced:
        outcome = run.compare(name, value, other)
        return run.unknown_from(value, other) if outcome is None else Traced(outcome, run.place, sources=(value, other))

    return test


for _name, _aliases in {
    "eq": "== eq equalto",
    "ne": "!= ne",
    "lt": "< lt lessthan",
    "lteq": "<= le",
    "gt": "> gt greaterthan",
    "gteq": ">= ge",
    "in": "in",
}.items():
    TESTS.add(*_aliases.split(), sight="traced")(_comparison(_name))


def _number(value: Any) -> Any:
    return value.fail() if isinstance(value, Undefined) else value


TESTS.add("odd")(lambda value: remainder(_number(value), 2) == 1)
TESTS.add("even")(lambda value: remainder(_number(value), 2) == 0)
TESTS.add("divisibleby")(lambda value, num: remainder(_number(value), num) == 0)
TESTS.add("lower")(lambda value: str(value).islower())
TESTS.add("upper")(lambda value: str(value).isupper())
TESTS.add("any")(any)
TESTS.add("all")(all)
TESTS.add("contains")(operator.contains)
TESTS.add("subset", "issubset")(lambda value, other: set(value) <= set(other))
TESTS.add("superset", "issuperset")(lambda value, other: set(value) >= set(other))
TESTS.add("nan", "isnan")(lambda value: isinstance(value, float) and math.isnan(value))
TESTS.add("abs", "is_abs")(os.path.isabs)


def _names_a_plugin(kind: str) -> Callable[[Operations, str], bool]:
    def test(run: Operations, name: str) -> bool:
        if not (name in names.own_names(kind) or names.find(kind, names.resolve(kind, name, run.ansible))):
            raise NotModelled(f"which other {kind}s are installed")
        return True

    return test


TESTS.add("filter", takes_run=True)(_names_a_plugin("filter"))
TESTS.add("test", takes_run=True)(_names_a_plugin("test"))


@TESTS.add("sameas")
def sameas(value: Any, other: Any) -> bool:
    if isinstance(value, bool | None) or isinstance(other, bool | None) or value != other:
        return value is other
    raise NotModelled("whether two equal values are the same object")


@TESTS.add("truthy")
def truthy(value: Any, convert_bool: bool = False) -> bool:
    if convert_bool and as_switch(value) is False:
        return False
    return bool(value)


TESTS.add("falsy")(lambda value, convert_bool=False: not truthy(value, convert_bool))


def _on_disk(check: Callable[[FileTree, str], bool]) -> Callable[[Operations, str], bool]:
    def test(run: Operations, path: str) -> bool:
        run.scope.watch(cache.SURROUNDINGS)
        project = run.scope.surroundings.project
        if not os.path.isabs(path):
            path = os.path.join((run.scope.surroundings.search_path or (project.base,))[-1], path)
        project.require_inside(path, run.place)
        return check(project.files, path)

    return test


TESTS.add("exists", takes_run=True)(_on_disk(FileTree.exists))
TESTS.add("file", "is_file", takes_run=True)(_on_disk(FileTree.is_file))
TESTS.add("directory", "is_dir", takes_run=True)(_on_disk(FileTree.is_folder))
TESTS.add("link", "is_link", takes_run=True)(_on_disk(FileTree.is_link))
TESTS.add("link_exists", takes_run=True)(_on_disk(lambda files, path: files.exists(path) or files.is_link(path)))


def _of_result(names: str, key: str, wanted: bool, when_absent: bool = False) -> None:
    def test(run: Operations, result: Traced) -> Traced:
        if is_unknown(result.value):
            return run.unknown_from(result)
        run.require_defined(result)
        if not isinstance(result.value, dict):
            raise Misuse("needs the result of a task")
        flags = [result.child(key)] if key in result.value else []
        if key == "changed" and not flags and isinstance(result.value.get("results"), list):
            flags = [flag for inner in result.child("results").members() if (flag := inner.get(key))]
        if any(map(run.has_unknown, flags)):
            return run.unknown_from(*flags)
        read = read_of(result)
        holds = any(flag.value for flag in flags) if flags else when_absent
        return Traced(holds is wanted, run.place, sources=(*flags, read))

    TESTS.add(*names.split(), sight="traced")(test)


_of_result("failed failure", "failed", True)
_of_result("succeeded success successful", "failed", False)
_of_result("changed change", "changed", True)
_of_result("skipped skip", "skipped", True)
_of_result("unreachable", "unreachable", True)
_of_result("reachable", "unreachable", False)
_of_result("timedout", "timedout", True)
_of_result("started", "started", True, when_absent=True)
_of_result("finished", "finished", True, when_absent=True)

_ORDERS = {"==": "eq", "=": "eq", "<": "lt", "<=": "le", ">": "gt", ">=": "ge", "!=": "ne", "<>": "ne"}


def loose_version(version: str) -> Any:
    return [
        int(part) if part.isdigit() else part for part in re.split(r"(\d+|[a-z]+|\.)", version) if part not in ("", ".")
    ]


def _strict(version: str) -> Any:
    match = re.fullmatch(r"(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?", version)
    if match is None:
        raise Misuse("needs versions such as `1.2.3`")
    return int(match[1]), int(match[2]), int(match[3] or 0), match[4] or "final", int(match[5] or 0)


def _semantic(version: str) -> Any:
    match = re.fullmatch(r"(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(?:-([\w.-]+))?(?:\+[\w.-]+)?", version)
    if match is None:
        raise Misuse("needs semantic versions such as `1.2.3`")
    labels = [(0, int(label)) if label.isdigit() else (1, label) for label in (match[4] or "").split(".")]
    return int(match[1]), int(match[2]), int(match[3]), not match[4], labels


def _pep440(version: str) -> Any:
    from packaging.version import Version  # pytest requires it

    return Version(version)


@TESTS.add("version", "version_compare", takes_run=True)
def version(
    run: Operations, value: Any, version: Any, operator: str = "eq", strict: Any = None, version_type: Any = None
) -> bool:
    readers = {"loose": loose_version, "strict": _strict, "semver": _semantic, "semantic": _semantic, "pep440": _pep440}
    order = _ORDERS.get(operator, operator)
    if order not in _ORDERS.values() or (run.ansible.core_plugins and not (value and version)):
        raise Misuse("needs two versions and an operator such as `>=`")
    read = readers[version_type or ("strict" if strict else "loose")]
    left, right = read(str(value)), read(str(version))
    if run.python2 and read is loose_version:
        left, right = ([(isinstance(part, str), part) for part in parts] for parts in (left, right))
    sign = 0 if left == right else -1 if left < right else 1
    return bool(getattr(sign, f"__{order}__")(0))


@TESTS.add("uri")
def _is_uri(value: Any, schemes: list[str] | None = None) -> bool:
    from urllib.parse import urlparse

    try:
        return not schemes or urlparse(value).scheme in schemes
    except (ValueError, AttributeError):
        return False


TESTS.add("urn")(lambda value: _is_uri(value, ["urn"]))


@TESTS.add("url")
def url(value: Any, schemes: list[str] | None = None) -> bool:
    from urllib.parse import urlparse

    if not isinstance(value, str) or not _is_uri(value, schemes):
        return False
    return bool(urlparse(value).netloc) or urlparse(value).scheme == "file"
