"""The patch of an `action: patch` item, as it arrives after the role has written it on the command line."""

from __future__ import annotations

import json
import re
import shlex

from pytest_applier.inventory import ansible_yaml
from pytest_applier.render import go_yaml
from pytest_applier.sources.fetch import Document
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import ApplierError, Location, error
from pytest_applier.values.traced import Traced


def read_patch(document: Document, toolchain: Toolchain) -> Traced:
    if toolchain.role.patch_quoting == "text-in-double-quotes":
        help = "use single quotes in the patch, or a later release of the role"
        word = _one_word(document.text.rstrip(), '"', Location(document.name, 1), help)
        _require_json_if_braced(word, Location(document.name, 1))
        patches = go_yaml.read(word, document.name)
        patch = patches[0] if patches else Traced(None, Location(document.name, 1))
    else:
        patch = _through_single_quotes(ansible_yaml.load_text(document.text, document.name))
    if not isinstance(patch.value, dict | list):
        message = "a patch must be a mapping, or a list of operations"
        raise ApplierError(error("bad-template", message, patch.location or Location(document.name, 1)))
    return patch


def _require_json_if_braced(patch: str, location: Location) -> None:
    """The client takes whatever starts with a brace for JSON, and sends it unread."""
    try:
        if patch.lstrip().startswith("{"):
            json.loads(patch)
    except (ValueError, RecursionError):
        message = "this patch is not JSON once the role has put it between double quotes"
        help = "write the patch as YAML without braces, or use a later release of the role"
        raise ApplierError(error("rejected", message, location, help)) from None


def _through_single_quotes(node: Traced) -> Traced:
    if isinstance(node.value, dict):
        parts = {
            key if isinstance(key, str) else json.dumps(key, default=str).strip('"'): _through_single_quotes(member)
            for key, member in node.items()
        }
        sent = Traced.mapping(parts, node.location)
    elif isinstance(node.value, list):
        sent = Traced.sequence([_through_single_quotes(member) for member in node.members()], node.location)
    elif not isinstance(node.value, str | int | float | None):
        sent = node.becomes(str(node.value), "to_json")
    elif isinstance(node.value, str) and "'" in node.value:
        help = "write the text without apostrophes, or apply the whole object"
        arrived = _one_word(node.value, "'", node.location, help)
        finding = error(
            "value-changed", "the role quotes the patch with apostrophes, so these vanish", node.location, help
        )
        sent = node.becomes(arrived, "the role's command line", finding=finding)
    elif isinstance(node.value, str) and (always_set := re.search(r"\$\{?(HOME|PATH|PWD|USER)\b", node.value)):
        message = f"Ansible replaces `${always_set[1]}` in a patch with its value on the machine that runs the role"
        finding = error("value-changed", message, node.location, "apply the whole object instead")
        sent = node.becomes(node.value, finding=finding)
    else:
        return node
    sent.key_location = node.key_location
    return sent


def _one_word(text: str, quote: str, location: Location | None, help: str) -> str:
    try:
        (word,) = shlex.split(quote + text + quote)
    except ValueError:
        message = f"the role puts the patch between `{quote}` marks, and the one in it breaks the command"
        raise ApplierError(error("bad-item", message, location, help)) from None
    return word
