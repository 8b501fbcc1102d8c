"""The pytest nodes. An item only reads its result."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import pytest

from pytest_applier.checks.ledger import Check
from pytest_applier.checks.results import Item
from pytest_applier.values.explanation import explain_all, headline, place
from pytest_applier.values.plain import in_locale, plain

Lookup = Callable[[str], Item]


class CheckFailed(Exception):
    def __init__(self, item: Item) -> None:
        super().__init__(headline(item.findings[0]))
        self.item = item


class InventoryCollector(pytest.Collector):
    def __init__(self, *, checks: Sequence[Check], lookup: Lookup, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._checks = checks
        self._lookup = lookup
        self.add_marker("applier")
        self.settled_hooks: Any = None

    def setup(self) -> None:
        # Its items have its path, and so its hooks, which no longer change once every `conftest.py` is collected.
        self.settled_hooks = self.ihook

    def collect(self) -> Iterator[pytest.Item]:
        for check in self._checks:
            name = check.id.removeprefix(f"{self.nodeid}::")
            yield InventoryItem.from_parent(self, name=name, nodeid=check.id, check=check, lookup=self._lookup)


class InventoryItem(pytest.Item):
    def __init__(self, *, check: Check, lookup: Lookup, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.extra_keyword_matches.update(check.tags)
        self._lookup = lookup
        self._location = check.location

    @property
    def ihook(self) -> Any:
        """pytest would work them out again at each stage of each test."""
        return getattr(self.parent, "settled_hooks", None) or super().ihook

    def runtest(self) -> None:
        item = self._lookup(self.nodeid)
        if item.outcome == "failed":
            raise CheckFailed(item)
        if item.outcome == "skipped":
            first = next(one for one in (*item.findings, *item.accepted) if one.severity == "unverified")
            remedy = f"; {plain(first.help)}" if first.help else ""
            # pytest then reports the skip at the user's line, not at this one.
            raise pytest.skip.Exception(f"{headline(first)} ({place(first.location)}){remedy}", _use_item_location=True)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, CheckFailed):
            # pytest would escape the line breaks too, of a text that the terminal cannot take.
            return in_locale(explain_all(excinfo.value.item.findings))
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        location = self._location
        if location and location.line:
            return _shown_path(location.file), location.line - 1, f"[applier] {self.nodeid}"
        return _shown_path(str(self.path)), 0, f"[applier] {self.nodeid}"


@lru_cache(maxsize=256)
def _shown_path(file: str) -> Path:
    return Path(plain(file))
