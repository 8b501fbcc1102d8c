import contextlib

import pytest

from pytest_applier.cluster.provider import ClusterProvider

from support.clusters import Http
from support.real_ansible import project  # noqa: F401
from support.servers import real, real_provider  # noqa: F401


@pytest.fixture(params=["fake", pytest.param("apiserver", marks=pytest.mark.oracle)])
def provider(request):
    return ClusterProvider("fake") if request.param == "fake" else real_provider()


@pytest.fixture
def cluster(provider):
    """Each in turn: the fake, and a real API server."""
    with contextlib.closing(provider.fresh()) as fresh:
        yield fresh


@pytest.fixture
def fake():
    with contextlib.closing(ClusterProvider("fake").fresh()) as fresh:
        yield fresh


@pytest.fixture
def http(cluster):
    client = Http(cluster.url)
    with client.session:
        yield client
