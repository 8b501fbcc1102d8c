"""How server-side apply divides a value into fields, by the type table or by a custom resource's schema."""

from __future__ import annotations

from typing import Any, Protocol

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.schema.table import Field, is_atomic, member, parse_type
from pytest_applier.cluster.schema.values import dig


class Shape(Protocol):
    # The fields that tell a list's elements apart.
    keys: tuple[str, ...]
    is_set: bool
    # A mapping that is owned and replaced whole. So is any list that has no keys and is no set.
    is_atomic: bool
    default: Any

    def declares(self, name: str) -> bool:
        """Whether it is a field of a struct, as opposed to an entry of a map."""

    def member(self, name: str) -> Shape: ...

    def element(self) -> Shape: ...


class TableShape:
    def __init__(self, field: Field) -> None:
        self._type = described = field.type
        # OpenShift's types give only what a strategic merge patch needs.
        merges = described.form == "list" and "merge" in field.patch_strategy
        self.keys = field.list_keys or ((field.merge_key,) if merges and field.merge_key else ())
        self.is_set = field.topology == "set"
        self.is_atomic = (
            field.topology == "atomic"
            or described.form == "RawExtension"
            or (described.form == "struct" and not field.topology and is_atomic(described.name))
        )
        self.default = field.default

    def declares(self, name: str) -> bool:
        return self._type.form == "struct" and member(self._type, name) is not None

    def member(self, name: str) -> Shape:
        field = member(self._type, name)
        return TableShape(field) if field else SchemaShape(None)

    def element(self) -> Shape:
        return TableShape(Field(self._type.element)) if self._type.element else SchemaShape(None)


class SchemaShape:
    def __init__(self, schema: Any, is_object: bool = False) -> None:
        self._schema: Manifest = schema if isinstance(schema, dict) else {}
        self._is_object = is_object or bool(self._schema.get("x-kubernetes-embedded-resource"))
        self.keys = tuple(self._schema.get("x-kubernetes-list-map-keys") or ())
        self.is_set = self._schema.get("x-kubernetes-list-type") == "set"
        self.is_atomic = self._schema.get("x-kubernetes-map-type") == "atomic"
        self.default = self._schema.get("default")

    def declares(self, name: str) -> bool:
        return dig(self._schema, "properties", name) is not None or (self._is_object and name == "metadata")

    def member(self, name: str) -> Shape:
        if self._is_object and name == "metadata":
            return table_shape("meta.v1.ObjectMeta")
        return SchemaShape(dig(self._schema, "properties", name) or self._schema.get("additionalProperties"))

    def element(self) -> Shape:
        return SchemaShape(self._schema.get("items"))


def table_shape(type_name: str) -> Shape:
    return TableShape(Field(parse_type(type_name)))
