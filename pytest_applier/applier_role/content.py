"""The shape of `openshift_cluster_content`: what the role reads, what it ignores, and what stops it."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Iterator
from enum import Enum
from typing import Any

from pytest_applier.checks.overwritten import lost_whole, repeats_of
from pytest_applier.releases.role import NEWEST_ROLE, first_role_reading
from pytest_applier.templating.diagnostics import is_undefined
from pytest_applier.templating.evaluator import Evaluator
from pytest_applier.templating.omit import omitted
from pytest_applier.templating.provenance import View
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import Finding, error, nearest, unverified, warning
from pytest_applier.values.kinds import type_name
from pytest_applier.values.quoting import Quoting, quoting_help
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, is_unknown, reasons

_SOURCES = ("template", "file", "helm", "kustomize")
_RETIRED_IN_ITEMS = {"file_action": "rename it to `action`", "template_action": "rename it to `action`"}
_RETIRED_IN_ENTRIES = {"content_dir": "list the folder's files as items under `content`"}
_MAPPINGS = ("params_from_vars", "jinja_vars", "helm")
_TEXTS = ("template", "file", "params", "kustomize", "namespace", "action", "flags")


class ItemFault(Enum):
    """Faults that one other word mends. The finding lies on the word that has to go."""

    RETIRED_ACTION = "`file_action` or `template_action` stands for `action`"
    PARAMS_AS_MAPPING = "`params` stands for `params_from_vars`"
    TEMPLATE_AS_FILE = "`file` stands for `template`"
    LEGACY_TEMPLATE = "a Template's `v1` stands for the version `wanted`"


def listed(node: Traced | None) -> list[Traced]:
    """As the role's loops take it: a single value is a list of one."""
    if node is None or node.value in (None, ""):
        return []
    return node.members() if isinstance(node.value, list) else [node]


def outline(content: Traced) -> Traced:
    """The content as typed, less the fields that can change neither which tests there are nor their ids."""

    def changed(node: Traced, change: Callable[[Any, Traced], Traced | None]) -> Traced:
        if node.parts is None or node.unsafe:
            return node
        parts = {key: kept for key, member in node.items() if (kept := change(key, member))}
        copy = Traced.mapping(parts) if isinstance(node.value, dict) else Traced.sequence(list(parts.values()))
        copy.location, copy.key_location = node.location, node.key_location
        return copy

    def item(_: Any, node: Traced) -> Traced:
        if not isinstance(node.value, dict) or "pre_steps" in node.value or "post_steps" in node.value:
            return node
        return changed(node, lambda key, member: member if key in ("name", "tags") else None)

    def field(key: Any, node: Traced) -> Traced:
        return changed(node, item) if key == "content" and isinstance(node.value, list) else node

    return changed(content, lambda _, entry: changed(entry, field))


def typed_name(node: Traced, key: str, position: int) -> str:
    name = node.get(key)
    if name is None or (name.template is None and name.value in (None, "")):
        return str(position)
    earliest = name
    while earliest.template is None and len(earliest.sources) == 1 and earliest.sources[0].location == name.location:
        earliest = earliest.sources[0]
    return earliest.template or name.spelling or str(name.value)


def failures(node: Traced) -> list[Finding]:
    """What went wrong in evaluating it. What is merely unknown is reported only where it is used."""
    found = reasons(node) if has_unknown(node.value) else []
    return [finding for finding in (*found, node.finding) if finding and finding.severity == "error"]


def as_looped_over(item: Traced, evaluator: Evaluator) -> Traced:
    """The opening checks evaluate a `{% raw %}` placeholder again. That changes nothing, or stops the run."""
    again = evaluator.reevaluate(item)
    if again is item:
        return item
    known = failures(item)
    if any(finding not in known and not is_undefined(finding) for finding in failures(again)):
        return again
    kept = View(item, item.location, tuple(omitted(item).values()), unsafe=True)
    kept.finding = item.finding
    return kept


def hidden_values(item: Traced) -> list[Traced]:
    """What `no_log` makes secret in an item."""
    given = [item.get(key) for key in ("params_from_vars", "jinja_vars", "flags")]
    given += [item.at(["helm"]).get(key) for key in ("set_param", "flags")]
    if (params := item.get("params")) and (isinstance(params.value, dict) or "=" in str(params.value)):
        given.append(params)  # parameters, where the name of their file belongs
    return list(filter(None, given))


def not_a_mapping(node: Traced, what: str) -> list[Finding]:
    if is_unknown(node.value):
        return reasons(node)
    help = "join lists with `+`: the role does not flatten them" if isinstance(node.value, list) else ""
    message = f"{what} must be a mapping, and this is {type_name(node.value)}"
    return [error("bad-item", message, node.location, help)]


