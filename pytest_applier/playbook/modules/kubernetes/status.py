"""The Operator SDK's `k8s_status`. It is bookkeeping, so it changes the stored resource and is no test."""

from __future__ import annotations

import re
from typing import Any

from pytest_applier.cluster.backend import Manifest, Refusal
from pytest_applier.cluster.knowledge import Absence
from pytest_applier.cluster.schema.values import dig
from pytest_applier.cluster.sending import Sending, Sent
from pytest_applier.cluster.writer import Destination
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.cluster_view import Query, describe
from pytest_applier.playbook.modules.kubernetes import results
from pytest_applier.playbook.modules.kubernetes.arguments import IDENTITY, unknown_among, with_connection
from pytest_applier.playbook.modules.kubernetes.definitions import as_json, named_object
from pytest_applier.playbook.modules.kubernetes.resources import query_of
from pytest_applier.playbook.modules.specification import Specification
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.values.findings import ApplierError, Reason, error, nearest, unverified
from pytest_applier.values.traced import Traced, rebuilt
from pytest_applier.values.unknown import has_unknown, is_unknown

_NAMES = {"dict": "status", "list": "conditions", "bool": "replace|force replace_lists"}
_STATUS = Specification(with_connection(IDENTITY, _NAMES), ("kind", "name"))
_TIME = (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?(\.\d+)?([+-]\d\d:\d\d|Z)", "a time such as `2024-01-31T12:00:00Z`")
_FORMS = {
    "type": (r"(?s).+", "text"),
    "status": ("True|False|Unknown", "`True`, `False` or `Unknown`"),
    "reason": ("[A-Za-z]*", "one word of letters, such as `MigrationStarted`"),
    "message": (r"(?s).*", "text"),
    "lastHeartbeatTime": _TIME,
    "lastTransitionTime": _TIME,
}


def k8s_status(call: Call) -> Outcome:
    arguments = _STATUS.read(call)
    unsure = Outcome(dict.fromkeys(("changed", "result"), results.not_known(call, "the resource")))
    given = [arguments[name] for name in ("status", "conditions") if name in arguments]
    if unknown_among(arguments, "api_version", "kind", "name", "namespace") or any(is_unknown(g.value) for g in given):
        return unsure
    fields = dict(as_json(arguments["status"]).items()) if "status" in arguments else {}
    if "conditions" in arguments and arguments["conditions"].value:
        if "conditions" in fields and fields["conditions"].value:
            raise call.fault("`k8s_status` takes conditions in `status` or in `conditions`, not both")
        conditions = as_json(arguments["conditions"])
        fields["conditions"] = rebuilt(conditions, [_condition(call, each) for each in conditions.members()])
    document = named_object(call, arguments)
    query = query_of(call.world.cluster, document)
    try:
        found = call.world.cluster.fetch(query)
    except Refusal:
        return unsure
    if query.resource and query.resource.has_schema and "status" not in query.resource.subresources:
        message = f"`k8s_status` needs the `status` subresource, which {query.resource.kind} lacks"
        raise call.fault(message, "add `subresources: {status: {}}` to the version in its definition", "rejected")
    if not found and call.world.cluster.knowledge.absence(query.key) is Absence.KNOWN:
        failure = error("rejected", f"{describe(query)} does not exist", call.location)
        return results.refused(call, failure._replace(reason=Reason.CLUSTER_STATE))
    if not found:
        return unsure
    replaces = "replace" in arguments and bool(arguments["replace"].value)
    patch = _patch(call, fields, found[0], replaces)
    compares_lists = "replace_lists" in arguments and bool(arguments["replace_lists"].value)
    is_sure = not call.world.cluster.doubted_status.get(query.key)
    if is_sure and not replaces and _contains(found[0].get("status"), patch.value["status"], compares_lists):
        patch = Traced({"status": {}}, call.location)
    outcome = _store(call, document, query, patch)
    if replaces and outcome.fields.get("changed") is True:
        return outcome._replace(fields={"changed": True, "result": [outcome.fields["result"]]})
    return outcome


def _contains(held: Any, wanted: Any, compares_lists: bool) -> bool:
    """Then the module sends nothing. So a list that has only lost members keeps them, unless `replace_lists` is on."""
    if isinstance(held, dict) and isinstance(wanted, dict):
        return all(_contains(held.get(key), member, compares_lists) for key, member in wanted.items())
    if isinstance(held, list) and isinstance(wanted, list) and not compares_lists:
        return all(member in held for member in wanted)
    return bool(held == wanted)


def _condition(call: Call, condition: Traced) -> Traced:
    if is_unknown(condition.value):
        return condition
    place = condition.location or call.location
    if not isinstance(condition.value, dict):
        raise ApplierError(error("bad-item", "each of `conditions` must be a mapping", place))
    members = {}
    for key, member in condition.items():
        if key not in _FORMS:
            help = f"change it to `{guess}`" if (guess := nearest(key, _FORMS)) else "remove it"
            raise ApplierError(error("bad-item", f"a condition has no `{key}`", member.key_location or place, help))
        if member.value is None:
            continue
        text, (pattern, form) = str(member.value), _FORMS[key]
        if text and not has_unknown(text) and not re.fullmatch(pattern, text):
            raise ApplierError(error("bad-item", f"a condition's `{key}` must be {form}", member.location or place))
        members[key] = member if text == member.value else member.becomes(text)
    for key in ("type", "status"):
        if key not in members or not members[key].value:
            raise ApplierError(error("bad-item", f"a condition needs `{key}`", place))
    return rebuilt(condition, members)


def _patch(call: Call, fields: dict[str, Traced], stored: Manifest, replaces: bool) -> Traced:
    status = stored.get("status") if isinstance(stored.get("status"), dict) else {}
    assert status is not None
    earlier, later = status.get("conditions"), fields.get("conditions")
    if replaces:
        fields = _removing_the_rest(status, fields, Traced(None, call.location))
    elif isinstance(earlier, list) and later and isinstance(later.value, list):
        merged = {str(dig(each, "type")): Traced(each, call.location) for each in earlier}
        for condition in later.members():
            name = str(dig(condition.value, "type"))
            if name not in merged or _has_moved(merged[name].value, condition.value):
                merged[name] = condition
        fields = {**fields, "conditions": rebuilt(later, list(merged.values()))}
    return Traced.mapping({"status": Traced.mapping(fields, call.location)}, call.location)


def _removing_the_rest(held: Manifest, fields: dict[str, Traced], null: Traced) -> dict[str, Traced]:
    """A merge patch that leaves only `fields`."""
    patch = {**dict.fromkeys(held, null), **fields}
    for key, member in fields.items():
        if isinstance(held.get(key), dict) and isinstance(member.value, dict):
            patch[key] = rebuilt(member, _removing_the_rest(held[key], dict(member.items()), null))
    return patch


def _has_moved(earlier: Any, later: Any) -> bool:
    members = later.items() if isinstance(later, dict) else ()
    return any(key != "lastTransitionTime" and dig(earlier, key) != value for key, value in members)


def _store(call: Call, document: Traced, query: Query, patch: Traced) -> Outcome:
    assert query.resource
    cluster, doubt = call.world.cluster, call.doubt
    # Where it may not run, or what it sets is unknown, only those fields become unknown, not the whole resource.
    is_unsure = doubt is not None or has_unknown(patch.value)
    command = results.command_for(call, "patch")._replace(patch=patch, patch_type="merge", doubt=None)
    subresource = "status" if "status" in query.resource.subresources else ""
    command = command._replace(subresource=subresource, dry_run=command.dry_run or is_unsure)
    target = Destination(query.resource, query.namespace or "", query.name)
    platform = call.world.toolchain.platform.name
    sent = Sending(cluster.backend(), cluster.knowledge, command, document, target, Sent({}, []), platform).patch()
    if sent.failure:
        return results.refused(call, sent.failure, sent)
    for finding in sent.findings:
        call.report(finding)
    doubted = cluster.doubted_status.setdefault(query.key, {})
    for field in patch.value["status"]:
        if is_unsure:
            doubted[field] = unverified(f"`status.{field}` is set to what is unknown", call.location)
        else:
            doubted.pop(field, None)
    return Outcome({"changed": results.changed_by(call, sent), "result": results.stored_by(call, sent, query)})
