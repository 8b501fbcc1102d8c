"""Sends each object as its caller would, and says what is wrong with it or cannot be known."""

from __future__ import annotations

from pytest_applier.cluster.backend import Backend, Resource, group_of
from pytest_applier.cluster.custom.late_definitions import LateDefinitions
from pytest_applier.cluster.kinds import Identified, identify
from pytest_applier.cluster.knowledge import NAMESPACE_KINDS, Knowledge
from pytest_applier.cluster.legacy import legacy_api
from pytest_applier.cluster.namespaces import Namespaces
from pytest_applier.cluster.refusals import label, related_to, type_findings
from pytest_applier.cluster.sending import Sending, Sent
from pytest_applier.cluster.writer import Command, Destination
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import ApplierError, Reason, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, is_unknown, reasons

__all__ = ["Client", "Sent"]


class Client:
    def __init__(self, backend: Backend, toolchain: Toolchain, default_namespace: str = "default") -> None:
        self.backend = backend
        self.platform = toolchain.platform
        self.default_namespace = default_namespace
        self.knowledge = Knowledge(lambda: backend)
        self.namespaces = Namespaces(backend, self.knowledge)
        self._late_definitions = LateDefinitions()

    def run(self, command: Command, document: Traced) -> Sent:
        sent = Sent(document.value, reasons(document) if has_unknown(document.value) else [])
        if not isinstance(document.value, dict) or any(
            has_unknown(document.value.get(key)) for key in ("apiVersion", "kind")
        ):
            return sent
        try:
            kind = self._identify(document)
            sent.findings.extend(
                finding for finding in kind.findings if command.verb != "delete" or finding.code != "not-verified"
            )
            if kind.resource and not is_unknown(document.value.get("metadata")):
                return self._run_on_kind(command, document, kind, sent)
        except ApplierError as failure:
            sent.findings.append(failure.finding)
        return sent

    def _identify(self, document: Traced) -> Identified:
        api_version, kind = str(document.value.get("apiVersion")), str(document.value.get("kind"))
        if self.knowledge.empty and self._lacks_definition(api_version, kind):
            message = f"the cluster has no kind `{kind}` in `{api_version}`"
            help = "create its CustomResourceDefinition first, or seed it"
            finding = error("rejected", message, document.at(["kind"]).location, help)
            raise ApplierError(finding._replace(reason=Reason.CLUSTER_STATE))
        return identify(document, self.backend, self.platform)

    def _lacks_definition(self, api_version: str, kind: str) -> bool:
        group = group_of(api_version)
        # We know only some of the kinds that OpenShift serves by itself.
        if "." not in group or group.endswith(".openshift.io") or legacy_api(api_version, kind):
            return False
        return not self.backend.resource(api_version, kind) and all(
            resource.group != group for resource in self.backend.resources()
        )

    def _run_on_kind(self, command: Command, document: Traced, kind: Identified, sent: Sent) -> Sent:
        assert kind.resource
        metadata = document.value.get("metadata")
        metadata = metadata if isinstance(metadata, dict) else {}
        namespace = self._namespace(command, document, kind.resource) if kind.resource.namespaced else None
        target = Destination(kind.resource, str(namespace.value) if namespace else "", str(metadata.get("name") or ""))
        if namespace and not metadata.get("namespace") and metadata is document.value.get("metadata"):
            sent = sent._replace(object={**document.value, "metadata": {**metadata, "namespace": target.namespace}})
        if not kind.legacy and sent.object["apiVersion"] != kind.resource.api_version:
            sent = sent._replace(object={**sent.object, "apiVersion": kind.resource.api_version})
        if not target.name and command.verb != "create":
            help = command.caller.generated_name if metadata.get("generateName") else ""
            place = document.at(["metadata", "name"]).location
            raise ApplierError(error("rejected", f"{label(document)} has no `metadata.name`", place, help))
        sending = Sending(self.backend, self.knowledge, command, document, target, sent, self.platform.name)
        if command.verb == "delete":
            sent = sending.delete()
            if kind.resource.kind in NAMESPACE_KINDS and not (command.dry_run or command.doubt or sent.failure):
                self.namespaces.deleted(target.name, document.location)
            return sent
        if namespace and not command.if_present and not self.namespaces.require(namespace, command.caller.unit):
            sent.findings.extend(type_findings(document, document, kind.resource))
            message = "its namespace could not be created, so only field types are checked"
            sent.findings.append(unverified(message, namespace.location))
            return sent
        if command.verb == "patch":
            return sending.patch()
        sent = sending.write_legacy() if kind.legacy else sending.write()
        if command.if_present:
            return sent
        if not (sent.failure or command.dry_run or command.doubt or self.backend.authoritative):
            late = self._late_definitions.note_written(kind.resource, document)
            sent.findings.extend(one._replace(severity="error") if self.knowledge.empty else one for one in late)
        if kind.resource.kind in NAMESPACE_KINDS:
            self.namespaces.created(target.name, document.at(["metadata", "name"]).location, not sent.failure)
        return sent

    def _namespace(self, command: Command, document: Traced, resource: Resource) -> Traced:
        own = document.at(["metadata"]).get("namespace")
        if own is None or not own.value or not isinstance(own.value, str):
            return command.namespace or Traced(self.default_namespace, document.location)
        given = command.namespace
        # Without a schema we do not know whether the kind has a namespace at all.
        compares = resource.has_schema and command.caller.program == "client" and command.verb != "merge"
        if given and compares and own.value != given.value and not has_unknown([own.value, given.value]):
            unit = command.caller.unit
            message = f"{label(document)} says namespace `{own.value}`, and its {unit} says `{given.value}`"
            finding = error("rejected", message, own.location, "remove one of the two, or make them agree")
            raise ApplierError(related_to(finding, given, f"the {unit}'s namespace"))
        return own
