"""Which client commands change the cluster, told from their words alone."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pytest_applier.playbook.syntax import Task

_CLIENT_VERBS = r"""
    apply(?!\ view-last-applied) | create(?!\ token) | replace | patch | delete | label | annotate | scale | edit
  | expose | run | autoscale | taint | cordon | uncordon | drain | certificate\ \w+ | set\ [\w-]+ | auth\ reconcile
  | rollout\ (restart|undo|pause|resume|latest|cancel|retry) | rollback
  | new-(project|app|build) | (start|cancel)-build | import-image | tag | idle | secrets\ (link|unlink)
  | (adm\ )?policy\ (add|remove)-[\w-]+ | adm\ (taint|cordon|uncordon|drain|groups|certificate|new-project|prune)
"""
_HELM_VERBS = "install|upgrade|uninstall|delete|del|un|rollback"
_FLAGS_WITH_VALUES = (
    "-n|-s|-v|--(?:namespace|kubeconfig|config|context|kube-context|server|token|as|user|cluster|request-timeout)"
)
_PROGRAM = r"""(?<![^\s/'"`(;&|])(kubectl(?:\.sh)?|oc|helm3?)["']?[ \t]+([^\n;&|)]*)"""
# Where a command line is given, also to modules such as `expect`.
COMMAND_ARGUMENTS = ("cmd", "argv", "_raw_params", "command", "script")
_JINJA = r"(?s)\{\{.*?\}\}|\{%.*?%\}"
# Stands for an expression whose value is not known yet.
_ANYTHING = "\0"


def may_write(task: Task) -> bool:
    """For a task as it is typed, before anything is evaluated."""
    return any(writing_commands(re.sub(_JINJA, _stand_in, _typed_text(task))))


def _typed_text(task: Task) -> str:
    lines = (task.free_form, *(task.arguments.get(name) for name in COMMAND_ARGUMENTS))
    values = (line.value for line in (*lines, *task.argument_expressions) if line)
    return "\n".join(" ".join(map(str, value)) if isinstance(value, list) else str(value) for value in values)


def program_left_open(task: Task) -> str:
    """The client that the task names through an expression, if it does."""
    return next(filter(None, map(_program_meant, re.findall(_JINJA, _typed_text(task)))), "")


def _program_meant(expression: str) -> str:
    """The client that an expression such as `{{ kubectl_binary }}` probably names."""
    named = re.search(r"(?<![a-z])(kubectl|oc|helm)(?:[_.]?(?:bin|binary|cmd|command|cli|path|exe))*(?!\w)", expression)
    return named[1] if named else ""


def writing_commands(text: str) -> Iterator[str]:
    """Their names, such as `oc adm taint`."""
    lines = re.sub(r"(?m)^\s*#.*", "", text).replace("\\\n", " ")
    for program, rest in re.findall(f"(?={_PROGRAM})", lines):
        if name := writing_command(program.rstrip("3").removesuffix(".sh"), rest.split()):
            yield name


def writing_command(program: str, arguments: list[str]) -> str | None:
    line = " ".join(arguments)
    if re.search(r"--dry-run(?!=none|=false)|--local(?!=false)\b|--help\b", line):
        return None
    operands = re.sub(rf"(?<!\S)(?:(?:{_FLAGS_WITH_VALUES}) \S+|-\S+) ?", "", line)
    if operands.startswith(_ANYTHING):
        return program
    verbs = _HELM_VERBS if program == "helm" else _CLIENT_VERBS
    verb = re.match(rf"(?x)(?:{verbs})(?![\w-])", operands)
    return f"{program} {verb[0]}" if verb else None


def _stand_in(tag: re.Match[str]) -> str:
    return " " if tag[0].startswith("{%") else _program_meant(tag[0]) or _ANYTHING
