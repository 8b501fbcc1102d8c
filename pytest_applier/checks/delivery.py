"""Hands objects to the client, and gathers what is wrong with each."""

from __future__ import annotations

from itertools import count
from typing import TYPE_CHECKING

from pytest_applier.checks.changes import changes_in, once_for_each_value
from pytest_applier.checks.ledger import Check
from pytest_applier.checks.redrawn import Redrawn
from pytest_applier.checks.secrets import Secrets
from pytest_applier.checks.shipment import Shipment
from pytest_applier.cluster.client import Client, Sent
from pytest_applier.cluster.refusals import label
from pytest_applier.cluster.writer import Command
from pytest_applier.project import Project
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import Finding
from pytest_applier.values.traced import Traced

if TYPE_CHECKING:
    from pytest_applier.checks.second_run import SecondWrite


def parts_used(command: Command, document: Traced) -> list[Traced]:
    """To delete or patch an object, the client only needs to know which one it is."""
    if command.verb not in ("delete", "patch"):
        return [document]
    metadata = document.at(["metadata"])
    return [part for key in ("name", "namespace") if (part := metadata.get(key))]


class Delivery:
    def __init__(
        self,
        toolchain: Toolchain,
        project: Project,
        client: Client,
        secrets: Secrets,
        keep_traces: bool,
        records_writes: bool,
    ) -> None:
        self._toolchain = toolchain
        self._project = project
        self.client = client
        self._secrets = secrets
        self._keep_traces = keep_traces
        self.records_writes = records_writes
        # Set during a second run, whose writes are gathered here.
        self.repeats: list[SecondWrite] | None = None
        self._numbers = count()
        self.shipment = Shipment(client)
        self.redrawn = Redrawn()

    def attend(self, check: Check) -> None:
        """What happens from now on is this test's doing."""
        self.client.namespaces.user = self._secrets.owner = check

    def send(self, check: Check, command: Command, objects: list[Traced]) -> list[Finding]:
        """One run of the role's client."""
        answers = [self.send_one(check, command, document) for document in objects]
        findings = [finding for sent in answers for finding in sent.findings]
        if not any(sent.already_exists for sent in answers):
            return findings
        note = "the role takes this command for a success, since another of its objects gives `AlreadyExists`"
        return [one._replace(notes=(*one.notes, note)) if one.severity == "error" else one for one in findings]

    def send_one(self, check: Check, command: Command, document: Traced, in_doubt: bool = False) -> Sent:
        """The object is added to `check`. The answer's findings include those of our own checks."""
        sent = self.client.run(command, document)
        accepted = all(finding.severity != "error" for finding in sent.findings)
        self._secrets.note_object(document, command.patch, sent.object, hidden=check.no_log, accepted=accepted)
        check.objects.append(sent.object)
        if self.repeats is not None:
            from pytest_applier.checks.second_run import SecondWrite

            self.repeats.append(SecondWrite(check, command, document, sent))
        if self._keep_traces:
            check.traces.append(Traced(sent.object, sources=(command.patch, document)) if command.patch else document)
        findings = self.shipment.judge(check, command, document, sent)
        findings = once_for_each_value(findings, self._changes(command, document))
        if self.records_writes:
            resource = self.client.backend.resource(str(sent.object.get("apiVersion")), str(sent.object.get("kind")))
            from pytest_applier.checks.writes import record_write

            write = record_write(next(self._numbers), command, document, sent.object, resource, not accepted)
            check.writes.append(write._replace(tentative=in_doubt, findings=tuple(findings)))
        return sent._replace(findings=findings)

    def try_out(self, check: Check, command: Command, document: Traced) -> Sent:
        """A dry run, of which nothing is kept but the secrets that its findings may quote."""
        sent = self.client.run(command._replace(dry_run=True), document)
        self._secrets.note_object(document, command.patch, sent.object, hidden=check.no_log, accepted=not sent.failure)
        return sent._replace(findings=once_for_each_value(sent.findings, self._changes(command, document)))

    def _changes(self, command: Command, document: Traced) -> list[Finding]:
        name, toolchain, texts = label(document), self._toolchain, self._project.texts
        return [one for used in parts_used(command, document) for one in changes_in(used, name, toolchain, texts)]
