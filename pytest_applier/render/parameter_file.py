"""Parameter files, as `oc process --param-file` reads them."""

from __future__ import annotations

import re

from pytest_applier import limits
from pytest_applier.values.findings import ApplierError, Finding, Location, error
from pytest_applier.values.lossy_text import mark_losses
from pytest_applier.values.quoting import Quoting
from pytest_applier.values.remedies import Remedy
from pytest_applier.values.repeats import Repetition, mark_repeats
from pytest_applier.values.traced import Traced

NAME_RULE = "a name holds only letters, digits, `_`, `-` and `.`, and does not start with a digit"
_NAME = re.compile(r"(?!\.\.|\.\Z)[-._a-zA-Z][-._a-zA-Z0-9]*")
_ASSIGNS = re.compile(r"[ \t]*(?:export +)?[-._a-zA-Z][-.\w]*[ \t]*[=:]|[ \t]*export")
_QUOTATION = """"[^"]*"|'[^']*'"""
_ESCAPES = {"n": "\n", "r": "\r"}
_ONE_LINE = "put the value on one line, between double quotes, with `\\n` for each line break"
_MOST_LINES = 50_000


def is_parameter_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def read_parameter_file(text: str, file: str) -> dict[str, Traced]:
    if text.startswith("\ufeff"):
        message = "`oc process` refuses a parameter file that starts with a byte order mark"
        raise ApplierError(error("bad-parameter", message, Location(file, 1), "save it as UTF-8 without the mark"))
    if text.count("\n") > _MOST_LINES:
        message = f"this parameter file has more than the limit of {_MOST_LINES:,} lines"
        raise ApplierError(limits.refusal(message, Location(file, _MOST_LINES), code="bad-parameter"))
    if "\n" not in text.rstrip("\n") and re.search(r"\r *[-.\w]+ *[=:]", text):
        message = "`oc process` reads this whole file as one line, since its lines end with a carriage return alone"
        raise ApplierError(error("bad-parameter", message, Location(file, 1), "save it with LF or CRLF line ends"))
    lines = [line.removesuffix("\r") for line in text.split("\n")]
    last_closing = {line.rstrip()[-1:]: number for number, line in enumerate(lines, 1)}
    parameters: dict[str, Traced] = {}
    repetitions = []
    unfinished = False
    for number, line in enumerate(lines, 1):
        if line.strip(" \t")[:1] in ("", "#"):
            continue
        if parameters and not _ASSIGNS.match(line) and (runs_on := _running_on(parameters, lines, number)):
            raise ApplierError(runs_on)
        name, value, is_verbatim = _assignment(line, Location(file, number), unfinished)
        typed = value.value if is_verbatim else ""
        opens_quote = typed[:1] in ("'", '"') and typed.count(typed[0]) == 1
        unfinished = opens_quote or typed.endswith(" \\")
        if unfinished and (last_closing.get(typed[0], 0) > number if opens_quote else any(lines[number : number + 1])):
            message = f"the value of `{name}` is cut at the end of its first line"
            value.finding = error("value-changed", message, value.location, _ONE_LINE)
        if name in parameters:
            repetitions.append(Repetition(name, value.key_location, parameters[name]))
        parameters[name] = value
    mark_losses(text, parameters.values())
    mark_repeats(parameters, repetitions)
    return parameters


def _running_on(parameters: dict[str, Traced], lines: list[str], number: int) -> Finding | None:
    """The line `number` is no assignment. It may be the rest of a certificate, a key or JSON that began above."""
    for name, value in reversed(parameters.items()):
        if value.location and re.search(r"^-----BEGIN |^[\[{|>]-?$|^[\[{].*[,\[{]$", value.value.lstrip("\"'")):
            between = lines[value.location.line : number - 1]
            if not any(line.startswith("-----END ") or not line.strip() for line in between):
                message = f"the value of `{name}` runs over several lines, and `oc process` refuses the rest of it"
                return error("bad-parameter", message, value.location, _ONE_LINE)
    return None


