"""Warnings about values that several kinds hold."""

from __future__ import annotations

from collections.abc import Iterator

from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.schema.quantity import UNIT, amount
from pytest_applier.cluster.schema.values import compact, field_name

OLD_NODE_LABELS = {
    "beta.kubernetes.io/arch": 'deprecated since v1.14; use "kubernetes.io/arch" instead',
    "beta.kubernetes.io/os": 'deprecated since v1.14; use "kubernetes.io/os" instead',
    "beta.kubernetes.io/instance-type": 'deprecated since v1.17; use "node.kubernetes.io/instance-type" instead',
    "failure-domain.beta.kubernetes.io/region": 'deprecated since v1.17; use "topology.kubernetes.io/region" instead',
    "failure-domain.beta.kubernetes.io/zone": 'deprecated since v1.17; use "topology.kubernetes.io/zone" instead',
    "node-role.kubernetes.io/master": 'use "node-role.kubernetes.io/control-plane" instead',
}
OLD_VOLUMES = {
    "cephfs": "deprecated in v1.28, non-functional in v1.31+",
    "flocker": "deprecated in v1.22, non-functional in v1.25+",
    "gitRepo": "deprecated in v1.11, and disabled by default in v1.33+",
    "glusterfs": "deprecated in v1.25, non-functional in v1.26+",
    "photonPersistentDisk": "deprecated in v1.11, non-functional in v1.16+",
    "quobyte": "deprecated in v1.22, non-functional in v1.25+",
    "rbd": "deprecated in v1.28, non-functional in v1.31+",
    "scaleIO": "deprecated in v1.16, non-functional in v1.22+",
    "storageos": "deprecated in v1.22, non-functional in v1.25+",
}


def about(at: At, text: str) -> str:
    return f"{field_name(at.path)}: {text}"


def about_entries(mapping: At, texts: dict[str, str]) -> Iterator[str]:
    """For each of these keys that the mapping has."""
    return (f"{field_name(mapping.path)}[{key}]: {texts[key]}" for key in mapping.value or () if key in texts)


def old_node_label(key: At) -> Iterator[str]:
    if key.value in OLD_NODE_LABELS:
        yield about(key, f"{key.value} is {OLD_NODE_LABELS[key.value]}")


def old_volume(volume: At) -> Iterator[str]:
    for source in OLD_VOLUMES.keys() & volume.value:
        yield about(volume[source.replace("storageos", "storageOS")], OLD_VOLUMES[source])


def fractional_bytes(amounts: At) -> Iterator[str]:
    for key, value in (amounts.value or {}).items():
        if key in ("memory", "ephemeral-storage", "storage") and amount(value) % UNIT:
            problem = f"fractional byte value {compact(value)} is invalid, must be an integer"
            yield f"{field_name(amounts.path)}[{key}]: {problem}"


def fractional_resources(resources: At) -> Iterator[str]:
    yield from fractional_bytes(resources["limits"])
    yield from fractional_bytes(resources["requests"])
