"""The everyday programs through which a manifest passes. Each gives None for a use that is not modelled."""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Callable

from pytest_applier import limits
from pytest_applier.file_tree import Content
from pytest_applier.playbook.modules.commands.invocation import Exit, Invocation, not_known
from pytest_applier.playbook.modules.commands.sed import sed
from pytest_applier.playbook.modules.files.paths import make_temporary
from pytest_applier.playbook.modules.files.texts import NOTHING, as_content, joined
from pytest_applier.values.findings import unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import first_unknown, has_unknown, unknown

_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\"}
_FILE_TESTS = {"-e": ("file", "folder"), "-f": ("file",), "-d": ("folder",)}


def _split(invocation: Invocation) -> tuple[set[str], list[Traced]]:
    """The options, short ones apart, and the operands."""
    words = [word for word in invocation.words if word.startswith("-") and word != "-"]
    options = {option for word in words for option in ([word] if word.startswith("--") else word[1:])}
    return options, [argument for argument in invocation.arguments if argument.value not in words]


def _unescaped(text: str) -> str | None:
    if re.search(r"\\[^nt\\]", text.replace("\\\\", "")):
        return None
    return re.sub(r"\\([nt\\])", lambda escape: _ESCAPES[escape[1]], text)


def _printing(invocation: Invocation, text: str | None) -> Exit:
    if text is None:
        reason = unverified(
            f"what `{invocation.program}` makes of this text depends on the shell", invocation.call.location
        )
        return Exit(stdout=Content(unknown(reason._replace(help="pass it as `stdin`, or in a here-document"))))
    return Exit(stdout=as_content(invocation.printing(text, *invocation.arguments).stdout.text, invocation.call))


def echo(invocation: Invocation) -> Exit:
    words = invocation.words
    options = words.pop(0) if words and re.fullmatch(r"-[ne]+", words[0]) else ""
    text = " ".join(words) + ("" if "n" in options else "\n")
    if "e" in options:
        return _printing(invocation, _unescaped(text))
    # dash reads escapes, and bash does not.
    is_certain = "BASH" in invocation.variables or not re.search(r"\\[abcefnrtv0-7\\]", text)
    return _printing(invocation, text if is_certain else None)


def printf(invocation: Invocation) -> Exit:
    form, *values = invocation.words or [""]
    pattern = _unescaped(form)
    if pattern is None or "%" in pattern.replace("%s", "") or pattern.count("%s") != len(values):
        return not_known(invocation.unknown_output("printf"))
    return _printing(invocation, pattern % tuple(values))


def cat(invocation: Invocation) -> Exit | None:
    options, names = _split(invocation)
    if options:
        return None
    return Exit(stdout=joined([invocation.read(name) for name in names]) if names else invocation.stdin)


def tee(invocation: Invocation) -> Exit | None:
    options, names = _split(invocation)
    for name in () if options else names:
        invocation.machine.write(invocation.path(name), invocation.stdin)
    return None if options else Exit(stdout=invocation.stdin)


def base64_(invocation: Invocation) -> Exit:
    text, line = invocation.stdin.text, " ".join(invocation.words)
    if has_unknown(text.value):
        return Exit(stdout=Content(first_unknown(text)))
    data = text.value.encode(errors="surrogateescape")
    try:
        if line in ("-d", "--decode"):
            return invocation.printing(base64.b64decode(data).decode(errors="surrogateescape"), text)
    except ValueError:
        pass
    if line in ("", "-w0", "-w 0", "--wrap=0"):
        return invocation.printing((base64.b64encode if line else base64.encodebytes)(data).decode(), text)
    return not_known(invocation.unknown_output("base64"))


