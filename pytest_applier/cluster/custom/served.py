"""A kind as a server holds it: built in, or as a CustomResourceDefinition describes it."""

from __future__ import annotations

from typing import Any

from pytest_applier.cluster.backend import Manifest, Resource
from pytest_applier.cluster.schema.decode import Decoder
from pytest_applier.cluster.schema.table import parse_type
from pytest_applier.cluster.schema.values import copied, dig
from pytest_applier.records import NamedTuple


class ServedKind(NamedTuple):
    resource: Resource
    # The name of its type in the table, if it is there.
    root: str = ""
    # From its CustomResourceDefinition.
    schema: Manifest | None = None
    scale: Manifest | None = None
    definition: str = ""
    # The warning that its definition has every request draw.
    deprecation: str = ""

    def read(self, body: Manifest, decoder: Decoder) -> Manifest:
        """A copy of the object, without its unknown fields."""
        if self.root:
            result: Manifest = decoder.read(body, parse_type(self.root))
            return result
        content = {key: value for key, value in body.items() if key not in ("apiVersion", "kind", "metadata")}
        if self.schema is None or decoder.keep_unknown:
            result = copied(content)
        else:
            from pytest_applier.cluster.schema.structural import StepLimit, pruned

            result = pruned(content, self.schema, (), decoder.unknown_fields, StepLimit())
        metadata = decoder.read(body.get("metadata"), parse_type("meta.v1.ObjectMeta"), ("metadata",))
        return {"apiVersion": self.resource.api_version, "kind": self.resource.kind, "metadata": metadata, **result}


def defined_kinds(definition: Manifest) -> list[ServedKind]:
    """One for each version that is served, the preferred first."""
    versions = [version for version in dig(definition, "spec", "versions") or () if dig(version, "served")]
    return [_defined_kind(definition, version) for version in sorted(versions, key=_preference)]


def _preference(version: Manifest) -> tuple[int, list[int], str]:
    """Releases, then betas, then alphas, each newest first, then any other name."""
    name = version["name"]
    numbers = name.removeprefix("v").replace("beta", " ").replace("alpha", " ").split(" ")
    if not name.startswith("v") or not all(number.isdecimal() for number in numbers):
        return 3, [], name
    return 2 if "alpha" in name else 1 if "beta" in name else 0, [-int(number) for number in numbers], name


def _defined_kind(definition: Manifest, version: Manifest) -> ServedKind:
    spec: dict[str, Any] = definition["spec"]
    names, subresources = spec["names"], version.get("subresources", {})
    schema = dig(version, "schema", "openAPIV3Schema")
    resource = Resource(
        spec["group"],
        version["name"],
        names["kind"],
        names["plural"],
        spec["scope"] != "Cluster",
        tuple(names.get("shortNames", ())),
        tuple(name for name in ("scale", "status") if name in subresources),
        custom=True,
        has_schema=bool(schema),
    )
    if schema and spec.get("preserveUnknownFields"):
        from pytest_applier.cluster.schema.structural import never_pruning

        schema = never_pruning(schema)
    return ServedKind(
        resource,
        "",
        schema or None,
        subresources.get("scale"),
        definition["metadata"]["name"],
        _deprecation(spec, version),
    )


def _deprecation(spec: Manifest, version: Manifest) -> str:
    if not version.get("deprecated"):
        return ""
    group, kind = spec["group"], spec["names"]["kind"]
    current = (other for other in spec["versions"] if other.get("served") and not other.get("deprecated"))
    best = min([version, *current], key=_preference)
    advice = "" if best is version else f"; use {group}/{best['name']} {kind}"
    return str(version.get("deprecationWarning", f"{group}/{version['name']} {kind} is deprecated{advice}"))
