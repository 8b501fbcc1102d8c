"""`replace`, `lineinfile` and `blockinfile`, on a file whose text is known."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from pytest_applier.file_tree import Content
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.modules.files.machine import Machine
from pytest_applier.playbook.modules.files.patterns import matching, replaced
from pytest_applier.playbook.modules.files.results import ATTRIBUTES, of_the_machine
from pytest_applier.playbook.modules.files.texts import edited
from pytest_applier.playbook.modules.specification import Specification, plain
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, unknown

Options = dict[str, Any]

_COMMON = "path|dest|destfile|name validate encoding"
_PLACING = "state insertafter insertbefore"
_STATES = {"state": ["absent", "present"]}
_REPLACE = Specification(
    {"str": f"{_COMMON} regexp replace after before", "bool": "backup follow", "raw": ATTRIBUTES}, ["path", "regexp"]
)
_LINE = Specification(
    {
        "str": f"{_COMMON} {_PLACING} regexp|regex search_string line|value",
        "bool": "backrefs create backup firstmatch follow",
        "raw": ATTRIBUTES,
    },
    ["path"],
    _STATES,
    [("insertbefore", "insertafter"), ("regexp", "search_string")],
)
_BLOCK = Specification(
    {
        "str": f"{_COMMON} {_PLACING} marker block|content marker_begin marker_end",
        "bool": "create backup append_newline prepend_newline follow",
        "raw": ATTRIBUTES,
    },
    ["path"],
    _STATES,
    [("insertbefore", "insertafter")],
)
# An unknown in one of these is only written, and decides nothing.
_WRITTEN = ("replace", "line", "block")
_NOT_MODELLED = ("after", "before", "encoding", "append_newline", "prepend_newline")


def replace(call: Call) -> Outcome:
    return _edit(
        call, _REPLACE, lambda call, text, given: replaced(call, given["regexp"], given.get("replace", ""), text)
    )


def lineinfile(call: Call) -> Outcome:
    return _edit(call, _LINE, _with_line)


def blockinfile(call: Call) -> Outcome:
    return _edit(call, _BLOCK, _with_block)


def _edit(call: Call, specification: Specification, change: Callable[[Call, str, Options], str]) -> Outcome:
    arguments = specification.read(call)
    machine, options = Machine(call), plain(arguments)
    path = machine.path(options["path"])
    others = of_the_machine(call, "msg backup backup_file diff found rc")
    is_new = machine.kind(path) == "absent"
    if is_new and options.get("state") == "absent":
        return Outcome({"changed": False, **others})
    before = Content(Traced("", call.location)) if is_new and options.get("create") else machine.read_or_unknown(path)
    deciding = [value for name, value in options.items() if name not in (*_WRITTEN, "path", *ATTRIBUTES.split())]
    if before.why_unknown or has_unknown(deciding) or any(map(options.get, _NOT_MODELLED)):
        reason = before.why_unknown or call.opaque(f"this use of `{call.task.module}`", writes_files=False)
        machine.lose(path, reason)
        return Outcome(unknown=unknown(reason))
    text = change(call, before.text.value, options)
    written = [arguments[name] for name in _WRITTEN if name in arguments]
    if not call.flag("check_mode") and (is_new or text != before.text.value):
        machine.write(path, edited(before, text, written, call))
    return Outcome({"changed": others["msg"] if has_unknown(text) else text != before.text.value, **others})


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _positions(call: Call, pattern: str, lines: list[str]) -> list[int]:
    found = matching(call, pattern, lines)
    return [position for position, line in enumerate(lines) if line in found]


def _with_line(call: Call, text: str, options: Options) -> str:
    lines, line = _lines(text), options.get("line")
    if "regexp" in options:
        found = _positions(call, options["regexp"], lines)
    else:
        found = [at for at, old in enumerate(lines) if "search_string" in options and options["search_string"] in old]
    same = [at for at, old in enumerate(lines) if old.rstrip("\r\n") == line]
    if options.get("state") == "absent":
        unwanted = set(found if options.keys() & {"regexp", "search_string"} else same)
        return "".join(old for at, old in enumerate(lines) if at not in unwanted)
    if line is None:
        raise call.fault("`lineinfile` needs `line`", "add `line`")
    if found or same:
        at = (found or same)[0 if found and options.get("firstmatch") else -1]
        if found and options.get("backrefs"):
            line = _expanded(call, options["regexp"], line, lines[at])
        lines[at] = line.removesuffix("\n") + "\n"
        return "".join(lines)
    return text if options.get("backrefs") else _inserted(lines, _place(call, lines, options), f"{line}\n")


def _expanded(call: Call, pattern: str, line: str, old: str) -> str:
    """The line with the groups of the first match put in, and nothing else of the old line."""
    return replaced(call, pattern, f"\x01{line}\x02", old).partition("\x01")[2].partition("\x02")[0]


def _with_block(call: Call, text: str, options: Options) -> str:
    marker = options.get("marker", "# {mark} ANSIBLE MANAGED BLOCK") + "\n"
    begin, end = (marker.replace("{mark}", options.get(f"marker_{name}", name.upper())) for name in ("begin", "end"))
    block = "" if options.get("state") == "absent" else options.get("block", "")
    block = block and begin + block.removesuffix("\n") + "\n" + end
    lines = _lines(text)
    last = {line: position for position, line in enumerate(lines)}
    if begin in last and end in last:
        first, final = sorted((last[begin], last[end]))
        return "".join([*lines[:first], block, *lines[final + 1 :]])
    return _inserted(lines, _place(call, lines, options), block)


def _place(call: Call, lines: list[str], options: Options) -> int:
    pattern = options.get("insertafter") or options.get("insertbefore") or "EOF"
    if pattern == "BOF":
        return 0
    found = [] if pattern == "EOF" else _positions(call, pattern, lines)
    if not found:
        return len(lines)
    return found[0 if options.get("firstmatch") else -1] + (1 if options.get("insertafter") else 0)


def _inserted(lines: list[str], position: int, text: str) -> str:
    before = "".join(lines[:position])
    return (before and before.removesuffix("\n") + "\n") + text + "".join(lines[position:])
