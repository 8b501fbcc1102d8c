"""Fixes that leave each placeholder to the engine that it is meant for."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pytest_applier.fixes.edits import Edit
from pytest_applier.fixes.fix import Fix, Spot
from pytest_applier.fixes.scalars import read_scalar
from pytest_applier.templating.diagnostics import GO_ACTION

_RAW_TAG = r"\{%[-+]?\s*(?:end)?raw\s*[-+]?%\}"
# From left to right, so that what is hidden already, or lies inside another tag, is passed over.
_TAG = re.compile(
    r"""(?s)\{%[-+]?\s*raw\s*[-+]?%\}.*?endraw\s*[-+]?%\}|(?<!\$)\{#.*?#\}|\{%.*?%\}"""
    r"""|\$?\{\{(?:'[^'\n]*'|"[^"\n]*"|.)*?\}\}|\$\{#\w+(?:\[[@*]\])?\}"""
)
_PARAMETER = re.compile(r"\$\{\{(\w+)\}\}")
# `{{ toYaml .Values }}` is Jinja too, and `{{ end }}` may be, so they wait for a finding of their own.
_ONLY_GO = re.compile(r"\{\{-?\s*(?:\(*\s*[.$]|(?:if|range|with)\s)|[^'\"]*\$")
# A chart that was copied into a template wants its values filled in, not hidden.
_OF_A_CHART = re.compile(r"\.(?:Values|Release|Chart|Capabilities)\b")
_HIDE = "hide the placeholder from Jinja"


def text_parameter(spot: Spot) -> Iterator[Fix]:
    name = re.escape(spot.wanted)
    found = re.finditer(rf"\$\{{\{{ *{name} *\}}\}}", spot.typed)
    if edits := [spot.edit(*match.span(), f"${{{spot.wanted}}}") for match in found]:
        yield spot.fix(edits, "write the parameter as `${NAME}`, which gives text")


def typed_parameter(spot: Spot) -> Iterator[Fix]:
    name, typed = re.escape(spot.wanted), f"${{{{{spot.wanted}}}}}"
    match = re.fullmatch(rf"""(["']?)(\$\{{{name}\}}|\$\{{\{{ *{name} *\}}\}})\1""", spot.typed)
    if match:
        through_jinja = f"{{{{ '{typed}' }}}}"
        for written in (through_jinja, typed) if spot.place.file.endswith(".j2") else (typed,):
            yield spot.fix(
                [spot.edit(*match.span(2), written)], "write the parameter as `${{NAME}}`, which keeps its type"
            )


def malformed_parameter(spot: Spot) -> Iterator[Fix]:
    if re.fullmatch(rf"\$[{{(]? *{re.escape(spot.wanted)} *[}})]?", spot.typed):
        yield spot.rewritten(f"${{{spot.wanted}}}", "write the parameter as `${NAME}`")


def hide_from_jinja(spot: Spot) -> Iterator[Fix]:
    """Jinja stops at the first, so the others of the file are hidden with it."""
    scalar = read_scalar(spot.typed)
    if scalar and not spot.typed.startswith(("{{", "{#")):
        yield from _in_variable(spot)
        return
    content = spot.text.content
    tags = list(_TAG.finditer(content))
    own = next((tag for tag in tags if tag.start() <= spot.start < tag.end()), None)
    if own is None or _OF_A_CHART.search(own[0]) or "\n" in own[0]:
        return
    declared = set(re.findall(r"""\bname["']?: *["']?(\w+)""", content))
    foreign = [tag for tag in tags if tag is own or _is_surely_foreign(tag[0], declared)]
    yield spot.fix([_hidden(tag, content) for tag in foreign], _HIDE)
    if len(foreign) > 1:
        yield spot.fix([_hidden(own, content)], _HIDE)


def _is_surely_foreign(tag: str, declared: set[str]) -> bool:
    if parameter := _PARAMETER.fullmatch(tag):
        return parameter[1] in declared
    return "\n" not in tag and bool(tag.startswith("${#") or _ONLY_GO.match(tag)) and _is_foreign(tag)


def _is_foreign(tag: str) -> bool:
    is_go = re.match(GO_ACTION, tag) and not _OF_A_CHART.search(tag)
    return bool(is_go or tag.startswith("${#") or _PARAMETER.fullmatch(tag))


def _hidden(tag: re.Match[str], content: str) -> Edit:
    # Jinja would remove a line break after `{% endraw %}`.
    ends_line = content[tag.end() : tag.end() + 1] in ("\r", "\n", "")
    if not ends_line and not tag[0].startswith("$"):
        return Edit(*tag.span(), f"{{% raw %}}{tag[0]}{{% endraw %}}")
    if "'" not in tag[0] and "\\" not in tag[0]:
        return Edit(*tag.span(), f"{{{{ '{tag[0]}' }}}}")
    return Edit(*tag.span(), tag[0].replace("{{", "{{ '{{' }}", 1))


def _in_variable(spot: Spot) -> Iterator[Fix]:
    """A value may be evaluated more than once, so only `!unsafe` holds. It would hide real Jinja too."""
    bare = re.sub(_RAW_TAG, "", spot.typed)
    tags = _TAG.findall(bare)
    if tags and all(map(_is_foreign, tags)):
        raw_tags = [spot.edit(*tag.span(), "") for tag in re.finditer(_RAW_TAG, spot.typed)]
        yield spot.fix([spot.edit(0, 0, "!unsafe "), *raw_tags], "tag the value `!unsafe`")


def hide_from_helm(spot: Spot) -> Iterator[Fix]:
    start, end = spot.text.line_around(spot.start)
    found = re.compile(rf'(?<!\{{\{{ ["`]){re.escape(spot.wanted)}').finditer(spot.text.content, start, end)
    if edits := [Edit(*match.span(), f'{{{{ "{spot.wanted}" }}}}') for match in found]:
        yield spot.fix(edits, "hide the placeholder from Helm")
