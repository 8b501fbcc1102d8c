"""Writes the final manifests, one file for each item."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import yaml

from pytest_applier.checks.differences import field_differences
from pytest_applier.checks.ledger import Check
from pytest_applier.checks.results import Publisher, shown_unknowns
from pytest_applier.checks.writes import UNKNOWN, Write, made_up_values
from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.schema.values import field_name
from pytest_applier.values.findings import ApplierError, error
from pytest_applier.values.plain import plain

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


def write_manifests(directory: str, target: str, checks: Sequence[Check], publisher: Publisher) -> list[str]:
    """Numbered in the order that they are applied. Files that an earlier run left for this target go.

    Gives a line for each value that must not be taken at its word, or shown.
    """
    folder = folder_name(target)
    applied = [check for check in checks if check.writes and not check.deletes]
    names = [f"{number:04}-{file_name(check.row.partition('::')[2])}.yml" for number, check in enumerate(applied, 1)]
    marked = []
    for name, check in zip(names, applied, strict=True):
        documents = []
        # What a finalizer sends comes last, and is not among the writes.
        for sent, write in zip(check.objects, check.writes, strict=False):
            marks = list(_marks(sent, write, publisher.object(sent, check.no_log), check.no_log))
            comments = "".join(f"# {plain(mark)}\n" for mark in marks)
            documents.append(to_yaml([shown_unknowns(sent)]).replace("---\n", f"---\n{comments}", 1))
            marked += [f"{folder}/{name}: {mark}" for mark in marks]
        write_inside(directory, os.path.join(folder, name), "".join(documents))
    path = os.path.join(directory, folder)
    if os.path.isdir(path) and not os.path.islink(path):
        for stale in set(os.listdir(path)).difference(names):
            if re.fullmatch(r"\d{4,}-[\w.-]+\.yml", stale):
                os.remove(os.path.join(path, stale))
    return marked


def _marks(sent: Manifest, write: Write, masked: Manifest, hidden: bool) -> Iterator[str]:
    made_up = dict(made_up_values(write.body if write.patch is None else write.patch))
    for path, what in made_up.items():
        stand_in = (
            "`<unknown>` stands for" if what == UNKNOWN else "a stand-in, the same in every copy of the project, for"
        )
        yield f"`{shown_unknowns(field_name(path))}`: {stand_in} {what}"
    if hidden:
        yield "every value is secret, under `no_log`"
        return
    for _, path, *_ in field_differences(shown_unknowns(sent), masked):
        if path not in made_up:
            yield f"`{field_name(path)}`: a secret"


def write_inside(directory: str, relative: str, text: str, private: bool = True) -> None:
    """Follows no link below `directory`. Only its owner may read a private file, since it can hold Secrets."""
    mode = 0o600 if private else 0o666
    path = os.path.join(os.path.realpath(directory), relative)
    if os.path.realpath(path) != path:
        raise ApplierError(
            error("bad-source", f"`{os.path.join(directory, relative)}` leads through a link, so it is not written")
        )
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(text)
    except OSError as failure:
        raise ApplierError(error("bad-source", f"cannot write `{path}`: {failure.strerror}")) from None


def folder_name(target: str) -> str:
    name = file_name(target)
    # Two names must not become one.
    return name if name == target else f"{name}-{zlib.crc32(target.encode(errors='replace')):08x}"


def file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")[:_LONGEST_NAME] or "inventory"
