"""Saves the cluster objects that a run read, so that it can be replayed on the fake. docs/ci.md gives the format."""

from __future__ import annotations

import base64
import os
from contextlib import suppress
from typing import Any

from pytest_applier.cluster.backend import (
    DEFAULT_WRITE,
    Backend,
    Manifest,
    PatchType,
    Refusal,
    Resource,
    WriteOptions,
    Written,
    group_of,
)
from pytest_applier.cluster.custom.extensions import Extensions
from pytest_applier.cluster.sending import without_server_fields
from pytest_applier.project import Project
from pytest_applier.render.manifests import read_manifests, wrong_type
from pytest_applier.report.manifests import to_yaml, write_inside
from pytest_applier.sources.stubs import with_secrets_stubbed
from pytest_applier.values.traced import Traced

_FILE = "cluster.yml"
_HEADING = "# pytest-applier recording, format 1: objects that a run read. The values of Secrets are stubs.\n"
_STUB = base64.b64encode(b"stubbed").decode()
Key = tuple[str, str, str, str]


def read_recording(project: Project, directory: str) -> list[Traced]:
    path = os.path.join(directory, _FILE)
    objects = read_manifests(project.read_text(path), path) if os.path.exists(path) else []
    for one in objects:
        if not isinstance(one.value.get("metadata"), dict):
            help = "delete the recording, and record again with `--applier-record=DIR`"
            raise wrong_type(one.at(["metadata"]), "`metadata` of a recorded object", "a mapping", help)
    return objects


class Recorder:
    """A backend that notes each object which was there before the run touched it."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.authoritative = backend.authoritative
        self._read: dict[Key, Manifest] = {}
        self._ours: set[Key] = set()
        self._defined: set[Resource] = set()

    def save(self, directory: str) -> None:
        """Adds to what is there, since several inventories may share a recording."""
        earlier = read_recording(Project([directory], directory), directory)
        objects = {_key(one.value): one.value for one in earlier} | self._read
        texts = (
            with_secrets_stubbed(to_yaml([objects[key]])) if key[1] == "Template" else to_yaml([objects[key]])
            for key in sorted(objects)
        )
        write_inside(directory, _FILE, _HEADING + "".join(filter(None, texts)))

    @property
    def extensions(self) -> Extensions:
        return self._backend.extensions

    def extend(self, extensions: Extensions) -> None:
        self._backend.extend(extensions)

    def resources(self) -> list[Resource]:
        return self._backend.resources()

    def resource(self, api_version: str, kind: str) -> Resource | None:
        resource = self._backend.resource(api_version, kind)
        if resource:
            self._note_definition(resource)
        return resource

    def adopt_kind(self, api_version: str, kind: str, namespaced: bool) -> Resource:
        return self._backend.adopt_kind(api_version, kind, namespaced)

    def get(self, resource: Resource, name: str, namespace: str) -> Manifest:
        return self._note(resource, self._backend.get(resource, name, namespace))

    def select(self, resource: Resource, namespace: str | None, labels: str = "", fields: str = "") -> list[Manifest]:
        return [self._note(resource, one) for one in self._backend.select(resource, namespace, labels, fields)]

    def create(
        self, resource: Resource, body: Manifest, namespace: str, options: WriteOptions = DEFAULT_WRITE
    ) -> Written:
        written = self._backend.create(resource, body, namespace, options)
        self._ours.add(_key(written.object))
        if resource.kind in ("Project", "ProjectRequest"):
            self._ours.add(("", "Namespace", "", written.object["metadata"]["name"]))
        return written

    def replace(
        self, resource: Resource, name: str, body: Manifest, namespace: str, options: WriteOptions = DEFAULT_WRITE
    ) -> Written:
        return self._backend.replace(resource, name, body, namespace, options)

    def patch(
        self,
        resource: Resource,
        name: str,
        patch: Any,
        patch_type: PatchType,
        namespace: str,
        options: WriteOptions = DEFAULT_WRITE,
    ) -> Written:
        return self._backend.patch(resource, name, patch, patch_type, namespace, options)

    def delete(self, resource: Resource, name: str, namespace: str, dry_run: bool = False) -> Manifest:
        return self._backend.delete(resource, name, namespace, dry_run)

    def seed(self, body: Manifest, namespace: str = "default") -> None:
        self._ours.add(_key(body))
        self._backend.seed(body, namespace)

    def _note(self, resource: Resource, held: Manifest) -> Manifest:
        named = {"apiVersion": resource.api_version, "kind": resource.kind, **held}
        if _key(named) not in self._ours and _key(named) not in self._read:
            self._read[_key(named)] = _for_the_record(named)
            self._note_definition(resource)
        return held

    def _note_definition(self, resource: Resource) -> None:
        if not (resource.custom and resource.has_schema) or resource in self._defined:
            return
        self._defined.add(resource)
        definitions = self._backend.resource("apiextensions.k8s.io/v1", "CustomResourceDefinition")
        with suppress(Refusal):
            if definitions:
                self.get(definitions, f"{resource.plural}.{resource.group}", "")


def _key(body: Manifest) -> Key:
    metadata = body["metadata"] if isinstance(body.get("metadata"), dict) else {}
    group = group_of(body.get("apiVersion"))
    return group, str(body.get("kind")), str(metadata.get("namespace") or ""), str(metadata.get("name"))


def _for_the_record(held: Manifest) -> Manifest:
    saved = without_server_fields(held)
    # Annotations can hold a copy of the whole object, or a token.
    annotations = saved["metadata"].pop("annotations", None) or {}
    kept = {
        key: value
        for key, value in annotations.items()
        if not key.endswith(("last-applied-configuration", "token-secret.value"))
    }
    if kept:
        saved["metadata"]["annotations"] = kept
    if saved["kind"] == "Secret":
        keys = [*(saved.get("data") or ()), *(saved.pop("stringData", None) or ())]
        saved["data"] = {key: _stub(key) for key in keys}
    return saved


def _stub(key: str) -> str:
    # The server wants JSON under these keys.
    return base64.b64encode(b"{}").decode() if key in (".dockercfg", ".dockerconfigjson") else _STUB
