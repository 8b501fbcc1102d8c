"""A command line as the Go programs read it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from pytest_applier.playbook.modules.commands.invocation import Invocation
from pytest_applier.values.near_misses import near_miss
from pytest_applier.values.traced import Traced

_SHORT_NAME = 5


class Flags:
    def __init__(self, invocation: Invocation, short: Mapping[str, str], valued: Iterable[str]) -> None:
        """Any flag that is not among `valued` takes a value only after `=`."""
        self._invocation = invocation
        self.operands: list[Traced] = []
        self.given: list[tuple[str, Traced]] = []
        takes_value = set(valued)
        remaining = iter(invocation.arguments)
        for word in remaining:
            text = word.value
            if text == "--":
                self.operands += remaining
                return
            if text == "-" or not text.startswith("-"):
                self.operands.append(word)
                continue
            # In `-Rf`, each letter is a flag, up to one that takes a value.
            while text[1] != "-" and text[2:3].isalpha() and short.get(text[1], text[1]) not in takes_value:
                self.given.append((short.get(text[1], text[1]), word.becomes("true")))
                text = f"-{text[2:]}"
            if text.startswith("--"):
                name, sign, value = text[2:].partition("=")
            else:
                name, sign, value = short.get(text[1], text[1]), text[2:3], text[2:].removeprefix("=")
            if sign or name not in takes_value:
                self.given.append((name, word.becomes(value if sign else "true")))
            elif following := next(remaining, None):
                self.given.append((name, following))
            else:
                raise invocation.refusal(f"`{text}` needs a value")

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
