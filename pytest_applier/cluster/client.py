"""Sends each object as `oc` or `kubectl` would, and says what is wrong with it or cannot be known."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, NamedTuple

from pytest_applier.cluster.backend import Backend, Manifest, Refusal, Resource, WriteOptions, Written
from pytest_applier.cluster.kinds import Kind, identify
from pytest_applier.cluster.namespaces import CREATED_BY, Namespaces
from pytest_applier.cluster.partly_known import write_known_parts
from pytest_applier.cluster.refusals import (
    explain_cause,
    explain_refusal,
    label,
    related_to,
    seed_advice,
    unknown_field,
)
from pytest_applier.cluster.schema.check import check_types
from pytest_applier.cluster.writer import Command, Target, Writer
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import ApplierError, Finding, error, unverified, warning
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, is_unknown, reasons


class Sent(NamedTuple):
    object: Manifest
    findings: list[Finding]
    # The role takes a command for a success if this is anywhere in its errors.
    already_exists: bool = False


class Client:
    def __init__(self, backend: Backend, toolchain: Toolchain, default_namespace: str = "default") -> None:
        self.backend = backend
        self.platform = toolchain.platform
        self.default_namespace = default_namespace
        self.namespaces = Namespaces(backend)
        self._writer = Writer(backend)
        # What this run failed to write, or deleted. Only for the rest is absence news.
        self._failed: set[tuple[str, str, str]] = set()
        self._deleted: set[tuple[str, str, str]] = set()

    def send(self, action: str, document: Traced, namespace: str = "") -> list[Finding]:
        return self.run(Command(action, Traced(namespace, document.location) if namespace else None), document).findings

    def run(self, command: Command, document: Traced) -> Sent:
        sent = Sent(document.value, reasons(document) if has_unknown(document.value) else [])
        if not isinstance(document.value, dict) or any(
            has_unknown(document.value.get(key)) for key in ("apiVersion", "kind")
        ):
            return sent
        try:
            kind = identify(document, self.backend, self.platform)
            sent.findings.extend(
                finding for finding in kind.findings if command.verb != "delete" or finding.code != "not-verified"
            )
            if kind.resource and not is_unknown(document.value.get("metadata")):
                return self._run_on_kind(command, document, kind, sent)
        except ApplierError as failure:
            sent.findings.append(failure.finding)
        return sent

    def _run_on_kind(self, command: Command, document: Traced, kind: Kind, sent: Sent) -> Sent:
        assert kind.resource
        metadata = document.value.get("metadata")
        metadata = metadata if isinstance(metadata, dict) else {}
        namespace = self._namespace(command, document, kind.resource) if kind.resource.namespaced else None
        target = Target(kind.resource, str(namespace.value) if namespace else "", str(metadata.get("name") or ""))
        if namespace and not metadata.get("namespace") and metadata is document.value.get("metadata"):
            sent = sent._replace(object={**document.value, "metadata": {**metadata, "namespace": target.namespace}})
        if not target.name and command.verb != "create":
            help = "use `action: create`, which accepts `generateName`" if metadata.get("generateName") else ""
            finding = error(
                "rejected",
                f"{label(document)} has no `metadata.name`",
                document.at(["metadata", "name"]).location,
                help,
            )
            raise ApplierError(finding)
        if command.verb == "delete":
            self._delete(command, document, target)
            return sent
        if namespace and not self.namespaces.require(namespace):
            sent.findings.extend(self._type_findings(document, kind.resource))
            sent.findings.append(
                unverified("its namespace could not be created, so only field types are checked", namespace.location)
            )
            return sent
        if command.verb == "patch":
            return self._patch(command, document, target, sent)
        sent = (
            self._write_legacy(command, document, target, sent)
            if kind.legacy
            else self._write(command, document, target, sent)
        )
        succeeded = all(finding.severity != "error" for finding in sent.findings)
        self._deleted.discard(target.key)
        (self._failed.discard if succeeded else self._failed.add)(target.key)
        if kind.resource.kind in CREATED_BY:
            self.namespaces.created(target.name, document.at(["metadata", "name"]).location, succeeded)
        return sent

    def _namespace(self, command: Command, document: Traced, resource: Resource) -> Traced:
        own = document.at(["metadata"]).get("namespace")
        if own is None or not own.value or not isinstance(own.value, str):
            return command.namespace or Traced(self.default_namespace, document.location)
        given = command.namespace
        # Without a schema we do not know whether the kind has a namespace at all.
        comparable = (
            resource.has_schema and command.verb != "merge" and not has_unknown([own.value, given and given.value])
        )
        if given and comparable and own.value != given.value:
            message = f"{label(document)} says namespace `{own.value}`, and its item says `{given.value}`"
            finding = error("rejected", message, own.location, "remove one of the two, or make them agree")
            raise ApplierError(related_to(finding, given, "the item's namespace"))
        return own

    def _write(self, command: Command, document: Traced, target: Target, sent: Sent) -> Sent:
        partly_unknown = has_unknown(sent.object)
        # A marker must never be written to somebody's real cluster.
        options = WriteOptions(dry_run=command.dry_run or (partly_unknown and self.backend.authoritative))
        live = None if command.verb == "create" else self._live(target)
        if live is None and command.verb == "replace" and not command.force:
            self._require_absence_unknown(document, target)
            sent.findings.append(self._unseeded(document, target))

        def write(body: Manifest) -> Written:
            return self._writer.write(command, target, body, live, options)

        try:
            written = write_known_parts(sent.object, write) if partly_unknown else write(sent.object)
        except Refusal as refusal:
            if refusal.reason == "AlreadyExists":
                return sent._replace(already_exists=True)
            sent.findings.extend(explain_refusal(label(document), document, refusal))
            return sent
        if written:
            sent.findings.extend(self._unknown_fields(command, label(document), document, target, written))
        elif not options.dry_run:
            with suppress(Refusal):
                self.backend.seed(sent.object, target.namespace or "default")
        return sent

    def _write_legacy(self, command: Command, document: Traced, target: Target, sent: Sent) -> Sent:
        sent.findings.extend(self._type_findings(document, target.resource))
        if command.dry_run or self.backend.authoritative:
            return sent
        # Later items may need it, so it is stored under its new version.
        body = {**sent.object, "apiVersion": target.resource.api_version}
        try:
            if target.resource.kind == "CustomResourceDefinition":  # whose versions differ too much for that
                self.backend.seed(sent.object)
            else:
                self.backend.create(target.resource, body, target.namespace)
        except Refusal as refusal:
            if refusal.reason != "AlreadyExists" or command.verb != "create":
                with suppress(Refusal):
                    self.backend.seed(body, target.namespace or "default")
        return sent

    @staticmethod
    def _type_findings(document: Traced, resource: Resource) -> list[Finding]:
        causes, _ = check_types(document.value, resource.api_version)
        known = (cause for cause in causes if not has_unknown(document.at(cause.path).value))
        return [explain_cause(label(document), document, cause) for cause in known]

    def _patch(self, command: Command, document: Traced, target: Target, sent: Sent) -> Sent:
        assert command.patch
        resource, namespace, name = target
        if self._live(target) is None:
            self._require_absence_unknown(document, target)
            causes, _ = check_types({**_as_mapping(command.patch.value), "kind": resource.kind}, resource.api_version)
            sent.findings.extend(explain_cause(label(document), command.patch, cause) for cause in causes)
            sent.findings.append(self._unseeded(document, target))
            return sent
        # Without a schema, we cannot tell a built-in kind from a custom one, which refuses a strategic merge.
        patch_type = "merge" if command.patch_type == "strategic" and not resource.has_schema else command.patch_type
        try:
            options = WriteOptions(dry_run=command.dry_run)
            written = self.backend.patch(resource, name, command.patch.value, patch_type, namespace, options)
        except Refusal as refusal:
            findings = explain_refusal(label(document), command.patch, refusal)
            if refusal.status == 415:
                findings = [finding._replace(help="add `flags: --type merge` to the item") for finding in findings]
            sent.findings.extend(findings)
            return sent
        sent.findings.extend(self._unknown_fields(command, label(document), command.patch, target, written))
        return sent._replace(object=without_server_fields(written.object))

    def _delete(self, command: Command, document: Traced, target: Target) -> None:
        if has_unknown([target.name, target.namespace]):
            return
        if target.resource.kind == "ProjectRequest":
            # The server has no such path, and the role ignores a 404.
            message = f"deleting {label(document)} does nothing, so the project stays"
            help = "delete the Project instead"
            raise ApplierError(warning("rejected", message, document.at(["kind"]).location, help))
        try:
            self.backend.delete(target.resource, target.name, target.namespace, command.dry_run)
        except Refusal as refusal:
            if refusal.status != 404:  # the role passes --ignore-not-found
                raise ApplierError(explain_refusal(label(document), document, refusal)[0]) from None
        if not command.dry_run:
            self._deleted.add(target.key)
            self._writer.forget(target)
            if target.resource.kind in CREATED_BY:
                self.namespaces.deleted(target.name, document.location)

    def _live(self, target: Target) -> Manifest | None:
        try:
            return self.backend.get(target.resource, target.name, target.namespace)
        except Refusal as refusal:
            if refusal.status not in (400, 404, 405):
                raise ApplierError(
                    error("rejected", f"cannot read {target.resource.kind}/{target.name}: {refusal.message}")
                ) from None
            return None

    def _require_absence_unknown(self, document: Traced, target: Target) -> None:
        known_absent = self.backend.authoritative or target.key in self._deleted
        if known_absent and target.key not in self._failed:
            message = f"{label(document)} does not exist, so it cannot be changed"
            raise ApplierError(
                error("rejected", message, document.at(["metadata", "name"]).location, "use `action: apply`")
            )

    def _unseeded(self, document: Traced, target: Target) -> Finding:
        place = document.at(["metadata", "name"]).location
        if target.key in self._failed:
            return unverified(f"an earlier item failed to create {label(document)}", place)
        scope = f" -n {target.namespace}" if target.namespace else ""
        help = seed_advice(f"{target.resource.plural} {target.name}{scope}")
        return unverified(f"{label(document)} must exist already, and nothing seeded or created it", place, help)

    @staticmethod
    def _unknown_fields(
        command: Command, name: str, document: Traced, target: Target, written: Written
    ) -> list[Finding]:
        paths = (path for path in written.unknown_fields if not has_unknown(path))
        return [
            unknown_field(
                name, document, target.resource, path, "error" if command.refuses_unknown_fields else "warning"
            )
            for path in paths
        ]


def without_server_fields(stored: Manifest) -> Manifest:
    volatile = ("uid", "resourceVersion", "creationTimestamp", "generation", "managedFields")
    return {**stored, "metadata": {key: value for key, value in stored["metadata"].items() if key not in volatile}}


def _as_mapping(value: Any) -> Manifest:
    return value if isinstance(value, dict) else {}
