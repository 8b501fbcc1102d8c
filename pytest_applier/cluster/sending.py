"""One object on its way to the writer, and the findings that come of the answer."""

from __future__ import annotations

from typing import Any

from pytest_applier.cluster import writer
from pytest_applier.cluster.backend import SERVER_FIELDS, Backend, Manifest, Refusal, Written
from pytest_applier.cluster.knowledge import Absence, Doubt, Knowledge
from pytest_applier.cluster.partly_known import (
    field_of_any_whole,
    unknowns_left_out,
    write_as_far_as_known,
)
from pytest_applier.cluster.refusals import (
    explain_refusal,
    lost_annotations,
    type_findings,
    unknown_fields,
)
from pytest_applier.cluster.unseeded import Unseeded
from pytest_applier.cluster.writer import Command, Destination
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import ApplierError, Finding, Location, Reason, error, unverified, warning
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown

_VERSION = ("metadata", "resourceVersion")


class Sent(NamedTuple):
    object: Manifest
    findings: list[Finding]
    # The role takes a command for a success if this is anywhere in its errors.
    already_exists: bool = False
    # What the cluster held, and its answer. Each is None where there is no object, or it is not known.
    before: Manifest | None = None
    stored: Manifest | None = None
    # None where that depends on what nothing seeded, or on an unknown value.
    changed: bool | None = None
    refusal: Refusal | None = None

    @property
    def failure(self) -> Finding | None:
        return next((finding for finding in self.findings if finding.severity == "error"), None)


