"""The marks of ownership that an operator's proxy and Helm put on objects."""

from __future__ import annotations

from typing import Any

from pytest_applier.cluster.backend import Manifest, group_of, in_group
from pytest_applier.cluster.schema.values import dig

_MANAGED_BY = "app.kubernetes.io/managed-by"


def annotated(body: Manifest, additions: dict[str, str], field: str = "annotations") -> Manifest:
    """A malformed object stays as it is, for the server to refuse."""
    metadata = body.get("metadata")
    if not isinstance(metadata, dict) or not isinstance(present := metadata.get(field) or {}, dict):
        return body
    return {**body, "metadata": {**metadata, field: {**present, **additions}}}


def owned(body: Manifest, namespace: str, owner: Manifest) -> Manifest:
    """As the Operator SDK's proxy passes on a new object. A reference cannot leave its owner's namespace."""
    name, home = owner["metadata"]["name"], owner["metadata"].get("namespace", "")
    if home and home != namespace:
        group = group_of(owner["apiVersion"])
        marks = {
            "operator-sdk/primary-resource": f"{home}/{name}",
            "operator-sdk/primary-resource-type": in_group(owner["kind"], group),
        }
        return annotated(body, marks)
    metadata = body.get("metadata")
    if not isinstance(metadata, dict) or not isinstance(present := metadata.get("ownerReferences") or [], list):
        return body
    uid = owner["metadata"].get("uid")
    if any(dig(reference, "uid") == uid for reference in present):
        return body
    reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name, "uid": uid}
    return {**body, "metadata": {**metadata, "ownerReferences": [*present, reference]}}


def of_release(body: Manifest, release: str, namespace: str) -> Manifest:
    marks = {"meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": namespace}
    return annotated(annotated(body, marks), {_MANAGED_BY: "Helm"}, "labels")


def belongs_to_release(live: Manifest, release: str, namespace: str) -> bool:
    marked: Any = of_release(live, release, namespace)
    return bool(marked == live)
