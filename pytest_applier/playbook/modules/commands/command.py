"""`command` and `shell`: from the task's arguments to the model of the shell, and from its result to the task's."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from pytest_applier.file_tree import Content
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.modules.commands.invocation import Exit
from pytest_applier.playbook.modules.commands.programs import not_interpreted
from pytest_applier.playbook.modules.commands.shell.expansion import matching_files
from pytest_applier.playbook.modules.commands.shell.interpreter import Shell
from pytest_applier.playbook.modules.commands.writing import writing_commands
from pytest_applier.playbook.modules.files.machine import Machine
from pytest_applier.playbook.modules.files.texts import NOTHING, Composition, as_content, joined
from pytest_applier.playbook.modules.specification import Specification, plain
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.values.assumed import assumption_in
from pytest_applier.values.findings import ApplierError, Reason, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, is_unknown, unknown

_NAMES = {
    "str": "cmd _raw_params chdir creates removes executable stdin",
    "bool": "stdin_add_newline strip_empty_ends expand_argument_vars",
    "list": "argv",
}
_COMMAND = Specification(_NAMES)
_WITH_WARN = Specification({**_NAMES, "bool": f"{_NAMES['bool']} warn"})
# These hand the rest of the line to a shell elsewhere, or may.
_STARTERS = frozenset({"--", "-c", "debug", "exec", "rsh", "ssh", "watch"})
# Linux passes no longer argument to a program, and a script is one argument of the shell.
_LONGEST = 128 * 1024


def command(call: Call) -> Outcome:
    arguments = (_WITH_WARN if call.ansible.command_has_warn else _COMMAND).read(call)
    if typed := call.free_form():
        arguments["cmd"] = typed
    line = next((arguments[name] for name in ("cmd", "_raw_params", "argv", "") if name in arguments), None)
    if line is None or not str(line.value).strip():
        raise call.fault(f"`{call.task.module}` is given no command")
    line = line if isinstance(line.value, str | list) else line.becomes(str(line.value))
    machine = Machine(call)
    workdir = machine.path(arguments["chdir"].value) if "chdir" in arguments else machine.workdir
    runs = _guards_allow(machine, workdir, arguments)
    if runs is False or call.flag("check_mode"):
        fields = _fields(call, line.value, Exit(stdout=NOTHING), {})
        return Outcome({**fields, "changed": False, **({"skipped": True} if runs else {})})
    if machine.kind(workdir) == "absent":
        raise ApplierError(machine.missing(workdir, arguments["chdir"].location or call.location))
    result, shown = _run(Machine(call if runs is True else call.under(runs)), workdir, line, arguments)
    if isinstance(runs, Traced) or isinstance(result.status, Traced):
        for finding in result.failures:
            call.report(finding)
        return Outcome(unknown=runs if isinstance(runs, Traced) else result.status)  # type: ignore[arg-type]
    fields = _fields(call, shown, result, plain(arguments))
    if not result.status:
        return Outcome(fields, live=True)
    ended = error("bad-item", f"this command ends with the status {result.status}", call.location)
    failure, *others = result.failures or (ended._replace(reason=Reason.DELIBERATE_STOP),)
    return Outcome(fields, failure, live=True, other_failures=tuple(others))


def script(call: Call) -> Outcome:
    """The file is only searched for commands that write."""
    arguments = call.given_arguments()
    line = call.free_form() or arguments.get("cmd")
    library, text = call.world.library, ""
    with suppress(ApplierError):
        if line and (words := str(line.value).split()):
            folders = library.search_path(call.scope.role, call.location.file)
            text = call.world.project.read_text(library.find(line.becomes(words[0]), "files", folders, call.location))
    return Outcome(
        unknown=not_interpreted(
            Machine(call), f"{line.value if line else ''}\n{text}", "a script file is not interpreted"
        ).stdout.text
    )


def _guards_allow(machine: Machine, workdir: str, arguments: Mapping[str, Traced]) -> bool | Traced:
    """Whether `creates` and `removes` let the command run, or the unknown on which that depends."""
    for name, must_exist in (("creates", False), ("removes", True)):
        if name in arguments and arguments[name].value:
            matches = matching_files(machine, workdir, arguments[name].value)
            path = machine.path(matches[0] if matches else arguments[name].value, workdir)
            if machine.kind(path) == "unknown":
                return unknown(machine.why_unknown(path, arguments[name]))
            if (machine.kind(path) != "absent") != must_exist:
                return False
    return True


def _run(machine: Machine, workdir: str, line: Traced, arguments: Mapping[str, Traced]) -> tuple[Exit, object]:
    """Also gives the command as the result shows it."""
    call, options = machine.call, plain(arguments)
    variables = {name: value.becomes(str(value.value)) for name, value in call.environment().items()}
    shell = Shell(machine, workdir, variables, is_bash=options.get("executable", "").endswith("bash"))
    stdin = as_content(arguments["stdin"], call) if "stdin" in arguments else NOTHING
    if "stdin" in arguments and options.get("stdin_add_newline", True):
        stdin = joined([stdin, Content(Traced("\n", call.location))])
    if isinstance(line.value, str) and len(line.value) > _LONGEST:
        return shell.give_up(line.value, f"it is longer than the limit of {_LONGEST // 1024} KiB"), line.value
    if call.task.module != "command" and isinstance(line.value, str):
        return shell.run(line, stdin), line.value
    words = _words(call, line)
    if words is None:
        return shell.give_up(line.value, "an unknown value stands beside an open quote"), line.value
    _require_no_shell(call, [word.value for word in words])
    if options.get("expand_argument_vars", True):
        words = [_with_variables(word, shell) for word in words]
    return shell.start(words, stdin), [word.value for word in words]


def _require_no_shell(call: Call, words: list[str]) -> None:
    """After `|` or `&&`, a client is only more arguments for the first program."""
    at = next((at for at, word in enumerate(words) if word in ("|", "&&", "||")), None)
    if at is None or not _STARTERS.isdisjoint(map(os.path.basename, words[:at])):
        return
    if name := next(writing_commands(" ".join(words[at + 1 :])), None):
        call.note_write()
        raise call.fault(f"`command` starts no shell, so `{name}` never runs after `{words[at]}`", "use `shell`")


def _words(call: Call, line: Traced) -> list[Traced] | None:
    if isinstance(line.value, list):
        return [word.becomes(str(word.value)) for word in line.members()]
    try:
        return list(map(Composition(line, call.location).part, _split(line.value)))
    except ValueError:
        if has_unknown(line.value):
            return None
        raise call.fault("a quote is left open in this command") from None


@lru_cache(maxsize=256)  # shlex is slow, and a step may run for every item
def _split(line: str) -> tuple[str, ...]:
    return tuple(shlex.split(line))


def _with_variables(word: Traced, shell: Shell) -> Traced:
    """Ansible puts in those that are set. A name in lower case, such as `$patch`, is taken not to be."""
    used = []

    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        if name not in shell.variables and not name.isupper():
            return found[0]
        used.append(shell.variable(name))
        return str(used[-1].value)

    text = re.sub(r"\$(?:(\w+)|\{(\w+)\})", value, word.value)
    return Traced(text, word.location, sources=(word, *used), unsafe=True) if used else word


def _fields(call: Call, shown: object, result: Exit, options: Mapping[str, object]) -> dict[str, object]:
    stdout = result.stdout.text
    stderr = result.stderr if isinstance(result.stderr, Traced) else Traced(result.stderr, call.location, unsafe=True)
    if call.flag("no_log") and stdout.value and not is_unknown(stdout.value):
        call.world.secrets.add(stdout)
    clock = unknown(unverified("the time of a command is unknown", call.location, call.remedy()))
    # The status may rest on the same assumption as the output.
    status = Traced(result.status, call.location, sources=(stdout,) if assumption_in(stdout) else (), unsafe=True)
    fields = {"changed": True, "cmd": shown, "rc": status}
    for name, text in (("stdout", stdout), ("stderr", stderr)):
        if options.get("strip_empty_ends", True) and text.value.endswith(("\r", "\n")):
            text = text.becomes(text.value.rstrip("\r\n"))
        lines = text.value.splitlines()
        # An unknown that stands alone may be any number of lines.
        hidden = next(filter(is_unknown, lines), None)
        fields |= {name: text, f"{name}_lines": text.becomes(hidden) if hidden else list(map(text.becomes, lines))}
    return {
        **fields,
        "msg": "non-zero return code" if result.status else "",
        **dict.fromkeys(("start", "end", "delta"), clock),
    }
