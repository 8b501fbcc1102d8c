"""How a module or lookup is declared. Its code is imported when a task first needs it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pytest_applier.records import NamedTuple

if TYPE_CHECKING:
    from pytest_applier.playbook.syntax import Task


class Module(NamedTuple):
    # `file:function` below this package. The function takes a `Call` and gives an `Outcome`.
    handler: str
    # Whether it changes the cluster, or else `file:function` of a test of the task as typed.
    writes: bool | str = False

    @property
    def may_write_files(self) -> bool:
        return self.handler.startswith(("commands.", "files.copying:", "files.unseen:"))

    def may_write(self, task: Task) -> bool:
        return self.writes if isinstance(self.writes, bool) else bool(load(self.writes)(task))


@cache
def load(reference: str) -> Callable[..., Any]:
    file, _, function = reference.partition(":")
    loaded: Callable[..., Any] = getattr(import_module(f"{__package__}.{file}"), function)
    return loaded
