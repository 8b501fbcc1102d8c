"""The `applier_http` fixture. Every pytest run imports this module, so the server is imported on use."""

import pytest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from pytest_applier.portable.server import Server


@pytest.fixture
def applier_http():
    # type: () -> Iterator[Server]
    """A loopback HTTP server that serves text or a folder, misbehaves on demand, and records requests."""
    from pytest_applier.portable.server import Server

    with Server() as server:
        yield server
