"""A line that tells how far a long step has got. Only a terminal gets it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pytest

from pytest_applier.values.plain import in_locale, plain


@contextmanager
def progress_line(config: pytest.Config) -> Iterator[Callable[[str], None]]:
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or not reporter.isatty or hasattr(config, "workerinput"):
        yield lambda text: None
        return
    writer = config.get_terminal_writer()

    def show(text: str) -> None:
        width = writer.fullwidth - 1
        writer.write(f"\r{in_locale(plain(text))[-width:]:<{width}}\r", flush=True)

    try:
        yield show
    finally:
        show("")
