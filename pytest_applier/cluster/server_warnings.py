"""Turns the warnings of a server that accepted an object into findings on the user's lines."""

from __future__ import annotations

import re

from pytest_applier.cluster.backend import Manifest, Resource, Written
from pytest_applier.cluster.legacy import legacy_api
from pytest_applier.cluster.patches.strategic import path_in_patch
from pytest_applier.cluster.real.refusals import locate
from pytest_applier.cluster.schema.table import root_type
from pytest_applier.cluster.schema.values import dig
from pytest_applier.values.findings import Finding, warning
from pytest_applier.values.traced import Path, Traced
from pytest_applier.values.unknown import has_unknown

# A warning is only text. Most start with the field that they are about.
_FIELD = re.compile(r"\.?((?:spec|metadata|template|allowedTopologies)\b[^\s:]*)")
_ANNOTATION = re.compile(r'annotation "?([^\s"]+)')
_VOLUME = re.compile(r'volume "([^"]*)"')
_OLD_API = re.compile(r"\S+ \w+ is deprecated")
_SINCE_OPENSHIFT_3 = re.compile(r"deprecated|non-functional|node-role\.kubernetes\.io/control-plane")
_POD_SPECS = (("spec",), ("spec", "template", "spec"), ("spec", "jobTemplate", "spec", "template", "spec"))


def explain_warnings(
    name: str, document: Traced, resource: Resource, written: Written, before: Manifest | None, platform: str
) -> list[Finding]:
    """`name` is the object's label. `document` is what was sent: the object, or a patch."""
    sent, stored = document.value, written.object
    is_legacy = legacy_api(str(dig(sent, "apiVersion")), str(dig(sent, "kind"))) is not None
    findings: list[Finding] = []
    said = set()
    for text in written.warnings:
        field, remark = _subject(text, stored), text.rpartition(": ")[2]
        path = path_in_patch(field, stored, sent, root_type(resource)) if before else field
        if path == ("data",) and dig(sent, "stringData"):
            path = ("stringData",) if not dig(sent, "data") else ()
        node, is_written = document.at(path), dig(sent, *path) is not None
        if (
            has_unknown([text, node.value, dig(stored, *field)])  # the server saw something else in its place
            or (before and not is_written and dig(before, *field) == dig(stored, *field))  # not this write's doing
            or (is_legacy and _OLD_API.match(text))
            or (platform == "openshift-3" and _SINCE_OPENSHIFT_3.search(text))
            or (remark in said and not is_written)  # a default that was copied from the value at fault
        ):
            continue
        said.add(remark)
        place = node if path else document.get("kind") or document
        location = place.key_location if isinstance(place.value, dict | list) else None
        findings.append(warning("rejected", f"{name} is accepted with a warning: {text}", location or place.location))
    return findings


def _subject(text: str, body: Manifest) -> Path:
    if field := _FIELD.match(text):
        return locate(field[1], body)
    if annotation := _ANNOTATION.match(text):
        return "metadata", "annotations", annotation[1]
    if text.startswith("tls: "):
        return ("data",)
    if volume := _VOLUME.match(text):
        for spec in _POD_SPECS:
            volumes = dig(body, *spec, "volumes")
            for index, each in enumerate(volumes if isinstance(volumes, list) else ()):
                if dig(each, "name") == volume[1]:
                    return *spec, "volumes", index
    return ()
