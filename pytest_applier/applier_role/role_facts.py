"""The role works through ordinary facts, so it can overwrite a user's variable, and a step can overwrite its own."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pytest_applier.playbook.values import read_as_boolean, set_fact_converts
from pytest_applier.templating.evaluator import Evaluator
from pytest_applier.templating.omit import omitted
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.booleans import is_true
from pytest_applier.values.findings import Finding, Related, Severity, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.type_advice import ROLES_OWN_EXPRESSION
from pytest_applier.values.unknown import has_unknown, reasons, unknown
from pytest_applier.values.variables import Level, Variables

_DEFAULTS: dict[str, Any] = {
    "client": "oc",
    "default_oc_action": "apply",
    "oc_ignore_unknown_parameters": True,
    "params_from_vars": {},
    "provision": True,
    "tmp_dep_dir": "",
    "tmp_inv_dir": "",
}
ROLE_DEFAULTS = {name: Traced(value) for name, value in _DEFAULTS.items()} | {
    "role_path": unknown(unverified("`role_path` depends on where the role is installed", help="use `inventory_dir`"))
}
# Facts that hold an item's key of the same name, and what they hold without it.
_COPIED = {key: Traced("") for key in ("file", "template", "params", "kustomize", "flags")} | {
    key: Traced({}) for key in ("params_from_vars", "helm")
}
_WORKING_NAMES = (*_COPIED, "oc_action", "target_namespace")
_USERS_LEVELS = (Level.INVENTORY, Level.PLAY, Level.INCLUDED, Level.TASK)


def is_users(variables: Variables, name: str) -> bool:
    return variables.level_of(name) in (*_USERS_LEVELS, Level.EXTRA, Level.PARAMETERS)


class RoleFacts:
    def __init__(self, evaluator: Evaluator, toolchain: Toolchain) -> None:
        self._evaluator = evaluator
        self._toolchain = toolchain
        self._variables = evaluator.variables
        self._facts = evaluator.variables.state.facts
        self._overwritten = {
            name: self._variables[name] for name in _WORKING_NAMES if self._variables.level_of(name) in _USERS_LEVELS
        }
        self._own: dict[str, tuple[Traced, Traced]] = {}  # as the user's expressions see it, and as the role does
        # Grows whenever an expression in the content may have a new value.
        self.revision = 0

    def begin(self, item: Traced) -> list[Finding]:
        keys = self._toolchain.role.item_keys
        left_out = omitted(item) if item.sources and not self._toolchain.ansible.data_tagging else {}
        faults = [fault for key, member in left_out.items() if (fault := self._omission_fault(key, member, item))]
        for key, absent in _COPIED.items():
            if key in keys:
                self._write(key, item.get(key) or absent, item)
        provision = self.read("provision")
        action = item.get("action") or self._retired_action(item) or self.read("default_oc_action")
        deleting = not has_unknown(provision.value) and not is_true(provision.value)
        self._write("oc_action", Traced("delete", provision.location) if deleting else action, item)
        namespace = item.get("namespace") or left_out.get("namespace")
        named = namespace is not None and namespace.value is not None and str(namespace.value).strip() != ""
        self._write(
            "target_namespace", namespace.becomes(f"-n {namespace.value}") if namespace and named else Traced(""), item
        )
        if "ignore_unknown_parameters" in keys and (setting := item.get("ignore_unknown_parameters")):
            self._facts["oc_ignore_unknown_parameters"] = self._through_set_fact(setting)
        if self._overwritten:
            self.revision += 1
        return [*faults, *(reasons(provision) if has_unknown(provision.value) else ())]

    def read(self, name: str) -> Traced:
        if name in _COPIED and name not in self._own:
            return _COPIED[name]
        definition = self._variables[name]
        if name in self._own and definition is self._own[name][0]:
            return self._own[name][1]
        if definition is ROLE_DEFAULTS.get(name):
            return definition
        return self._evaluator.evaluate_partly(definition)

    @contextmanager
    def lent(self, variables: Traced | None, key: str) -> Iterator[None]:
        """A step's `vars` and an item's `jinja_vars` are set as facts, and afterwards set to empty text."""
        members = dict(variables.items()) if variables and isinstance(variables.value, dict) else {}
        erasures = {str(name): self._erasure(str(name), member, key) for name, member in members.items()}
        for name, member in members.items():
            self._facts[str(name)] = self._through_loop(member)
        try:
            yield
        finally:
            self._facts.update(erasures)
            if members:
                self.revision += 1

    def _omission_fault(self, key: str, member: Traced, item: Traced) -> Finding | None:
        """`omit` drops the role's own `set_fact` argument, so the fact stays as the previous item left it."""
        if key not in (*_COPIED, "action") or key not in self._toolchain.role.item_keys:
            return None
        if key in ("params", "params_from_vars") and not item.value.get("template"):
            return None
        fact, absent = ("oc_action", self.read("default_oc_action")) if key == "action" else (key, _COPIED[key])
        if fact in self._variables and self._variables[fact].value == absent.value:
            return None
        outcome = "uses the previous item's" if fact in self._variables else "stops, since it is then undefined"
        message = f"`{key}` is `omit`, so the role {outcome}"
        return error("bad-item", message, member.location, f"write `{absent.value!r}` in place of `omit`")

    def _retired_action(self, item: Traced) -> Traced | None:
        """A release that we do not know may be old enough to read these."""
        return (item.get("template_action") or item.get("file_action")) if self._toolchain.unknown_role else None

    def _write(self, name: str, value: Traced, item: Traced) -> None:
        seen = value
        if name in self._overwritten:
            definition = self._overwritten[name]
            message = f"the role overwrites the variable `{name}`, which it uses itself"
            finding = error(
                "value-changed", message, definition.key_location or definition.location, "rename the variable"
            )
            seen = value.becomes(
                value.value, f"the role sets `{name}` for each item", value.location or item.location, finding
            )
        self._facts[name] = seen
        self._own[name] = seen, value

    def _through_loop(self, member: Traced) -> Traced:
        """The role passes each value through an expression of its own, which can change its type."""
        loop = {"var": Traced.mapping({"value": member}, member.location)}
        loop["var"].unsafe = member.unsafe
        scoped = self._evaluator.scoped(self._variables.overlaid(Level.PARAMETERS, loop))
        return self._through_set_fact(scoped.evaluate_partly(Traced(ROLES_OWN_EXPRESSION, member.location)))

    def _through_set_fact(self, value: Traced) -> Traced:
        return read_as_boolean(value) if set_fact_converts(value.value, self._toolchain) else value

    def _erasure(self, name: str, member: Traced, key: str) -> Traced:
        place = member.key_location or member.location
        before = self._variables.get(name)
        if before is not None and before.value in ("", None):
            # It may have been erased once already.
            return before if before.finding else Traced("", place)
        severity: Severity = "warning" if before is None else "error"
        outcome = "empty, not undefined" if before is None else "erased for the rest of the run"
        finding = Finding(
            "value-changed",
            severity,
            f"`{name}` is {outcome}: the role sets each of `{key}` to empty text afterwards",
            place,
            f"use another name in `{key}`" if before else f"set `{name}` wherever it is read",
            related=(Related(before.location, "the value that is lost"),) if before and before.location else (),
        )
        return Traced(
            "",
            place,
            sources=(before,) if before and before.parts is None else (),
            note="the role erases it",
            finding=finding,
        )
