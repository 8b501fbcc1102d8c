"""The `k8s` module: each definition is completed as the module does, and sent to the cluster."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from pytest_applier.cluster.backend import Manifest, PatchType, Refusal
from pytest_applier.cluster.knowledge import Absence
from pytest_applier.cluster.schema.values import dig
from pytest_applier.cluster.writer import Command
from pytest_applier.playbook.arms import Prepared, in_every_way
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.cluster_view import Query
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
from pytest_applier.playbook.modules.kubernetes.definitions import definitions
from pytest_applier.playbook.modules.kubernetes.hidden_fields import without_fields
from pytest_applier.playbook.modules.kubernetes.resources import (
    group_left_out,
    naming_stored,
    properly_named,
    query_of,
    with_metadata,
)
from pytest_applier.playbook.modules.kubernetes.slips import warn_of_idle_deletion
from pytest_applier.playbook.modules.kubernetes.validation import Validated, validate
from pytest_applier.playbook.modules.specification import Specification, plain
from pytest_applier.playbook.outcome import Outcome, any_changed
from pytest_applier.values.findings import ApplierError, error, unverified
from pytest_applier.values.traced import Traced, rebuilt
from pytest_applier.values.unknown import has_unknown, is_unknown, unknown

_BUILT_IN = {"bool": "force apply append_hash", "str": "state", "list": "merge_type", "dict": "validate"}
_IN_COLLECTIONS = {"bool": "continue_on_error", "dict": "delete_options", "raw": "template"}
_ONLY_IN_CORE = {
    "bool": "delete_all|all",
    "dict": "server_side_apply",
    "list": "label_selectors hidden_fields",
    "str": "generate_name",
}
_EXCLUSIVE = (("resource_definition", "src"), ("merge_type", "apply"), ("template", "src"), ("name", "generate_name"))
_STATES = {"state": ("present", "absent", "patched")}
_SHARED = (IDENTITY, DEFINITION, WAITING, _BUILT_IN)
_OLD = Specification(with_connection(*_SHARED), (), {"state": ("present", "absent")}, _EXCLUSIVE)
_OPENSHIFT = Specification(with_connection(*_SHARED, _IN_COLLECTIONS), (), _STATES, _EXCLUSIVE)
_CORE = Specification(with_connection(*_SHARED, _IN_COLLECTIONS, _ONLY_IN_CORE), (), _STATES, _EXCLUSIVE)
_MERGE_TYPES: dict[str, PatchType] = {"strategic-merge": "strategic", "merge": "merge"}
# Those that say which objects are meant, and those that say what is done with them.
_DECISIVE = ("src", "append_hash", "delete_all")
_MANNER = ("state", "force", "apply", "merge_type")


def k8s(call: Call) -> Outcome:
    call.note_write()
    return in_every_way(call, _prepare)


def _prepare(call: Call) -> Prepared:
    is_openshift = call.module_name.startswith("community.okd.")
    arguments = (_OPENSHIFT if is_openshift else _CORE if call.is_from_collection else _OLD).read(call)
    if cause := unknown_among(arguments, *_DECISIVE):
        return Prepared([], partial(results.unchecked, call, cause))
    doubt = unknown_among(arguments, *_MANNER)
    call = call.under(doubt)
    known = {name: value for name, value in arguments.items() if name not in _MANNER or not has_unknown(value.value)}
    task = K8sTask(call, known, requests_projects=is_openshift)
    documents = definitions(call, known)

    def send() -> Outcome:
        cause = unknown_among(known, "label_selectors")
        outcome = results.unchecked(call, cause, documents) if cause else task.perform_all(documents)
        return _in_any_manner(call, outcome, doubt) if doubt else outcome

    return Prepared(documents, send)


def _in_any_manner(call: Call, outcome: Outcome, doubt: Traced) -> Outcome:
    """As under an unknown condition: the objects are validated as if present, and what becomes of them is unknown."""
    if outcome.failure and not outcome.failure.rests_on_cluster:
        return outcome
    if outcome.failure:
        call.report(call.excuse(outcome.failure) or outcome.failure)
    return Outcome(dict.fromkeys(("changed", "method", "result"), doubt), live=True)


class K8sTask:
    """What one task does with its definitions."""

    def __init__(self, call: Call, arguments: Mapping[str, Traced], requests_projects: bool = False) -> None:
        self._call = call
        self._cluster = call.world.cluster
        self._given = {**plain(arguments), **options_in(call, arguments)}
        self._labels = selector(arguments, "label_selectors")
        self._requests_projects = requests_projects
        self._merge_types = _merge_types(call, arguments.get("merge_type"))
        if "server_side_apply" in arguments and not dig(arguments["server_side_apply"].value, "field_manager"):
            raise call.fault("`server_side_apply` needs `field_manager`", "add `field_manager: ansible`")

    @property
    def _deletes_all(self) -> bool:
        given = self._given
        is_asked = given.get("state") == "absent" and given.get("delete_all")
        return bool(is_asked) and not given.keys() & {"name", "resource_definition", "src"}

    def perform_all(self, documents: list[Traced]) -> Outcome:
        call = self._call
        outcomes: list[Outcome] = []
        for document in documents:
            validated = self._validate(document)
            if validated.failures:
                return self._stop(self._invalid(document, validated), documents[len(outcomes) + 1 :])
            outcome = self._perform(document)
            if validated.warns:
                warnings = [results.not_known(call, "the text of the warning")]
                outcome = outcome._replace(fields={**outcome.fields, "warnings": warnings})
            if outcome.failure and not self._given.get("continue_on_error"):
                return self._stop(outcome, documents[len(outcomes) + 1 :])
            if outcome.failure:
                if not outcome.failure.rests_on_cluster:
                    call.report(outcome.failure)
                details = {key: outcome.fields[key] for key in ("reason", "msg")}
                outcome = Outcome({"changed": False, "result": {}, "error": details})
            outcomes.append(outcome)
        if len(outcomes) == 1:
            return outcomes[0]
        changed = any_changed(each.unknown or each.fields["changed"] for each in outcomes)
        listed = [each.unknown or dict(each.fields) for each in outcomes]
        return Outcome({"changed": changed, "result": {"results": listed}}, live=True)

    def _stop(self, failed: Outcome, remaining: list[Traced]) -> Outcome:
        """Unless the playbook goes on from the failure, the rest is sent as if it were mended, to show every fault."""
        call = self._call
        if call.scope.guarded or call.flag("ignore_errors") or "failed_when" in call.task.keywords:
            return failed
        others = list(failed.other_failures)
        for document in remaining:
            others += self._validate(document).failures or filter(None, [self._perform(document).failure])
        return failed._replace(other_failures=tuple(call.excuse(other) or other for other in others))

    def _validate(self, document: Traced) -> Validated:
        if "validate" not in self._given or self._deletes_all or _unknown_identity(document):
            return Validated()
        return validate(self._call, self._given["validate"], document, query_of(self._cluster, document).resource)

    def _invalid(self, document: Traced, validated: Validated) -> Outcome:
        query = query_of(self._cluster, document)
        if self._given.get("state", "present") == "present" and not self._cluster.fetch(query):
            self._cluster.knowledge.failed.add(query.key)
        first, *others = validated.failures
        return Outcome({"msg": results.not_known(self._call, "the message")}, first, other_failures=tuple(others))

    def _perform(self, document: Traced) -> Outcome:
        call = self._call
        if cause := _unknown_identity(document):
            return results.unchecked(call, cause)
        query = query_of(self._cluster, document)
        if not query.resource and (doubt := group_left_out(self._cluster, document)):
            return results.unchecked(call, unknown(doubt))
        document = properly_named(document, query.resource)
        if self._given.get("append_hash") and document.value["kind"] in ("ConfigMap", "Secret"):
            document = _with_hash(call, document)
            query = query_of(self._cluster, document)
        try:
            if self._given.get("state") == "absent":
                return self._delete(document, query)
            return self._write(document, query)
        except Refusal as refusal:
            if refusal.status == 400:
                return results.refused(call, error("rejected", f"the server refuses: {refusal.message}", call.location))
            reason = unverified(f"the cluster does not show the object: {refusal.reason}", call.location)
            return results.unchecked(call, unknown(reason), [document])

    def _write(self, document: Traced, query: Query) -> Outcome:
        call = self._call
        if self._labels and not _is_selected(document, self._labels):
            kind, name, namespace = document.value["kind"], query.name or None, query.namespace
            message = f"resource 'kind={kind},name={name},namespace={namespace}' filtered by label_selectors."
            return Outcome({"changed": False, "result": {}, "msg": message})
        only_patches = self._given.get("state") == "patched" and not self._given.get("apply")
        if refusal := results.lacks_namespace(call, query, document):
            if not (only_patches and refusal.failure):
                return refusal
            idle = refusal.failure._replace(message=f"this task patches nothing: {refusal.failure.message}")
            call.report(call.excuse(idle, refusal.evidence) or idle)
            return Outcome({"changed": False, "result": {}})
        command = self._command(query)._replace(if_present=only_patches)
        if self._requests_projects and query.key.kind == "Project" and not self._cluster.fetch(query):
            command = command._replace(verb="create", if_present=False)
            requested = document.child("kind").becomes("ProjectRequest")
            document = rebuilt(document, {**dict(document.items()), "kind": requested})
        sent = results.send(call, command, document)
        if sent.failure:
            return results.refused(call, sent.failure, sent)
        changed = results.changed_by(call, sent)
        if command.if_present and sent.before is None:
            return Outcome({"changed": changed, "result": changed or {}}, live=True)
        update = "replace" if command.verb == "replace" else "update"
        method: Any = update if sent.before else changed if sent.changed is None else "create"
        result = {} if sent.refusal else results.stored_by(call, sent, query)
        if isinstance(result, Traced):
            result = without_fields(result, self._given.get("hidden_fields", ()))
        fields = {"changed": changed, "method": "apply" if command.verb == "apply" else method, "result": result}
        # The module takes a conflict on creating for a success, and still says that it changed something.
        return self._waited({**fields, "changed": True} if sent.refusal else fields)

    def _command(self, query: Query) -> Command:
        given = self._given
        if given.get("apply"):
            verb = "apply"
        elif not query.name:
            verb = "create"
        else:
            verb = "replace" if given.get("force") and self._cluster.fetch(query) else "merge"
        server_side = given.get("server_side_apply")
        command = results.command_for(self._call, verb)._replace(merge_types=self._merge_types)
        if server_side is None or verb != "apply":
            return command
        manager, force = server_side.get("field_manager", "ansible"), server_side.get("force_conflicts", False)
        return command._replace(server_side=True, field_manager=manager, force_conflicts=force)

    def _delete(self, document: Traced, query: Query) -> Outcome:
        call = self._call
        if not query.name and (self._labels or self._deletes_all):
            query = query._replace(labels=self._labels)
            found = self._cluster.fetch(query)
            if self._deletes_all and found:
                return self.perform_all([naming_stored(document, stored) for stored in found])
            return self._delete_selected(document, query, found)
        if not query.name or results.lacks_namespace(call, query, document):
            warn_of_idle_deletion(call, document, "namespace" if query.name else "name")
            return self._waited({"changed": False, "method": "delete", "result": {}})
        sent = results.send(call, results.command_for(call, "delete"), document)
        if sent.failure:
            return results.refused(call, sent.failure, sent)
        result: Any = {} if sent.changed is False else results.not_known(call, "the server's answer")
        return self._waited({"changed": results.changed_by(call, sent), "method": "delete", "result": result})

    def _delete_selected(self, document: Traced, query: Query, found: list[Manifest]) -> Outcome:
        call, knowledge = self._call, self._cluster.knowledge
        for stored in found:
            sent = results.send(call, results.command_for(call, "delete"), naming_stored(document, stored))
            if sent.failure:
                return results.refused(call, sent.failure, sent)
        is_known = bool(found) or knowledge.absence(query.key) is not Absence.UNKNOWN
        changed = bool(found) if is_known else results.not_known(call, "whether there was anything to delete")
        result: Any = results.not_known(call, "the server's answer") if changed else {}
        return self._waited({"changed": changed, "method": "delete", "result": result})

    def _waited(self, fields: dict[str, Any]) -> Outcome:
        if self._given.get("wait") and not self._call.flag("check_mode"):
            fields["duration"] = results.not_known(self._call, "how long the wait takes")
        return Outcome(fields, live=True)


def _unknown_identity(document: Traced) -> Traced | None:
    parts = (document.at(path) for path in ((), ("kind",), ("apiVersion",), ("metadata",)))
    return next((part for part in parts if is_unknown(part.value)), None)


def _merge_types(call: Call, given: Traced | None) -> tuple[PatchType, ...]:
    types = _MERGE_TYPES if call.ansible.kubernetes_core else {**_MERGE_TYPES, "json": "json"}
    names = [str(name) for name in given.value] if given else []
    wrong = next((name for name in names if name not in types), None)
    if given and wrong is not None:
        help = "use the `k8s_json_patch` module" if wrong == "json" else "use `merge` or `strategic-merge`"
        message = f"`{call.task.module}` has no `merge_type` named `{wrong}`"
        raise ApplierError(error("bad-item", message, given.location or call.location, help))
    return tuple(types[name] for name in names or _MERGE_TYPES)


def _is_selected(document: Traced, labels: str) -> bool:
    from pytest_applier.cluster.selectors import parse_labels

    own = dig(document.value, "metadata", "labels")
    if has_unknown(own):
        return True
    return isinstance(own, dict) and all(wanted.holds(own) for wanted in parse_labels(labels))


def _with_hash(call: Call, document: Traced) -> Traced:
    from pytest_applier.templating.plugins.kubernetes import content_hash

    key = "name" if document.value["metadata"].get("name") else "generateName"
    name = document.child("metadata").get(key)
    if name is None:
        return document
    if has_unknown([document.value.get("data"), name.value]):
        suffix = results.not_known(call, "the hash of the content")
        return with_metadata(document, {key: Traced(f"{name.value}-{suffix.value}", name.location, sources=(suffix,))})
    return with_metadata(document, {key: name.becomes(f"{name.value}-{content_hash(document.value)}", "append_hash")})
