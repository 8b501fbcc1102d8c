"""Writes the final manifests, one file for each item."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import yaml

from pytest_applier.checks.ledger import Check
from pytest_applier.checks.results import shown_unknowns
from pytest_applier.values.findings import ApplierError, error

_LONGEST_NAME = 80


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: Any, text: str) -> Any:
    # Go's YAML takes more for booleans and numbers than PyYAML does: `y`, `1e3`, `089`, `0o17`.
    ambiguous = re.fullmatch(r"[yYnN]|[-+.\d][-+.\w]*", text)
    style = '"' if ambiguous else "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text.encode(errors="replace").decode(), style)


_Dumper.add_multi_representer(str, _text)
_Dumper.add_representer(str, _text)


def to_yaml(objects: Iterable[Any]) -> str:
    return yaml.dump_all(
        objects, Dumper=_Dumper, sort_keys=False, allow_unicode=True, explicit_start=True, width=10_000
    )


def write_manifests(directory: str, inventory: str, checks: Sequence[Check]) -> None:
    """Numbered in the order that they are applied. Files that an earlier run left for this inventory go."""
    folder = _file_name(inventory)
    if folder != inventory:  # two names must not become one
        folder += f"-{zlib.crc32(inventory.encode(errors='replace')):08x}"
    applied = [check for check in checks if check.objects and not check.deletes]
    names = [f"{number:04}-{_file_name(check.row.partition('::')[2])}.yml" for number, check in enumerate(applied, 1)]
    for name, check in zip(names, applied, strict=True):
        write_inside(directory, os.path.join(folder, name), to_yaml(shown_unknowns(check.objects)))
    path = os.path.join(directory, folder)
    if os.path.isdir(path) and not os.path.islink(path):
        for stale in set(os.listdir(path)).difference(names):
            if re.fullmatch(r"\d{4,}-[\w.-]+\.yml", stale):
                os.remove(os.path.join(path, stale))


def write_inside(directory: str, relative: str, text: str) -> None:
    """Follows no link below `directory`. Only the owner may read the file, since it can hold Secrets."""
    path = os.path.join(os.path.realpath(directory), relative)
    if os.path.realpath(path) != path:
        raise ApplierError(
            error("bad-source", f"`{os.path.join(directory, relative)}` leads through a link, so it is not written")
        )
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(text)
    except OSError as failure:
        raise ApplierError(error("bad-source", f"cannot write `{path}`: {failure.strerror}")) from None


def _file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")[:_LONGEST_NAME] or "inventory"
