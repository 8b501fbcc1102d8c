"""One provider for each kind of cluster, shared by inventory items and fixtures, and stopped when pytest ends."""

from __future__ import annotations

import pytest

from pytest_applier.cluster.custom.extensions import Extensions, SchemaSources
from pytest_applier.cluster.handle import Cluster
from pytest_applier.cluster.provider import ClusterProvider
from pytest_applier.plugin.configuration import invoker_of, read_settings
from pytest_applier.run.execute import open_fetcher
from pytest_applier.run.job import open_project
from pytest_applier.run.seeds import plant_seeds
from pytest_applier.settings import Settings
from pytest_applier.toolchain import parse_toolchain

_PROVIDERS = pytest.StashKey[dict[tuple[str, bool, bool], ClusterProvider]]()


def provider_for(config: pytest.Config, settings: Settings) -> ClusterProvider:
    # A replay needs no cluster, whichever one was recorded.
    spec = "fake" if settings.replay and settings.cluster.startswith("context:") else settings.cluster
    providers = config.stash.setdefault(_PROVIDERS, {})
    key = spec, settings.allow_writes, settings.settle
    if key not in providers:
        providers[key] = ClusterProvider(
            spec, settings.allow_writes, lambda line: _say(config, line), settings.keep_cluster, settings.settle
        )
        config.add_cleanup(providers[key].close)
    return providers[key]


def seeded_cluster(config: pytest.Config) -> Cluster:
    settings, invoker = read_settings(config), invoker_of(config)
    cluster = provider_for(config, settings).fresh()
    project = open_project(invoker.cwd, settings, invoker)
    fetcher = open_fetcher(project, settings, invoker)
    platforms = [parse_toolchain(text).platform for text in settings.toolchain or [""]]
    serves_openshift = any(platform.serves_openshift for platform in platforms)
    cluster.backend.extend(Extensions(serves_openshift, SchemaSources(project, None, settings.schemas, fetcher)))
    plant_seeds(cluster, project, settings, fetcher)
    return cluster


def _say(config: pytest.Config, line: str) -> None:
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    capture = config.pluginmanager.get_plugin("capturemanager")
    if terminal and capture:
        with capture.global_and_fixture_disabled():
            terminal.write_line(f"applier: {line}")
    elif terminal:
        terminal.write_line(f"applier: {line}")
