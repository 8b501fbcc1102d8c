"""What the dispatcher needs to know of a filter or test."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

# How much of its input a plugin looks at, and so which unknown values make its result unknown:
#   all      every value
#   members  the members of a list, but not what is inside those
#   shape    only whether it is a structure; it moves members about
#   outline  only its type and length
#   text     nothing; what it writes holds its input unchanged
#   traced   it takes the run and Traced values, and decides for itself
Sight = Literal["all", "members", "shape", "outline", "text", "traced"]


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