def entry_faults(entry: Traced, toolchain: Toolchain) -> list[Finding]:
    findings = list(
        _key_faults(entry, toolchain.role.entry_keys, NEWEST_ROLE.entry_keys, _RETIRED_IN_ENTRIES, toolchain)
    )
    findings += lost_whole(entry, "entry", ["content"])
    for key, member in entry.items():
        if key not in ("content", "pre_steps", "post_steps"):
            findings += [*failures(member), *date_faults(member, toolchain)]
    names_requirements = any(str(key).startswith("galaxy_") for key in entry.value)
    has_steps = entry.value.get("pre_steps") or entry.value.get("post_steps")
    if "content" not in entry.value and not findings and (has_steps or not names_requirements):
        message = "this entry has no `content`, so the role passes over it"
        findings.append(warning("bad-item", message, entry.location, "list its items under `content`"))
    return findings


def item_faults(item: Traced, toolchain: Toolchain) -> list[Finding]:
    findings = list(_key_faults(item, toolchain.role.item_keys, NEWEST_ROLE.item_keys, _RETIRED_IN_ITEMS, toolchain))
    values = item.value
    if not any(values.get(key) for key in _SOURCES):
        findings = [_no_source(item), *(finding for finding in findings if finding.severity != "warning")]
    for key, member in item.items():
        if key in toolchain.role.item_keys and not is_unknown(member.value):
            findings += filter(None, [_value_fault(key, member, item, toolchain)])
    return [*findings, *date_faults(item, toolchain), *_merged(item)]


def _merged(item: Traced) -> list[Finding]:
    """Two items with no dash between them. If their sources are of different kinds, both ship, with shared settings."""
    if lost := lost_whole(item, "item", _SOURCES):
        return lost
    has_two_sources = sum(key in item.value for key in _SOURCES) > 1
    repeats = (one for one in repeats_of(item) if has_two_sources or one.repetition.key not in ("name", "tags"))
    return [repeat.finding for repeat in repeats if repeat.finding]


def stoppers(item: Traced, toolchain: Toolchain) -> list[Finding]:
    """What stops the run in an item that tags leave out, since the opening checks see every item."""
    if not isinstance(item.value, dict):
        return []
    keys = toolchain.role.item_keys.union(item.value).difference(_RETIRED_IN_ITEMS)
    retired = _key_faults(item, keys, keys, _RETIRED_IN_ITEMS, toolchain)
    return [*retired, *date_faults(item, toolchain), *([] if toolchain.ansible.data_tagging else failures(item))]


def date_faults(node: Traced, toolchain: Toolchain) -> list[Finding]:
    """A structure is passed on as Python prints it, and one with a date in it cannot be read back."""
    if toolchain.native or toolchain.ansible.data_tagging or not _holds_date(node.value):
        return []
    leaf = next(leaf for _, leaf in node.leaves() if isinstance(leaf.value, datetime.date))
    scope = "this whole entry" if toolchain.role.evaluates_per_entry else "the whole content"
    message = f"YAML reads this value as a date, which turns {scope} into text, and the role applies none of it"
    return [error("value-changed", message, leaf.location, quoting_help(leaf))._replace(reason=Quoting.YAML)]


def _holds_date(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_date, value.values() if isinstance(value, dict) else value))
    return isinstance(value, datetime.date)


def _key_faults(
    node: Traced, read: frozenset[str], ever_read: frozenset[str], retired: dict[str, str], toolchain: Toolchain
) -> Iterator[Finding]:
    for key in (key for key in node.value if key not in read):
        member = node.child(key)
        place = member.key_location or member.location
        if key not in retired and key not in ever_read:
            similar = nearest(str(key), read.difference(node.value))
            help = f"did you mean `{similar}`?" if similar else _misplaced(str(key), node)
            yield warning("bad-item", f"the role ignores the key `{key}`", place, help)
        elif toolchain.unknown_role and (key in retired or toolchain.role is not NEWEST_ROLE):
            help = "name a release that is known, with `--applier-toolchain=role=...`"
            yield unverified(f"what role {toolchain.unknown_role} makes of `{key}` is not known", place, help)
        elif key in retired:
            finding = error("bad-item", f"`{key}` is retired, and stops the run", place, retired[key])
            if key in _RETIRED_IN_ITEMS and "action" in node.value:
                yield finding._replace(help="remove it: the item has `action` already")
            else:
                yield finding._replace(reason=ItemFault.RETIRED_ACTION if key in _RETIRED_IN_ITEMS else None)
        else:
            message = f"role {toolchain.role.release} ignores `{key}`"
            yield error("bad-item", message, place, f"use role {first_role_reading(key)} or later")