def envsubst(invocation: Invocation) -> Exit:
    text, place = invocation.stdin.text, invocation.call.location
    if invocation.words:
        return not_known(invocation.unknown_output("envsubst"))
    used: list[Traced] = []

    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        reason = unverified(
            f"`envsubst` puts in `${name}`, which depends on the machine", place, "set it with `environment`"
        )
        used.append(invocation.variables.get(name) or unknown(reason))
        if len(used) * len(used[-1].value) > limits.FILE_BYTES:
            raise invocation.not_modelled("a text of this size")
        return str(used[-1].value)

    result = re.sub(r"\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})", value, text.value)
    return Exit(stdout=as_content(Traced(result, text.location, sources=tuple(used), unsafe=True), invocation.call))


def mkdir(invocation: Invocation) -> Exit:
    for name in _split(invocation)[1]:
        invocation.machine.files.make_folder(invocation.path(name), invocation.call.scope.doubt)
    return Exit()


def rm(invocation: Invocation) -> Exit:
    for name in _split(invocation)[1]:
        invocation.machine.files.remove(invocation.path(name), invocation.call.scope.doubt)
    return Exit()


def touch(invocation: Invocation) -> Exit:
    for path in map(invocation.path, _split(invocation)[1]):
        if invocation.machine.kind(path) in ("absent", "unknown"):
            invocation.machine.write(path, NOTHING)
    return Exit()


def cp(invocation: Invocation) -> Exit | None:
    """And `mv`."""
    machine = invocation.machine
    options, names = _split(invocation)
    if len(names) < 2 or not options <= set("rRfpav"):
        return None
    *sources, target = map(invocation.path, names)
    if any(machine.kind(source) not in ("file", "folder") for source in sources):
        reason = invocation.call.opaque(f"`{invocation.program}`")
        if machine.kind(target) == "file":
            machine.lose(target, reason)
        return not_known(unknown(reason))
    into_folder = machine.kind(target) == "folder" or names[-1].value.endswith("/") or target == "/tmp"
    for source, name in zip(sources, names, strict=False):
        inner = os.path.join(target, os.path.basename(name.value.rstrip("/")))
        machine.copy_from(machine, source, os.path.normpath(inner) if into_folder else target)
        if invocation.program == "mv":
            machine.files.remove(source, invocation.call.scope.doubt)
    return Exit()


def mktemp(invocation: Invocation) -> Exit:
    path = make_temporary(invocation.machine, "/tmp", "tmp.", "", is_folder="d" in _split(invocation)[0])
    return invocation.printing(f"{path}\n")


def test(invocation: Invocation) -> Exit:
    words = invocation.words if invocation.program == "test" else invocation.words[:-1]
    negated = words[:1] == ["!"]
    holds = None if has_unknown(words) else _holds(invocation, words[1:] if negated else words)
    if holds is None:
        return Exit(unknown(unverified("whether a test in the script holds is unknown", invocation.call.location)))
    return Exit(int(holds == negated))


def _holds(invocation: Invocation, words: list[str]) -> bool | None:
    if len(words) == 3 and words[1] in ("=", "==", "!=") and not set(words[2]) & set("*?["):
        return (words[0] == words[2]) != (words[1] == "!=")
    if len(words) == 2 and words[0] in ("-z", "-n"):
        return bool(words[1]) == (words[0] == "-n")
    if len(words) == 2 and words[0] in _FILE_TESTS:
        kind = invocation.machine.kind(invocation.machine.path(words[1], invocation.workdir))
        return None if kind == "unknown" else kind in _FILE_TESTS[words[0]]
    return None


UTILITIES: dict[str, Callable[[Invocation], Exit | None]] = {
    **{utility.__name__.rstrip("_"): utility for utility in (echo, printf, cat, tee, base64_, envsubst)},
    **{utility.__name__: utility for utility in (mkdir, rm, touch, cp, mktemp, test)},
    "sed": sed,
    "mv": cp,
    "[": test,
    "[[": test,
    "false": lambda invocation: Exit(1),
    "pwd": lambda invocation: invocation.printing(f"{invocation.workdir}\n"),
    **dict.fromkeys(("true", ":", "sleep", "chmod", "chown", "trap", "umask", "wait"), lambda invocation: Exit()),
}
