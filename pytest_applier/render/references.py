"""Where a Template refers to its parameters, and where it only seems to."""

from __future__ import annotations

import re
from collections.abc import Collection
from enum import Enum
from typing import Any

from pytest_applier.records import NamedTuple
from pytest_applier.values.causes import ParameterReference
from pytest_applier.values.findings import Finding, Location, error, warning
from pytest_applier.values.traced import Traced

REFERENCE = re.compile(r"\$\{([a-zA-Z0-9_]+)\}")
TYPED_REFERENCE = re.compile(r"\$\{\{([a-zA-Z0-9_]+)\}\}")
_LOOKALIKE = re.compile(r"\$\{\{ *([-.\w]+) *\}\}|\$\{([-.\w]+)\}")


class Form(Enum):
    """How the reference to the parameter `wanted`, in the value at the finding's location, has to be written."""

    TEXT = "${NAME}"
    TYPED = "${{NAME}}"


class TextPlan(NamedTuple):
    """A string with references to declared parameters. `literals` lie around `names`, so there is one more."""

    literals: tuple[str, ...]
    names: tuple[str, ...]
    typed: bool
    note: str
    cause: ParameterReference


class StructurePlan(NamedTuple):
    """The members and keys of a mapping or list that change. All others are shared with the Template."""

    members: dict[Any, TextPlan | StructurePlan]
    keys: dict[str, TextPlan]
    names: list[str]  # of all the parameters in it


def parse_text(text: str, declared: Collection[str]) -> TextPlan | None:
    if "${" not in text:
        return None
    if (typed := TYPED_REFERENCE.fullmatch(text)) and typed[1] in declared:
        return TextPlan(("", ""), (typed[1],), True, f"`{text}` reads it as JSON", ParameterReference(typed[1], True))
    literals, names = [], []
    done = 0
    for reference in REFERENCE.finditer(text):
        if reference[1] in declared:
            literals.append(text[done : reference.start()])
            names.append(reference[1])
            done = reference.end()
    if not names:
        return None
    note = f"`${{{names[0]}}}` always gives text"
    return TextPlan((*literals, text[done:]), tuple(names), False, note, ParameterReference(names[0], False))


class References:
    def __init__(self, declared: Collection[str]) -> None:
        self.declared = declared
        self.used: set[str] = set()
        # The first reference to each name that is not declared.
        self.undeclared: dict[str, Location | None] = {}
        self._findings: dict[tuple[str, Location | None], Finding] = {}

    @property
    def findings(self) -> list[Finding]:
        return list(self._findings.values())

    def plan(
        self, node: Traced, inner: Collection[str] = (), shell: Collection[str] = ()
    ) -> TextPlan | StructurePlan | None:
        """`inner` are the parameters of a Template that this one holds, and `shell` a command's own variables."""
        value = node.value
        if isinstance(value, str):
            return self._plan_text(value, node.location, inner, shell)
        if not isinstance(value, dict | list):
            return None
        is_mapping = isinstance(value, dict)
        branch = StructurePlan({}, {}, [])
        for key, member in node.items():
            member_inner, member_shell = inner, shell
            if key == "objects" and node.value.get("kind") == "Template":
                member_inner = {*inner, *_names_in(node.value.get("parameters"))}
            elif key in ("command", "args"):
                member_shell = _names_in(node.value.get("env"))
            if plan := self.plan(member, member_inner, member_shell):
                branch.members[key] = plan
            if is_mapping and (text := self._plan_text(str(key), member.key_location, inner, ())):
                branch.keys[key] = text
        plans = (*branch.members.values(), *branch.keys.values())
        branch.names.extend(dict.fromkeys(name for plan in plans for name in plan.names))
        return branch if plans else None

    def _plan_text(
        self, value: str, place: Location | None, inner: Collection[str], shell: Collection[str]
    ) -> TextPlan | None:
        if "${" not in value:
            return None
        text = parse_text(value, self.declared)
        if text:
            self.used.update(text.names)
        for match in _LOOKALIKE.finditer(value):
            name = match[1] or match[2]
            if name not in self.declared:
                if name not in inner and name not in shell and name not in self.undeclared:
                    self.undeclared[name] = place
            elif text is None or not (text.typed or REFERENCE.fullmatch(match[0])):
                self._findings[name, place] = _left_as_written(match[0], name, value, place)
            elif name in inner:
                message = f"`{match[0]}` belongs to the inner Template, but the outer one declares `{name}` too"
                help = f"rename `{name}` in one of them, or apply the inner Template with `file`"
                self._findings.setdefault((name, None), warning("layer-collision", message, place, help))
        return text


def _names_in(members: Any) -> set[str]:
    members = members if isinstance(members, list) else []
    return {member["name"] for member in members if isinstance(member, dict) and isinstance(member.get("name"), str)}


def _left_as_written(written: str, name: str, whole: str, place: Location | None) -> Finding:
    form = None
    if not REFERENCE.fullmatch(f"${{{name}}}"):
        cause = "a reference holds only letters, digits and `_`"
        help = f"rename the parameter to `{re.sub('[^a-zA-Z0-9_]', '_', name)}`"
    elif written == whole:
        cause, help, form = "it has spaces between the braces", f"write `${{{{{name}}}}}`", Form.TYPED
    else:
        cause, help, form = "that form must be the whole value", f"write `${{{name}}}`", Form.TEXT
    message = f"`oc process` leaves `{written}` as it is written: {cause}"
    return error("layer-collision", message, place, help)._replace(reason=form, wanted=name)
