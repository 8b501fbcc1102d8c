"""The fixtures. Every pytest run imports this module, so each imports what it needs on use."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pytest_applier.api.applier import Applier
    from pytest_applier.cluster.handle import Cluster

__all__ = ["applier", "applier_cluster", "applier_toolchain", "pytest_generate_tests"]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "applier_toolchain" not in metafunc.fixturenames:
        return
    for marker in metafunc.definition.iter_markers("parametrize"):
        if "applier_toolchain" in str(marker.args[:1]):
            return
    if len(toolchains := _toolchains(metafunc.definition)) > 1:
        metafunc.parametrize("applier_toolchain", toolchains, indirect=True)


def _toolchains(node: pytest.Item) -> list[str]:
    if marker := node.get_closest_marker("applier_toolchain"):
        given = [text for value in marker.args for text in ([value] if isinstance(value, str) else value)]
        keywords = ",".join(f"{key}={value}" for key, value in marker.kwargs.items())
        return [*given, keywords] if keywords else given
    return list(node.config.getoption("applier_toolchain") or node.config.getini("applier_toolchain"))


@pytest.fixture
def applier_toolchain(request: pytest.FixtureRequest) -> str:
    """The toolchain as text, once for each `--applier-toolchain`, or each argument of the marker of this name."""
    return str(request.param) if hasattr(request, "param") else next(iter(_toolchains(request.node)), "")


@pytest.fixture
def applier_cluster(request: pytest.FixtureRequest) -> Iterator[Cluster]:
    """A clean cluster of the kind that `--applier-cluster` names, holding any `--applier-seed`."""
    from pytest_applier.plain_imports import import_plainly

    import_plainly()
    from pytest_applier.plugin.clusters import seeded_cluster
    from pytest_applier.values.explanation import explain
    from pytest_applier.values.findings import ApplierError

    try:
        cluster = seeded_cluster(request.config)
    except ApplierError as failure:
        raise pytest.fail.Exception(explain(failure.finding), pytrace=False) from None
    yield cluster
    cluster.close()


@pytest.fixture
def applier(request: pytest.FixtureRequest, applier_cluster: Cluster, applier_toolchain: str) -> Applier:
    """Checks playbooks and inventories, evaluates variables and processes Templates, against `applier_cluster`."""
    from pytest_applier.api.applier import Applier
    from pytest_applier.plugin.configuration import invoker_of, read_settings

    config = request.config
    return Applier(
        invoker_of(config)._replace(survives_crashes=False),
        lambda profile: read_settings(config, profile),
        applier_cluster,
        applier_toolchain,
        scratch=lambda: str(request.getfixturevalue("tmp_path_factory").mktemp("inventory")),
    )
