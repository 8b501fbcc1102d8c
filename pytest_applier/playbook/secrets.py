"""Values that must appear in no output: those of Secrets and of `no_log` tasks, and whatever is made from them."""

from __future__ import annotations

from collections.abc import Mapping

from pytest_applier.values.traced import Traced


class Secrets:
    def __init__(self) -> None:
        self.values: list[Traced] = []
        # By id, with the value, which keeps that id its own. A fact that grows is thus not searched again and again.
        self._verdicts: dict[int, tuple[Traced, bool]] = {}

    def add(self, value: Traced) -> None:
        self.values.append(value)
        self._verdicts[id(value)] = value, True

    def holds(self, value: Traced) -> bool:
        return self._verdicts.get(id(value), (value, False))[1]

    def reach(self, value: Traced) -> bool:
        """Whether a secret is in the value's history."""
        pending = [value] if self.values else []
        seen: dict[int, tuple[Traced, bool]] = {}
        while pending:
            node = pending.pop()
            if self.holds(node):
                return True
            if id(node) not in seen and id(node) not in self._verdicts:
                seen[id(node)] = node, False
                pending += node.sources
                pending += node.parts.values() if isinstance(node.parts, Mapping) else node.parts or ()
        self._verdicts.update(seen)
        return False

    def add_derived(self, fact: Traced) -> None:
        """Adds the texts of a fact that were made from a secret, such as its decoding."""
        if self.reach(fact):
            for _, leaf in fact.leaves():
                if isinstance(leaf.value, str) and not self.holds(leaf) and self.reach(leaf):
                    self.add(leaf)
