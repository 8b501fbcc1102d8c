"""What is wrong with the objects of a run although the client and the server accept them without a word."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from pytest_applier.checks.ledger import Check
from pytest_applier.checks.made import LastWrite, Made, name_of
from pytest_applier.checks.overwritten import lost_objects
from pytest_applier.checks.references.names import dangling_names, misspelt_namespace, misspelt_patch
from pytest_applier.checks.references.selectors import Selectors
from pytest_applier.checks.rewrites import rewritten
from pytest_applier.cluster.backend import group_of
from pytest_applier.cluster.client import Client, Sent
from pytest_applier.cluster.refusals import label
from pytest_applier.cluster.schema.values import dig
from pytest_applier.cluster.writer import Command
from pytest_applier.render.leftovers import Leftover, leftovers
from pytest_applier.render.removed_namespace import RemovedNamespace
from pytest_applier.templating.omit import printed_omits
from pytest_applier.values.findings import Finding, Location
from pytest_applier.values.traced import Traced

_ByLine = dict[tuple[str, int], list[Finding]]


class Shipment:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._made = Made(client.backend)
        self._namespaces: dict[str, tuple[Check, Traced]] = {}  # with the first to use each
        self._indexed: tuple[Check, int] | None = None
        self._placeholders: _ByLine = {}
        # Set while tasks run that may be skipped, or that run a second time: their writes do not rival others.
        self.writes_are_tentative = False

    def judge(self, check: Check, command: Command, document: Traced, sent: Sent) -> list[Finding]:
        """The findings of `sent` and ours, with one message for one cause."""
        if not isinstance(document.value, dict):
            return sent.findings
        found = lost_objects(document)
        if command.verb != "delete":
            body = command.patch or document
            found += [one for one in leftovers(body) if not self._is_explained(check, one)]
            found += printed_omits(body, label(document))
            found += _replaced_namespace(command, document, sent)
        found += self._note(check, command, document, sent)
        if not sent.findings:
            return found
        causes = _by_line(one for one in found if isinstance(one.reason, Leftover) and one.severity == "error")
        return [*(one for one in sent.findings if not self._is_echo(check, one, causes)), *found]

    def _is_echo(self, check: Check, finding: Finding, causes: _ByLine) -> bool:
        """A placeholder that ships is often refused as well, as a name or a number."""
        if finding.code not in ("rejected", "type-mismatch") or finding.severity != "error":
            return False
        return _overlaps(finding, causes) or self._is_explained(check, finding)

    def _is_explained(self, check: Check, finding: Finding) -> bool:
        """By what was found as the object's Template was processed."""
        state = check, len(check.findings)
        if state != self._indexed:
            codes = ("layer-collision", "bad-parameter")
            self._indexed, self._placeholders = state, _by_line(one for one in check.findings if one.code in codes)
        return _overlaps(finding, self._placeholders)

    def finish(self) -> None:
        """References are judged when the run is over, since what they name may be made later."""
        for name, (check, namespace) in self._namespaces.items():
            if name in self._client.namespaces.assumed:
                check.add(filter(None, [misspelt_namespace(self._made, namespace)]))
        selectors = Selectors(self._made)
        for own, write in self._made:
            if write.accepted:
                write.check.add([*dangling_names(self._made, own, write), *selectors.dangling(own, write)])
            if own in self._client.knowledge.idle_patches:
                write.check.add(misspelt_patch(self._made, own, write))

    def _note(self, check: Check, command: Command, document: Traced, sent: Sent) -> list[Finding]:
        name = name_of(sent.object)
        if name is None or command.dry_run:
            return []
        namespace = document.at(["metadata"]).get("namespace") or command.namespace
        if name.namespace and namespace:
            self._namespaces.setdefault(str(namespace.value), (check, namespace))
        earlier = self._made.get(name)
        if command.verb == "delete":
            self._made.remove(name)
            return []
        if command.verb == "patch":
            if earlier:  # what it referred to may have changed
                self._made.add(name, earlier._replace(object=sent.object, document=Traced(sent.object), verb="patch"))
            return []
        accepted = all(finding.severity != "error" for finding in sent.findings)
        verb = "" if self.writes_are_tentative else command.verb
        write = LastWrite(
            check, verb, document, sent.object, accepted, command.caller.unit == "task", namespace is None
        )
        if earlier is None or not (sent.already_exists or (command.verb == "merge" and _is_part(write, earlier))):
            self._made.add(name, write)
        comparable = earlier and earlier.accepted and accepted and {earlier.verb, verb}.isdisjoint(("", "patch"))
        if earlier is None or not comparable or _group(earlier) != _group(write):
            return []
        return rewritten(earlier, write)


def _group(write: LastWrite) -> str:
    return group_of(write.object.get("apiVersion"))


def _is_part(write: LastWrite, earlier: LastWrite) -> bool:
    """A merge that only scales or labels an object leaves the earlier write to describe it."""
    return len(repr(write.object)) * 2 < len(repr(earlier.object))


def _replaced_namespace(command: Command, document: Traced, sent: Sent) -> Iterator[Finding]:
    landed = dig(sent.object, "metadata", "namespace")
    for removed in document.at(["metadata"]).sources:
        if isinstance(removed, RemovedNamespace) and landed and landed != removed.value:
            yield removed.replaced_by(label(document), command.namespace)


def _by_line(findings: Iterable[Finding]) -> _ByLine:
    index: _ByLine = {}
    for finding in findings:
        if place := finding.location:
            index.setdefault(place[:2], []).append(finding)
    return index


def _overlaps(finding: Finding, others: _ByLine) -> bool:
    """Whether one of `others`, no less grave, points at the same value. Either may mark only a part of it."""
    places = filter(None, [finding.location, *(hop.location for hop in finding.trail)])
    return any(
        other.location and _intersect(place, other.location)
        for place in places
        for other in others.get(place[:2], ())
        if other.severity == "error" or finding.severity != "error"
    )


def _intersect(one: Location, other: Location) -> bool:
    if not one.end_line or not other.end_line:
        return True
    return one[1:3] < other[3:5] and other[1:3] < one[3:5]
