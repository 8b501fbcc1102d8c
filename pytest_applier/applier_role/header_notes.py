"""What the header says of an applier inventory: the ways in which the role might not even start."""

from __future__ import annotations

from collections.abc import Iterable

from pytest_applier.checks.ledger import Check
from pytest_applier.project import Project
from pytest_applier.toolchain import Toolchain


def checkout_notes(directory: str, project: Project) -> list[str]:
    if any(" " in root for root in project.roots if directory.startswith(root)):
        return ["note: the role does not quote paths, so it would fail in this checkout, whose path holds a space"]
    return []


def start_notes(toolchain: Toolchain, planned: Iterable[Check]) -> list[str]:
    if toolchain.role.always_needs_dependency_dir or any("_steps::" in check.id for check in planned):
        return ["note: assuming that the role starts: it needs Galaxy requirements, or `tmp_dep_dir`"]
    return []
