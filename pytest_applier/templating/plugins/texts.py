"""Filters on text and paths, and conversions between scalars."""

from __future__ import annotations

import ntpath
import posixpath
import re
from typing import TYPE_CHECKING, Any

from pytest_applier.templating.budget import require_size
from pytest_applier.templating.operators import remainder
from pytest_applier.templating.plugins.registry import Plugins
from pytest_applier.templating.tables import solid
from pytest_applier.templating.text import spelt
from pytest_applier.templating.values import Misuse, NotModelled, Undefined
from pytest_applier.values.booleans import is_true
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

FILTERS = Plugins()


@FILTERS.add("string", sight="text", takes_run=True)
def text(run: Operations, value: Any) -> str:
    return spelt(Traced(value), run.python2)


@FILTERS.add("bool", takes_run=True)
def boolean(run: Operations, value: Any) -> bool | None:
    if value is None and not run.ansible.data_tagging:
        return None
    return is_true(value)


@FILTERS.add("int", sight="outline")
def integer(value: Any, default: Any = 0, base: int = 10) -> Any:
    for convert in (lambda: int(value, base) if isinstance(value, str) else int(value), lambda: int(float(value))):
        try:
            return convert()  # type: ignore[no-untyped-call]
        except (TypeError, ValueError, OverflowError):
            continue
    return default


@FILTERS.add("float", sight="outline")
def number(value: Any, default: Any = 0.0) -> Any:
    try:
        return float(value)
    except (TypeError, ValueError):
        return default


FILTERS.add("length", "count", sight="outline")(len)
FILTERS.add("lower", takes_run=True)(lambda run, value: text(run, value).lower())
FILTERS.add("upper", takes_run=True)(lambda run, value: text(run, value).upper())
FILTERS.add("trim", sight="text", takes_run=True)(lambda run, value, chars=None: text(run, value).strip(chars))
FILTERS.add("split")(str.split)
FILTERS.add("basename")(posixpath.basename)
FILTERS.add("dirname")(posixpath.dirname)
FILTERS.add("splitext")(posixpath.splitext)
FILTERS.add("normpath")(posixpath.normpath)
FILTERS.add("commonpath")(posixpath.commonpath)
FILTERS.add("win_basename")(ntpath.basename)
FILTERS.add("win_dirname")(ntpath.dirname)
FILTERS.add("win_splitdrive")(ntpath.splitdrive)


@FILTERS.add("path_join")
def path_join(paths: Any) -> str:
    return paths if isinstance(paths, str) else str(posixpath.join(*paths))


@FILTERS.add("relpath")
def relpath(path: str, start: str = ".") -> str:
    if posixpath.isabs(path) != posixpath.isabs(start):
        raise NotModelled("`relpath` from the real run's working directory")
    return posixpath.relpath(path, start)


@FILTERS.add("realpath", takes_run=True)
def realpath(run: Operations, path: str) -> str:
    if not posixpath.isabs(path):
        raise NotModelled("`realpath` from the real run's working directory")
    run.scope.surroundings.project.require_inside(path, run.place)
    return posixpath.realpath(path)


@FILTERS.add("expanduser")
def expanduser(path: str) -> str:
    if path.startswith("~"):
        raise NotModelled("the real run's home directory")
    return path


@FILTERS.add("expandvars")
def expandvars(path: str) -> str:
    if re.search(r"\$[\w{]", path):
        raise NotModelled("`expandvars` with the real run's environment")
    return path


@FILTERS.add("replace", takes_run=True)
def replace(run: Operations, value: Any, old: Any, new: Any, count: int | None = None) -> str:
    whole, old, new = text(run, value), text(run, old), text(run, new)
    require_size(whole.count(old) * len(new))
    return str(whole.replace(old, new, -1 if count is None else count))


@FILTERS.add("format", takes_run=True)
def format_(run: Operations, value: Any, /, *arguments: Any, **options: Any) -> Any:
    if arguments and options:
        raise Misuse("takes either positional or named arguments, not both")
    return remainder(text(run, value), options or arguments)


@FILTERS.add("quote", takes_run=True)
def quote(run: Operations, value: Any) -> str:
    import shlex

    return shlex.quote("" if value is None and run.ansible.core_plugins else text(run, value))


@FILTERS.add("type_debug", sight="traced")
def type_debug(run: Operations, traced: Traced) -> Traced:
    value, tagging = solid(traced).value, run.ansible.data_tagging
    if is_unknown(value):
        return run.unknown_from(solid(traced))
    if isinstance(value, str) and not tagging:
        raise NotModelled("which of Ansible's classes for text `type_debug` names")
    undefined = "UndefinedMarker" if tagging else "AnsibleUndefined"
    return run.made(undefined if isinstance(value, Undefined) else type(value).__name__, [traced], "type_debug")


@FILTERS.add("urlsplit")
def urlsplit(value: str, query: str = "") -> Any:
    from urllib import parse

    parts = parse.urlsplit(value)
    names = ("fragment", "hostname", "netloc", "password", "path", "port", "query", "scheme", "username")
    if query and query not in names:
        raise Misuse("does not know that part of a URL")
    return getattr(parts, query) if query else {name: getattr(parts, name) for name in names}


@FILTERS.add("urldecode")
def urldecode(value: str) -> str:
    from urllib import parse

    return parse.unquote_plus(value)


_COMMENT_STYLES = {
    "plain": ("", "# ", ""),
    "erlang": ("", "% ", ""),
    "c": ("", "// ", ""),
    "cblock": ("/*", " * ", " */"),
    "xml": ("<!--", " - ", "-->"),
}


@FILTERS.add("comment")
def comment(value: str, style: str = "plain", **options: Any) -> str:
    beginning, decoration, end = _COMMENT_STYLES[style]
    decoration = options.get("decoration", decoration)
    if options.get("newline", "\n") != "\n":
        raise NotModelled("`comment` with another line end")
    prefix, postfix = (options.get(edge, decoration.rstrip()) for edge in ("prefix", "postfix"))
    above, below = (int(options.get(f"{edge}_count", 1)) for edge in ("prefix", "postfix"))
    require_size((above + below + value.count("\n")) * (len(prefix) + len(postfix) + len(decoration) + 8))
    *lines, last = value.split("\n")
    opening = [line for line in (options.get("beginning", beginning),) if line]
    before = [prefix.removesuffix("\n") if prefix == "\n" else prefix] * above if prefix else []
    body = [decoration + line if line else decoration.rstrip() for line in lines]
    closing = [line for line in (options.get("end", end),) if line]
    return "\n".join([*opening, *before, *body, decoration + last, *[postfix] * below, *closing])
