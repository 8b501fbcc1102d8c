"""`k8s_json_patch` and `k8s_scale`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pytest_applier.cluster.backend import Manifest, Refusal
from pytest_applier.cluster.knowledge import Absence
from pytest_applier.cluster.schema.values import dig
from pytest_applier.cluster.sending import Sent
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.cluster_view import Query, describe, seed_help
from pytest_applier.playbook.modules.kubernetes import results
from pytest_applier.playbook.modules.kubernetes.arguments import (
    DEFINITION,
    IDENTITY,
    WAITING,
    options_in,
    selector,
    unknown_among,
    with_connection,
)
from pytest_applier.playbook.modules.kubernetes.definitions import as_json, definitions, named_object
from pytest_applier.playbook.modules.kubernetes.resources import naming_stored, properly_named, query_of
from pytest_applier.playbook.modules.specification import Specification
from pytest_applier.playbook.outcome import Outcome, any_changed
from pytest_applier.values.findings import error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, is_unknown, unknown

_JSON_PATCH = Specification(with_connection(IDENTITY, WAITING, {"list": "patch"}), ("kind", "name", "patch"))
_SCALING = {
    "int": "replicas current_replicas wait_timeout wait_sleep",
    "str": "resource_version",
    "bool": "wait continue_on_error",
    "list": "label_selectors",
}
_SCALE = Specification(
    with_connection(IDENTITY, DEFINITION, _SCALING), ("replicas",), {}, (("resource_definition", "src"),)
)


def k8s_json_patch(call: Call) -> Outcome:
    call.note_write()
    arguments = _JSON_PATCH.read(call)
    options_in(call, arguments)
    if cause := unknown_among(arguments, "kind", "api_version"):
        return results.unchecked(call, cause)
    document, patch = named_object(call, arguments), arguments["patch"]
    if is_unknown(patch.value):
        return results.unchecked(call, patch, [document])
    if not all(isinstance(operation, dict) or has_unknown(operation) for operation in patch.value):
        raise call.fault("each member of `patch` must be a mapping", "write `- {op: ..., path: ...}`")
    query = query_of(call.world.cluster, document)
    if refusal := results.lacks_namespace(call, query, document):
        return refusal
    command = results.command_for(call, "patch")._replace(patch=as_json(patch), patch_type="json")
    sent = results.send(call, command, properly_named(document, query.resource))
    return _outcome(call, sent, query, waits="wait" in arguments and bool(arguments["wait"].value))


def k8s_scale(call: Call) -> Outcome:
    call.note_write()
    arguments = _SCALE.read(call)
    if cause := unknown_among(arguments, "kind", "api_version", "src", "label_selectors"):
        return results.unchecked(call, cause)
    documents = definitions(call, arguments)
    if not documents:
        raise call.fault("this task names nothing to scale")
    if any(is_unknown(documents[0].at(path).value) for path in ((), ("kind",), ("apiVersion",), ("metadata",))):
        return results.unchecked(call, results.not_known(call, "the object to scale"))
    query = query_of(call.world.cluster, documents[0])
    document = properly_named(documents[0], query.resource)
    if query.name and (refusal := results.lacks_namespace(call, query, document)):
        return refusal
    query = query if query.name else query._replace(labels=selector(arguments, "label_selectors"))
    try:
        found = call.world.cluster.fetch(query)
    except Refusal as refusal:
        return results.refused(call, error("rejected", f"the server refuses: {refusal.message}", call.location))
    if query.name:
        return _scale(call, arguments, document, found[0] if found else None)
    if not found and call.world.cluster.knowledge.absence(query.key) is Absence.UNKNOWN:
        reason = unverified(f"nothing seeded {describe(query)}", call.location, seed_help(query, ""))
        return results.unchecked(call, unknown(reason))
    outcomes = [_scale(call, arguments, naming_stored(document, stored), stored) for stored in found]
    if failed := next((outcome for outcome in outcomes if outcome.failure), None):
        return failed
    if len(outcomes) < 2:
        return outcomes[0] if outcomes else _unscaled(arguments)
    changed = any_changed(outcome.fields["changed"] for outcome in outcomes)
    return Outcome({"changed": changed, "results": [dict(outcome.fields) for outcome in outcomes]}, live=True)


def _scale(call: Call, arguments: Mapping[str, Traced], document: Traced, stored: Manifest | None) -> Outcome:
    query = query_of(call.world.cluster, document)
    resource, is_job = query.resource, query.key.kind == "Job"
    field = "parallelism" if is_job else "replicas"
    if resource and resource.has_schema and not is_job and "scale" not in resource.subresources:
        return results.refused(call, error("rejected", f"a {resource.kind} cannot be scaled", call.location))
    expected = {"current_replicas": ("spec", field), "resource_version": ("metadata", "resourceVersion")}
    for name, path in expected.items():
        actual = dig(stored, *path)
        wanted = arguments[name].value if stored and name in arguments else actual
        if wanted != actual and not has_unknown([wanted, actual]):
            warning = results.not_known(call, "the wording of the warning")
            return _unscaled(arguments, warning=warning)
    patch = Traced.mapping({"spec": Traced.mapping({field: arguments["replicas"]}, call.location)}, call.location)
    subresource = "scale" if resource and "scale" in resource.subresources else ""
    command = results.command_for(call, "patch")._replace(patch=patch, patch_type="merge", subresource=subresource)
    return _outcome(call, results.send(call, command, document), query, _waits_to_scale(arguments))


def _waits_to_scale(arguments: Mapping[str, Traced]) -> bool:
    return "wait" not in arguments or bool(arguments["wait"].value)


def _unscaled(arguments: Mapping[str, Traced], **more: Traced) -> Outcome:
    return Outcome({"changed": False, "result": {}, **more, **({"duration": 0} if _waits_to_scale(arguments) else {})})


def _outcome(call: Call, sent: Sent, query: Query, waits: bool) -> Outcome:
    if sent.failure:
        return results.refused(call, sent.failure, sent)
    fields: dict[str, Any] = {"changed": results.changed_by(call, sent), "result": results.stored_by(call, sent, query)}
    if waits:
        fields["duration"] = results.not_known(call, "how long the wait takes")
    return Outcome(fields, live=True)
