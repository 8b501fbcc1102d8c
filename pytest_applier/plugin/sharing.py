"""Under pytest-xdist, one worker executes, and the others and the controller read its results."""

from __future__ import annotations

import os
import pickle
import sqlite3
from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

T = TypeVar("T")
_PATIENCE_SECONDS = 24 * 3600


def once_among_workers(directory: str, compute: Callable[[], T]) -> T:
    # SQLite's lock is portable, and is released if its holder dies.
    with closing(sqlite3.connect(os.path.join(directory, "lock"), timeout=_PATIENCE_SECONDS)) as lock:
        lock.execute("begin exclusive")
        if (results := shared_results(directory)) is not None:
            return results  # type: ignore[return-value]
        started = os.path.join(directory, "started")
        if os.path.exists(started):
            raise RuntimeError("the worker that was applying the inventories failed, and they are not applied twice")
        os.mkdir(started)
        computed = compute()
        with open(os.path.join(directory, "partial"), "wb") as file:
            pickle.dump(computed, file)
        os.rename(file.name, os.path.join(directory, "results"))
        return computed


def shared_results(directory: str) -> object | None:
    path = os.path.join(directory, "results")
    if not os.path.exists(path):
        return None
    with open(path, "rb") as file:
        results: object = pickle.load(file)
    return results
