"""`openshift_process`, which has the server process a Template."""

from __future__ import annotations

import re
from collections.abc import Mapping

from pytest_applier.playbook.call import Call
from pytest_applier.playbook.cluster_view import describe
from pytest_applier.playbook.modules.files.machine import Machine
from pytest_applier.playbook.modules.kubernetes import results
from pytest_applier.playbook.modules.kubernetes.arguments import DEFINITION, WAITING, unknown_among, with_connection
from pytest_applier.playbook.modules.kubernetes.definitions import completed, definitions
from pytest_applier.playbook.modules.kubernetes.k8s import K8sTask
from pytest_applier.playbook.modules.kubernetes.resources import query_for
from pytest_applier.playbook.modules.specification import Specification
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.playbook.syntax import Task
from pytest_applier.render.process import process
from pytest_applier.render.template import Template, as_template
from pytest_applier.values.assumed import assumption_in
from pytest_applier.values.findings import ApplierError, Location, Reason, error
from pytest_applier.values.traced import Traced
from pytest_applier.values.type_advice import type_mismatch
from pytest_applier.values.unknown import is_unknown, unknown

_PROCESS = Specification(
    with_connection(
        DEFINITION, WAITING, {"str": "state name namespace namespace_target parameter_file", "dict": "parameters"}
    ),
    choices={"state": ("rendered", "present", "absent")},
    exclusive=(("name", "src"), ("name", "resource_definition"), ("src", "resource_definition")),
)
_ASSIGNMENT = re.compile(r"(?:export\s+)?([A-Za-z_][\w.]*)=(.*)")


def may_write(task: Task) -> bool:
    return "state" in task.arguments and task.arguments["state"].value != "rendered"


def openshift_process(call: Call) -> Outcome:
    arguments = _PROCESS.read(call)
    writes = "state" in arguments and arguments["state"].value != "rendered"
    if writes:
        call.note_write()
    cause = unknown_among(arguments, "state", "name", "src", "parameter_file")
    document = cause or _template(call, arguments)
    cause = next((each for each in (document, arguments.get("parameters")) if each and is_unknown(each.value)), None)
    if cause:
        return results.unchecked(call, cause) if writes else Outcome(unknown=cause)
    template = as_template(document)
    seed = call.draw_seed()
    parameters = _parameters(call, arguments, template)
    objects, findings = process(template, parameters=parameters, ignore_unknown=True, seed=seed, asked_at=call.location)
    for finding in findings:
        call.report(finding)
    if not writes:
        message = results.not_known(call, "the message") if document.value.get("message") else ""
        return Outcome({"message": message, "resources": Traced.sequence(objects, call.location)})
    target = {"namespace": arguments["namespace_target"]} if "namespace_target" in arguments else {}
    passed_on = {name: value for name, value in arguments.items() if name.startswith(("state", "wait"))}
    return K8sTask(call, passed_on).perform_all([each for made in objects for each in completed(call, made, target)])


def _template(call: Call, arguments: Mapping[str, Traced]) -> Traced:
    if "src" in arguments or "resource_definition" in arguments:
        documents = definitions(call, arguments, finds_files=False)
        if len(documents) != 1:
            raise call.fault(f"`openshift_process` takes one Template, and gets {len(documents)}", code="bad-template")
        return documents[0]
    if "name" not in arguments or "namespace" not in arguments:
        raise call.fault("`openshift_process` needs `src`, `definition`, or `name` with `namespace`")
    cluster, name, namespace = call.world.cluster, arguments["name"].value, arguments["namespace"].value
    query = query_for(cluster, "template.openshift.io/v1", "Template", name, namespace)
    found = cluster.read(query, call.location)
    if found.value:
        return found if is_unknown(found.value) else found.child(0)
    if assumption := assumption_in(found):
        return unknown(assumption)
    absent = error("bad-source", f"{describe(query)} does not exist", call.location)
    raise ApplierError(absent._replace(reason=Reason.CLUSTER_STATE))


def _parameters(call: Call, arguments: Mapping[str, Traced], template: Template) -> dict[str, Traced]:
    given = dict(arguments["parameters"].items()) if "parameters" in arguments else {}
    if "parameter_file" in arguments:
        for name, value in _from_file(call, arguments["parameter_file"]):
            if name in given:
                raise ApplierError(error("bad-parameter", f"`{name}` is given twice", value.location))
            given[name] = value
    for name, value in given.items():
        if name in template.names and not isinstance(value.value, str | None):
            raise ApplierError(type_mismatch(f"the Template needs text for `{name}`", "text", value, name))
    return {name: value if value.value is not None else value.becomes("") for name, value in given.items()}


def _from_file(call: Call, source: Traced) -> list[tuple[str, Traced]]:
    machine = Machine(call)
    path = machine.path(source.value)
    pairs, pending = [], ""
    for number, line in enumerate(str(machine.read(path, source).text.value).splitlines(), 1):
        line, pending = pending + line.strip(), ""
        if line.endswith("\\"):
            pending = line[:-1] + " "
        elif match := _ASSIGNMENT.fullmatch(line):
            pairs.append((match[1], Traced(match[2], Location(path, number, 1))))
    return pairs
