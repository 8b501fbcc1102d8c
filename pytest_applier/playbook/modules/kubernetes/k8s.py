"""The `k8s` module: each definition is completed as the module does, and sent to the cluster."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pytest_applier.cluster.backend import Manifest, Refusal, Resource
from pytest_applier.cluster.writer import Command
from pytest_applier.playbook.call import Call, first_unknown
from pytest_applier.playbook.cluster_view import Query, client_name
from pytest_applier.playbook.modules.kubernetes.definitions import definitions
from pytest_applier.playbook.modules.kubernetes.k8s_read import ALIASES, CONNECTION, IDENTITY, WAITING
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.values.findings import Finding, error, unverified
from pytest_applier.values.traced import Traced, rebuilt
from pytest_applier.values.unknown import has_unknown, is_unknown, unknown

_TYPES = {
    **CONNECTION,
    **IDENTITY,
    **WAITING,
    **dict.fromkeys(("force", "apply", "append_hash"), "bool"),
    "resource_definition": "raw",
    "src": "str",
    "state": "str",
    "merge_type": "list",
    "validate": "dict",
}
_COLLECTION_TYPES = {
    **dict.fromkeys(("continue_on_error", "delete_all"), "bool"),
    **dict.fromkeys(("delete_options", "server_side_apply"), "dict"),
    **dict.fromkeys(("label_selectors", "hidden_fields"), "list"),
    "template": "raw",
    "generate_name": "str",
}
_ALIASES = {**ALIASES, "definition": "resource_definition", "inline": "resource_definition", "all": "delete_all"}
_NOT_MODELLED = ("append_hash", "delete_all", "label_selectors")
_UNCHECKED = "this `k8s` task is not checked"


def k8s(call: Call) -> Outcome:
    arguments = call.arguments({**_TYPES, **_COLLECTION_TYPES} if call.ansible.kubernetes_core else _TYPES, _ALIASES)
    options = {name: value.value for name, value in arguments.items()}
    for name in ("", "state", "force", "apply", "src"):
        if has_unknown(options.get(name)):
            return _unchecked(call, first_unknown(arguments[name]), [])
    states = ("present", "absent", "patched") if call.ansible.kubernetes_core else ("present", "absent")
    if options.setdefault("state", "present") not in states:
        raise call.fault(f"`state` must be one of {', '.join(f'`{state}`' for state in states)}")
    documents = definitions(call, arguments)
    if call.scope.doubt:
        return _unchecked(call, call.scope.doubt, documents)
    unmodelled = [name for name in _NOT_MODELLED if options.get(name)] + ["check_mode"] * call.flag("check_mode")
    if unmodelled:
        return _unchecked(call, unknown(unverified(f"`{unmodelled[0]}` is not modelled", call.location)), documents)
    outcomes = []
    for document in documents:
        try:
            outcome = _send(call, document, options)
        except Refusal as refusal:
            reason = unverified(f"the cluster does not show the object: {refusal.reason}", call.location)
            outcome = _unchecked(call, unknown(reason), [document])
        if outcome.failure and not options.get("continue_on_error"):
            return outcome
        outcomes.append(outcome._replace(failure=None))
    return outcomes[0] if len(outcomes) == 1 else _together(outcomes)


def _together(outcomes: list[Outcome]) -> Outcome:
    doubt = next((outcome.unknown for outcome in outcomes if outcome.unknown), None)
    changes = [outcome.fields.get("changed", False) for outcome in outcomes]
    changed = True in changes or next((change for change in changes if isinstance(change, Traced)), False)
    results = [dict(outcome.fields) for outcome in outcomes]
    return Outcome({"changed": changed, "result": {"results": results}}, unknown=doubt, live=True)


def _unchecked(call: Call, cause: Traced, documents: list[Traced]) -> Outcome:
    call.report_unverified(_UNCHECKED, cause)
    names = [str(document.at(("metadata", "name")).value) for document in documents]
    call.world.cluster.may_have_changed(names, unverified(_UNCHECKED, call.location))
    return Outcome(unknown=cause)


def _send(call: Call, document: Traced, options: Mapping[str, Any]) -> Outcome:
    for path in ((), ("kind",), ("apiVersion",), ("metadata",)):
        if is_unknown(document.at(path).value):
            return _unchecked(call, document.at(path), [])
    cluster = call.world.cluster
    metadata = document.value["metadata"]
    name, namespace = str(metadata.get("name") or ""), str(metadata.get("namespace") or "")
    resource = cluster.module_resource(str(document.value["apiVersion"]), str(document.value["kind"]))
    if resource:
        document = _naming(document, resource)
        if resource.namespaced and resource.has_schema and not namespace:
            message = f"the `k8s` module needs a namespace for {resource.kind}/{name}"
            return _refused(call, error("rejected", message, call.location, "add `namespace` to the task"))
    before = cluster.stored(resource, name, namespace) if resource and name else None
    action = _action(options, name, before)
    if action is None:
        return _left_alone(call, document, resource, options["state"])
    findings = call.send(
        Command(action, Traced(namespace, document.location) if namespace else None), document
    ).findings
    failure = next((finding for finding in findings if finding.severity == "error"), None)
    if failure:
        return _refused(call, failure)
    for finding in findings:
        call.report(finding)
    if action == "delete" and resource:
        cluster.was_deleted(resource, name, namespace)
        return Outcome({"changed": True, "method": "delete", "result": _not_known(call, "the server's answer")})
    return _written(call, document, action, before) if call.task.register else Outcome(live=True)


def _action(options: Mapping[str, Any], name: str, before: Manifest | None) -> str | None:
    if options["state"] == "absent":
        return "delete" if before else None
    if options.get("apply"):
        return "apply"
    if options["state"] == "patched" and not before:
        return None
    return "create" if not name else "replace" if before and options.get("force") else "merge"


def _query(call: Call, document: Traced) -> Query:
    api_version, kind, metadata = (document.value[key] for key in ("apiVersion", "kind", "metadata"))
    resource = call.world.cluster.module_resource(str(api_version), str(kind))
    typed = client_name(resource, str(api_version), str(kind))
    return Query(typed, resource, str(metadata.get("name") or ""), str(metadata.get("namespace") or "") or None)


def _left_alone(call: Call, document: Traced, resource: Resource | None, state: str) -> Outcome:
    """There is nothing here to delete or to patch, though the user's cluster may have it."""
    query = _query(call, document)
    found = call.world.cluster.read(query, call.location, call.remedy())
    if state == "absent" and resource:
        call.world.cluster.was_deleted(resource, query.name, query.namespace or "")
    if not is_unknown(found.value):
        return Outcome({"changed": False, "result": {}, **({"method": "delete"} if state == "absent" else {})})
    if state == "patched":
        return _unchecked(call, found, [document])
    return Outcome({"changed": found, "method": "delete", "result": found})