class Sending:
    def __init__(
        self,
        backend: Backend,
        knowledge: Knowledge,
        command: Command,
        document: Traced,
        target: Destination,
        sent: Sent,
        platform: str,
    ) -> None:
        self._platform = platform
        self._backend = backend
        self._knowledge = knowledge
        self._document = document
        self._target = target
        self._key = target.key
        self._sent = sent
        self._findings = sent.findings
        self._unseeded = Unseeded(backend, knowledge, document, target)
        # Neither a marker nor what may never run must be written to somebody's real cluster.
        written = [sent.object, command.patch and command.patch.value]
        is_held_back = backend.authoritative and (command.doubt or has_unknown(written))
        self._command = command._replace(dry_run=True) if is_held_back else command
        self._is_trial = command.dry_run

    @property
    def _label(self) -> str:
        return self._unseeded.label

    @property
    def _place(self) -> Location | None:
        return self._unseeded.place

    def write(self) -> Sent:
        command, target, body = self._command, self._target, self._sent.object
        live = None if command.verb == "create" else self._live()
        if live is None and command.if_present:
            return self._patch_nothing()
        if live is None and command.verb == "replace" and not command.force:
            self._findings.extend(self._unseeded.required_by(command))
        if command.listed and command.verb == "apply" and not command.server_side:
            body, lost = lost_annotations(self._document, body)
            self._findings.extend(lost)

        if command.refuses_unknown_fields and command.caller.unit == "task" and self._is_refused_as_strict(body, live):
            return self._sent._replace(before=live)

        def write(body: Manifest) -> Written:
            return writer.write(self._backend, command, target, body, live, self._knowledge.owner)

        try:
            written = write_as_far_as_known(body, live, write)
        except Refusal as refusal:
            return self._refused(refusal, live)
        if written:
            return self._accepted(written, live, self._document)
        if live is not None and not has_unknown(body):
            self._findings.extend(self._unseeded.faults_in(self._document))
        if self._sent.failure:
            return self._sent._replace(before=live)
        self._note_written(live)
        stored = self._store_unchecked(body, None if command.verb == "replace" else live)
        return self._sent._replace(before=live, stored=live and stored)

    def _store_unchecked(self, body: Manifest, live: Manifest | None) -> Manifest:
        """The server refuses it only for its unknown values, and later tasks may need it."""
        from pytest_applier.cluster.patches.json_patch import merge_patch

        merged: Manifest = merge_patch(live, body) if live else body
        try:
            if not self._command.dry_run:
                self._backend.seed(merged, self._target.namespace or "default")
        except Refusal:
            self._doubt(unverified(f"{self._label} is written with a value that is unknown", self._place), exists=True)
        return merged

    def _is_refused_as_strict(self, body: Manifest, live: Manifest | None) -> bool:
        """A dry run names the unknown fields, for which the real request would be refused whole."""
        try:
            tried = writer.write(self._backend, self._command._replace(dry_run=True), self._target, body, live)
        except Refusal:
            return False
        findings = self._unknown_fields(tried, self._document)
        self._findings.extend(findings)
        if findings and live is None:
            self._knowledge.failed.add(self._key)
        return bool(findings)

    def _patch_nothing(self) -> Sent:
        absence = self._unseeded.absence
        if absence is Absence.KNOWN:
            self._knowledge.idle_patches[self._key] = self._document
            return self._sent._replace(changed=False)
        self._findings.extend(self._unseeded.faults_in(self._document))
        message = f"nothing seeded or created {self._label}, so only the values of this patch are checked"
        # Nothing that the object holds has a say in whether labels and annotations are taken.
        may_find_it = absence is Absence.UNKNOWN or self._command.doubt is not None
        if not (may_find_it and _only_marks(self._document.value)):
            self._findings.extend(self._unseeded.not_verified(message))
        return self._sent._replace(changed=False if absence is Absence.ASSUMED else None)

    def write_legacy(self) -> Sent:
        command, target, backend = self._command, self._target, self._backend
        self._findings.extend(type_findings(self._document, self._document, target.resource))
        if self._sent.failure:
            self._knowledge.failed.add(self._key)
        else:
            self._note_written(None)
        if not (command.dry_run or command.if_present or backend.authoritative):
            writer.store_as_successor(backend, command, target, self._sent.object)
        return self._sent

    def patch(self) -> Sent:
        command, (resource, namespace, name) = self._command, self._target
        patch, live = command.patch, self._live()
        assert patch
        if live is None:
            self._findings.extend(self._unseeded.required_by(command))
            if isinstance(patch.value, dict):
                self._findings.extend(self._unseeded.faults_in(patch))
            self._doubt(unverified(f"{self._label} is patched, and nothing seeded it", self._place), exists=True)
            return self._sent
        patch_type = writer.usable_patch_type(resource, command.patch_type)
        options = writer.options_of(command)

        def write(body: Any) -> Written:
            return self._backend.patch(resource, name, body, patch_type, namespace, options)

        try:
            written = write_as_far_as_known(patch.value, live, write)
        except Refusal as refusal:
            of_the_patch = refusal.status in (400, 415) or any(cause.expected for cause in refusal.causes)
            self._explain(refusal, patch, rests_on_state=not of_the_patch)
            return self._sent._replace(before=live, refusal=refusal)
        if written is None:
            self._doubt(unverified(f"{self._label} is patched, and part of it is unknown", self._place), exists=True)
            return self._sent._replace(before=live, stored=live)
        if command.subresource == "scale":
            written = written._replace(object=self._live() or live)
        patched = writer.without_copy(without_server_fields(written.object))
        return self._accepted(written, live, patch)._replace(object=patched)

    def delete(self) -> Sent:
        command, target = self._command, self._target
        if has_unknown([target.name, target.namespace]):
            return self._sent
        if target.resource.kind == "ProjectRequest":
            # The server has no such path, and the role ignores a 404.
            message = f"deleting {self._label} does nothing, so the project stays"
            place = self._document.at(["kind"]).location
            raise ApplierError(warning("rejected", message, place, "delete the Project instead"))
        gone = None
        try:
            dry_run = command.dry_run or bool(command.doubt)
            gone = self._backend.delete(target.resource, target.name, target.namespace, dry_run)
        except Refusal as refusal:
            if refusal.status != 404:
                self._findings.append(explain_refusal(self._label, self._document, refusal)[0])
                return self._sent._replace(refusal=refusal)
            if command.must_exist:
                self._findings.extend(self._unseeded.required_by(command))
        known = self._key not in self._knowledge.doubts and (gone or self._unseeded.absence is not Absence.UNKNOWN)
        if command.doubt:
            if gone or not known:
                self._doubt(command.doubt)
        elif not self._is_trial:
            self._knowledge.note_deleted(self._key)
        return self._sent._replace(before=gone, changed=bool(gone) if known else None)

    def _live(self) -> Manifest | None:
        resource, namespace, name = self._target
        try:
            return self._backend.get(resource, name, namespace)
        except Refusal as refusal:
            if refusal.status not in (400, 404, 405):
                raise ApplierError(error("rejected", f"cannot read {self._label}: {refusal.message}")) from None
            return None

    def _accepted(self, written: Written, live: Manifest | None, content: Traced) -> Sent:
        command, target = self._command, self._target
        self._findings.extend(self._unknown_fields(written, content))
        if written.warnings:
            from pytest_applier.cluster.server_warnings import explain_warnings

            self._findings.extend(
                explain_warnings(self._label, content, target.resource, written, live, self._platform)
            )
        changed: bool | None = live is None or without_server_fields(live) != without_server_fields(written.object)
        may_have_existed = live is None and command.verb != "create" and self._unseeded.absence is Absence.UNKNOWN
        if may_have_existed or self._key in self._knowledge.doubts:
            changed = None
        if live is None:
            self._findings.extend(self._unseeded.lost_patch(written.object))
        if self._note_unknown_values(content.value, written.object) and live is not None and not changed:
            changed = None
        if changed is not False:
            self._note_written(live)
        return self._sent._replace(before=live, stored=written.object, changed=changed)

    def _unknown_fields(self, written: Written, content: Traced) -> list[Finding]:
        if not written.unknown_fields:
            return []
        is_strict = self._command.refuses_unknown_fields
        return unknown_fields(self._label, content, self._target.resource, written.unknown_fields, is_strict)

    def _note_unknown_values(self, content: Any, stored: Manifest) -> bool:
        """Whether the write holds any, so that what is stored may not show a change."""
        known, key, is_partly_unknown = self._knowledge.unknown_values, self._key, has_unknown(content)
        if isinstance(content, dict) and (is_partly_unknown or key in known) and not self._is_trial:
            earlier = {} if self._command.verb == "replace" else known.get(key, {})
            known[key] = unknowns_left_out(earlier, content, stored)
        return is_partly_unknown

    def _note_written(self, live: Manifest | None) -> None:
        if self._is_trial:
            return
        key = self._key
        earlier = self._knowledge.doubts.get(key)
        self._knowledge.note_written(key, created=live is None)
        if self._command.doubt:
            self._doubt(self._command.doubt, exists=earlier.exists if earlier else live is not None)

    def _doubt(self, cause: Finding, exists: bool = False) -> None:
        if not self._is_trial:
            self._knowledge.doubts[self._key] = Doubt(cause, exists)

    def _refused(self, refusal: Refusal, live: Manifest | None) -> Sent:
        command, sent = self._command, self._sent._replace(before=live, refusal=refusal)
        if refusal.reason == "AlreadyExists" and command.verb != "install":
            # The role goes on, and so does the module.
            if not command.caller.exists:
                return sent._replace(already_exists=command.caller.unit == "item", changed=False)
        elif live is None and self._may_be_a_patch() and (lacking := field_of_any_whole(sent.object, refusal)):
            message = f"{self._label} has no `{lacking}`, so it must exist already, and only its values are checked"
            self._findings.extend(self._unseeded.faults_in(self._document))
            self._findings.extend([] if self._sent.failure else self._unseeded.not_verified(message))
            self._doubt(unverified(message, self._place), exists=not command.doubt)
            return self._sent
        is_of_update = live is not None and writer.only_as_update(self._backend, self._target, sent.object, refusal)
        self._explain(refusal, self._document, rests_on_state=refusal.status == 409 or is_of_update)
        if not live and refusal.status != 409:
            self._knowledge.failed.add(self._key)
        return sent

    def _may_be_a_patch(self) -> bool:
        command = self._command
        updates = command.caller.unit == "task" and command.verb in ("merge", "apply")
        return updates and self._unseeded.absence is not Absence.KNOWN

    def _explain(self, refusal: Refusal, content: Traced, rests_on_state: bool) -> None:
        caller, doubt = self._command.caller, self._knowledge.doubts.get(self._key)
        if rests_on_state and doubt:
            message = f"whether {self._label} is accepted depends on what is there: {doubt.cause.message}"
            self._findings.append(unverified(message, self._place, doubt.cause.help))
            return
        help = ""
        if isinstance(refusal, writer.TooLarge):
            help = caller.too_large
        elif refusal.status == 415:
            help = caller.merge_patch
        elif refusal.reason == "AlreadyExists":
            help = caller.exists
        elif self._command.verb == "replace" and any(cause.path == _VERSION for cause in refusal.causes):
            help = "remove `force: true`, or write `apply: true` in its place"
        elif rests_on_state and refusal.status == 422 and self._command.verb != "patch":
            help = caller.recreate
        for finding in explain_refusal(self._label, content, refusal):
            reason = Reason.CLUSTER_STATE if rests_on_state else finding.reason
            self._findings.append(finding._replace(help=help or finding.help, reason=reason))


def without_server_fields(stored: Manifest) -> Manifest:
    metadata = stored.get("metadata") or {}
    return {**stored, "metadata": {key: value for key, value in metadata.items() if key not in SERVER_FIELDS}}


def _only_marks(patch: Manifest) -> bool:
    naming_or_marking = {"name", "namespace", "labels", "annotations"}
    return set(patch) <= {"apiVersion", "kind", "metadata"} and set(patch.get("metadata") or ()) <= naming_or_marking
