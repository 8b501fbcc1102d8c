"""How OpenShift names images: image streams, their tags, and pull specifications."""

from __future__ import annotations

import re

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.rules.checks import Check, dns_subdomain, holds, required, rule, text
from pytest_applier.cluster.rules.cursor import At

_STREAM_NAME = "[a-z0-9]+(?:[._-][a-z0-9]+)*"
_HOST_LABEL = "[a-zA-Z0-9]+(?:-+[a-zA-Z0-9]+)*"
_COMPONENT = "[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_PULL_SPECIFICATION = (
    rf"(?:{_HOST_LABEL}(?:\.{_HOST_LABEL})*(?::[0-9]+)?/)?{_COMPONENT}(?:/{_COMPONENT})*"
    r"(?::\w[\w.-]{0,127})?"
    r"(?:@[A-Za-z][A-Za-z0-9]*(?:[-_+.][A-Za-z][A-Za-z0-9]*)*:[0-9a-fA-F]{32,})?"
)


def _stream_name(name: str) -> list[str]:
    return [] if re.fullmatch(_STREAM_NAME, name) else [f'must match "{_STREAM_NAME}"']


def stream_tag_name(name: str) -> list[str]:
    stream, colon, _ = name.partition(":")
    if not colon:
        return ["must be in the form of <name>:<tag>"]
    return [f"the image stream's name {fault}" for fault in _stream_name(stream)]


def as_stream_tag(reference: Manifest) -> None:
    """The server turns a reference to a whole stream into one to its `latest` tag."""
    reference.update(kind="ImageStreamTag", name=f"{reference.get('name', '')}:latest")


_BY_KIND = {
    "ImageStreamTag": rule(name=required(text(stream_tag_name)), namespace=dns_subdomain),
    "ImageStreamImage": rule(name=required(), namespace=dns_subdomain),
    "DockerImage": rule(
        name=required(
            holds(lambda name: re.fullmatch(_PULL_SPECIFICATION, name, re.ASCII), "not a valid pull specification")
        ),
        namespace=lambda at: at.invalid("not valid when used with a 'DockerImage'"),
    ),
}


def image_reference(*kinds: str) -> Check:
    def run(at: At) -> None:
        kind = at["kind"]
        if not kind:
            kind.required()
        elif kind.value in kinds:
            _BY_KIND[kind.value](at)
        else:
            kind.unsupported(kinds)

    return run


RULES = {"openshift.image.v1.ImageStream": rule(metadata=rule(name=text(_stream_name)))}
