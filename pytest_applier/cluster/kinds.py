"""Decides what an object's `apiVersion` and `kind` mean on this cluster and platform."""

from __future__ import annotations

from pytest_applier.cluster.backend import Backend, Resource, group_of
from pytest_applier.cluster.legacy import legacy_api, plain_successor
from pytest_applier.cluster.refusals import label, seed_advice
from pytest_applier.records import NamedTuple
from pytest_applier.toolchain import Platform
from pytest_applier.values.findings import ApplierError, Finding, Reason, error, nearest, unverified
from pytest_applier.values.remedies import Remedy
from pytest_applier.values.traced import Traced

# No CustomResourceDefinition can add a kind to these, so one that we do not know does not exist.
_CLOSED_GROUPS = ("", "apps", "autoscaling", "batch", "extensions", "policy")
_PUBLIC_CATALOGUE = "https://raw.githubusercontent.com/datreeio/CRDs-catalog/main"


class Identified(NamedTuple):
    resource: Resource | None  # None where a removed kind has no successor
    findings: list[Finding]
    # The resource is the successor of the one named, so only field types can be checked.
    legacy: bool = False


def identify(document: Traced, backend: Backend, platform: Platform) -> Identified:
    api_version, kind = document.value.get("apiVersion"), document.value.get("kind")
    place = document.at(["apiVersion"]).location
    if (
        not isinstance(api_version, str)
        or not isinstance(kind, str)
        or not kind
        or api_version.endswith("/")
        or not api_version
    ):
        missing = "apiVersion" if kind and isinstance(kind, str) else "kind"
        raise ApplierError(error("rejected", f"{label(document)} has no `{missing}`", document.at(["kind"]).location))
    resource = backend.resource(api_version, kind)
    legacy = legacy_api(api_version, kind)
    if resource is None and not backend.authoritative:
        _refuse_if_openshift_only(document, backend, (legacy and legacy.successor) or api_version, kind)
    if legacy and not (resource and backend.authoritative):
        successor = backend.resource(legacy.successor, kind) if legacy.successor else None
        findings = _legacy_findings(document, backend, platform, successor)
        # The client puts such an object in its group, so the user's cluster is sent that.
        is_sent = backend.authoritative and legacy.groupless and all(each.severity != "error" for each in findings)
        return Identified(successor, findings, legacy=not is_sent)
    if resource is None:
        _refuse_if_impossible(document, backend, api_version, kind)
        namespaced = not kind.startswith("Cluster") or "namespace" in str(document.at(["metadata"]).value)
        resource = backend.adopt_kind(api_version, kind, namespaced)
    faults = [fault] if (fault := backend.extensions.fault(resource)) else []
    if resource.has_schema:
        return Identified(resource, [each for each in faults if each.severity == "error"])
    if faults:
        return Identified(resource, [each._replace(location=each.location or place) for each in faults])
    help = _schema_advice(resource, backend)
    return Identified(resource, [unverified(f"no schema describes `{kind}` of `{api_version}`", place, help)])


def _schema_advice(resource: Resource, backend: Backend) -> str:
    seed = seed_advice(f"crd {resource.plural}.{resource.group}")
    if backend.extensions.has_catalogues:
        return f"`--applier-schemas` has no `{resource.group}/{resource.kind.lower()}_{resource.version}.json`: {seed}"
    return f"pass `--applier-schemas=DIR|URL`, such as {_PUBLIC_CATALOGUE}; or {seed}"


def _refuse_if_openshift_only(document: Traced, backend: Backend, api_version: str, kind: str) -> None:
    if backend.extensions.lacks(group_of(api_version)) and backend.resource(api_version, kind) is None:
        message = f"the cluster has no kind `{kind}` in `{api_version}`, which only OpenShift serves"
        help = "write it only where discovery lists that group, or check with `platform=openshift-4`"
        finding = error("rejected", message, document.at(["apiVersion"]).location, help)
        raise ApplierError(finding._replace(reason=Reason.NOT_OPENSHIFT))


def _legacy_findings(
    document: Traced, backend: Backend, platform: Platform, successor: Resource | None
) -> list[Finding]:
    api_version, kind = document.value["apiVersion"], document.value["kind"]
    legacy = legacy_api(api_version, kind)
    assert legacy
    place = document.at(["apiVersion"]).location
    is_refused = backend.authoritative and not (legacy.groupless and successor)
    severity = "error" if is_refused else platform.legacy_severity
    findings = []
    if severity:
        fate = "OpenShift 4 no longer accepts" if legacy.groupless else f"{legacy.removed_in} removed"
        help = (
            f"write `apiVersion: {legacy.successor}`" if legacy.successor else "remove the object: nothing replaces it"
        )
        finding = Finding("legacy-api", severity, f"{label(document)} says `{api_version}`, which {fate}", place, help)
        wanted = plain_successor(document.value) if legacy.groupless or (successor and successor.has_schema) else ""
        findings.append(finding.mended_by(Remedy.API_VERSION, wanted) if wanted else finding)
    if successor is None or not successor.has_schema:
        findings.append(unverified(f"no schema describes `{kind}` of `{api_version}`", place))
    return findings


def _refuse_if_impossible(document: Traced, backend: Backend, api_version: str, kind: str) -> None:
    group = group_of(api_version)
    known = [resource for resource in backend.resources() if resource.has_schema]
    in_group = [resource for resource in known if resource.group == group]
    same_kind = [resource for resource in known if resource.kind == kind]
    own_versions = [resource for resource in same_kind if resource.group == group]
    defined_by_user = any(
        resource.custom and not resource.assumed and not group.endswith(".openshift.io") for resource in own_versions
    )
    differs_by_case = any(resource.kind != kind and resource.kind.lower() == kind.lower() for resource in in_group)
    if not (backend.authoritative or group in _CLOSED_GROUPS or "." not in group or defined_by_user or differs_by_case):
        return
    field, help = "apiVersion", ""
    if same_kind:
        help = f"write `apiVersion: {(own_versions or same_kind)[0].api_version}`"
    elif similar := nearest(kind, (resource.kind for resource in in_group)):
        field, help = "kind", f"write `kind: {similar}`"
    message = f"the cluster has no kind `{kind}` in `{api_version}`"
    raise ApplierError(error("rejected", message, document.at([field]).location, help))
