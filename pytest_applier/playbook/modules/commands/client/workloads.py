"""`set image`, `set env` and `rollout restart`, which change the Pods that a workload makes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from typing import Any

from pytest_applier.cluster.client import Sent
from pytest_applier.cluster.schema.values import dig
from pytest_applier.playbook.modules.commands.client.editing import SELECTING_FLAGS, live_object, patch_each, targets_of
from pytest_applier.playbook.modules.commands.client.line import Line
from pytest_applier.playbook.modules.commands.client.printing import Printout
from pytest_applier.playbook.modules.commands.invocation import Exit
from pytest_applier.playbook.values import traced
from pytest_applier.values.findings import Reason, error
from pytest_applier.values.stand_ins import Origin, StandIn, StandIns
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import MARKER, has_unknown

_RESTARTED = ("Deployment", "DaemonSet", "StatefulSet")
_POD_SPECS = {
    **dict.fromkeys((*_RESTARTED, "DeploymentConfig", "ReplicaSet", "ReplicationController"), "spec/template/spec"),
    "CronJob": "spec/jobTemplate/spec/template/spec",
}
# Each container with its JSON pointer gives the fields to set, by pointer.
_Containers = list[tuple[str, dict[str, Any]]]
_Edit = Callable[[_Containers], Iterator[tuple[str, Any]]]


def set_field(line: Line) -> Exit | None:
    what = line.operands[0].value if line.operands else ""
    return _set_image(line) if what == "image" else _set_env(line) if what == "env" else None


def _set_image(line: Line) -> Exit:
    line.allow(SELECTING_FLAGS)
    names, changes = _names_and_changes(line)
    if not changes or not all("=" in change.value for change in changes):
        raise line.invocation.refusal("`set image` needs `CONTAINER=IMAGE`")
    report = Printout(line)

    def edit(containers: _Containers) -> Iterator[tuple[str, Any]]:
        for change in changes:
            name, _, image = change.value.partition("=")
            pointers = [pointer for pointer, container in containers if name in ("*", container.get("name"))]
            if not pointers and has_unknown([name, *(container.get("name") for _, container in containers)]):
                raise line.invocation.not_modelled("a container whose name is unknown")
            if not pointers:
                held = ", ".join(f"`{container.get('name')}`" for _, container in containers)
                finding = error("rejected", f"there is no container `{name}`", change.location, f"it has {held}")
                complaint = f'error: unable to find container named "{name}"'
                report.refused(finding._replace(reason=Reason.CLUSTER_STATE), complaint=complaint)
            yield from ((f"{pointer}/image", change.becomes(image)) for pointer in pointers)

    return _edit_containers(line, names, report, edit, ("initContainers", "containers"), _if_changed("image updated"))


def _set_env(line: Line) -> Exit:
    line.allow(f"{SELECTING_FLAGS} containers env")
    names, changes = _names_and_changes(line)
    changes = [*line.flags.all("env"), *changes]
    if not changes or any(change.value == "-" for change in changes):
        raise line.invocation.not_modelled("`set env` with no `NAME=VALUE`")
    wanted: dict[str, Traced | None] = {}
    for change in changes:
        name, sign, value = change.value.partition("=")
        if sign and not re.fullmatch(r"[-._a-zA-Z][-._a-zA-Z0-9]*", MARKER.sub("x", name)):
            raise line.invocation.refusal(f"`{name}` is not a name that it gives a variable")
        if not sign and not name.endswith("-"):
            raise line.invocation.refusal("`set env` takes `NAME=VALUE` or `NAME-`", "quote a value with a space")
        wanted[name if sign else name[:-1]] = change.becomes(value) if sign else None
    pattern, report = line.flags.text("containers", "*"), Printout(line)

    def edit(containers: _Containers) -> Iterator[tuple[str, Any]]:
        chosen = [(pointer, one) for pointer, one in containers if fnmatchcase(str(one.get("name")), pattern)]
        if not chosen:
            report.warns()
        for pointer, container in chosen:
            variables = {variable.get("name"): variable for variable in container.get("env") or ()}
            variables |= {name: value and {"name": name, "value": value} for name, value in wanted.items()}
            yield f"{pointer}/env", list(filter(None, variables.values()))

    outcome = _if_changed("env updated") if line.invocation.program == "kubectl" else lambda *_: "updated"
    return _edit_containers(line, names, report, edit, ("containers",), outcome)


def _names_and_changes(line: Line) -> tuple[list[Traced], list[Traced]]:
    words = line.operands[1:]
    first = next((at for at, word in enumerate(words) if "=" in word.value or word.value[-1:] == "-"), len(words))
    return words[:first], words[first:]


def _if_changed(outcome: str) -> Callable[[Sent, Printout], str]:
    return lambda sent, report: str(report.unknown.value) if sent.changed is None else outcome if sent.changed else ""


def _edit_containers(
    line: Line,
    names: list[Traced],
    report: Printout,
    edit: _Edit,
    lists: tuple[str, ...],
    outcome: Callable[[Sent, Printout], str],
) -> Exit:
    def patch_for(target: Traced) -> dict[str, Any]:
        if (kind := target.value["kind"]) not in _POD_SPECS:
            raise line.invocation.not_modelled(f"`set {line.operands[0].value}` on a {kind}")
        live, path = live_object(line, target), _POD_SPECS[kind]
        containers = [
            (f"/{path}/{key}/{index}", container)
            for key in lists
            for index, container in enumerate(dig(live, *path.split("/"), key) or ())
        ]
        if not all(isinstance(container, dict) for _, container in containers):
            raise line.invocation.not_modelled("a change to containers that are unknown")
        changes = edit(containers) if live else ()
        operations = [{"op": "add", "path": pointer, "value": value} for pointer, value in changes]
        return {"patch": traced(operations, line.call.location), "patch_type": "json"}

    return patch_each(line, targets_of(line, names), report, outcome, patch_for)


def restart(line: Line) -> Exit:
    line.allow("field-manager filename kustomize output recursive selector")
    names, report = line.operands[1:], Printout(line)
    if len(names) == 1 and "/" not in names[0].value and not line.selects:
        raise line.invocation.not_modelled("restarting all workloads of a kind")
    targets = []
    for target in targets_of(line, names):
        if target.value["kind"] not in _RESTARTED:
            raise line.invocation.not_modelled(f"restarting a {target.value['kind']}")
        if dig(live_object(line, target), "spec", "paused") is True:
            finding = error("rejected", "a paused Deployment cannot be restarted", line.call.location)
            report.refused(finding._replace(help="run `rollout resume` first", reason=Reason.CLUSTER_STATE))
        else:
            targets.append(target)
    now = (line.call.scope.evaluator.surroundings.stand_ins or StandIns()).now()
    time = StandIn(f"{now:%Y-%m-%dT%H:%M:%SZ}", line.call.location, Origin.CLOCK, "the time of the restart")
    metadata = {"annotations": {"kubectl.kubernetes.io/restartedAt": time}}
    patch = traced({"spec": {"template": {"metadata": metadata}}}, line.call.location)
    return patch_each(line, targets, report, lambda *_: "restarted", {"patch": patch})
