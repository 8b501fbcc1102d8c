"""What `oc process` receives once the role has written `params_from_vars` on a shell command line, unescaped."""

from __future__ import annotations

import re
import shlex
from bisect import bisect_right
from collections.abc import Mapping
from itertools import accumulate

from pytest_applier.applier_role.shell_words import ShellError, Word, split_words
from pytest_applier.render.parameter_file import NAME_RULE, is_parameter_name
from pytest_applier.values.findings import ApplierError, Location, error, unverified
from pytest_applier.values.quoting import Unescaped
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown

# Linux passes no longer argument, and the whole line is one argument of `sh -c`.
_LONGEST_LINE = 128 * 1024
_APOSTROPHE = "'\\''"  # as the shell reads one between the role's quotes


def shell_parameters(texts: Mapping[str, Traced], quoted: bool) -> dict[str, Traced]:
    quote = "'" if quoted else ""
    options = [f" --param={quote}{name}={text.value}{quote}" for name, text in texts.items()]
    line = "".join(options)
    _require_passable(texts, line)
    if line.count("'") == 2 * len(texts) if quoted else not any(map(_is_special, texts.values())):
        return dict(texts)
    return _CommandLine(texts, options, quoted).parameters()


def _is_special(text: Traced) -> bool:
    return re.search(r"""[ \t\n'"\\`$;&|<>()]""", text.value) is not None


def _require_passable(texts: Mapping[str, Traced], line: str) -> None:
    for name, text in texts.items():
        if not is_parameter_name(name):
            message = f"`oc process` refuses the parameter name `{name}`"
            raise ApplierError(error("bad-parameter", message, text.key_location or text.location, NAME_RULE))
        if "\0" in text.value:
            message = f"the value of `{name}` holds a NUL character, which no command line can carry"
            raise ApplierError(error("bad-parameter", message, text.location, "encode it, with `b64encode`"))
    if len(line.encode(errors="replace")) >= _LONGEST_LINE:
        name = max(texts, key=lambda name: len(texts[name].value))
        message = f"`{name}` makes the role's command line longer than the 128 KiB that Linux passes to a shell"
        raise ApplierError(error("bad-parameter", message, texts[name].location, "move it to a `params` file"))


def _escaped_apostrophe(value: str, place: Location) -> str:
    """As it has to be typed there. How the scalar is quoted shows in how much wider it is than its value."""
    wider = place.end_column - place.column - len(value) if place.end_line == place.line else 0
    if wider <= 0:
        return _APOSTROPHE
    return _APOSTROPHE.replace("'", "''") if wider == 2 + value.count("'") else _APOSTROPHE.replace("\\", "\\\\")


class _CommandLine:
    def __init__(self, texts: Mapping[str, Traced], options: list[str], quoted: bool) -> None:
        self.texts = texts
        self.names = list(texts)
        self.line = "".join(options)
        self.ends = list(accumulate(map(len, options)))
        self.quoted = quoted
        self.reason = Unescaped.APOSTROPHES if quoted else Unescaped.WHOLE_VALUE

    def parameters(self) -> dict[str, Traced]:
        try:
            words = split_words(self.line)
        except ShellError as failure:
            raise self.broken(self.culprit(failure.position), failure.problem) from None
        received: dict[str, Traced] = {}
        by_owner: dict[str, list[Word]] = {}
        for word in words:
            by_owner.setdefault(self.owner(word.start), []).append(word)
        for owner, own_words in by_owner.items():
            for name, value in self.assignments(owner, own_words):
                if name in received:
                    raise self.broken(owner, f"it is split, and `oc process` gets `{name}` twice")
                received[name] = value
        return received

    def owner(self, position: int) -> str:
        return self.names[min(bisect_right(self.ends, position), len(self.names) - 1)]

    def culprit(self, position: int) -> str:
        """An odd apostrophe upsets the quoting of every value after it."""
        owner = self.owner(position)
        earlier = self.names[: self.names.index(owner)]
        return next((name for name in earlier if not self.stands_alone(name)), owner)

    def stands_alone(self, name: str) -> bool:
        quote = "'" if self.quoted else ""
        try:
            split_words(f"{name}={quote}{self.texts[name].value}{quote}")
        except ShellError:
            return False
        return True

    def assignments(self, owner: str, words: list[Word]) -> list[tuple[str, Traced]]:
        text = self.texts[owner]
        if any(self.owner(word.end - 1) != owner for word in words):
            raise self.broken(owner, "its quotation runs on into the next parameter")
        strays = []
        for word in words[1:]:
            name, equals, value = word.text.partition("=")
            if not word.expands and (not equals or name.startswith("-") or not is_parameter_name(name)):
                raise self.broken(owner, "the shell splits it at a space, and `oc process` refuses the rest")
            if not word.expands:
                strays.append((name, text.becomes(value, f"the shell splits it off `{owner}`")))
        if any(word.expands for word in words):
            message = f"the shell expands part of `{owner}`, which depends on the machine that runs the role"
            return [(owner, unknown(unverified(message, text.location, self.help(owner)), text)), *strays]
        return [(owner, self.changed(owner, words[0].text.removeprefix(f"--param={owner}="), bool(strays))), *strays]

    def changed(self, name: str, value: str, split: bool) -> Traced:
        text = self.texts[name]
        if value == text.value:
            return text
        result = text.becomes(value, "the shell splits it" if split else "the shell removes quotes")
        result.key_location = text.key_location
        already_blamed = text.finding is not None and text.finding.severity == "error"
        is_quoted_whole = self.quoted and text.value == f"'{shlex.quote(value)}'"
        if value != self.meant(text.value) and not is_quoted_whole and not already_blamed:
            what = "is cut at a space" if split else "loses quotes or backslashes"
            message = f"the value of `{name}` {what}, since the role puts it on a shell command line unescaped"
            finding = error("value-changed", message, text.location, self.help(name))
            result.finding = finding._replace(reason=self.reason)
        return result

    def meant(self, typed: str) -> str:
        """The value without the quoting that its author added for the shell."""
        if not self.quoted:
            if typed[0] == typed[-1] == '"':
                return re.sub(r'\\([$`"\\])', r"\1", typed[1:-1])
            if not typed[0] == typed[-1] == "'":
                return re.sub(r"\\(\W)", r"\1", typed)
            typed = typed[1:-1]
        return typed.replace("'\\''", "'").replace("'\"'\"'", "'")

    def help(self, name: str) -> str:
        if not self.quoted:
            return "pass the value through the `quote` filter, or upgrade the role, which quotes it from v2.0.2"
        text = self.texts[name]
        if text.sources or text.location is None:
            return "write the value as `\"'{{ EXPRESSION | quote }}'\"`, which closes the role's quotes round it"
        typed = _escaped_apostrophe(text.value, text.location)
        in_quotes = "" if typed == _APOSTROPHE else f", which between these quotes is typed `{typed}`"
        return f"write each apostrophe as `{_APOSTROPHE}`{in_quotes}, or move `{name}` to a `params` file"

    def broken(self, name: str, problem: str) -> ApplierError:
        message = f"the value of `{name}` breaks the role's command line: {problem}"
        finding = error("bad-parameter", message, self.texts[name].location, self.help(name))
        written = f"--param='{name}=…'" if self.quoted else f"--param={name}=…"
        note = f"the role writes `{written}` without escaping the value"
        return ApplierError(finding._replace(notes=(note,), reason=self.reason))
