"""Finds the values that reach an object spelt otherwise than they were typed."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator
from enum import Enum
from typing import Any

from pytest_applier.checks.marks import marks_of
from pytest_applier.inventory import ansible_yaml
from pytest_applier.templating.text import python_text
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.causes import Change
from pytest_applier.values.findings import ApplierError, Finding
from pytest_applier.values.quoting import Quoting, Unescaped, quoting_help, quoting_of
from pytest_applier.values.remedies import Remedy
from pytest_applier.values.repeats import Repeat
from pytest_applier.values.telltale import Telltale
from pytest_applier.values.traced import Path, Traced
from pytest_applier.values.trail import hops, stages, stages_through
from pytest_applier.values.type_advice import KEEP_LOOKUP_TEXT, SERIALISERS
from pytest_applier.yaml_reader import read_documents

# A quantity is a number in text, so `0.50` and `0.5` are the same.
_QUANTITY_FIELDS = {"limits", "requests", "hard", "capacity", "default", "defaultRequest", "max", "min"}
_READ_PYTHONS_LISTS = (".toml", ".js", ".rb", ".php")
_REPLACING = ("replace", "regex_replace")
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?|[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=")


class Ending(Enum):
    """The filter that the expression at the finding's location has to end with."""

    STRING = "string"
    TO_JSON = "to_json"


def changes_in(document: Traced, name: str, toolchain: Toolchain, texts: dict[str, str]) -> list[Finding]:
    """`name` is what to call the document. `texts` holds the user's files."""
    suspects = _unclaimed(document)
    if not suspects:
        return []
    found: dict[Any, Finding] = {}
    seen_in_leaves: set[Any] = set()
    for path, leaf in document.leaves():
        own = _unclaimed(leaf)
        seen_in_leaves.update(own)
        # Of the gravest changes, the first is the cause of the later ones. A structure is only a guess at a cause.
        if changes := list(_changes(name, path, leaf, own, toolchain, texts)):
            if any(isinstance(one.reason, Ending) for _, one in changes):  # the apostrophes are Python's
                changes = [one for one in changes if not isinstance(one[1].reason, Unescaped)]
            key, finding = min(changes, key=lambda one: (one[1].severity != "error", _is_guess(own[one[0]])))
            found.setdefault(key, finding)
    # The rest reached a key, or decided what the object holds.
    unseen = (node for key, node in suspects.items() if key not in seen_in_leaves and not isinstance(node, Telltale))
    elsewhere = (node.finding for node in unseen if node.finding)
    return [*found.values(), *elsewhere]


def once_for_each_value(findings: list[Finding], changes: list[Finding]) -> list[Finding]:
    """Both, except that the change of a value which is refused becomes a part of that refusal."""
    merged = list(findings)
    refused = {
        one.trail[-1][:3]: position
        for position, one in enumerate(findings)
        if one.trail and one.severity == "error" and one.code in ("type-mismatch", "rejected")
    }
    for change in changes:
        # One that names a lost value is the cause of whatever follows, and blame.py drops the refusal instead.
        position = refused.get(change.trail[-1][:3]) if change.trail and not change.related else None
        if position is None:
            merged.append(change)
        elif (refusal := merged[position]).code == "rejected":  # a wrong type has its own explanation
            notes, help = (*refusal.notes, change.message), change.help or refusal.help
            refusal = refusal if refusal.reason else refusal.mended_by(change.reason, change.wanted)
            merged[position] = refusal._replace(location=change.location, help=help, notes=notes)
    return merged


def python_spelling(value: Any, text: str) -> bool:
    """Whether `text`, which is how Python prints a structure, is useless as JSON."""
    try:
        return bool(json.loads(text) != value)
    except ValueError:
        return True


def python_structure(message: str, structure: Traced) -> Finding:
    """The finding for a mapping or list that is printed as Python does."""
    for _, node in stages(structure):
        if node.cause is Change.CONVERTED_BY_LOOKUP:
            return Finding(
                "value-changed", "error", message, node.location, KEEP_LOOKUP_TEXT, reason=Remedy.KEEP_LOOKUP_TEXT
            )
    # Text that Ansible has read back as a structure only needs to be kept as text, where that happened.
    read_back = next((stage.node for stage in stages(structure) if stage.node.cause is Change.READ_BACK), None)
    place, ending = (read_back.location, Ending.STRING) if read_back else (structure.location, Ending.TO_JSON)
    return Finding(
        "value-changed", "error", message, place, f"end the expression with `| {ending.value}`", reason=ending
    )


def _unclaimed(value: Traced) -> dict[Any, Traced]:
    suspects = marks_of(value).suspects
    if not suspects:
        return suspects
    return {key: node for key, node in suspects.items() if not (isinstance(node, Repeat) and node.is_claimed)}


def _is_guess(suspect: Traced) -> bool:
    return suspect.finding is None and isinstance(suspect.value, dict | list)


def _changes(
    name: str, path: Path, leaf: Traced, suspects: dict[Any, Traced], toolchain: Toolchain, texts: dict[str, str]
) -> Iterator[tuple[Any, Finding]]:
    field = next((f"`{key}` of {name}" for key in reversed(path) if isinstance(key, str)), name)
    text = _decoded(leaf) if suspects and isinstance(leaf.value, str) else ""
    for key, node in suspects.items():
        finding = node.finding
        if isinstance(node, Telltale) and node.trace not in text:
            continue
        if finding and finding.code == "value-changed" and not isinstance(leaf.value, str | None):
            continue
        if (
            finding
            and finding.reason is Change.PYTHONS_SPELLING
            and (_is_digest(text) or _is_at_home(path, text, node.sources[0].value, node.value))
        ):
            continue
        if finding is None and isinstance(leaf.value, str):
            finding = _respelling(field, path, leaf, text, node, toolchain, texts)
        if isinstance(node, Repeat) and finding:
            yield key, finding
        elif finding:
            yield key, finding._replace(trail=finding.trail or hops(stages_through(node, leaf)))


