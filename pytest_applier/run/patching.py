"""The patch of an `action: patch` item, as it arrives after the role has written it on the command line."""

from __future__ import annotations

import json
import shlex

from pytest_applier.findings import ApplierError, Location, error
from pytest_applier.inventory import ansible_yaml
from pytest_applier.render import go_yaml
from pytest_applier.sources.fetch import Document
from pytest_applier.toolchain import Toolchain
from pytest_applier.traced import Traced


def read_patch(document: Document, toolchain: Toolchain) -> Traced:
    if toolchain.role.patch_quoting == "text-in-double-quotes":
        help = "use single quotes in the patch, or a later release of the role"
        patches = go_yaml.read(_one_word(document.text.rstrip(), '"', Location(document.name, 1), help), document.name)
        patch = patches[0] if patches else Traced(None, Location(document.name, 1))
    else:
        patch = _through_single_quotes(ansible_yaml.load_text(document.text, document.name))
    if not isinstance(patch.value, dict | list):
        message = "a patch must be a mapping, or a list of operations"
        raise ApplierError(error("bad-template", message, patch.location or Location(document.name, 1)))
    return patch


def _through_single_quotes(node: Traced) -> Traced:
    if isinstance(node.value, dict):
        parts = {
            key if isinstance(key, str) else json.dumps(key, default=str).strip('"'): _through_single_quotes(member)
            for key, member in node.items()
        }
        rebuilt = Traced.mapping(parts, node.location)
    elif isinstance(node.value, list):
        rebuilt = Traced.sequence([_through_single_quotes(member) for member in node.members()], node.location)
    elif not isinstance(node.value, str | int | float | None):
        rebuilt = node.becomes(str(node.value), "to_json")
    elif isinstance(node.value, str) and "'" in node.value:
        help = "write the text without apostrophes, or apply the whole object"
        arrived = _one_word(node.value, "'", node.location, help)
        finding = error(
            "value-changed", "the role quotes the patch with apostrophes, so these vanish", node.location, help
        )
        rebuilt = node.becomes(arrived, "the role's command line", finding=finding)
    else:
        return node
    rebuilt.key_location = node.key_location
    return rebuilt


def _one_word(text: str, quote: str, location: Location | None, help: str) -> str:
    try:
        (word,) = shlex.split(quote + text + quote)
    except ValueError:
        message = f"the role puts the patch between `{quote}` marks, and the one in it breaks the command"
        raise ApplierError(error("bad-item", message, location, help)) from None
    return word