def _written(call: Call, document: Traced, action: str, before: Manifest | None) -> Outcome:
    cluster = call.world.cluster
    query = _query(call, document)
    found = cluster.read(query, call.location, call.remedy()) if query.name else None
    after = found.child(0) if found and isinstance(found.value, list) and found.value else None
    changed: Any = True
    method: Any = {"merge": "update" if before else "create"}.get(action, action)
    if before and query.resource:
        changed = _content(before) != _content(cluster.stored(query.resource, query.name, query.namespace or "") or {})
    elif query.name and not cluster.backend().authoritative:
        changed = _not_known(call, "whether the object is already there")
        method = method if action == "apply" else changed
    return Outcome({"changed": changed, "method": method, "result": after or _not_known(call, "the object")}, live=True)


def _content(manifest: Manifest) -> Manifest:
    bookkeeping = ("resourceVersion", "generation", "managedFields")
    metadata = {key: value for key, value in manifest.get("metadata", {}).items() if key not in bookkeeping}
    return {**manifest, "metadata": metadata}


def _not_known(call: Call, what: str) -> Traced:
    return unknown(unverified(f"in the result of this `k8s` task, {what} is unknown", call.location, call.remedy()))


def _refused(call: Call, finding: Finding) -> Outcome:
    details = _not_known(call, "the server's answer")
    return Outcome(dict.fromkeys(("msg", "error", "status", "reason"), details), finding)


def _naming(document: Traced, resource: Resource) -> Traced:
    """The module sends the kind and version that it found, whatever they were called."""
    proper = {"apiVersion": resource.api_version, "kind": resource.kind}
    if all(document.value[key] == value for key, value in proper.items()):
        return document
    renamed = {key: document.child(key).becomes(value) for key, value in proper.items()}
    return rebuilt(document, {**dict(document.items()), **renamed})
