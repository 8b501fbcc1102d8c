"""What each verb of the client leads to."""

from __future__ import annotations

from collections.abc import Callable

from pytest_applier.file_tree import Content
from pytest_applier.playbook.modules.commands import writing
from pytest_applier.playbook.modules.commands.client import (
    editing,
    generators,
    get,
    inputs,
    manifests,
    openshift,
    policy,
    workloads,
)
from pytest_applier.playbook.modules.commands.client.line import Line
from pytest_applier.playbook.modules.commands.flags import Flags
from pytest_applier.playbook.modules.commands.invocation import Exit, Invocation, not_known
from pytest_applier.values.findings import unverified
from pytest_applier.values.near_misses import near_miss
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, unknown

_WRITING_VERBS = ("apply", "create", "replace", "patch", "delete", "label", "annotate", "scale")
_WRITE_FILES = ("adm", "config", "cp", "extract", "image", "login", "mirror", "registry", "rsync")


def run(invocation: Invocation) -> Exit:
    line = Line(invocation)
    verbs = _VERBS | _OPENSHIFT_VERBS if invocation.program == "oc" else _VERBS
    result = verbs[line.verb](line) if line.verb in verbs and not line.flags.is_on("help") else None
    if result:
        return result
    meant = near_miss(line.verb, _WRITING_VERBS) if line.verb != "watch" else None  # that one is a common plugin
    if meant:
        invocation.call.note_write()
        raise invocation.refusal(f"it has no verb `{line.verb}`", f"change it to `{meant}`")
    if has_unknown(line.verb):
        invocation.call.note_write()
    if name := writing.writing_command(invocation.program, invocation.words):
        raise invocation.not_modelled("this command" if name != invocation.program else "a verb that is unknown")
    what = f"`{invocation.program} {line.verb}`" if line.verb and not has_unknown(line.verb) else "this command"
    is_plugin = line.verb not in verbs and "-" in line.verb and not line.verb.startswith(("api-", "cluster-"))
    writes_files = is_plugin or line.verb in _WRITE_FILES
    reason = invocation.call.opaque(what, writes_files)
    if writes_files:
        invocation.machine.may_change(invocation.words, reason, invocation.workdir)
    return not_known(unknown(reason))


def kustomize(invocation: Invocation) -> Exit | None:
    """The program of that name."""
    flags = Flags(invocation, {"o": "output"}, ["output", "load-restrictor"])
    verb, *operands = flags.operands or [Traced("")]
    if verb.value == "build":
        return _build(invocation, flags, operands)
    if verb.value in ("edit", "create"):
        reason = unverified(f"`kustomize {verb.value}` is not run here", invocation.call.location)
        invocation.machine.lose(invocation.path(Traced("kustomization.yaml")), reason)
    return None


def _build(invocation: Invocation, flags: Flags, operands: list[Traced]) -> Exit:
    from pytest_applier.playbook.modules.commands.client.kustomize import built

    if output := flags.last("output"):
        invocation.machine.lose(invocation.path(output), unverified("Kustomize fails to write it", output.location))
    flags.allow(["output"])
    folder = operands[0] if operands else Traced(".", invocation.call.location)
    content = Content(built(invocation.machine.project, folder, invocation.workdir))
    if not output:
        return Exit(stdout=content)
    invocation.machine.write(invocation.path(output), content)
    return Exit()


def _create(line: Line) -> Exit | None:
    if line.operands and line.operands[0].value == "token":
        return None
    return generators.generate(line) if line.operands and not inputs.has_input(line) else manifests.create(line)


def _rollout(line: Line) -> Exit | None:
    action = line.operands[0].value if line.operands else ""
    return _wait(line) if action == "status" else workloads.restart(line) if action == "restart" else None


def _wait(line: Line) -> Exit:
    return Exit(stdout=Content(line.unknown_output))


def _config(line: Line) -> Exit | None:
    if not line.operands or line.operands[0].value != "set-context" or not line.flags.last("namespace"):
        return None
    line.call.world.tools.namespace = line.flags.last("namespace")
    return Exit(stdout=Content(line.unknown_output))


_VERBS: dict[str, Callable[[Line], Exit | None]] = {
    "get": get.get,
    "apply": manifests.apply,
    "create": _create,
    "replace": manifests.replace,
    "patch": editing.patch,
    "label": editing.label,
    "annotate": editing.label,
    "scale": editing.scale,
    "delete": editing.delete,
    "wait": _wait,
    "rollout": _rollout,
    "set": workloads.set_field,
    "config": _config,
    "kustomize": lambda line: _build(line.invocation, line.flags, line.operands),
}
_OPENSHIFT_VERBS: dict[str, Callable[[Line], Exit | None]] = {
    "adm": policy.policy,
    "policy": policy.policy,
    "process": openshift.process,
    "new-project": openshift.new_project,
    "project": openshift.project,
}
