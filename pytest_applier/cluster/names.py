"""What people call a kind on a command line."""

from __future__ import annotations

from collections.abc import Iterable

from pytest_applier.cluster.backend import Resource


def find_resource(resources: Iterable[Resource], typed: str) -> Resource | None:
    """Reads `cm`, `ConfigMap`, `deployments.apps` or `deployments.v1.apps` as kubectl does. The first served wins."""
    name, _, qualifier = typed.lower().partition(".")
    served = list(resources)
    named = [resource for resource in served if name in (resource.plural, resource.kind.lower())]
    named += [resource for resource in served if name in resource.short_names]
    for resource in named:
        if qualifier in ("", resource.group, f"{resource.version}.{resource.group}"):
            return resource
    # A group may be cut short, as in `storageclasses.storage`.
    return next((resource for resource in named if resource.group.startswith(qualifier)), None)


def guess_plural(kind: str) -> str:
    """As clients guess it where discovery does not say."""
    name = kind.lower()
    if name.endswith("s"):
        return name + "es"
    return name[:-1] + "ies" if name.endswith("y") and name[-2:-1] not in "aeiou" else name + "s"
