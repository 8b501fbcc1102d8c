"""An operator's `watches.yaml`: which role or playbook reconciles each kind."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from pytest_applier.project import Project
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import ApplierError, Finding, Location, Reason, error, nearest, warning
from pytest_applier.values.kinds import type_name
from pytest_applier.values.traced import Traced

_SWITCHES = (
    *("manageStatus", "watchDependentResources", "watchClusterScopedResources", "watchAnnotationsChanges"),
    *("snakeCaseParameters", "markUnsafe"),
)
_TYPES: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("group", "version", "kind", "playbook", "role", "reconcilePeriod"), str),
    **dict.fromkeys(("vars", "finalizer", "selector"), dict),
    **dict.fromkeys(_SWITCHES, bool),
    "maxRunnerArtifacts": int,
    "blacklist": list,
}
_DURATION = r"[-+]?(0|((\d+(\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h))+)"
_FINALIZER_TYPES: dict[str, type | tuple[type, ...]] = {"name": str, "playbook": str, "role": str, "vars": dict}


class Action(NamedTuple):
    """What runs: a playbook or else a role, as typed."""

    playbook: Traced | None
    role: Traced | None
    variables: Mapping[str, Traced]


class Watch(NamedTuple):
    group: str
    version: str
    kind: str
    location: Location
    action: Action
    finalizer: Action | None
    finalizer_name: str
    snake_case: bool
    marks_unsafe: bool
    manages_status: bool
    labels: Mapping[str, Traced]
    warnings: list[Finding]

    @property
    def resource_variable(self) -> str:
        """The name under which the runner gives the whole resource."""
        return re.sub(r"[.-]", "_", f"_{self.group}_{self.kind.lower()}")

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version


def is_watches_file(path: str) -> bool:
    name = os.path.basename(path)
    return name.startswith("watches") and name.endswith((".yaml", ".yml"))


def read_watches(project: Project, path: str, environment: Mapping[str, Traced]) -> list[Watch]:
    """Raises ApplierError for whatever keeps the operator from starting."""
    from pytest_applier.render import go_yaml

    documents = go_yaml.read(_expanded(project.read_text(path, Location(path), "bad-item"), environment), path)
    document = documents[0] if documents else Traced(None, Location(path, 1))
    if not isinstance(document.value, list) or not document.value:
        help = "start each with `- version:`, and give its `group`, `kind`, and `role` or `playbook`"
        raise _refused(f"`{project.show(path)}` must hold a list of watches", document.location, help)
    watches: dict[tuple[str, str], Watch] = {}
    for entry in document.members():
        watch = _watch(entry)
        if watches.setdefault((watch.api_version, watch.kind), watch) is not watch:
            raise _refused(f"`{watch.kind}` of `{watch.api_version}` is watched twice", entry.location, "remove one")
    return list(watches.values())


def _expanded(text: str, environment: Mapping[str, Traced]) -> str:
    """The operator fills in `$NAME` and `${NAME}` before it reads the file. One that is not set stays, in braces."""

    def value(reference: re.Match[str]) -> str:
        name = reference[1] or reference[2]
        return str(environment[name].value) if name in environment else f"${{{name}}}"

    return re.sub(r"\$(?:\{(\w+)\}|([A-Za-z_]\w*))", value, text)


def _watch(entry: Traced) -> Watch:
    if not isinstance(entry.value, dict):
        raise _refused("a watch must be a mapping", entry.location)
    warnings: list[Finding] = []
    fields = _fields(entry, _TYPES, warnings)
    for name in ("version", "kind"):
        if name not in fields:
            raise _refused(f"this watch needs `{name}`", entry.location, _renaming(name, entry))
    if (period := fields.get("reconcilePeriod")) and not re.fullmatch(_DURATION, period.value):
        raise _refused(f"`{period.value}` is not a duration", period.location, "write one such as `30s` or `1h30m`")
    action = _action(fields)
    if not (action.playbook or action.role):
        help = _renaming("role", entry) or _renaming("playbook", entry)
        raise _refused("this watch needs `role` or `playbook`", entry.location, help)
    last = _fields(fields["finalizer"], _FINALIZER_TYPES, warnings) if "finalizer" in fields else None
    if last is not None and "name" not in last:
        raise _refused("a finalizer needs `name`", fields["finalizer"].key_location)
    plain = {name: value.value for name, value in fields.items()}
    labels = fields["selector"].get("matchLabels") if "selector" in fields else None
    return Watch(
        plain.get("group", ""),
        plain["version"],
        plain["kind"],
        Location(*(entry.location or Location(""))[:3]),
        action,
        _finalizer(last, action, fields["finalizer"]) if last else None,
        last["name"].value if last else "",
        plain.get("snakeCaseParameters", True),
        plain.get("markUnsafe", False),
        plain.get("manageStatus", True),
        dict(labels.items()) if labels else {},
        warnings,
    )


def _finalizer(fields: Mapping[str, Traced], reconciling: Action, typed: Traced) -> Action:
    own = _action(fields)
    if not (own.playbook or own.role or own.variables):
        raise _refused("a finalizer needs `role`, `playbook` or `vars`", typed.key_location)
    runs = own if own.playbook or own.role else reconciling
    return runs._replace(variables={**reconciling.variables, **own.variables})


def _action(fields: Mapping[str, Traced]) -> Action:
    return Action(fields.get("playbook"), fields.get("role"), dict(fields["vars"].items()) if "vars" in fields else {})


def _fields(entry: Traced, types: Mapping[str, type | tuple[type, ...]], warnings: list[Finding]) -> dict[str, Traced]:
    """Go matches a key in any case, and passes over those that it does not know."""
    names = {name.lower(): name for name in types}
    fields = {}
    for key, value in entry.items():
        name = names.get(str(key).lower())
        if name is None:
            guess = nearest(str(key), types)
            help = f"change it to `{guess}`" if guess else "remove it"
            warnings.append(warning("bad-item", f"the operator ignores the key `{key}`", value.key_location, help))
        elif value.value not in (None, ""):
            if not isinstance(value.value, types[name]):
                raise _refused(f"the operator does not take {type_name(value.value)} for `{key}`", value.location)
            fields[name] = value
    return fields


def _renaming(wanted: str, entry: Traced) -> str:
    typed = nearest(wanted, (str(key) for key in entry.value if key not in _TYPES))
    return f"change `{typed}` to `{wanted}`" if typed else ""


def _refused(message: str, location: Location | None, help: str = "") -> ApplierError:
    return ApplierError(error("bad-item", message, location, help)._replace(reason=Reason.UNREADABLE_FILE))
