import contextlib

import pytest

from pytest_applier.cluster.provider import ClusterProvider

from support.clusters import Http
from support.oracles import TOOLS, program


@pytest.fixture(scope="session")
def _real_provider():
    program("kube-apiserver")
    program("etcd")
    with contextlib.closing(ClusterProvider("apiserver")) as provider:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("KUBEBUILDER_ASSETS", str(TOOLS))
            provider.fresh()
        yield provider


@pytest.fixture(params=["fake", pytest.param("apiserver", marks=pytest.mark.oracle)])
def provider(request):
    return ClusterProvider("fake") if request.param == "fake" else request.getfixturevalue("_real_provider")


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
def real(_real_provider):
    with contextlib.closing(_real_provider.fresh()) as fresh:
        yield fresh


@pytest.fixture
def http(cluster):
    client = Http(cluster.url)
    with client.session:
        yield client
