"""`find`."""

from __future__ import annotations

import fnmatch
import os
from collections.abc import Iterator
from typing import Any

from pytest_applier.playbook.call import Call
from pytest_applier.playbook.modules.files.machine import Machine
from pytest_applier.playbook.modules.files.patterns import matching
from pytest_applier.playbook.modules.files.reading import described
from pytest_applier.playbook.modules.files.results import CHECKSUMS
from pytest_applier.playbook.modules.specification import Specification, plain
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.values.findings import ApplierError, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import first_unknown, has_unknown, unknown

_FIND = Specification(
    {
        "list": "paths|name|path patterns|pattern excludes|exclude",
        "str": "contains file_type age age_stamp size encoding checksum_algorithm|checksum|checksum_algo",
        "bool": "read_whole_file recurse hidden follow get_checksum use_regex exact_mode",
        "int": "depth limit",
        "raw": "mode",
    },
    ["paths"],
    {"file_type": ["any", "directory", "file", "link"], "checksum_algorithm": CHECKSUMS},
)
_TYPE_FIELDS = {"file": "isreg", "directory": "isdir", "link": "islnk", "any": "path"}
_MOST_EXAMINED = 20_000


def find(call: Call) -> Outcome:
    arguments = _FIND.read(call)
    if cause := next(
        (value for name, value in arguments.items() if name != "paths" and has_unknown(value.value)), None
    ):
        return _unknown_result(first_unknown(cause))
    search = _Search(call, arguments)
    try:
        found = search.run()
    except ApplierError as failure:
        if failure.finding.severity == "error":
            raise
        return _unknown_result(unknown(failure.finding))
    counts = {"matched": len(found), "examined": search.examined, "skipped_paths": search.skipped}
    return Outcome({"files": found, **counts, "msg": "All paths examined"})


def _unknown_result(cause: Traced) -> Outcome:
    return Outcome(dict.fromkeys(("files", "matched", "examined", "skipped_paths", "msg"), cause))


class _Search:
    def __init__(self, call: Call, arguments: dict[str, Traced]) -> None:
        self.call = call
        self.machine = Machine(call)
        self.paths = arguments["paths"]
        self.options = plain(arguments)
        self.examined = 0
        self.skipped: dict[str, str] = {}

    def run(self) -> list[dict[str, Any]]:
        options = self.options
        for name in ("age", "size", "mode", "contains", "limit"):
            if name in options:
                raise ApplierError(unverified(f"`find` with `{name}` is not modelled", self.call.location))
        algorithm = options.get("checksum_algorithm", "sha1") if options.get("get_checksum") else None
        found = []
        for top in self.paths.members() or [self.paths]:
            for typed, path in self.entries(top):
                if self.is_wanted(os.path.basename(path)):
                    fields = described(self.machine, path, algorithm, follows=False)
                    found += (
                        [fields | {"path": typed}] if fields[_TYPE_FIELDS[options.get("file_type", "file")]] else []
                    )
        if not found and (writer := self.call.world.file_writer):
            raise ApplierError(writer)
        return found

    def entries(self, top: Traced) -> Iterator[tuple[str, str]]:
        """Each path as the result spells it, and as an absolute one."""
        machine, typed = self.machine, str(top.value)
        start = machine.path(typed)
        kind = machine.kind(start)
        if kind in ("absent", "file"):
            self.skipped[typed] = f"'{typed}' is not a directory"
            return
        # In a folder outside the project, what tasks wrote is taken to be all there is.
        is_known = machine.files.is_listed_whole(start) or any(names for _, _, names in machine.files.walk(start))
        if not is_known or machine.files.possible_writer(start):
            raise ApplierError(machine.why_unknown(start, top))
        deepest = self.options.get("depth") if self.options.get("recurse") else 1
        for folder, inner, names in machine.files.walk(start):
            below = os.path.relpath(folder, start).split(os.sep) if folder != start else []
            if deepest and len(below) >= deepest:
                continue
            self.examined += len(inner) + len(names)
            if self.examined > _MOST_EXAMINED:
                message = f"`find` looks at more than the limit of {_MOST_EXAMINED:,} files"
                raise ApplierError(unverified(message, self.call.location))
            for name in (*names, *inner):
                yield os.path.normpath(os.path.join(typed, *below, name)), os.path.join(folder, name)
            if deepest == 1:
                return

    def is_wanted(self, name: str) -> bool:
        if name.startswith(".") and not self.options.get("hidden"):
            return False
        patterns, excludes = self.options.get("patterns"), self.options.get("excludes", [])
        included = not patterns or any(self.matches(name, str(pattern)) for pattern in patterns)
        return included and not any(self.matches(name, str(pattern)) for pattern in excludes)

    def matches(self, name: str, pattern: str) -> bool:
        if not self.options.get("use_regex"):
            return fnmatch.fnmatchcase(name, pattern)
        return bool(matching(self.call, pattern, [name], "match"))