def _no_source(item: Traced) -> Finding:
    message = "this item has no `template`, `file`, `helm` or `kustomize`, so the role does nothing with it"
    for key, member in item.items():
        if key in _SOURCES:
            return error(
                "bad-item",
                f"`{key}` is empty, so the role does nothing with this item",
                member.location,
                "give it a value",
            )
        if key not in NEWEST_ROLE.item_keys and (meant := nearest(str(key), _SOURCES)):
            return error("bad-item", message, member.key_location or item.location, f"rename `{key}` to `{meant}`")
    return error(
        "bad-item", message, item.location, "add one, or remove the dash if these keys belong to the item above"
    )


def _misplaced(key: str, owner: Traced) -> str:
    """The help for a key that is like none of the role's, of an item or an entry."""
    if "content" in owner.value and key in NEWEST_ROLE.item_keys:
        return "move it into each item: an entry does not hand it down"
    if key.isupper() and owner.value.get("template"):
        return "indent it under `params_from_vars`"
    return "check its spelling and its indentation, or remove it"


def _value_fault(key: str, member: Traced, item: Traced, toolchain: Toolchain) -> Finding | None:
    value, place = member.value, member.key_location or member.location
    if value is None:
        return (
            error("bad-item", f"`{key}` has no value, which the role cannot take", place, "remove the key")
            if _refuses_null(key, item, toolchain)
            else None
        )
    if key == "params" and isinstance(value, dict):
        finding = error("bad-item", "`params` names a file, and this is a mapping", place)
        if "params_from_vars" in item.value:
            return finding._replace(help="move its members into `params_from_vars`")
        return finding._replace(help="rename it to `params_from_vars`", reason=ItemFault.PARAMS_AS_MAPPING)
    if key in _TEXTS and isinstance(value, dict | list):
        return error("bad-item", f"`{key}` must be text, and this is {type_name(value)}", place, _as_text(key, value))
    if key in _MAPPINGS and not isinstance(value, dict) and (key != "params_from_vars" or item.value.get("template")):
        return error(
            "bad-item",
            f"`{key}` must be a mapping, and this is {type_name(value)}",
            place,
            "write `KEY: value` lines" + (", with no dashes" if isinstance(value, list) else " below it, indented"),
        )
    if key == "tags" and not isinstance(value, list):
        return warning(
            "bad-item",
            f"`tags` must be a list for the role to match it, and this is {type_name(value)}",
            place,
            f"write `tags: [{value if isinstance(value, str) else 'NAME'}]`",
        )
    return None


def _as_text(key: str, value: Any) -> str:
    if key == "flags":
        return "write them on one line, with spaces between them"
    return f"give each `{key}` an item of its own" if isinstance(value, list) else "write one value after the colon"


def _refuses_null(key: str, item: Traced, toolchain: Toolchain) -> bool:
    """Where Jinja prints null as nothing, most keys are then as good as absent."""
    has_template = bool(item.value.get("template"))
    if key in ("namespace", "action", "helm") or (key == "params_from_vars" and has_template):
        return True
    keeps_null = toolchain.native or toolchain.ansible.data_tagging
    return keeps_null and (key in ("template", "file", "kustomize") or (key == "params" and has_template))


def step_faults(step: Traced) -> list[Finding]:
    """The role passes over a step without a `role` in silence."""
    if is_unknown(step.value):
        return reasons(step)
    if not isinstance(step.value, dict):
        help = f"write `- role: {step.value}`" if isinstance(step.value, str) else ""
        return [
            error(
                "bad-item",
                "a step must be a mapping with `role`, so the role passes over this one",
                step.location,
                help,
            )
        ]
    if not str(step.value.get("role") or "").strip():
        meant = nearest("role", map(str, step.value)) or next((key for key in ("name",) if key in step.value), None)
        help = f"rename `{meant}` to `role`" if meant and meant != "role" else ""
        return [error("bad-item", "this step has no `role`, so the role passes over it", step.location, help)]
    findings = [
        warning("bad-item", f"the role ignores the key `{key}` of a step", member.key_location or member.location)
        for key, member in step.items()
        if key not in ("role", "vars", "name")
    ]
    variables = step.get("vars")
    if variables and not isinstance(variables.value, dict) and not is_unknown(variables.value):
        findings.append(
            error("bad-item", "a step's `vars` must be a mapping", variables.key_location or variables.location)
        )
    return findings
