"""`oc process`."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType

from pytest_applier.records import NamedTuple
from pytest_applier.render.editing import parts_of, with_members
from pytest_applier.render.leftovers import Declared, leftovers
from pytest_applier.render.parameters import refuse_undeclared, resolve, silent_faults
from pytest_applier.render.references import References
from pytest_applier.render.regrouping import regrouped
from pytest_applier.render.substitution import Substitution
from pytest_applier.render.template import Template
from pytest_applier.values.findings import ApplierError, Finding, Location, Related, error
from pytest_applier.values.kinds import type_name
from pytest_applier.values.quoting import Quoting
from pytest_applier.values.traced import Traced, rebuilt

_NONE: Mapping[str, Traced] = MappingProxyType({})


class Processed(NamedTuple):
    objects: list[Traced]
    # What `oc process` passes over in silence.
    findings: list[Finding]


def process(
    template: Template,
    *,
    file_parameters: Mapping[str, Traced] = _NONE,
    parameters: Mapping[str, Traced] = _NONE,
    ignore_unknown: bool,
    seed: str,
    asked_at: Location | None,
    labels: Mapping[str, Traced] = _NONE,
) -> Processed:
    """`labels` stands for `-l`. Raises ApplierError where `oc process` fails."""
    given = {**file_parameters, **parameters}
    if not ignore_unknown:
        refuse_undeclared(template, given)
    values = resolve(template, given, seed, asked_at)
    findings = [*template.findings, *silent_faults(template, given, values, parameters)]
    substitution = Substitution(values, template.last_filled)
    objects = [regrouped(substitution.apply(node, plan)) for node, plan in template.objects]
    common, plan = template.labels, template.label_plan
    if labels:
        common = with_members(common or Traced.mapping({}, asked_at), labels)
        plan = References(template.names).plan(common)
    if common is not None:
        substitution.spend(len(objects) * len(common.value) * 16, common.location)
        common = _nulls_as_text(substitution.apply(common, plan, as_text=True))
        objects = [_labelled(node, common, findings) for node in objects]
    declared = Declared(template.names, template.references.used, template.near_misses, given)
    findings += dict.fromkeys(finding for node in objects for finding in leftovers(node, declared))
    return Processed(objects, findings)


def _nulls_as_text(labels: Traced) -> Traced:
    if None not in labels.value.values():
        return labels
    nulls = {key: label.becomes("", "a null label is empty") for key, label in labels.items() if label.value is None}
    return with_members(labels, nulls)


def _labelled(node: Traced, common: Traced, findings: list[Finding]) -> Traced:
    if "items" in node.value:
        message = "`oc process` cannot put the Template's `labels` on a List"
        raise ApplierError(error("bad-template", message, node.location, "move its items up into `objects`"))
    metadata = node.get("metadata") or Traced.mapping({}, node.location)
    if not isinstance(metadata.value, dict):
        return node
    own = metadata.get("labels")
    if own is None or own.value is None:
        labels = common
    elif not isinstance(own.value, dict) or _keys_not_of_text(own):
        labels = common
        if not isinstance(own.value, dict) or not own.value.keys() <= common.value.keys():
            findings.append(_vanished(own, common))
    else:
        labels = rebuilt(own, parts_of(_nulls_as_text(own)) | parts_of(common))
        labels.sources += common.sources
    return with_members(node, {"metadata": with_members(metadata, {"labels": labels})})


def _keys_not_of_text(labels: Traced) -> list[str]:
    return [key for key, value in labels.value.items() if not isinstance(value, str | None)]


def _vanished(labels: Traced, common: Traced) -> Finding:
    subject, node = "`labels`", labels
    if isinstance(labels.value, dict):
        key = _keys_not_of_text(labels)[0]
        subject, node = f"the label `{key}`", labels.child(key)
    message = f"`oc process` drops all of this object's own labels, since {subject} is {type_name(node.value)}"
    finding = error("value-changed", message, node.location, "make it a mapping")
    if node is not labels and node.cause:
        finding = finding._replace(help="write `${NAME}`, which always gives text")
    elif node is not labels:
        finding = finding._replace(help="put the value between quotes", reason=Quoting.YAML)
    place = common.key_location or common.location
    related = (Related(place, "it does so when it adds these"),) if place else ()
    return finding._replace(related=related)
