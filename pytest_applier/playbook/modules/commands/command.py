"""`command` and `shell`. Nothing is executed: a lone `oc get` or `kubectl get` is modelled, and the rest is unknown."""

from __future__ import annotations

import os
import re
import shlex
from functools import lru_cache

from pytest_applier.playbook.call import Call, first_unknown
from pytest_applier.playbook.modules.commands.client_get import Answer, parse_get, run_get
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.values.findings import error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, is_unknown, unknown

_TYPES = {
    **dict.fromkeys(("cmd", "_raw_params", "chdir", "creates", "removes", "executable", "stdin"), "str"),
    **dict.fromkeys(("stdin_add_newline", "strip_empty_ends", "expand_argument_vars"), "bool"),
    "argv": "list",
}
_CLIENTS = ("oc", "kubectl")
_READING_VERBS = {"get", "describe", "whoami", "version", "logs", "status", "wait", "api-resources", "api-versions"}
_LONGEST_GET = 16 * 1024
_QUOTED = r"""'[^']*'|"(?:[^"\\$`]|\\[^$`])*"|\\."""


def command(call: Call) -> Outcome:
    arguments = call.arguments({**_TYPES, "warn": "bool"} if call.ansible.command_has_warn else _TYPES)
    if call.task.free_form:
        arguments["cmd"] = call.evaluate(call.task.free_form)
    line = next((arguments[name] for name in ("cmd", "_raw_params", "argv", "") if name in arguments), None)
    if line is None or not str(line.value).strip():
        raise call.fault(f"`{call.task.module}` is given no command")
    words = _words(call, line)
    request = parse_get(words[1:]) if words and os.path.basename(words[0]) in _CLIENTS else None
    if request is None or "creates" in arguments or "removes" in arguments or call.flag("check_mode"):
        return _other_command(call, line)
    if has_unknown(line.value):
        return Outcome(unknown=first_unknown(line))
    answer = run_get(request, call.world.cluster, call.location, call.remedy())
    if isinstance(answer, Traced):
        return Outcome(unknown=answer)
    keeps_ends = "strip_empty_ends" in arguments and not arguments["strip_empty_ends"].value
    return _outcome(call, line.value if call.task.module == "shell" else words, answer, keeps_ends)


def _words(call: Call, line: Traced) -> list[str] | None:
    """The program and its arguments, or None if the shell or the environment has a say in them."""
    if len(str(line.value)) > _LONGEST_GET:
        return None
    if isinstance(line.value, list):
        words = [str(word) for word in line.value]
    elif call.task.module == "shell":
        text = str(line.value).replace("\\\n", "").strip()
        bare = re.sub(_QUOTED, "_", text, flags=re.DOTALL)
        expands_braces = any("{" in word and ("," in word or ".." in word) for word in bare.split())
        return None if expands_braces or re.search(r"""[|&;<>()$`\n'"\\]|(?:^|\s)[#~*]""", bare) else list(_split(text))
    else:
        try:
            words = list(_split(str(line.value)))
        except ValueError:
            if has_unknown(line.value):
                return None
            raise call.fault("a quote is left open in this command") from None
    return None if any(re.search(r"\$[\w{]|^~", word) for word in words) else words


@lru_cache(maxsize=256)  # shlex is slow, and a step may run for every item
def _split(line: str) -> tuple[str, ...]:
    return tuple(shlex.split(line))


def _other_command(call: Call, line: Traced) -> Outcome:
    text = " ".join(map(str, line.value)) if isinstance(line.value, list) else str(line.value)
    without_namespaces = re.sub(r"(?<!\S)(?:-n|--namespace)[ =]+\S+", "", text)
    words = re.findall(r"[\w.:-]+", without_namespaces)
    verbs = {words[index + 1] for index, word in enumerate(words[:-1]) if word in _CLIENTS}
    only_client = bool(words) and words[0] in _CLIENTS and not re.search(r"[|&;>`\n]|\$\(", text.strip())
    writes_files = not only_client or bool(verbs & {"extract", "cp", "rsync", "adm", "image", "registry", "config"})
    reason = call.opaque(f"a `{call.task.module}` task other than a lone `oc get`", writes_files)
    if verbs - _READING_VERBS:
        call.world.cluster.may_have_changed(words, reason)
    return Outcome(unknown=unknown(reason))


def _outcome(call: Call, command_line: object, answer: Answer, keeps_ends: bool) -> Outcome:
    stdout = answer.stdout
    if not keeps_ends and stdout.value.endswith(("\r", "\n")):
        stdout = stdout.becomes(stdout.value.rstrip("\r\n"))
    if call.flag("no_log") and not is_unknown(stdout.value):
        call.world.secrets.add(stdout)
    lines = [stdout.becomes(line) for line in stdout.value.splitlines()]
    clock = unknown(unverified("the time of a command is unknown", call.location, call.remedy()))
    fields = {
        "changed": True,
        "cmd": command_line,
        "rc": int(bool(answer.problem)),
        "stdout": stdout,
        "stdout_lines": stdout if is_unknown(stdout.value) else lines,
        "stderr": answer.stderr,
        "stderr_lines": answer.stderr if isinstance(answer.stderr, Traced) else answer.stderr.splitlines(),
        "msg": "non-zero return code" if answer.problem else "",
        **dict.fromkeys(("start", "end", "delta"), clock),
    }
    failure = error("rejected", f"this command fails: {answer.problem}", call.location) if answer.problem else None
    return Outcome(fields, failure, live=True)
