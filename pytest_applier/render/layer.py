"""One pass of one templating engine."""

from __future__ import annotations

from collections.abc import Callable


class Layer:
    """It keeps nothing from one text to the next."""

    def __init__(self, name: str, render: Callable[[str], str], protection: Callable[[str], str]) -> None:
        self.name = name
        self.render = render
        # How to get a placeholder past it.
        self.protection = protection

    def __repr__(self) -> str:
        return f"<layer {self.name}>"
