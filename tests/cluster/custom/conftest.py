import json

import pytest
import yaml

from pytest_applier.cluster.client import Client
from pytest_applier.cluster.custom.extensions import Extensions, SchemaSources
from pytest_applier.project import Project
from pytest_applier.sources.fetch import Fetcher
from pytest_applier.toolchain import parse_toolchain


@pytest.fixture
def project(tmp_path):
    return Project([str(tmp_path)], str(tmp_path))


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1) if name.endswith(".json") else yaml.safe_dump(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return write


@pytest.fixture
def client_of(project, tmp_path):
    """A client of a cluster that has been told of the project in `tmp_path`."""

    def client_of(cluster, catalogues=(), platform="any", **fetching):
        toolchain = parse_toolchain(f"platform={platform}")
        sources = SchemaSources(project, str(tmp_path), catalogues, Fetcher(project, **fetching))
        cluster.backend.extend(Extensions(toolchain.platform.serves_openshift, sources))
        return Client(cluster.backend, toolchain)

    return client_of
