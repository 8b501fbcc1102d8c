"""Which items `include_tags` and `exclude_tags` keep."""

from __future__ import annotations

from pytest_applier.templating.evaluator import Evaluator
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import ApplierError, Finding, error, warning
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, reasons
from pytest_applier.values.variables import Level


class TagFilter:
    def __init__(self, evaluator: Evaluator, toolchain: Toolchain) -> None:
        self.faults: list[Finding] = []
        self._evaluator = evaluator
        variables = evaluator.variables
        if toolchain.role.include_exclude_tags:
            # The role copies `filter_tags` into a fact, which only an extra variable outranks.
            old_name = "filter_tags" in variables and variables.level_of("include_tags") != Level.EXTRA
            self._include = self._read("filter_tags" if old_name else "include_tags")
            self._exclude = self._read("exclude_tags")
            return
        self._include, self._exclude = self._read("filter_tags"), set[str]()
        for name in ("include_tags", "exclude_tags"):
            if self._read(name):
                message = f"role {toolchain.role.release} ignores `{name}`, and applies every item"
                self.faults.append(error("bad-item", message, variables[name].location, "use `filter_tags`"))

    @property
    def active(self) -> bool:
        return bool(self._include or self._exclude)

    def keeps(self, item: Traced) -> bool:
        if not self.active or not isinstance(item.value, dict) or self.conflict(item):
            return True
        if has_unknown(item.value.get("tags")):
            return True
        tags = _matched_against(item)
        return bool(not self._include or tags & self._include) and not tags & self._exclude

    def lost_by_spelling(self, item: Traced) -> list[Finding]:
        tags = item.get("tags")
        if tags is None or not isinstance(tags.value, str) or tags.value not in self._include:
            return []
        message = "the role leaves this item out, since its `tags` is text and not a list"
        return [warning("bad-item", message, tags.location, f"write `tags: [{tags.value}]`")]

    def conflict(self, item: Traced) -> list[Finding]:
        if not self.active or "tags" not in item.value:
            return []
        place = item.child("tags").key_location or item.location
        if not isinstance(item.value["tags"], list | dict | str):
            return [
                error("bad-item", "the role cannot filter by `tags` that are not a list", place, "write `tags: []`")
            ]
        tags = _matched_against(item)
        if tags & self._include and tags & self._exclude:
            included, excluded = min(tags & self._include), min(tags & self._exclude)
            message = f"`{included}` includes this item and `{excluded}` excludes it, which stops the run"
            return [error("bad-item", message, place, "change `include_tags` or `exclude_tags`")]
        return []

    def _read(self, name: str) -> set[str]:
        if name not in self._evaluator.variables:
            return set()
        try:
            tags = self._evaluator.variable(name)
        except ApplierError as failure:
            self.faults.append(failure.finding)
            return set()
        if has_unknown(tags.value):
            self.faults += reasons(tags)
        elif not isinstance(tags.value, str):
            place = self._evaluator.variables[name].location
            self.faults.append(error("bad-item", f"`{name}` must be text", place, "separate the tags with commas"))
        elif tags.value.strip():
            return {tag.strip() for tag in tags.value.split(",")}
        return set()


def keywords(item: Traced) -> tuple[str, ...]:
    tags = item.value.get("tags") if isinstance(item.value, dict) else None
    return tuple(str(tag) for tag in (tags if isinstance(tags, list) else [tags]) if tag is not None)


def _matched_against(item: Traced) -> set[str]:
    """The role iterates over `tags`, so text is taken for its letters."""
    tags = item.value.get("tags")
    return {tag for tag in tags if isinstance(tag, str)} if isinstance(tags, list | dict | str) else set()
