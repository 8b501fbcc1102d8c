"""Reads manifests, and makes a cluster hold them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from pytest_applier.cluster.applying import as_document, metadata_text, refused, title
from pytest_applier.cluster.backend import Backend, Refusal
from pytest_applier.cluster.models import is_model
from pytest_applier.project import Project
from pytest_applier.render.manifests import flatten, read_manifests
from pytest_applier.sources import files
from pytest_applier.sources.client_text import read_for_client
from pytest_applier.sources.fetch import Fetcher, is_url
from pytest_applier.values.findings import ApplierError, error
from pytest_applier.values.traced import Traced

_FIRST = {"CustomResourceDefinition": 0, "Namespace": 1, "Project": 1, "ProjectRequest": 1}


def read(source: Any) -> list[Traced]:
    """A file, a folder or a URL; or one object, or several."""
    if isinstance(source, str | os.PathLike):
        # A test may read what it likes: the bounds of a project are for inventories.
        project = Project([os.path.abspath(os.sep)], os.getcwd())
        return read_location(os.fspath(source), project, Fetcher(project))
    several = isinstance(source, Iterable) and not isinstance(source, Mapping) and not is_model(source)
    return flatten(map(as_document, source if several else [source]))


def read_location(location: str, project: Project, fetcher: Fetcher) -> list[Traced]:
    if is_url(location):
        document = fetcher.get(location)
        return read_manifests(document.text, document.name)
    path = os.path.abspath(location)
    if not os.path.exists(path):
        raise ApplierError(files.missing(project, path, None))
    paths = list(files.manifests_in(project, path, True, None)) if os.path.isdir(path) else [path]
    if not paths:
        raise ApplierError(error("bad-source", f"`{project.show(path)}` has no `.json`, `.yaml` or `.yml` file"))
    return [document for each in paths for document in read_manifests(read_for_client(project, each, None), each)]


def seed(backend: Backend, documents: list[Traced], default_namespace: str) -> None:
    for document in sorted(documents, key=lambda each: _FIRST.get(each.value["kind"], 2)):
        body = document.value
        is_template = body["kind"] == "Template" and body["apiVersion"] in ("template.openshift.io/v1", "v1")
        try:
            backend.seed(body, metadata_text(body, "namespace") or ("openshift" if is_template else default_namespace))
        except Refusal as refusal:
            raise refused(f"cannot seed {title(body)}", refusal, document) from None
