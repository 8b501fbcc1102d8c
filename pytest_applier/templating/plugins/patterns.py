"""Filters and tests that take a regular expression."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pytest_applier.templating.budget import require_size
from pytest_applier.templating.plugins.registry import Plugins
from pytest_applier.templating.plugins.texts import text
from pytest_applier.templating.values import Misuse

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

FILTERS = Plugins()
TESTS = Plugins()


def compiled(pattern: str, ignorecase: bool = False, multiline: bool = False) -> re.Pattern[str]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return re.compile(pattern, (re.I if ignorecase else 0) | (re.M if multiline else 0))
    except re.error as failure:
        raise Misuse(f"gets an invalid regular expression: {failure.msg}") from None


@FILTERS.add("regex_replace", takes_run=True, slow=True)
def regex_replace(
    run: Operations,
    value: Any = "",
    pattern: str = "",
    replacement: str = "",
    ignorecase: bool = False,
    multiline: bool = False,
    count: int = 0,
    mandatory_count: int = 0,
) -> str:
    size, previous_end = 0, -1

    def replace(match: re.Match[str]) -> str:
        nonlocal size, previous_end
        # Python 2 skips an empty match that touches the one before.
        skipped, previous_end = run.python2 and match.start() == match.end() == previous_end, match.end()
        require_size(size + len(replacement) + replacement.count("\\") * len(match.string))
        expanded = "" if skipped else match.expand(replacement) if "\\" in replacement else replacement
        size += len(expanded)
        return expanded

    result, made = compiled(pattern, ignorecase, multiline).subn(replace, text(run, value), count=count)
    if mandatory_count and made != mandatory_count:
        raise Misuse(f"must match {mandatory_count} times, and matches {made} times")
    return result


@FILTERS.add("regex_search", takes_run=True, slow=True)
def regex_search(run: Operations, value: Any, regex: str, *groups: str, **flags: Any) -> Any:
    wanted: list[int | str] = []
    for group in groups:
        reference = re.match(r"\\(\d+)|\\g<(\S+)>", group)
        if reference is None:
            raise Misuse("takes only groups such as `\\1` or `\\g<name>` after its pattern")
        wanted.append(reference[2] or int(reference[1]))
    subject = text(run, value) if run.ansible.core_plugins else value
    match = compiled(regex, flags.get("ignorecase", False), flags.get("multiline", False)).search(subject)
    return match and ([match[group] for group in wanted] if wanted else match[0])


@FILTERS.add("regex_findall", takes_run=True, slow=True)
def regex_findall(run: Operations, value: Any, regex: str, multiline: bool = False, ignorecase: bool = False) -> Any:
    subject = text(run, value) if run.ansible.core_plugins else value
    pattern, size = compiled(regex, ignorecase, multiline), 0
    for match in pattern.finditer(subject):
        size += sum(16 + end - start for start, end in match.regs)
        require_size(size)
    return pattern.findall(subject)


@FILTERS.add("regex_escape", takes_run=True)
def regex_escape(run: Operations, value: Any, re_type: str = "python") -> str:
    if re_type == "posix_basic":
        return re.sub(r"[].[^$*\\]", r"\\\g<0>", text(run, value))
    if re_type != "python":
        raise Misuse("knows only `python` and `posix_basic`")
    return re.sub(r"[^A-Za-z0-9]", r"\\\g<0>", value) if run.python2 else str(re.escape(text(run, value)))


@TESTS.add("regex", takes_run=True, slow=True)
def regex(
    run: Operations,
    value: Any = "",
    pattern: str = "",
    ignorecase: bool = False,
    multiline: bool = False,
    match_type: str = "search",
) -> bool:
    if match_type not in ("search", "match", "fullmatch"):
        raise Misuse("knows only `search`, `match` and `fullmatch`")
    subject = text(run, value) if "match(number)" not in run.ansible.lacks else value
    return bool(getattr(compiled(pattern, ignorecase, multiline), match_type)(subject))


def _matcher(kind: str) -> Callable[..., bool]:
    def matches(
        run: Operations, value: Any, pattern: str = "", ignorecase: bool = False, multiline: bool = False
    ) -> bool:
        return bool(regex(run, value, pattern, ignorecase, multiline, kind))

    return matches


for _kind in ("match", "search"):
    TESTS.add(_kind, takes_run=True, slow=True)(_matcher(_kind))
