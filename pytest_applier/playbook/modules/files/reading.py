"""`stat` and `slurp`."""

from __future__ import annotations

import base64
from typing import Any

from pytest_applier.playbook.call import Call
from pytest_applier.playbook.modules.files.machine import Machine
from pytest_applier.playbook.modules.files.results import CHECKSUMS, measures, of_the_machine
from pytest_applier.playbook.modules.specification import Specification, plain
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.unknown import first_unknown, has_unknown, unknown

_STAT = Specification(
    {
        "str": "path|dest|name checksum_algorithm|checksum|checksum_algo",
        "bool": "follow get_checksum get_md5 get_mime|mime|mime_type|mime-type get_attributes|attr|attributes "
        "get_selinux_context",
    },
    ["path"],
    {"checksum_algorithm": CHECKSUMS},
)
_SLURP = Specification({"str": "src|path", "bool": "armor"}, ["src"])
_OF_THE_MACHINE = (
    "mode uid gid size inode dev nlink atime mtime ctime pw_name gr_name "
    "wusr rusr xusr wgrp rgrp xgrp woth roth xoth isuid isgid"
)
_ONLY_IN_STAT = (
    "blocks block_size device_type disk_usage_bytes readable writeable executable mimetype charset version "
    "attributes attr_flags"
)


def stat(call: Call) -> Outcome:
    arguments = _STAT.read(call)
    machine, options = Machine(call), plain(arguments)
    path = machine.path(options["path"])
    kind = machine.kind(path)
    if doubt := machine.files.doubt(path):
        return Outcome({"stat": doubt})
    if kind == "unknown":
        return Outcome({"stat": unknown(machine.why_unknown(path, arguments["path"]))})
    if kind == "absent":
        return Outcome({"stat": {"exists": False}})
    algorithm = options.get("checksum_algorithm", "sha1") if options.get("get_checksum", True) else None
    fields = described(machine, path, algorithm, follows=bool(options.get("follow")))
    return Outcome({"stat": {"exists": True, **fields, "path": options["path"], **of_the_machine(call, _ONLY_IN_STAT)}})


def described(machine: Machine, path: str, algorithm: str | None, follows: bool) -> dict[str, Any]:
    """What both `stat` and `find` say of a path that exists."""
    is_link = not follows and machine.project.is_inside(path) and machine.files.is_link(path)
    kind = "link" if is_link else machine.files.kind(path)
    fields: dict[str, Any] = {"path": path, "isdir": kind == "folder", "isreg": kind == "file", "islnk": is_link}
    fields |= dict.fromkeys(("ischr", "isblk", "isfifo", "issock"), False)
    fields |= of_the_machine(machine.call, _OF_THE_MACHINE + (" lnk_source lnk_target" if is_link else ""))
    if kind == "file":
        try:
            measured = measures(machine.read_or_unknown(path), algorithm if algorithm in CHECKSUMS else "sha1")
        except ApplierError:  # too large to read, which is no fault here
            measured = of_the_machine(machine.call, "size checksum")
        fields |= measured if algorithm else {"size": measured["size"]}
    return fields


def slurp(call: Call) -> Outcome:
    arguments = _SLURP.read(call)
    machine = Machine(call)
    text = machine.read_or_unknown(machine.path(arguments["src"].value), arguments["src"]).text
    if not plain(arguments).get("armor", True):
        return Outcome({"content": text, "encoding": "utf-8", "source": arguments["src"]})
    if has_unknown(text.value):
        content = first_unknown(text)
    else:
        content = text.becomes(base64.b64encode(text.value.encode(errors="surrogateescape")).decode(), "slurp")
    return Outcome({"content": content, "encoding": "base64", "source": arguments["src"]})