def _is_digest(text: str) -> bool:
    """A checksum of the text that holds a structure, or a name made with one, shows nothing of its spelling."""
    return text != "None" and re.fullmatch(r"[\w.:-]+", text) is not None


def _decoded(leaf: Traced) -> str:
    """The field's text, or what `b64encode` has made it of."""
    if not _BASE64.fullmatch(leaf.value) or not any(node.filter == "b64encode" for _, node in stages(leaf)):
        return str(leaf.value)
    return base64.b64decode(leaf.value).decode(errors="replace")


def _respelling(
    field: str, path: Path, leaf: Traced, text: str, node: Traced, toolchain: Toolchain, texts: dict[str, str]
) -> Finding | None:
    if isinstance(node.value, dict | list):
        if ("[" if isinstance(node.value, list) else "{") not in text or len(node.value) > len(text):
            return None
        first = next(iter(node.value), "")
        if isinstance(first, str) and first.isidentifier() and first not in text:
            return None
        printed = python_text(node.value, toolchain)
        if _is_at_home(path, text, node.value, printed):
            return None
        # The shell removes Python's quotes.
        if not python_spelling(node.value, printed) or printed.replace("'", "") not in text.replace("'", ""):
            return None
        what = f"`{node.note or node.variable}`" if node.variable else "a structure"
        message = f"{field} gets {what} in Python's spelling, which is not JSON"
        return python_structure(message, node)
    assert node.spelling is not None
    printed = python_text(node.value, toolchain)
    token = re.compile(rf"(?<!\d){_as_it_may_arrive(printed, node, leaf)}(?!\d)")
    if not (arrived := token.search(text)) or _typed_on_the_way(token, leaf, node, texts):
        return None
    if isinstance(node.value, float) and not _QUANTITY_FIELDS.isdisjoint(path[-2:-1]):
        return None
    harmless = isinstance(node.value, bool) and printed.lower() == node.spelling.lower()
    if harmless and "\n" in text.strip() and not _is_json_file(path, text):
        return None  # YAML, Python and INI all take `True`
    # A ratio or a file mode that is dumped as a number still means the same. A version does not.
    is_number = type(node.value) is int or (type(node.value) is float and node.value < 1)
    harmless = harmless or (is_number and any(one.filter in SERIALISERS for _, one in stages(leaf)))
    message = f"`{node.spelling}` arrives as `{arrived[0]}` in {field}"
    help = quoting_help(node)
    reason: Quoting | None = None
    if node.cause is Change.READ_BACK:
        help = "write it as one expression that ends with `| string`, which `jinja2_native` leaves as text"
    elif node.cause is Change.READ_AS_BOOLEAN:
        help = "make it an inventory variable, since the `set_fact` that sets it here reads it as a boolean"
    else:
        reason = quoting_of(node)
    return Finding("value-changed", "warning" if harmless else "error", message, node.location, help, reason=reason)


def _as_it_may_arrive(printed: str, node: Traced, leaf: Traced) -> str:
    """A pattern. A version often has its dot replaced on its way into a name."""
    replaced = (one for one in leaf.history() if one.filter in _REPLACING)
    if isinstance(node.value, float) and any(node in one.history() for one in replaced):
        return re.escape(printed).replace(r"\.", r"[-_.]?")
    return re.escape(printed)


def _is_at_home(path: Path, text: str, structure: Any, printed: str) -> bool:
    """Whether the field holds a file in which Python's spelling of the structure means the same."""
    if re.search(r"\bpython[0-9.]* +(-c|-|<<)", text):  # a script that is handed to Python
        return True
    if path and str(path[-1]).endswith(".py"):
        return True
    is_list_of_words = isinstance(structure, list) and all(isinstance(one, str) for one in structure)
    if path and str(path[-1]).endswith(_READ_PYTHONS_LISTS) and is_list_of_words and "\\" not in printed:
        return True
    before, found, after = text.partition(printed)
    is_whole_value = found and before.endswith((": ", "- ")) and not after.partition("\n")[0].strip()
    if not is_whole_value or "\n" not in text or _is_json_file(path, text):
        return False
    try:
        return bool(read_documents(printed, "", ansible_yaml.DIALECT)[0].value == structure)
    except ApplierError:
        return False


def _is_json_file(path: Path, text: str) -> bool:
    return bool(path and str(path[-1]).endswith(".json")) or text.lstrip().startswith(("{", "[{", '["'))


def _typed_on_the_way(token: re.Pattern[str], leaf: Traced, node: Traced, texts: dict[str, str]) -> bool:
    """Then the value only chose that text, as the condition in `{{ 'True' if flag }}` does."""
    typed = [other.template for other in leaf.history() if other.template]
    place = leaf.location
    if place and place.line and place.file.endswith(".j2"):
        typed += texts.get(place.file, "").split("\n", place.line)[place.line - 1 : place.line]
    return any(token.search(text) for text in typed)
