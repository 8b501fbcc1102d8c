"""Which program a command starts, and what becomes of one that is not modelled."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from pytest_applier.playbook.call import Call
from pytest_applier.playbook.modules.commands import writing
from pytest_applier.playbook.modules.commands.invocation import Exit, Invocation, not_known
from pytest_applier.playbook.modules.commands.utilities import UTILITIES
from pytest_applier.playbook.modules.files.machine import Machine
from pytest_applier.playbook.modules.module import load
from pytest_applier.values.findings import ApplierError, Finding, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import MARKER, has_unknown, unknown

_CLIENTS = {
    "kubectl": "commands.client.verbs:run",
    "oc": "commands.client.verbs:run",
    "helm": "helm.command_line:run",
    "kustomize": "commands.client.verbs:kustomize",
}
_OTHER_NAMES = {"kubectl.sh": "kubectl", "microk8s.kubectl": "kubectl", "helm3": "helm", "microk8s.helm3": "helm"}
# Each starts the command that follows its own options.
_WRAPPERS = ("sudo", "env", "time", "exec", "nohup", "timeout", "k3s", "k0s", "microk8s")
_WRAPPERS_OWN = re.compile(r"-.*|\w+=.*|[\d.]+[smh]?", re.DOTALL)
# These only print, unless they are told to edit a file in place.
_FILTERS = frozenset(
    """awk basename column cut date diff dirname egrep expr grep head hostname id jq kubeconform ls md5sum readlink
    realpath rev sed seq sha256sum sort source . tail tr uname uniq wc which whoami yamllint yq""".split()  # noqa: SIM905
)


def unwrapped(words: Sequence[Traced]) -> Sequence[Traced]:
    while len(words) > 1 and os.path.basename(words[0].value) in _WRAPPERS:
        own = next((at for at, word in enumerate(words) if at and not _WRAPPERS_OWN.fullmatch(word.value)), None)
        if own is None:
            break
        words = words[own:]
    return words


def name_of(program: Traced, call: Call) -> str:
    name = os.path.basename(program.value)
    if has_unknown(name):
        return writing.program_left_open(call.task) or name
    return _OTHER_NAMES.get(name, name)


def run(invocation: Invocation) -> Exit:
    call, program = invocation.call, invocation.program
    writes = writing.writing_command(program, invocation.words) if program in ("kubectl", "oc", "helm") else None
    if writes:
        call.note_write()
    try:
        handler = load(_CLIENTS[program]) if program in _CLIENTS else UTILITIES.get(program)
        return (handler and handler(invocation)) or _other_program(invocation)
    except ApplierError as failure:
        excuse = call.excuse(failure.finding)
        if excuse is None:
            return invocation.failing(failure.finding)
        if writes:
            headline = f"`{writes}` is not checked: {excuse.message}"
            _unverified_write(call, excuse._replace(message=headline), " ".join(invocation.words))
        return not_known(unknown(excuse))


def not_interpreted(machine: Machine, text: str, why: str) -> Exit:
    call = machine.call
    reason = call.opaque(f"a `{call.task.module}` task")
    machine.may_change([text], reason)
    report_writes(call, text, why)
    return not_known(unknown(reason))


def report_writes(call: Call, text: str, why: str) -> None:
    """Names each command that writes, in a text that is not interpreted."""
    for name in dict.fromkeys(writing.writing_commands(text)):
        _unverified_write(call, unverified(f"`{name}` is not checked: {why}", call.location), text)


def _unverified_write(call: Call, finding: Finding, text: str) -> None:
    call.note_write()
    call.report(finding)
    call.world.cluster.may_have_changed(re.findall(r"[\w.:-]+", re.sub(r"(-n|--namespace)[ =]+\S+", "", text)), finding)


def _other_program(invocation: Invocation) -> Exit:
    call, words = invocation.call, invocation.words
    name = MARKER.sub("…", invocation.program)
    edits = name in ("sed", "yq") and any(re.match(r"-[a-zA-Z]*i|--in-?place", word) for word in words)
    reason = call.opaque(f"`{name}`", writes_files=name not in _FILTERS)
    if name not in _FILTERS:
        invocation.machine.may_change(words, reason, invocation.workdir)
    for argument in invocation.arguments if edits else ():
        if invocation.machine.files.kind(invocation.path(argument)) == "file":
            invocation.machine.lose(invocation.path(argument), reason)
    text = " ".join(words) + (f"\n{invocation.stdin.text.value}" if name in ("sh", "bash", "ssh") else "")
    if name in ("sh", "bash") or name.endswith(".sh"):
        text += _script_text(invocation)
    if name not in _FILTERS:
        report_writes(call, text, f"`{name}` starts it")
    return not_known(unknown(reason))


def _script_text(invocation: Invocation) -> str:
    """Of a script that is a file in the project, or that a task wrote."""
    names = (argument for argument in invocation.arguments if not argument.value.startswith("-"))
    script = next(names, None) if invocation.program in ("sh", "bash") else invocation.typed_program
    try:
        return f"\n{invocation.read(script).text.value}" if script else ""
    except ApplierError:
        return ""
