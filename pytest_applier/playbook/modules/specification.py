"""What a module's argument spec asks for beyond types."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from pytest_applier.playbook.call import Call
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import ApplierError, error, nearest
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown


class Specification(NamedTuple):
    # For each type, its arguments. Each is followed by its aliases: "path|dest|name src".
    names: Mapping[str, str]
    required: Sequence[str] = ()
    choices: Mapping[str, Sequence[str]] = {}
    exclusive: Sequence[tuple[str, str]] = ()

    def read(self, call: Call) -> dict[str, Traced]:
        """The task's arguments. If some names cannot be told, the unknown stands for each required one too."""
        spellings = [(word.split("|"), kind) for kind, words in self.names.items() for word in words.split()]
        types = {names[0]: kind for names, kind in spellings}
        arguments = call.arguments(types, {alias: names[0] for names, _ in spellings for alias in names[1:]})
        for name in self.required:
            if name not in arguments and "" not in arguments:
                raise call.fault(f"`{call.task.module}` needs `{name}`", f"add `{name}`")
            arguments.setdefault(name, arguments.get("") or arguments[name])
        for first, second in self.exclusive:
            if first in arguments and second in arguments:
                raise call.fault(f"`{call.task.module}` takes `{first}` or `{second}`, not both", "remove one of them")
        for name, choices in self.choices.items():
            given = arguments.get(name)
            if given and given.value not in choices and not has_unknown(given.value):
                guess = nearest(str(given.value), choices)
                help = f"change it to `{guess}`" if guess else "use one of " + ", ".join(f"`{one}`" for one in choices)
                message = f"`{call.task.module}` does not take this `{name}`"
                raise ApplierError(error("bad-item", message, given.location or call.location, help))
        return arguments


def plain(arguments: Mapping[str, Traced]) -> dict[str, Any]:
    return {name: argument.value for name, argument in arguments.items()}
