"""What to change in YAML that does not parse. The parser only says where it gave up."""

from __future__ import annotations

import re
from typing import Protocol, runtime_checkable

from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import Finding, RenderedLine

_LINES_BEFORE = 2
_WIDEST_LINE = 10_000
_PLAIN_VALUE = re.compile(r"""\s*(?:- +)*(?:[\w./"'-]+: +|- +)(\S.*)""")


class Break(NamedTuple):
    """Where the parser gave up, as offsets into the text."""

    problem: str
    at: int
    # Where the mapping, list or scalar that it was reading began.
    context: int | None


@runtime_checkable
class TemplateOrigin(Protocol):
    """The origin of text that Jinja has written."""

    def misprint(self, start: int, at: int, end: int) -> Finding | None:
        """The tag or expression that spoils the lines from `start` to `end`, with a help. The parser stopped `at`."""

    def line_at(self, start: int, end: int) -> RenderedLine | None: ...


def with_rendering(finding: Finding, text: str, stop: Break, origin: TemplateOrigin, offset: int) -> Finding:
    """`text` starts at `offset` of all that was rendered."""
    lines = _lines_up_to(text, stop.at)
    shown = tuple(filter(None, (origin.line_at(start + offset, end + offset) for start, end in lines)))
    if cause := origin.misprint(lines[0][0] + offset, stop.at + offset, lines[-1][1] + offset):
        finding = cause._replace(code=finding.code, message=f"{finding.message}, since {cause.message}")
    return finding._replace(rendered=shown)


def _lines_up_to(text: str, position: int) -> list[tuple[int, int]]:
    """The spans of the line at `position`, and of the last few before it that are not blank."""
    end = text.find("\n", position)
    end = len(text) if end < 0 else end
    lines: list[tuple[int, int]] = []
    for _ in range(50):
        start = text.rfind("\n", 0, end) + 1
        if text[start:end].strip() or not lines:
            lines.insert(0, (start, end))
        if start == 0 or len(lines) > _LINES_BEFORE:
            break
        end = start - 1
    return lines


def help_for(text: str, stop: Break) -> str:
    start = text.rfind("\n", 0, stop.at) + 1
    line, column = text[start : start + _WIDEST_LINE].partition("\n")[0], stop.at - start
    if "\t" in line[: column + 1]:
        return "indent with spaces, not tabs"
    if line.startswith("```"):
        return "remove the Markdown fences"
    if re.search("(?m)^ *\xa0|:\xa0", text):
        return "replace the no-break spaces (U+00A0) with ordinary ones"
    if re.search(r"(?m)^(<{7} |={7}\r?$|>{7} )", text):
        return "finish the merge: the file holds git's conflict markers"
    if line.partition(": ")[2].lstrip().startswith("{{") or line.lstrip(" -").startswith("{{"):
        return "quote a value that starts with `{{`"
    if line.lstrip().startswith("{%"):
        return "move this Jinja into a quoted value, or into a `.j2` file: this file is read as YAML first"
    return _for_scalar(line, column, stop.problem) or _for_layout(text, line, column, stop)


def _for_scalar(line: str, column: int, problem: str) -> str:
    value = _PLAIN_VALUE.match(line)
    if "escape" in problem or "hexdecimal" in problem:
        return "use single quotes, or write each backslash as `\\\\`"
    if "end of stream" in problem or "document indicator" in problem:
        return "close the quotes"
    if "expected ','" in problem:
        return "close the brackets, or quote the value that holds one of `{}[],`"
    if value is None or column < value.start(1):
        return ""
    first = value[1][0]
    if first in "\"'":
        return "put the whole value in one pair of quotes, and use the other kind inside it"
    if first in "@`%|>&*[{":
        return f"quote the value, since it starts with {'a backtick' if first == '`' else f'`{first}`'}"
    return "quote the value, since it holds a colon and a space" if line[column : column + 1] == ":" else ""


def _for_layout(text: str, line: str, column: int, stop: Break) -> str:
    indentation = len(line) - len(line.lstrip(" "))
    if "expected ':'" in stop.problem:
        return "put a space after the colon" if ":" in line else "write `key: value`, or indent it under its key"
    if "mapping values" in stop.problem:
        before = _lines_up_to(text, stop.at)[-2:-1]
        above = "".join(text[start:end] for start, end in before)
        if above.strip() and not re.search(r":(\s|$)", above):
            return "end the key on the line above with a colon and a space"
        return "indent this line like the key above it, which has a value already"
    if stop.context is None or column != indentation or not re.search("expected (key|'-')", stop.problem):
        return ""
    wanted = stop.context - text.rfind("\n", 0, stop.context) - 1
    if wanted == indentation:
        is_list = "'-'" in stop.problem
        return (
            "start it with `- `, or indent it under the member above" if is_list else "indent it under a key of its own"
        )
    return f"line it up with the keys or members that it belongs with: no block above is indented by {indentation}"
