"""What the file modules have in common: the arguments for ownership, and the fields of their results."""

from __future__ import annotations

import hashlib
from typing import Any

from pytest_applier.file_tree import Content
from pytest_applier.playbook.call import Call
from pytest_applier.values.findings import unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import first_unknown, has_unknown, unknown

ATTRIBUTES = "mode owner group seuser serole selevel setype attributes|attr unsafe_writes"
CHECKSUMS = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512")


def of_the_machine(call: Call, names: str) -> dict[str, Traced]:
    """Fields that only the real machine could give."""
    reason = unverified("a file's owner, mode and times depend on the machine, so they are unknown", call.location)
    return dict.fromkeys(names.split(), unknown(reason))


def ownership(call: Call) -> dict[str, Traced]:
    return of_the_machine(call, "uid gid owner group mode diff")


def measures(content: Content, algorithm: str = "sha1") -> dict[str, Any]:
    if has_unknown(content.text.value):
        return dict.fromkeys(("size", "checksum"), first_unknown(content.text))
    data = content.text.value.encode(errors="surrogateescape")
    return {"size": len(data), "checksum": hashlib.new(algorithm, data, usedforsecurity=False).hexdigest()}
