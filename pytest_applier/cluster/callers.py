"""The programs that write to a cluster: how each goes about it, and the words in which its user mends a refusal."""

from __future__ import annotations

from typing import Literal

from pytest_applier.records import NamedTuple


class Caller(NamedTuple):
    # `client` is `oc` or `kubectl`, and `module` is kubernetes.core.
    program: Literal["client", "helm", "module"]
    unit: Literal["item", "task"]
    # Each help says what to write where:
    generated_name: str  # the object has only `generateName`
    too_large: str  # its copy does not fit in an annotation
    merge_patch: str  # its kind takes no strategic merge
    missing: str  # it must exist, and does not
    exists: str  # it must not exist, and does
    recreate: str  # a field of it cannot change


ROLE = Caller(
    "client",
    "item",
    generated_name="use `action: create`, which accepts `generateName`",
    too_large="use `action: create`, or `flags: --server-side`",
    merge_patch="add `flags: --type merge` to the item",
    missing="use `action: apply`",
    exists="",
    recreate="keep the old value, or add `flags: --force` to delete the object and create it again",
)
COMMAND_LINE = Caller(
    "client",
    "task",
    generated_name="use `create`, which accepts `generateName`",
    too_large="add `--server-side`",
    merge_patch="add `--type merge`",
    missing="create it in an earlier task",
    exists="use `apply`, which also updates",
    recreate="keep the old value, or use `replace --force` to delete the object and create it again",
)
HELM = Caller(
    "helm",
    "task",
    generated_name="give it a `name`",
    too_large="",
    merge_patch="",
    missing="",
    exists="delete it first, or give it the release's label and annotations",
    recreate="keep the old value, or delete the object in an earlier task",
)
MODULE = Caller(
    "module",
    "task",
    generated_name="remove `apply: true`, which needs a name",
    too_large="remove `apply: true`, or add `server_side_apply: {field_manager: ansible}`",
    merge_patch="write `merge_type: merge`",
    missing="create it in an earlier task",
    exists="",
    recreate="keep the old value, or delete the object in an earlier task, with `state: absent`",
)
