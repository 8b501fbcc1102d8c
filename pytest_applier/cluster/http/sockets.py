"""Waits on sockets. `select.select` cannot, once a process has over 1,024 files open."""

from __future__ import annotations

import selectors
import socket
from collections.abc import Iterable


def readable(sockets: Iterable[socket.socket], timeout: float | None) -> list[socket.socket]:
    """Those that have something to read, or have been closed by their peer."""
    sockets = list(sockets)
    # Unlike the default selector, this one needs no file of its own.
    with getattr(selectors, "PollSelector", selectors.SelectSelector)() as selector:
        for each in sockets:
            selector.register(each, selectors.EVENT_READ)
        ready = [key.fileobj for key, _ in selector.select(timeout)]
    return [each for each in sockets if each in ready]
