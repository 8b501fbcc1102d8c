"""Warnings about volumes, claims and storage classes."""

from __future__ import annotations

from collections.abc import Iterator

from pytest_applier.cluster.fake.warnings import shared
from pytest_applier.cluster.fake.warnings.shared import about, about_entries
from pytest_applier.cluster.rules.cursor import At

_CLASS = {"volume.beta.kubernetes.io/storage-class": 'deprecated since v1.8; use "storageClassName" attribute instead'}
_OPTIONS = {"volume.beta.kubernetes.io/mount-options": 'deprecated since v1.31; use "mountOptions" attribute instead'}
_RECYCLE = "The Recycle reclaim policy is deprecated. Instead, the recommended approach is to use dynamic provisioning."


def claim(new: At, old: At) -> Iterator[str]:
    yield from about_entries(new["metadata"]["annotations"], _CLASS)
    yield from shared.fractional_resources(new["spec"]["resources"])


def volume(new: At, old: At) -> Iterator[str]:
    spec = new["spec"]
    yield from about_entries(new["metadata"]["annotations"], _CLASS | _OPTIONS)
    if spec["persistentVolumeReclaimPolicy"].value == "Recycle":
        yield about(spec["persistentVolumeReclaimPolicy"], _RECYCLE)
    for term in spec["nodeAffinity"]["required"]["nodeSelectorTerms"]:
        for expression in term["matchExpressions"]:
            yield from shared.old_node_label(expression["key"])
    yield from shared.old_volume(spec)


def storage_class(new: At, old: At) -> Iterator[str]:
    for topology in new["allowedTopologies"]:
        for expression in topology["matchLabelExpressions"]:
            if advice := shared.OLD_NODE_LABELS.get(expression["key"].value):
                yield about(expression["key"], advice)
