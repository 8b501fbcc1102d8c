"""What a project's `conftest.py` adds through `pytest_applier_configure`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any


class Registry:
    def __init__(self) -> None:
        self._filters: dict[str, Callable[..., Any]] = {}
        self._lookups: dict[str, Callable[..., Any]] = {}
        self._step_facts: dict[str, dict[str, Any]] = {}

    def add_filter(self, name: str, function: Callable[..., Any]) -> None:
        """Makes `value | name(arguments)` call `function(value, arguments)`."""
        self._filters[name] = function

    def add_lookup(self, name: str, function: Callable[..., Any]) -> None:
        """Makes `lookup(name, terms, options)` call `function(*terms, **options)`."""
        self._lookups[name] = function

    def add_step_facts(self, role: str, facts: Mapping[str, Any]) -> None:
        """Stands in for the facts that a step's role sets."""
        self._step_facts.setdefault(role, {}).update(facts)
