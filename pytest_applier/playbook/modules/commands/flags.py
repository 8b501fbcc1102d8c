"""The flags and operands of a task's command line."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from pytest_applier.playbook.modules.commands.invocation import Invocation
from pytest_applier.render.go_flags import read_arguments
from pytest_applier.values.near_misses import near_miss
from pytest_applier.values.traced import Traced

_SHORT_NAME = 5


class Flags:
    def __init__(self, invocation: Invocation, short: Mapping[str, str], valued: Iterable[str]) -> None:
        """Any flag that is not among `valued` takes a value only after `=`."""
        self._invocation = invocation
        self.operands: list[Traced] = []
        self.given: list[tuple[str, Traced]] = []
        for flag, value, position in read_arguments(invocation.words, short, set(valued)):
            word = invocation.arguments[position]
            if value is None:
                raise invocation.refusal(f"`{word.value}` needs a value")
            if flag:
                self.given.append((flag, word if value == word.value else word.becomes(value)))
            else:
                self.operands.append(word)

    def all(self, name: str) -> list[Traced]:
        return [value for given, value in self.given if given == name]

    def listed(self, name: str) -> list[Traced]:
        """For a flag that also takes several values between commas."""
        return [value.becomes(part) for value in self.all(name) for part in value.value.split(",")]

    def last(self, name: str) -> Traced | None:
        """An empty value is as good as none."""
        values = self.all(name)
        return values[-1] if values and values[-1].value else None

    def text(self, name: str, default: str = "") -> str:
        value = self.last(name)
        return value.value if value else default

    def is_on(self, name: str) -> bool:
        return self.text(name).lower() in ("true", "t", "1")

    def allow(self, names: Iterable[str]) -> None:
        """Any other flag might change what the command does."""
        allowed = set(names)
        for name, _ in self.given:
            if name in allowed:
                continue
            # Short names that differ by a letter may both be real.
            if len(name) > _SHORT_NAME and (meant := near_miss(name, sorted(allowed))):
                raise self._invocation.refusal(f"it has no flag `--{name}`", f"change it to `--{meant}`")
            raise self._invocation.not_modelled(f"the flag `{'-' if len(name) == 1 else '--'}{name}`")
