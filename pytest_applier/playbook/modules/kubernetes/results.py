"""Sends for a module, and turns the writer's answer into the module's result."""

from __future__ import annotations

from collections.abc import Iterable
from http import HTTPStatus
from typing import Any

from pytest_applier.cluster.callers import MODULE
from pytest_applier.cluster.sending import Sent
from pytest_applier.cluster.writer import Command
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.cluster_view import Query
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.values.findings import Finding, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown


def command_for(call: Call, verb: str) -> Command:
    return Command(verb, caller=MODULE, dry_run=call.flag("check_mode"), doubt=call.doubt)


def send(call: Call, command: Command, document: Traced) -> Sent:
    """Reports all that does not stop the task."""
    sent = call.send(command, document)
    stops = sent.failure if sent.stored is None else None
    for finding in sent.findings:
        if finding.severity != "error" or stops is None:
            call.report(finding)
    return sent._replace(findings=[stops] if stops else [])


def not_known(call: Call, what: str) -> Traced:
    message = f"in the result of this `{call.task.module}` task, {what} is unknown"
    return unknown(unverified(message, call.location, call.remedy()))


def changed_by(call: Call, sent: Sent) -> Any:
    return not_known(call, "whether the object was already so") if sent.changed is None else sent.changed


def stored_by(call: Call, sent: Sent, query: Query) -> Any:
    """The server's answer. It is built only for a task that keeps it."""
    if not call.task.register:
        return {}
    cluster = call.world.cluster
    resource = query.resource or (sent.stored and cluster.backend().resource(*_type_of(sent.stored)))
    doubt = cluster.knowledge.doubts.get(query.key)
    if sent.stored is None or not resource or (doubt and doubt.cause.location != call.location):
        return not_known(call, "the object")
    return cluster.seen(sent.stored, resource, call.location, call.remedy())


def _type_of(stored: dict[str, Any]) -> tuple[str, str]:
    return str(stored.get("apiVersion")), str(stored.get("kind"))


def refused(call: Call, failure: Finding, sent: Sent | None = None) -> Outcome:
    fields: dict[str, Any] = dict.fromkeys(("msg", "error", "status", "reason"), not_known(call, "the server's answer"))
    # A refusal that we make before the request has its own status, which need not be the server's.
    if sent and sent.refusal and sent.refusal.status in (403, 404, 409, 415):
        fields["reason"] = HTTPStatus(sent.refusal.status).phrase
    return Outcome(fields, failure)


def unchecked(call: Call, cause: Traced, documents: Iterable[Traced] = ()) -> Outcome:
    what = f"this `{call.task.module}` task is not checked"
    call.note_write()
    call.report_unverified(what, cause)
    names = [str(document.at(("metadata", "name")).value) for document in documents]
    call.world.cluster.may_have_changed(names, unverified(what, call.location))
    return Outcome(unknown=cause)


def lacks_namespace(call: Call, query: Query, document: Traced) -> Outcome | None:
    resource = query.resource
    if resource is None or query.namespace or not (resource.namespaced and resource.has_schema):
        return None
    message = f"the `{call.task.module}` module needs a namespace for {resource.kind}/{query.name}".removesuffix("/")
    blank = document.child("metadata").get("namespace")
    if blank is None:
        return refused(call, error("rejected", message, call.location, "add `namespace` to the task"))
    failure = error("rejected", f"{message}, and this one is empty", blank.location, "give it a value")
    return refused(call, failure)._replace(evidence=blank)
