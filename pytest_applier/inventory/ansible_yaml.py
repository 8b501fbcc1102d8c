"""Ansible's reading of a data file: as JSON if it is JSON, else as YAML 1.1 with `!unsafe` and `!vault`."""

from __future__ import annotations

import os

import yaml
from yaml.constructor import SafeConstructor
from yaml.resolver import Resolver

from pytest_applier import limits
from pytest_applier.inventory.ansible_json import read_json
from pytest_applier.inventory.marked_values import made_unsafe, vault_value
from pytest_applier.project import Project
from pytest_applier.values.findings import ApplierError, Finding, Location, error, unreadable, unverified
from pytest_applier.values.respelt_keys import pythons_key
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown
from pytest_applier.yaml_reader import Dialect, Origin, read_documents

VAULT_HEADER = "$ANSIBLE_VAULT"

_STANDARD = "tag:yaml.org,2002:"
_TEXT_TAGS = (_STANDARD + "str", _STANDARD + "python/unicode")
_TYPED_TAGS = {_STANDARD + name for name in ("null", "bool", "int", "float", "timestamp", "binary")}
_PLAIN_COLLECTION_TAGS = {"!"} | {_STANDARD + name for name in ("map", "seq", "python/dict")}
_CONSTRUCTOR = SafeConstructor()
# Python's own bound on the digits of an integer. Converting more takes quadratic time.
_LONGEST_NUMBER = 4300


def load_file(project: Project, path: str, asked_at: Location | None = None) -> Traced:
    """The file's one document, with the value None if it is empty. An encrypted file raises `not-verified`."""
    text = project.read_text(path, asked_at, "bad-item")
    if text.startswith(VAULT_HEADER):
        raise ApplierError(encrypted_file(project, path))
    return load_text(text, os.path.normpath(path), project.origin(path))


def load_text(text: str, file: str, origin: Origin | None = None) -> Traced:
    may_be_json = origin is None and text.lstrip()[:1] in ("{", "[")
    if may_be_json and (document := read_json(text, file)) is not None:
        return document
    documents = read_documents(text, file, DIALECT, origin)
    if len(documents) > 1:
        message = "invalid YAML: Ansible reads one document from a file, and this is a second"
        raise ApplierError(unreadable("bad-item", message, documents[1].location, "remove the `---` before it"))
    return documents[0] if documents else Traced(None, Location(file, 1, 1))


def encrypted_file(project: Project, path: str) -> Finding:
    message = f"`{project.show(path)}` is encrypted with Ansible Vault, so its variables are not known"
    return unverified(message, Location(os.path.normpath(path), 1), "give stand-in values with `--applier-var`")


def _scalar(text: str, tag: str | None, plain: bool, location: Location) -> Traced:
    if tag is None and not plain:
        return Traced(text, location)
    if tag is None or tag == "!":
        if text.isdigit() and text.isascii() and text[0] != "0" and len(text) <= _LONGEST_NUMBER:
            return Traced(int(text), location, spelling=text)
        for implicit_tag, pattern in Resolver.yaml_implicit_resolvers.get(text[:1], ()):
            if pattern.match(text):
                return _typed(text, implicit_tag, location)
        return Traced(text, location)
    if tag == "!unsafe":
        return Traced(text, location, unsafe=True)
    if tag in ("!vault", "!vault-encrypted"):
        return vault_value(location)
    if tag in _TEXT_TAGS:
        return Traced(text, location)
    if tag not in _TYPED_TAGS:
        raise _unknown_tag(location)
    return _typed(text, tag, location)


def _typed(text: str, tag: str, location: Location) -> Traced:
    kind = tag.removeprefix(_STANDARD)
    if tag not in _TYPED_TAGS:
        raise ApplierError(
            unreadable("bad-item", f"invalid YAML: a bare `{text}` is not a value", location, "quote it")
        )
    if kind in ("int", "float") and len(text) > _LONGEST_NUMBER:
        message = f"this number is longer than the limit of {_LONGEST_NUMBER:,} digits"
        raise ApplierError(limits.refusal_to_read("bad-item", message, location, "quote it"))
    try:
        value = SafeConstructor.yaml_constructors[tag](_CONSTRUCTOR, yaml.ScalarNode(tag, text))
    except (ValueError, LookupError, AttributeError, OverflowError, yaml.YAMLError):
        message = f"invalid YAML: this is read as `!!{kind}`, and is not a valid one"
        raise ApplierError(error("bad-item", message, location, "quote it")) from None
    return Traced(value, location, spelling=text)


def _tagged(node: Traced, tag: str) -> Traced:
    if tag == "!unsafe":
        return made_unsafe(node)
    if tag in _PLAIN_COLLECTION_TAGS:
        return node
    if tag.removeprefix(_STANDARD) in ("set", "omap", "pairs"):
        message = f"the YAML tag `{tag.replace(_STANDARD, '!!')}` is not modelled"
        return unknown(unverified(message, node.location, "write a plain list or mapping"))
    raise _unknown_tag(node.location)


def _unknown_tag(location: Location | None) -> ApplierError:
    # Not by name: it is often a password that starts with `!`.
    message = "invalid YAML: Ansible cannot read the tag of this value"
    return ApplierError(unreadable("bad-item", message, location, "quote a value that starts with `!`"))


DIALECT = Dialect(_scalar, pythons_key, _tagged, "bad-item")
