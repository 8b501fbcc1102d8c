"""Names, labels, annotations and label selectors."""

from __future__ import annotations

from typing import Any

from pytest_applier.cluster.backend import Resource
from pytest_applier.cluster.rules import formats
from pytest_applier.cluster.rules.checks import each, holds, labels, needs, qualified_name, rule, text
from pytest_applier.cluster.rules.cursor import At

_ANNOTATION_BYTES = 256 * 1024
_STANDARD_FINALIZERS = ("kubernetes", "orphan", "foregroundDeletion")
_STRICT_ABOUT_FINALIZERS = (
    "",
    "apps",
    "autoscaling",
    "batch",
    "discovery.k8s.io",
    "networking.k8s.io",
    "rbac.authorization.k8s.io",
    "scheduling.k8s.io",
    "storage.k8s.io",
)


def _project_name(name: str) -> list[str]:
    return ["must be at least 2 characters long"] if len(name) < 2 else formats.dns_label(name)


# Where a name need not be a DNS subdomain: by group, or by group and kind.
_NAME_FORMATS: dict[str | tuple[str, str], formats.Format] = {
    ("", "Namespace"): formats.dns_label,
    ("", "Service"): formats.dns_1035_label,
    ("", "Event"): formats.path_segment,
    ("apps", "StatefulSet"): formats.dns_label,
    ("networking.k8s.io", "IPAddress"): formats.ip,
    ("storage.k8s.io", "CSIDriver"): formats.path_segment,
    "apiregistration.k8s.io": formats.path_segment,
    "authorization.openshift.io": formats.path_segment,
    "certificates.k8s.io": formats.path_segment,
    "image.openshift.io": formats.path_segment,
    "policy": formats.path_segment,
    "project.openshift.io": _project_name,
    "rbac.authorization.k8s.io": formats.path_segment,
    "security.openshift.io": formats.path_segment,
    "user.openshift.io": formats.path_segment,
}


def _name_format(resource: Resource) -> formats.Format:
    if not resource.has_schema:
        return formats.path_segment
    by_kind = _NAME_FORMATS.get((resource.group, resource.kind))
    return by_kind or _NAME_FORMATS.get(resource.group, formats.dns_subdomain)


def annotation_keys(at: At) -> None:
    size = 0
    for key, value in (at.value or {}).items():
        for fault in formats.qualified_name(key.lower()):
            at.entry(key, named=False).showing(key).invalid(fault)
        size += len(key) + len(value.encode(errors="replace"))
    if size > _ANNOTATION_BYTES:
        at.too_long(_ANNOTATION_BYTES)


def _finalizers(at: At) -> None:
    each(qualified_name)(at)
    if "orphan" in at.value and "foregroundDeletion" in at.value:
        at.invalid("finalizer orphan and foregroundDeletion cannot be both set")


def standard_finalizers(at: At) -> None:
    for finalizer in at:
        if "/" not in finalizer.value and finalizer.value not in _STANDARD_FINALIZERS:
            finalizer.invalid("name is neither a standard finalizer name nor is it fully qualified")


def _owners(at: At) -> None:
    for owner in at:
        needs("kind", "name", "uid")(owner)
        api_version = owner["apiVersion"]
        if api_version.value.count("/") > 1 or not api_version.value.rpartition("/")[2]:
            api_version.invalid("version must not be empty")
    if sum(bool(owner["controller"]) for owner in at) > 1:
        at.invalid("Only one reference can have Controller set to true")


embedded_metadata = rule(labels=labels, annotations=annotation_keys)
_own_metadata = rule(embedded_metadata, finalizers=_finalizers, ownerReferences=_owners)


def check_metadata(at: At, resource: Resource, creating: bool) -> None:
    if creating:
        form = _name_format(resource)
        if prefix := at["generateName"]:
            for fault in form(prefix.value[:-1] + "a" if prefix.value.endswith("-") else prefix.value):
                prefix.invalid(fault)
        if at["name"]:
            text(form)(at["name"])
        else:
            at["name"].required("name or generateName is required")
    _own_metadata(at)
    if "finalizers" in at.value and resource.group in _STRICT_ABOUT_FINALIZERS and resource.kind != "Event":
        standard_finalizers(at["finalizers"])


def check_expression(at: At, with_values: tuple[str, ...], without_values: tuple[str, ...]) -> None:
    """The operator of a selector's requirement, and whether it takes values."""
    operator, values = at["operator"], at["values"]
    if operator.value in with_values and not values:
        values.required("must be specified when `operator` is 'In' or 'NotIn'")
    elif operator.value in without_values and values:
        values.forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'")
    holds(lambda name: name in with_values + without_values, "not a valid selector operator")(operator)


def _requirement(at: At) -> None:
    check_expression(at, ("In", "NotIn"), ("Exists", "DoesNotExist"))
    qualified_name(at["key"])
    each(text(formats.label_value))(at["values"])


def selects(selector: dict[str, Any], own: dict[str, str]) -> bool:
    """Whether a LabelSelector matches these labels."""
    for expression in selector.get("matchExpressions", ()):
        key, operator = expression["key"], expression["operator"]
        found = own.get(key) in expression.get("values", ()) if operator in ("In", "NotIn") else key in own
        if found != (operator in ("In", "Exists")):
            return False
    return bool(selector.get("matchLabels", {}).items() <= own.items())


RULES = {
    "meta.v1.LabelSelector": rule(matchLabels=labels),
    "meta.v1.LabelSelectorRequirement": _requirement,
}
