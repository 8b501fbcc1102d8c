"""Label and field selectors."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from pytest_applier.cluster.backend import Manifest, Refusal, Resource
from pytest_applier.cluster.rules import formats
from pytest_applier.cluster.schema.values import compact, dig
from pytest_applier.records import NamedTuple

_WORD = r"[^\s!=<>(),]"
_REQUIREMENT = (
    rf"\s*(?:!\s*(?P<absent>{_WORD}+)|(?P<key>{_WORD}+)"
    rf"(?:\s*(?P<operator>==|=|!=|<|>)\s*(?P<value>{_WORD}+)?|\s+(?P<set>in|notin)\s*\((?P<values>[^()]*)\))?)"
    r"\s*(?P<end>,|\Z)"
)
# Beside `metadata.name` and `metadata.namespace`.
_SELECTABLE = {
    "Pod": "spec.nodeName spec.restartPolicy spec.schedulerName spec.serviceAccountName spec.hostNetwork "
    "status.phase status.podIP status.nominatedNodeName",
    "Event": "involvedObject.kind involvedObject.namespace involvedObject.name involvedObject.uid "
    "involvedObject.apiVersion involvedObject.resourceVersion involvedObject.fieldPath reason reportingComponent type",
    "Secret": "type",
    "Service": "spec.clusterIP spec.type",
    "Namespace": "status.phase",
    "Project": "status.phase",
    "Node": "spec.unschedulable",
    "ReplicaSet": "status.replicas",
    "ReplicationController": "status.replicas",
    "CertificateSigningRequest": "spec.signerName",
    "Route": "spec.host spec.path spec.to.name",
}
_BOOLEAN_FIELDS = ("spec.hostNetwork", "spec.unschedulable")


class Requirement(NamedTuple):
    key: str
    operator: str  # in, notin, exists, absent, < or >
    values: tuple[str, ...] = ()

    def holds(self, labels: Mapping[str, Any]) -> bool:
        if self.operator in ("exists", "absent"):
            return (self.key in labels) == (self.operator == "exists")
        value = labels.get(self.key)
        if self.operator in ("in", "notin"):
            return (value in self.values) == (self.operator == "in")
        if not _is_integer(value):
            return False
        difference = int(str(value)) - int(self.values[0])
        return difference < 0 if self.operator == "<" else difference > 0


def _is_integer(value: Any) -> bool:
    return isinstance(value, str) and re.fullmatch("[0-9]{1,18}", value) is not None


def _unreadable(why: str) -> Refusal:
    return Refusal(400, "BadRequest", f"unable to parse requirement: {why}")


def _requirement(match: re.Match[str]) -> Requirement:
    if match["set"]:
        return Requirement(match["key"], match["set"], tuple(value.strip() for value in match["values"].split(",")))
    if operator := match["operator"]:
        operator = {"=": "in", "==": "in", "!=": "notin"}.get(operator, operator)
        return Requirement(match["key"], operator, (match["value"] or "",))
    return Requirement(match["absent"], "absent") if match["absent"] else Requirement(match["key"], "exists")


def parse_labels(text: str) -> list[Requirement]:
    """Raises Refusal."""
    requirements: list[Requirement] = []
    text = " ".join(text.split())
    position, more = 0, bool(text)
    while more:
        match = re.compile(_REQUIREMENT).match(text, position)
        if match is None:
            raise _unreadable(f"found {compact(text[position:])}, expected a requirement such as `key=value`")
        requirement = _requirement(match)
        faults = formats.qualified_name(requirement.key)
        faults += [fault for value in requirement.values for fault in formats.label_value(value)]
        if requirement.operator in "<>" and not _is_integer(requirement.values[0]):
            faults.append("for 'Gt', 'Lt' operators, the value must be an integer")
        if faults:
            raise _unreadable(f"Invalid value: {compact(match[0].strip(' ,'))}: {faults[0]}")
        requirements.append(requirement)
        position, more = match.end(), bool(match["end"])
    return requirements


def parse_fields(text: str) -> list[Requirement]:
    """Raises Refusal."""
    requirements = []
    for term in re.findall(r"(?:[^\\,]|\\.?)+", text, re.DOTALL):
        key, equals, value = term.partition("=")
        if not equals:
            raise Refusal(400, "BadRequest", f"invalid selector: '{text}'; can't understand '{term}'")
        if key.endswith("!"):
            key, operator = key[:-1], "notin"
        else:
            value, operator = value.removeprefix("="), "in"
        requirements.append(Requirement(key, operator, (re.sub(r"\\([\\,=])", r"\1", value),)))
    return requirements


def _field_text(body: Manifest, field: str) -> str:
    value = dig(body, *field.split("."))
    if value is None:
        return "false" if field in _BOOLEAN_FIELDS else ""
    return value if isinstance(value, str) else compact(value)


def matcher(resource: Resource, labels: str = "", fields: str = "") -> Callable[[Manifest], bool]:
    """Tells whether an object is selected. Raises Refusal for a selector that a server would refuse."""
    by_label, by_field = parse_labels(labels), parse_fields(fields)
    selectable = ["metadata.name", "metadata.namespace", *_SELECTABLE.get(resource.kind, "").split()]
    for requirement in by_field:
        # A custom resource's definition may make any field selectable.
        if requirement.key not in selectable and not resource.custom:
            raise Refusal(400, "BadRequest", f"field label not supported: {requirement.key}")

    def selected(body: Manifest) -> bool:
        own = dig(body, "metadata", "labels")
        return all(requirement.holds(own if isinstance(own, dict) else {}) for requirement in by_label) and all(
            requirement.holds({requirement.key: _field_text(body, requirement.key)}) for requirement in by_field
        )

    return selected
