"""A `${NAME}` that is still in an object when it ships. The field decides whether anything will ever fill it in."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from enum import Enum

from pytest_applier.records import NamedTuple
from pytest_applier.values.contents import mentions
from pytest_applier.values.findings import Finding, Location, Severity
from pytest_applier.values.near_misses import NearMisses
from pytest_applier.values.traced import Path, Traced

_PLACEHOLDER = re.compile(r"\$\{\{([A-Za-z_]\w*)\}\}|\$\{([A-Za-z_]\w*)\}")
_MALFORMED = re.compile(r"\$\{ *(\w+) *\}?|\$\((\w+)\)|\$(\w+)\}?|\{(\w+)\}")
_SCRIPTS = frozenset({"command", "args", "script", "dockerfile", "jenkinsfile", "description", "message"})
_FREE_TEXTS = frozenset({"data", "stringData", "binaryData", "annotations"})
_LITERALS = re.compile(
    r"image|name|namespace|hosts?|hostname|\w+Names?|serviceAccount|uri|ref|contextDir|dockerfilePath|dockerImageRepository"
    r"|mountPath|subPath|key|schedule|replicas|\w*[pP]ort|cpu|memory|storage"
)
_ALWAYS_SET = ("HOME", "HOSTNAME", "PATH", "PWD", "USER")
_LABELS = frozenset({"labels", "matchLabels", "selector", "nodeSelector"})


class Leftover(Enum):
    MISSPELT = "it nearly matches the parameter `wanted`"
    MALFORMED = "it has to be written `${NAME}`, for the parameter `wanted`"
    UNDECLARED = "nothing fills it in"


class _Use(Enum):
    LITERAL = "nothing expands it"
    ENVIRONMENT = "the program may expand it"
    SCRIPT = "a shell or another program is likely to expand it"
    OTHER = "not known"


class Declared(NamedTuple):
    """The parameters of the Template that made an object."""

    names: Collection[str]
    used: Collection[str]
    near_misses: NearMisses
    given: Collection[str]


def leftovers(document: Traced, declared: Declared | None = None) -> Iterator[Finding]:
    if not mentions(document.value, "$" if declared else "${"):
        return
    if not isinstance(document.value, dict) or document.value.get("kind") == "Template":
        return
    for path, leaf in document.leaves():
        if not isinstance(leaf.value, str) or "$" not in leaf.value:
            continue
        use = _use_of(document, path, leaf.value)
        for match in _PLACEHOLDER.finditer(leaf.value):
            if finding := _judged(match, use, document, path, leaf, declared):
                yield finding
        if declared and use is _Use.LITERAL:
            yield from _malformed(leaf, declared)


def _use_of(document: Traced, path: Path, text: str) -> _Use:
    keys = [key for key in path if isinstance(key, str)] or [""]
    if path[:2] in (("metadata", "name"), ("metadata", "namespace")):
        return _Use.LITERAL
    in_environment = keys[-2:] == ["env", "value"]
    in_file = len(keys) == 2 and keys[0] in _FREE_TEXTS and "." in keys[1] and not _PLACEHOLDER.fullmatch(text)
    if "\n" in text.strip() or in_file or (not in_environment and not _SCRIPTS.isdisjoint(keys[-1:])):
        return _Use.SCRIPT
    group = str(document.value.get("apiVersion")).rpartition("/")[0]
    # A custom resource's controller may have placeholders of its own, in any field.
    if ("." in group and not group.endswith((".k8s.io", ".openshift.io"))) or not _FREE_TEXTS.isdisjoint(keys):
        return _Use.OTHER
    if in_environment:
        return _Use.ENVIRONMENT
    return _Use.LITERAL if _LITERALS.fullmatch(keys[-1]) or not _LABELS.isdisjoint(keys[-2:-1]) else _Use.OTHER


def _judged(
    match: re.Match[str], use: _Use, document: Traced, path: Path, leaf: Traced, declared: Declared | None
) -> Finding | None:
    written, name = match[0], match[1] or match[2]
    typed = _typed_in(leaf, written)
    place = _narrowed(typed, written)
    if declared and name in declared.names:
        if typed.location == leaf.location or use is _Use.SCRIPT:
            return None  # the Template's own references have been judged as it was loaded
        message = f"`{written}` ships as written, since `oc process` does not look inside a parameter's value"
        help = f"write the value of `{name}` here, or move `{written}` into the Template's objects"
        return _finding("error" if use is _Use.LITERAL else "warning", message, place, help, Leftover.UNDECLARED)
    if declared and name in declared.given:
        return None  # that is a `bad-parameter`
    variables = _variables_beside(document, path)
    if declared and name not in variables and (meant := _meant(name, use, leaf.value, declared)):
        message = f"`{written}` ships as written, since the Template declares `{meant}`, not `{name}`"
        return _finding("error", message, place, f"write `{written.replace(name, meant)}`", Leftover.MISSPELT, meant)
    is_whole = declared is not None and written == leaf.value and typed.location == leaf.location
    is_whole = is_whole and name not in _ALWAYS_SET
    if use is _Use.SCRIPT or (use is _Use.OTHER and not is_whole):
        return None
    cause = f"the Template does not declare `{name}`" if declared else "nothing fills it in"
    help = f"add `- name: {name}` to the Template's `parameters`" if declared else "write the value itself"
    if use is _Use.ENVIRONMENT and name in variables:
        cause, help = "Kubernetes expands only `$(NAME)`", f"write `$({name})`, with `{name}` set above it"
    severity: Severity = "error" if use is _Use.LITERAL else "warning"
    return _finding(severity, f"`{written}` ships as written, since {cause}", place, help, Leftover.UNDECLARED)


def _meant(name: str, use: _Use, text: str, declared: Declared) -> str | None:
    candidates = declared.near_misses.of(name)
    if use is _Use.SCRIPT:
        # A script's own variable is often named after a parameter. One that nothing else reads was meant, though.
        is_assigned = re.search(rf"\b{name}\s*=|\b(?:for|read)\s+(?:-\w+\s+)*{name}\b", text)
        unread = (one for one in candidates if one not in declared.used and one.lower() != name.lower())
        return None if is_assigned else next(unread, None)
    return next(iter(candidates), None)


def _malformed(leaf: Traced, declared: Declared) -> Iterator[Finding]:
    for match in _MALFORMED.finditer(_PLACEHOLDER.sub("", leaf.value)):
        name = next(filter(None, match.groups()))
        if name in declared.names:
            message = f"`{match[0]}` ships as written, since `oc process` fills in only `${{{name}}}`"
            place = _narrowed(_typed_in(leaf, match[0]), match[0])
            yield _finding("error", message, place, f"write `${{{name}}}`", Leftover.MALFORMED, name)


def _variables_beside(document: Traced, path: Path) -> set[str]:
    """The environment of the container that this field is in."""
    for depth, key in enumerate(path):
        if key in ("env", "command", "args"):
            entries = document.at(path[:depth]).value.get("env")
            entries = entries if isinstance(entries, list) else []
            own = document.at(path[: depth + 2]).value if key == "env" else None
            return {str(entry.get("name")) for entry in entries if isinstance(entry, dict) and entry is not own}
    return set()


def _typed_in(leaf: Traced, written: str) -> Traced:
    """The earliest text that has the placeholder."""
    while earlier := next((one for one in leaf.sources if isinstance(one.value, str) and written in one.value), None):
        if earlier.location is None:
            break
        leaf = earlier
    return leaf


def _narrowed(typed: Traced, written: str) -> Location | None:
    """The placeholder's own columns, where the text stands on one line as it reads."""
    place = typed.location
    if place is None or not place.column or place.end_line != place.line:
        return place
    quotes = place.end_column - place.column - len(typed.value)
    if quotes not in (0, 2) or typed.sources:
        return place
    start = place.column + quotes // 2 + typed.value.index(written)
    return place._replace(column=start, end_column=start + len(written))


def _finding(
    severity: Severity, message: str, place: Location | None, help: str, reason: Leftover, wanted: str = ""
) -> Finding:
    return Finding("layer-collision", severity, message, place, help, reason=reason, wanted=wanted)