def _assignment(line: str, place: Location, after_unfinished: bool) -> tuple[str, Traced, bool]:
    """The name, the value, and whether that is just as it was typed."""
    kept = _without_comment(line)
    separator = re.search("[=:]", kept)
    if separator is None:
        help = _ONE_LINE if after_unfinished else "write `NAME=value`, or start a comment with `#`"
        raise ApplierError(error("bad-parameter", "this line of a parameter file has no `=`", place, help))
    name = kept[: separator.start()].removeprefix("export").strip(" ")
    if not is_parameter_name(name):
        help = "remove the tab" if is_parameter_name(name.strip()) else NAME_RULE
        message = "`oc process` refuses the parameter name on this line"
        raise ApplierError(error("bad-parameter", message, place, _ONE_LINE if after_unfinished else help))
    rest = line[separator.end() :].lstrip(" ")
    meant = _meant(line[separator.end() :])
    column = len(line) - len(rest) + 1
    where = Location(place.file, place.line, column, place.line, column + len(meant))
    value = _value(name, kept[separator.end() :].strip(" "), meant, where)
    key_column = line.rfind(name, 0, separator.start()) + 1
    value.key_location = Location(place.file, place.line, key_column, place.line, key_column + len(name))
    return name, value, value.value == meant


def _without_comment(line: str) -> str:
    """Between two `#`, oc takes exactly one quote of a kind to open or close a quotation."""
    kept = []
    quoted = False
    for position, piece in enumerate(line.split("#")):
        toggles = piece.count('"') == 1 or piece.count("'") == 1
        if position == 0 or quoted or toggles:
            kept.append(piece)
        quoted ^= toggles
    return "#".join(kept)


def _meant(rest: str) -> str:
    """The value as its author sees it: a comment starts outside quotes, after a space or the closing quote."""
    if "#" in rest:
        masked = re.sub(r'\\[\\"]', "__", rest)
        if quoted := re.match(rf" *({_QUOTATION})#", masked):
            return rest[quoted.start(1) : quoted.end(1)]
        for match in re.finditer(rf"{_QUOTATION}|(?<=[ \t])#", masked):
            if match[0] == "#":
                return rest[: match.start()].lstrip(" ").rstrip(" \t")
    return rest.strip(" ")


def _is_quoted(text: str) -> bool:
    return len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"


def _unquoted(text: str) -> str:
    if not _is_quoted(text):
        return text
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1])


def _value(name: str, read: str, meant: str, place: Location) -> Traced:
    value = _unquoted(read)
    if read != meant:
        note, finding = _comment_change(name, read, meant, place)
    elif _is_quoted(read) and set(re.findall(r"\\(.)", read[1:-1])) - set("nr\\\"'"):
        note = "between quotes, a parameter file drops backslashes"
        message = f"the value of `{name}` loses a backslash, since it stands between quotes"
        finding = error("value-changed", message, place, "write each backslash that is to stay as `\\\\`")
        finding = finding.mended_by(Remedy.DOUBLE_BACKSLASHES)
    elif _is_quoted(read):
        return Traced(value, place, note="a parameter file drops the outer quotes")
    else:
        return Traced(value, place)
    return Traced(meant, place).becomes(value, note, finding=finding)


def _comment_change(name: str, read: str, meant: str, place: Location) -> tuple[str, Finding]:
    if read.startswith(meant):
        message = f"the value of `{name}` takes in part of the comment after it, or the tab before that"
        help = "move the comment to a line of its own"
        return "the comment is read as part of it", error("value-changed", message, place, help)
    wanted = _unquoted(meant)
    help = f"pass `{name}` in `params_from_vars`"
    message = f"the value of `{name}` is cut at `#`, which starts a comment in a parameter file"
    finding = error("value-changed", message, place, help)
    for quote, description in (('"', "double"), ("'", "single")):
        candidate = quote + wanted.replace("\\", "\\\\") + quote
        if _without_comment(candidate) == candidate:
            help = f"put the value between {description} quotes" + (", and double each `\\`" if "\\" in wanted else "")
            finding = finding._replace(help=help, reason=Quoting.PARAMETER_FILE, wanted=quote)
            break
    return "a parameter file cuts it at `#`", finding
