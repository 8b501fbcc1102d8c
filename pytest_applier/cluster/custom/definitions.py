"""The CustomResourceDefinitions that lie in a project. A schema is parsed only when its kind is used."""

from __future__ import annotations

import re
from functools import lru_cache

from pytest_applier.cluster.backend import Manifest, Refusal
from pytest_applier.cluster.current_version import in_current_version
from pytest_applier.cluster.custom.search import Excerpt, excerpts_with_kind, keep_for_quoting, likeliest_first
from pytest_applier.cluster.schema.decode import Decoder
from pytest_applier.cluster.schema.table import parse_type
from pytest_applier.cluster.schema.values import dig
from pytest_applier.project import Project
from pytest_applier.records import NamedTuple
from pytest_applier.render.manifests import read_manifests
from pytest_applier.values.findings import ApplierError, Location, error
from pytest_applier.values.traced import Traced

_KIND = "CustomResourceDefinition"
_SCHEMA_BLOCK = re.compile(r"^( +)openAPIV3Schema:[ \r]*\n(?:\1 .*\n|[ \r]*(?:#.*)?\n)*", re.MULTILINE)


class ProjectDefinition(NamedTuple):
    # In apiextensions.k8s.io/v1, without its schemas.
    outline: Manifest
    excerpt: Excerpt

    def document(self) -> Traced:
        """As it is written. Raises ApplierError if it does not load."""
        name = self.outline["metadata"]["name"]
        for each in self.excerpt.objects():
            if each.value["kind"] == _KIND and dig(each.value, "metadata", "name") == name:
                return each
        raise ApplierError(error("bad-template", f"`{name}` does not load", Location(self.excerpt.file)))

    def whole(self) -> Manifest:
        """In apiextensions.k8s.io/v1. Shared, so never to be changed. Raises ApplierError where it is malformed."""
        return _checked(self.document())


def find_definition(project: Project, folder: str, group: str, kind: str) -> Traced | None:
    """The definition that a run uses for a kind. Raises ApplierError if its schema does not load."""
    found = project_definitions(project, folder).get((group, kind))
    if found is None:
        return None
    keep_for_quoting(project, found.excerpt.file)
    return found.document()


def project_definitions(project: Project, folder: str) -> dict[tuple[str, str], ProjectDefinition]:
    """By group and kind. Projects keep many copies of one, so the likeliest to be current is taken."""
    excerpts = likeliest_first(excerpts_with_kind(project, folder, _KIND), folder)
    found: dict[tuple[str, str], ProjectDefinition] = {}
    for excerpt in excerpts:
        for outline in _outlines(excerpt):
            spec = outline["spec"]
            found.setdefault((spec["group"], spec["names"]["kind"]), ProjectDefinition(outline, excerpt))
    return found


@lru_cache(maxsize=4096)
def _outlines(excerpt: Excerpt) -> list[Manifest]:
    text = _SCHEMA_BLOCK.sub(r"\1openAPIV3Schema: {}\n", excerpt.text + "\n")
    if "apiextensions.k8s.io" not in text:
        return []
    try:
        documents = [each for each in read_manifests(text, excerpt.file) if each.value["kind"] == _KIND]
        definitions = [_decoded(each, Decoder()) for each in documents]
    except (ApplierError, Refusal):  # a template, most likely
        return []
    return list(filter(_names_a_kind, definitions))


def _names_a_kind(definition: Manifest) -> bool:
    """False for a patch to a definition, or one whose names are placeholders."""
    spec = definition.get("spec")
    versions = dig(spec, "versions")
    if not isinstance(versions, list) or not versions or not isinstance(dig(spec, "names", "shortNames") or [], list):
        return False
    names = [dig(spec, "group"), dig(spec, "scope"), dig(spec, "names", "kind"), dig(spec, "names", "plural")]
    names += [dig(version, "name") for version in versions]
    well_named = all(isinstance(name, str) and re.fullmatch(r"[A-Za-z0-9.-]+", name) for name in names)
    return well_named and all(isinstance(version.get("subresources", {}), dict) for version in versions)


def _decoded(document: Traced, decoder: Decoder) -> Manifest:
    definition: Manifest = decoder.read(in_current_version(document.value), parse_type(f"apiextensions.v1.{_KIND}"))
    return definition


@lru_cache(maxsize=256)
def _checked(document: Traced) -> Manifest:
    decoder = Decoder()
    definition = _decoded(document, decoder)
    for cause in decoder.causes[:1]:
        message = f"`{cause.path[-1]}` must be {cause.expected or 'valid'}"
        raise ApplierError(error("bad-template", message, document.at(cause.path).location))
    for _, schema, path in decoder.structs:
        if "$ref" in schema:
            message = "it uses `$ref`, which no API server accepts"
            raise ApplierError(error("bad-template", message, document.at((*path, "$ref")).location))
    return definition
