"""Spares a run most of the garbage collector's work: its many small objects live long, and seldom form cycles."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import pytest


@contextmanager
def few_collections() -> Iterator[None]:
    usual = gc.get_threshold()
    gc.set_threshold(500_000, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def keep_until_exit(config: pytest.Config) -> None:
    """Leaves what exists now out of later collections, unless pytest runs inside a program that goes on after it."""
    if list(config.invocation_params.args) == sys.argv[1:]:
        gc.freeze()
