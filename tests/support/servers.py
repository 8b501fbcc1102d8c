"""The one real API server that the tests of a process share."""

import atexit
import contextlib
from functools import cache

import pytest

from pytest_applier.cluster.provider import ClusterProvider

from support.oracles import TOOLS, program


@cache
def real_provider():
    """Each `fresh()` wipes the server, and ends the cluster that the one before gave."""
    program("kube-apiserver")
    program("etcd")
    provider = ClusterProvider("apiserver")
    atexit.register(provider.close)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KUBEBUILDER_ASSETS", str(TOOLS))
        provider.fresh()
    return provider


@pytest.fixture
def real():
    with contextlib.closing(real_provider().fresh()) as fresh:
        yield fresh
