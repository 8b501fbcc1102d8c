"""Compares two sets of objects, field by field."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pytest_applier.cluster.backend import Manifest, group_of
from pytest_applier.cluster.knowledge import NAMESPACE_KINDS
from pytest_applier.cluster.legacy import legacy_api
from pytest_applier.records import NamedTuple
from pytest_applier.values.traced import Path

RBAC_KINDS = ("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding")


class StoredKey(NamedTuple):
    """The same for every version and shape in which one stored object can be written."""

    group: str
    kind: str
    namespace: str
    name: str


class Difference(NamedTuple):
    """A side that lacks the field, or the object, has None."""

    key: StoredKey
    path: Path  # empty for a whole object
    before: Any
    after: Any
    # Where the field was. It differs from `path` if a list's member has moved.
    path_before: Path = ()


def key_of(body: Manifest) -> StoredKey:
    metadata = body["metadata"] if isinstance(body.get("metadata"), dict) else {}
    api_version, kind = str(body.get("apiVersion")), str(body.get("kind"))
    legacy = legacy_api(api_version, kind)
    group = group_of((legacy and legacy.successor) or api_version)
    name = str(metadata.get("name") or metadata.get("generateName") or "")
    if kind in NAMESPACE_KINDS and group in ("", "project.openshift.io"):
        return StoredKey("", "Namespace", "", name)
    if kind in RBAC_KINDS and group == "authorization.openshift.io":
        group = "rbac.authorization.k8s.io"
    return StoredKey(group, kind, str(metadata.get("namespace") or ""), name)


def keyed(objects: Iterable[Manifest]) -> dict[StoredKey, Manifest]:
    return {key_of(body): body for body in objects}


def differences(before: Mapping[StoredKey, Manifest], after: Mapping[StoredKey, Manifest]) -> list[Difference]:
    """In the order of `after`, and then what was removed."""
    return [
        Difference(key, path, old, new, path_before)
        for key in dict.fromkeys([*after, *before])
        for path_before, path, old, new in field_differences(before.get(key), after.get(key))
    ]


def field_differences(
    before: Any, after: Any, old_path: Path = (), path: Path = ()
) -> Iterator[tuple[Path, Path, Any, Any]]:
    """Each field's path before and after, and its two values."""
    if isinstance(before, dict) and isinstance(after, dict):
        for name in dict.fromkeys([*after, *before]):
            yield from field_differences(before.get(name), after.get(name), (*old_path, name), (*path, name))
    elif isinstance(before, list) and isinstance(after, list):
        yield from _members(before, after, old_path, path)
    elif before != after or isinstance(before, bool) != isinstance(after, bool):
        yield old_path, path, before, after


def _members(before: list[Any], after: list[Any], old_path: Path, path: Path) -> Iterator[tuple[Path, Path, Any, Any]]:
    for old, new in _pairs(list(map(_identity, before)), list(map(_identity, after))):
        old_member, new_member = (None if old is None else before[old]), (None if new is None else after[new])
        position = old if new is None else new
        assert position is not None
        yield from field_differences(
            old_member, new_member, (*old_path, position if old is None else old), (*path, position)
        )


def _pairs(before: list[str], after: list[str]) -> Iterator[tuple[int | None, int | None]]:
    """Positions that hold the same member, so that inserting one is one difference."""
    if before == after:
        yield from enumerate(range(len(after)))
        return
    from difflib import SequenceMatcher
    from itertools import zip_longest

    for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        yield from zip_longest(range(old_start, old_end), range(new_start, new_end))


def _identity(member: Any) -> str:
    return repr(member.get("name", member) if isinstance(member, dict) else member)
