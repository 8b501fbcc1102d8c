"""The volumes of a pod, and the sources that PersistentVolumes share with them."""

from __future__ import annotations

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.rules import formats
from pytest_applier.cluster.rules.checks import (
    Check,
    between,
    defaults,
    dns_label,
    dns_subdomain,
    exactly_one,
    holds,
    needs,
    no_repeats,
    non_negative_quantity,
    required,
    rule,
    text,
)
from pytest_applier.cluster.rules.containers import volume_field
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.rules.metadata import embedded_metadata
from pytest_applier.cluster.schema.table import struct

_SOURCES = tuple(key for key in struct("core.v1.Volume").fields if key != "name")
_mode = holds(lambda mode: 0 <= mode <= 0o777, "must be a number between 0 and 0777 (octal), both inclusive")
_default_mode = defaults(defaultMode=0o644)


def _fill_volume(volume: Manifest) -> None:
    if len(volume) == 1:
        volume["emptyDir"] = {}


_named_source = rule(exactly_one("volume type", *_SOURCES), name=required(dns_label))


def _volume(at: At) -> None:
    # An image volume is dropped unless a feature gate is on.
    if "image" not in at.value:
        _named_source(at)


def _file_path(path: str) -> list[str]:
    hidden = path.startswith("..") and not path.startswith("../")
    return formats.descending_path(path) + (["must not start with '..'"] if hidden else [])


def _projected_paths(at: At) -> None:
    no_repeats(
        item["path"] for source in at for key in ("secret", "configMap", "downwardAPI") for item in source[key]["items"]
    )


def _one_projection(at: At) -> None:
    # A server drops the sources that are still behind a feature gate.
    if len(at.value.keys() - {"podCertificate", "clusterTrustBundle"}) > 1:
        at.forbidden("may not specify more than 1 volume type per source")


def _claim_metadata(at: At) -> None:
    embedded_metadata(at)
    for key in at.value:
        if key not in ("labels", "annotations") and at[key]:
            at[key].forbidden("cannot be set")


def driver_name(name: str) -> list[str]:
    return formats.dns_subdomain(name.lower()) + (["may not be more than 63 bytes"] if len(name) > 63 else [])


_partition = between(0, 255)
_secret_name = rule(secretRef=needs("name"))
# Each is a type of its own in a pod and in a PersistentVolume.
_TWICE_DECLARED: dict[str, Check] = {
    "AzureFile": needs("secretName", "shareName"),
    "CephFS": needs("monitors"),
    "Cinder": rule(_secret_name, volumeID=required()),
    "Flex": needs("driver"),
    "Glusterfs": needs("endpoints", "path"),
    "ISCSI": rule(
        targetPortal=required(),
        iqn=required(holds(lambda name: name.startswith(("iqn", "eui", "naa")), "must start with iqn, eui, or naa")),
        lun=_partition,
    ),
    "RBD": needs("monitors", "image"),
    "ScaleIO": needs("gateway", "system", "volumeName"),
    "StorageOS": rule(volumeName=required(dns_label)),
}

DEFAULTS = {
    "core.v1.Volume": _fill_volume,
    "core.v1.SecretVolumeSource": _default_mode,
    "core.v1.ConfigMapVolumeSource": _default_mode,
    "core.v1.DownwardAPIVolumeSource": _default_mode,
    "core.v1.ProjectedVolumeSource": _default_mode,
    "core.v1.HostPathVolumeSource": defaults(type=""),
    "core.v1.ServiceAccountTokenProjection": defaults(expirationSeconds=3600),
}
RULES = {
    "core.v1.Volume": _volume,
    "core.v1.EmptyDirVolumeSource": rule(sizeLimit=non_negative_quantity),
    "core.v1.HostPathVolumeSource": rule(path=required(text(formats.no_backsteps))),
    "core.v1.SecretVolumeSource": rule(secretName=required(), defaultMode=_mode),
    "core.v1.ConfigMapVolumeSource": rule(name=required(), defaultMode=_mode),
    "core.v1.KeyToPath": rule(key=required(), path=required(text(_file_path)), mode=_mode),
    "core.v1.DownwardAPIVolumeSource": rule(defaultMode=_mode),
    "core.v1.DownwardAPIVolumeFile": rule(
        exactly_one("source", "fieldRef", "resourceFieldRef"),
        path=required(text(_file_path)),
        mode=_mode,
        fieldRef=volume_field,
        resourceFieldRef=needs("containerName"),
    ),
    "core.v1.ProjectedVolumeSource": rule(defaultMode=_mode, sources=_projected_paths),
    "core.v1.VolumeProjection": _one_projection,
    "core.v1.SecretProjection": needs("name"),
    "core.v1.ConfigMapProjection": needs("name"),
    "core.v1.ServiceAccountTokenProjection": rule(
        path=required(text(_file_path)), expirationSeconds=between(600, 2**32)
    ),
    "core.v1.PersistentVolumeClaimVolumeSource": needs("claimName"),
    "core.v1.EphemeralVolumeSource": needs("volumeClaimTemplate"),
    "core.v1.PersistentVolumeClaimTemplate": rule(metadata=_claim_metadata),
    "core.v1.NFSVolumeSource": rule(server=required(), path=required(text(formats.absolute_path))),
    "core.v1.LocalVolumeSource": rule(path=required(text(formats.no_backsteps))),
    "core.v1.GitRepoVolumeSource": rule(repository=required(), directory=text(formats.descending_path)),
    "core.v1.CSIVolumeSource": rule(driver=required(text(driver_name)), nodePublishSecretRef=needs("name")),
    "core.v1.CSIPersistentVolumeSource": rule(
        driver=required(text(driver_name)),
        volumeHandle=required(),
        **dict.fromkeys(
            (f"{use}SecretRef" for use in ("controllerPublish", "controllerExpand", "nodePublish", "nodeExpand")),
            rule(name=required(dns_subdomain), namespace=required(dns_label)),
        ),
    ),
    "core.v1.AWSElasticBlockStoreVolumeSource": rule(volumeID=required(), partition=_partition),
    "core.v1.GCEPersistentDiskVolumeSource": rule(pdName=required(), partition=_partition),
    "core.v1.AzureDiskVolumeSource": needs("diskName", "diskURI"),
    "core.v1.VsphereVirtualDiskVolumeSource": needs("volumePath"),
    "core.v1.PortworxVolumeSource": needs("volumeID"),
    "core.v1.PhotonPersistentDiskVolumeSource": needs("pdID"),
    "core.v1.QuobyteVolumeSource": needs("registry", "volume"),
    "core.v1.FCVolumeSource": rule(exactly_one("identifier", "targetWWNs", "wwids"), lun=_partition),
    "core.v1.FlockerVolumeSource": exactly_one("dataset", "datasetName", "datasetUUID"),
    **{
        f"core.v1.{name}{use}VolumeSource": check
        for name, check in _TWICE_DECLARED.items()
        for use in ("", "Persistent")
    },
}
