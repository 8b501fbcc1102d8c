"""Which tasks `--tags` and `--skip-tags` select."""

from __future__ import annotations

from collections.abc import Iterable

from pytest_applier.records import NamedTuple


class Tags(NamedTuple):
    run: frozenset[str] = frozenset({"all"})
    skip: frozenset[str] = frozenset()

    @classmethod
    def given(cls, run: Iterable[str], skip: Iterable[str]) -> Tags:
        return cls(split_tags(run) or frozenset({"all"}), split_tags(skip))

    def select(self, tags: frozenset[str]) -> bool:
        own = tags or {"untagged"}
        collective = {"all", "tagged"} if tags else {"all"}
        is_asked_for = bool(own & self.run or ("never" not in tags and collective & self.run))
        if "all" in self.skip:
            return "always" in tags and "always" not in self.skip
        return ("always" in tags or is_asked_for) and not (own | collective) & self.skip


def split_tags(texts: Iterable[object]) -> frozenset[str]:
    return frozenset(filter(None, (word.strip() for text in texts for word in str(text).split(","))))
