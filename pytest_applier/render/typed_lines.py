"""Which line of a template wrote a line of its output, where only the two texts are at hand."""

from __future__ import annotations

from collections.abc import Iterator


class TypedLines:
    """A line is recognised by its text or else by its key, if that is unique."""

    def __init__(self, text: str, first: int = 1, last: int | None = None) -> None:
        self._numbers: dict[str, int] = {}
        for number, line in enumerate(text.split("\n", last or -1)[first - 1 : last], first):
            for key in _keys(line):
                self._numbers[key] = 0 if key in self._numbers else number

    def find(self, output: str, offset: int) -> tuple[int, bool]:
        """The line's number or 0, and whether it is as it was typed."""
        before = output[max(0, offset - 200) : offset].rpartition("\n")[2]
        line = before + output[offset : offset + 200].partition("\n")[0]
        number = next((self._numbers[key] for key in _keys(line) if self._numbers.get(key)), 0)
        return number, line.strip() in self._numbers


def _keys(line: str) -> Iterator[str]:
    yield line.strip()
    key, colon, _ = line.partition(":")
    if colon:
        yield f"\0{key}"
        yield f"\0\0{key.strip()}"
