"""The targets, at the top of the terminal report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from pytest_applier.values.plain import plain

_MOST_IN_FULL = 3


def header_lines(headers: Iterable[Sequence[str]], verbose: bool) -> list[str]:
    """Each header is a title and its details. The toolchains of a matrix share a title."""
    targets: dict[str, dict[str, None]] = {}
    for title, *details in headers:
        targets.setdefault(title, {}).update(dict.fromkeys(details))
    return list(map(plain, _in_full(targets) if verbose or len(targets) <= _MOST_IN_FULL else _in_brief(targets)))


def _in_full(targets: dict[str, dict[str, None]]) -> Iterator[str]:
    for title, details in targets.items():
        yield f"applier {title}"
        yield from (f"  {detail}" for detail in details)


def _in_brief(targets: dict[str, dict[str, None]]) -> Iterator[str]:
    yield from (f"applier {title}" for title in targets)
    yield f"applier: `-v` gives the hosts, toolchain and notes of each of these {len(targets)}"
    for detail, count in Counter(detail for details in targets.values() for detail in details).items():
        if 2 * count > len(targets):
            yield f"  {detail}" + ("" if count == len(targets) else f" ({count} of them)")
