"""Replaces the values of Secrets in a manifest's text, keeping its line numbers and what a check would say of it."""

from __future__ import annotations

import base64
import json
import re
from collections import Counter
from collections.abc import Iterator

import yaml

_MENTIONS_SECRET = r"""kind["']?\s*:\s*["']?Secret(?:List)?\b"""
_PARAMETER = r"\$\{\{?(\w+)\}\}?"
_JINJA = r"\{\{(?:(?!\{\{).)*?\}\}|\{%(?:(?!\{%).)*?%\}|\{#(?:(?!\{#).)*?#\}"
_PLACEHOLDER = rf"(?s:{_PARAMETER}|{_JINJA})"
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def with_secrets_stubbed(text: str) -> str | None:
    """The text is a manifest, a Template or Jinja for either. None if it has a Secret whose values cannot be found."""
    if not re.search(_MENTIONS_SECRET, text):
        return text
    try:
        # The pure loader, because its marks count characters and deep nesting cannot crash it.
        documents = list(yaml.compose_all(_as_plain_yaml(text), yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError):
        return None
    mappings = [node for node in _walk(documents) if isinstance(node, yaml.MappingNode)]
    values = dict(value for secret in _secrets(mappings) for value in _secret_values(secret))
    values.update(dict.fromkeys(_secret_defaults(mappings, [_source(text, node) for node in values], text), True))
    pieces, done = [], 0
    for node in sorted(values, key=lambda node: node.start_mark.index):
        pieces += [text[done : node.start_mark.index], _stub(node, _source(text, node), encoded=values[node])]
        done = node.end_mark.index
    return "".join([*pieces, text[done:]])


def _as_plain_yaml(text: str) -> str:
    """With every character in its place, but expressions as words and statements as blanks."""

    def blank(match: re.Match[str]) -> str:
        return re.sub(r"[^\n]", " " if match[0].startswith(("{%", "{#")) else "x", match[0])

    return re.sub(_PLACEHOLDER, blank, text).replace("\t", " ")


def _source(text: str, node: yaml.Node) -> str:
    return text[node.start_mark.index : node.end_mark.index]


def _walk(roots: list[yaml.Node]) -> Iterator[yaml.Node]:
    seen: set[yaml.Node] = set()
    pending = list(roots)
    while pending:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            yield node
            if isinstance(node, yaml.MappingNode):
                pending += [member for _, member in node.value]
            elif isinstance(node, yaml.SequenceNode):
                pending += node.value


def _members(mapping: yaml.Node, *names: str) -> list[yaml.Node]:
    """Every one, since both branches of a Jinja `if` are there. Merge keys are followed one level."""
    if not isinstance(mapping, yaml.MappingNode):
        return []
    merged = [member for key, member in mapping.value if key.value == "<<"]
    merged += [item for member in merged if isinstance(member, yaml.SequenceNode) for item in member.value]
    owners = [mapping, *(member for member in merged if isinstance(member, yaml.MappingNode))]
    return [member for owner in owners for key, member in owner.value if key.value in names]


def _secrets(mappings: list[yaml.MappingNode]) -> Iterator[yaml.Node]:
    for mapping in mappings:
        kinds = [kind.value for kind in _members(mapping, "kind")]
        if "Secret" in kinds:
            yield mapping
        elif "SecretList" in kinds:
            lists = (items for items in _members(mapping, "items") if isinstance(items, yaml.SequenceNode))
            yield from (item for items in lists for item in items.value)


def _secret_values(secret: yaml.Node) -> Iterator[tuple[yaml.ScalarNode, bool]]:
    """Each with whether it should be base64."""
    annotations = [found for metadata in _members(secret, "metadata") for found in _members(metadata, "annotations")]
    last_applied = [found for mapping in annotations for found in _members(mapping, _LAST_APPLIED)]
    for roots, encoded in ((_members(secret, "data"), True), (_members(secret, "stringData") + last_applied, False)):
        yield from ((node, encoded) for node in _walk(roots) if isinstance(node, yaml.ScalarNode))


def _secret_defaults(mappings: list[yaml.MappingNode], secret_texts: list[str], text: str) -> Iterator[yaml.ScalarNode]:
    """The defaults of Template parameters that go into Secrets' values and nowhere else."""
    everywhere = Counter(re.findall(_PARAMETER, text))
    in_secrets = Counter(re.findall(_PARAMETER, " ".join(secret_texts)))
    for mapping in mappings:
        lists = (found for found in _members(mapping, "parameters") if isinstance(found, yaml.SequenceNode))
        for parameter in (parameter for found in lists for parameter in found.value):
            names = [name.value for name in _members(parameter, "name") if isinstance(name, yaml.ScalarNode)]
            if any(0 < in_secrets[name] == everywhere[name] for name in names):
                yield from (value for value in _members(parameter, "value") if isinstance(value, yaml.ScalarNode))


def _stub(node: yaml.ScalarNode, source: str, encoded: bool) -> str:
    if not node.value or node.tag.endswith((":null", ":bool")):
        return source
    match = re.match(r"(?s)((?:[&!]\S*\s+)*)(.*)", source)
    assert match  # both parts may be empty
    anchor_and_tag, scalar = match.groups()
    if re.search(_PLACEHOLDER, scalar):
        return anchor_and_tag + _words_masked(scalar, is_block=node.style in ("|", ">"))
    written = scalar.rstrip()
    # A number stays one, since the server refuses it.
    stub = "0" if node.tag.endswith((":int", ":float")) else json.dumps(_stand_in(node.value, encoded))
    return anchor_and_tag + stub + "\n" * written.count("\n") + scalar[len(written) :]


def _words_masked(scalar: str, is_block: bool) -> str:
    """Placeholders, escapes and punctuation stay, so that parameters are still used and JSON is still JSON."""
    header = scalar.partition("\n")[0] if is_block else ""
    pattern = rf"(?:{_PLACEHOLDER}|\\(?:u\w{{4}}|x\w\w|.))|(?P<word>\w+)"
    return header + re.sub(pattern, lambda match: "xxxx" if match["word"] else match[0], scalar[len(header) :])


def _stand_in(value: str, encoded: bool) -> str:
    """As valid as the value was: the server checks base64, and that a registry's configuration is JSON."""
    if encoded:
        try:
            decoded = base64.b64decode(re.sub(r"[\r\n]", "", value), validate=True)
        except ValueError:
            return _stand_in(value, encoded=False)
        return base64.b64encode(_stand_in(decoded.decode("utf-8", "replace"), encoded=False).encode()).decode()
    try:
        return "{}" if isinstance(json.loads(value), dict) else "***"
    except (ValueError, RecursionError):
        return "***"
