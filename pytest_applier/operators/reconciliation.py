"""An operator as targets: one for each resource that it is checked with."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from pytest_applier.cluster.custom.definitions import find_definition
from pytest_applier.cluster.schema.structural import PRESERVE
from pytest_applier.cluster.schema.values import dig
from pytest_applier.inventory.config import read_config
from pytest_applier.operators.environment import read_environment, read_pod_labels
from pytest_applier.operators.image import HOME, Image, read_image
from pytest_applier.operators.samples import find_samples, schema_of, smallest_resource
from pytest_applier.operators.watches import Action, Watch, read_watches
from pytest_applier.playbook.plays import Playbook, Visit, play_of_role
from pytest_applier.playbook.targets import Request, Target, reader_for
from pytest_applier.records import NamedTuple
from pytest_applier.render.manifests import read_manifests
from pytest_applier.values.findings import ApplierError, Finding, Location, Reason, error
from pytest_applier.values.traced import Traced

HOST = "localhost"


class Reconciliation(NamedTuple):
    watch: Watch
    resource: Traced
    # `Kind/name`, which stands for the host in ids.
    label: str
    schema: Traced | None
    # None where the project does not say.
    environment: Mapping[str, Traced] | None
    finalizer: Target | None
    # Whether the resource is of our making, so that a fault in it is not the author's.
    invented: bool = False
    # Those of the operator's own Pod.
    pod_labels: Mapping[str, str] = {}
    # What earlier reconciliations are taken to have left.
    status: Mapping[str, Any] | None = None
    image: Image = Image()
    # Whether `--applier-input` has changed the resource, so that a refusal is about that input.
    is_amended: bool = False

    @property
    def may_lack_any_field(self) -> bool:
        """With no sample, and a definition that does not list the fields, nothing says what a real spec holds."""
        spec = dig(self.schema.value, "properties", "spec") if self.schema else None
        return self.invented and (not dig(spec, "properties") or dig(spec, PRESERVE) is True)


def load_operator(request: Request, path: str, resources: Sequence[str] = ()) -> list[tuple[Target, Reconciliation]]:
    """`resources` are files that take the place of the samples. Raises ApplierError if the operator cannot start."""
    return list(_Operator(request, path).reconciliations(resources))


class _Operator:
    def __init__(self, request: Request, path: str) -> None:
        self._project = project = request.project
        self._root = os.path.dirname(path)
        project.mounts = {HOME: self._root}
        self._image = read_image(project, self._root)
        self._environment = cache(lambda namespace: read_environment(project, self._root, self._image, namespace))
        self._pod_labels = read_pod_labels(project, self._root)
        at_start = self._environment("default") or {"HOME": Traced(HOME)}
        self._watches = read_watches(project, path, at_start)
        config = read_config(project, self._root, self._root)
        self._library = request._replace(roles_path=(*request.roles_path, *self._role_folders(at_start))).library(
            config, self._root
        )
        self._site = request.site(None, self._root, config)
        self._site.hosts.add_host(HOST, "ungrouped", Location(path), {"ansible_connection": Traced("local")})

    def reconciliations(self, files: Sequence[str]) -> Iterator[tuple[Target, Reconciliation]]:
        given = self._given(files)
        labels: Counter[str] = Counter()
        for watch in self._watches:
            target = self._target(watch.action)._replace(findings=watch.warnings)
            finalizer = watch.finalizer and self._target(watch.finalizer)
            own = [one for one in given if _is_watched(one, watch)]
            if files and not own:
                continue
            definition = find_definition(
                self._project, self._project.root_of(self._root) or self._root, watch.group, watch.kind
            )
            schema = schema_of(definition, watch.version)
            # A project is full of Secrets and ConfigMaps that are not meant as samples.
            samples = own or (find_samples(self._project, self._root, watch) if "." in watch.group else [])
            for resource in samples or [smallest_resource(watch, schema)]:
                metadata = resource.at(["metadata"]).value
                label = f"{watch.kind}/{metadata.get('name') or metadata.get('generateName')}"
                labels[label] += 1
                label += f"#{labels[label]}" if labels[label] > 1 else ""
                environment = self._environment(str(metadata.get("namespace") or "default"))
                origin = self._project.show(resource.location.file) if samples and resource.location else None
                notes = [f"{label}: {origin or 'the smallest valid resource, since there is no sample'}"]
                reconciliation = Reconciliation(
                    watch,
                    resource,
                    label,
                    schema,
                    environment,
                    finalizer,
                    not samples,
                    self._pod_labels,
                    image=self._image,
                )
                yield target._replace(notes=notes), reconciliation

    def _given(self, files: Sequence[str]) -> list[Traced]:
        resources = [one for file in files for one in read_manifests(self._project.read_text(file), file)]
        for resource in resources:
            if not isinstance(resource.value.get("metadata"), dict):
                raise ApplierError(error("bad-item", "this resource has no `metadata`", resource.location))
        if files and not any(_is_watched(one, watch) for one in resources for watch in self._watches):
            kinds = ", ".join(f"`{watch.kind}` of `{watch.api_version}`" for watch in self._watches)
            place = resources[0].location if resources else Location(files[0])
            raise ApplierError(
                error("bad-item", "the operator does not watch this resource", place, f"it watches {kinds}")
            )
        return resources

    def _target(self, action: Action) -> Target:
        library = self._library
        if action.playbook:
            path = self._in_project(action.playbook.value)
            if not os.path.isfile(path):
                raise _missing(f"the playbook `{action.playbook.value}` does not exist", action.playbook)
            book = Playbook(reader_for(self._site), library, path)
            unread = tuple(book.unread)
            return Target(
                self._site, library, os.path.dirname(path), list(map(Visit, book.plays)), [], [], unread, None, path
            )
        assert action.role
        typed = action.role.value
        role = action.role.becomes(self._in_project(typed)) if os.path.isabs(typed) else action.role
        library.playbook_dir = self._root
        try:
            library.role(role)
        except ApplierError as failure:
            # One of a collection is installed as the image is built.
            if failure.finding.severity == "unverified" and typed.count(".") != 2:
                raise _missing(f"the role `{typed}` does not exist", action.role) from None
        return Target(self._site, library, self._root, [Visit(play_of_role(role, HOST, self._root))], [], [])

    def _role_folders(self, environment: Mapping[str, Traced]) -> list[str]:
        """The runner looks in each folder of the variable, and in its `roles`."""
        typed = environment["ANSIBLE_ROLES_PATH"].value.split(":") if "ANSIBLE_ROLES_PATH" in environment else []
        return [self._in_project(os.path.join(folder, inner)) for folder in typed for inner in ("", "roles")]

    def _in_project(self, path: str) -> str:
        usual = os.path.normpath(os.path.join(self._root, self._project.located(path)))
        copied = filter(self._project.contains, self._image.originals_of(os.path.normpath(os.path.join(HOME, path))))
        return next(filter(os.path.exists, (usual, *copied)), usual)


def _is_watched(resource: Traced, watch: Watch) -> bool:
    return (resource.value["apiVersion"], resource.value["kind"]) == (watch.api_version, watch.kind)


def _missing(what: str, typed: Traced) -> ApplierError:
    finding: Finding = error("bad-source", f"{what}, so the operator does not start", typed.location)
    return ApplierError(finding._replace(reason=Reason.MISSING_FILE))
