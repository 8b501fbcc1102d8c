"""What the dispatcher needs to know of a filter, test or lookup."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

from pytest_applier.records import NamedTuple
from pytest_applier.values.traced import Traced

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

Terms = list[Traced]
Options = dict[str, Traced]
LookupFunction = Callable[["Operations", Terms, Options], Terms]

# How much of its input a plugin looks at, and so which unknown values make its result unknown:
#   all      every value
#   members  the members of a list, but not what is inside those
#   shape    only whether it is a structure; it moves members about
#   outline  only its type and length
#   text     nothing; what it writes holds its input unchanged
#   traced   it takes the run and Traced values, and decides for itself
Sight = Literal["all", "members", "shape", "outline", "text", "traced"]


class Hidden(Exception):
    """A plugin has come upon an unknown value that its result depends on."""


class Plugin(NamedTuple):
    function: Callable[..., Any]
    sight: Sight = "all"
    # Its first argument is the run, for the toolchain.
    takes_run: bool = False
    # It may run for long on little input, as a regular expression can.
    slow: bool = False


class Plugins(dict[str, Plugin]):
    def add(
        self, *names: str, sight: Sight = "all", takes_run: bool = False, slow: bool = False
    ) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
        def register(function: Callable[..., Any]) -> Callable[..., Any]:
            self.update(dict.fromkeys(names, Plugin(function, sight, takes_run, slow)))
            return function

        return register


# Which of a lookup's inputs must be known. It copes with unknown values in the others.
Needs = Literal["all", "terms", "nothing"]


class Lookup(NamedTuple):
    function: LookupFunction
    needs: Needs


class Lookups(dict[str, Lookup]):
    def add(self, *names: str, needs: Needs = "all") -> Callable[[LookupFunction], LookupFunction]:
        def register(function: LookupFunction) -> LookupFunction:
            self.update(dict.fromkeys(names, Lookup(function, needs)))
            return function

        return register


def plain(options: Options) -> dict[str, Any]:
    return {key: option.value for key, option in options.items()}


def taken(options: Options, name: str, default: Any) -> Any:
    """The value of an option, which is removed."""
    return options.pop(name).value if name in options else default
