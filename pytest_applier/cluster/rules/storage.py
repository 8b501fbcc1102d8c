"""PersistentVolumes, their claims, and storage classes and drivers."""

from __future__ import annotations

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.rules import checks
from pytest_applier.cluster.rules.checks import (
    Always,
    defaults,
    dns_subdomain,
    each,
    even_if_empty,
    exactly_one,
    holds,
    immutable,
    needs,
    not_empty,
    one_of,
    qualified_name,
    required,
    rule,
    text,
)
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.rules.volumes import driver_name
from pytest_applier.cluster.schema.quantity import amount
from pytest_applier.cluster.schema.table import struct

_SOURCES = tuple(
    key for key, field in struct("core.v1.PersistentVolumeSpec").fields.items() if field.type.name.endswith("Source")
)
_FROZEN_CLAIM = (
    "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims"
)
_size = holds(lambda quantity: amount(quantity) > 0, "must be greater than zero")


def _fill_volume(spec: Manifest) -> None:
    spec["persistentVolumeReclaimPolicy"] = spec.get("persistentVolumeReclaimPolicy") or "Retain"
    spec.setdefault("volumeMode", "Filesystem")


def _access_modes(at: At) -> None:
    if not at:
        at.required("at least 1 access mode is required")
    elif "ReadWriteOncePod" in at.value and len(set(at.value)) > 1:
        at.forbidden("may not use ReadWriteOncePod with other access modes")


def _claimed_size(at: At) -> None:
    storage = at["requests"]["storage"]
    if storage:
        _size(storage)
    else:
        at.entry("storage").required()


def _data_source(at: At) -> None:
    # The server drops a source of a kind that it does not know.
    if at.value["kind"] == "PersistentVolumeClaim" and not at["apiGroup"]:
        needs("name")(at)


def _data_source_reference(at: At) -> None:
    # One in another namespace is dropped unless a feature gate is on.
    if at["namespace"]:
        return
    rule(needs("name", "kind"), apiGroup=dns_subdomain)(at)
    if not at["apiGroup"] and at["kind"].value != "PersistentVolumeClaim":
        at["kind"].invalid("must be 'PersistentVolumeClaim' when referencing the default apiGroup")


def _capacity(at: At) -> None:
    if list(at.value) != ["storage"]:
        at.unsupported(["storage"])
    for _, quantity in at.entries():
        _size(quantity)


def _volume(at: At) -> None:
    if at["local"].given and not at["nodeAffinity"].given:
        at["nodeAffinity"].required("Local volume requires node affinity")
    if at["hostPath"]["path"].value == "/" and at["persistentVolumeReclaimPolicy"].value == "Recycle":
        at["persistentVolumeReclaimPolicy"].forbidden("may not be 'recycle' for a hostPath mount of '/'")


def _claim_update(new: At, old: At) -> None:
    # On a working cluster the claim would be bound by now and might grow, and a default class would have been named.
    mutable = ["resources", "volumeAttributesClassName"]
    mutable += [key for key in ("volumeName", "storageClassName") if not old["spec"][key]]
    checks.frozen_except(new["spec"], old["spec"], mutable, _FROZEN_CLAIM)


def _provisioner(at: At) -> None:
    qualified_name(at.showing(at.value.lower()))


def _parameters(at: At) -> None:
    if "" in at.value:
        at.entry("", named=False).invalid("parameter key can not be empty")


DEFAULTS = {
    "core.v1.PersistentVolumeClaimSpec": lambda spec: spec.setdefault("volumeMode", "Filesystem"),
    "core.v1.PersistentVolumeSpec": _fill_volume,
    "storage.v1.StorageClass": defaults(reclaimPolicy="Delete", volumeBindingMode="Immediate"),
}
RULES = {
    "core.v1.PersistentVolumeClaimSpec": rule(
        accessModes=Always(_access_modes),
        resources=_claimed_size,
        storageClassName=dns_subdomain,
        volumeAttributesClassName=dns_subdomain,
        volumeMode=not_empty,
        dataSource=_data_source,
        dataSourceRef=_data_source_reference,
    ),
    "core.v1.PersistentVolumeSpec": rule(
        exactly_one("volume type", *_SOURCES),
        _volume,
        accessModes=Always(_access_modes),
        capacity=required(_capacity),
        storageClassName=dns_subdomain,
        volumeMode=not_empty,
        nodeAffinity=needs("required"),
    ),
    "storage.v1.StorageClass": rule(
        provisioner=required(_provisioner),
        parameters=_parameters,
        reclaimPolicy=one_of("Delete", "Retain"),
        allowedTopologies=each(
            rule(matchLabelExpressions=required(each(rule(key=Always(qualified_name), values=required()))))
        ),
    ),
    "storage.v1.CSIDriverSpec": rule(
        fsGroupPolicy=even_if_empty(one_of("File", "None", "ReadWriteOnceWithFSType")),
        volumeLifecycleModes=each(one_of("Persistent", "Ephemeral")),
    ),
    "storage.v1.CSIDriver": rule(metadata=rule(name=text(driver_name))),
    "storage.v1.VolumeAttributesClass": rule(driverName=required(_provisioner), parameters=required(_parameters)),
}
UPDATES = {
    "core.v1.PersistentVolumeClaim": _claim_update,
    "core.v1.PersistentVolume": immutable("spec.volumeMode", *(f"spec.{key}" for key in _SOURCES if key != "csi")),
    "storage.v1.StorageClass": immutable("parameters", "provisioner", "reclaimPolicy", "volumeBindingMode"),
}
