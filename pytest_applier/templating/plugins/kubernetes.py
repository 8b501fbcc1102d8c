"""The filter of kubernetes.core."""

from __future__ import annotations

import hashlib
import json
from typing import Any

from pytest_applier.templating.plugins.registry import Plugins
from pytest_applier.templating.values import Misuse

FILTERS = Plugins()
# As in kubectl, so that the suffix spells no word and no number.
_SAFER_LETTERS = str.maketrans("013ae", "ghkmt")


def content_hash(resource: dict[str, Any]) -> str:
    """What `append_hash` adds to the name of a ConfigMap or Secret."""
    metadata = resource.get("metadata", {})
    naming = "generateName" if metadata.get("generateName") and not metadata.get("name") else "name"
    hashed = {"data": resource.get("data", ""), "kind": resource["kind"], naming: metadata.get(naming, "")}
    if resource["kind"] == "Secret":
        hashed["type"] = resource.get("type", "")
    text = json.dumps(hashed, separators=(",", ":"), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:10].translate(_SAFER_LETTERS)


@FILTERS.add("kubernetes.core.k8s_config_resource_name")
def k8s_config_resource_name(resource: Any) -> str:
    if resource.get("kind") not in ("ConfigMap", "Secret") or "name" not in resource.get("metadata", {}):
        raise Misuse("needs a ConfigMap or Secret with `metadata.name`")
    return f"{resource['metadata']['name']}-{content_hash(resource)}"
