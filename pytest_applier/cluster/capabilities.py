"""What Helm would learn from the cluster before it renders a chart."""

from __future__ import annotations

from pytest_applier.cluster.backend import Backend

# The release that the type table was taken from.
KUBE_VERSION = "v1.34.3"


def api_versions(backend: Backend) -> list[str]:
    served = backend.resources()
    return list(dict.fromkeys(name for one in served for name in (one.api_version, f"{one.api_version}/{one.kind}")))
