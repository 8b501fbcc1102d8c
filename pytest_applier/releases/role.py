"""What each release of the applier role does."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

from pytest_applier.records import NamedTuple


class RoleRelease(NamedTuple):
    release: str
    # Item keys that it reads.
    item_keys: frozenset[str] = frozenset(
        {"name", "namespace", "tags", "file", "template", "params", "params_from_vars", "action"}
        | {"pre_steps", "post_steps"}
    )
    entry_keys: frozenset[str] = frozenset({"object", "content", "pre_steps", "post_steps", "galaxy_requirements"})
    # How it tells a URL from a Template on the cluster: see docs/locations.md.
    url_probe: Literal["requests-head", "python2-urlopen", "catches-value-error", "catches-both"] = "requests-head"
    quotes_parameters: bool = False
    # It sees a folder as a local path, and quotes the name of a parameter file.
    careful_paths: bool = False
    # On a host that is not local, it puts its temporary folder before every location, be it a URL or a name.
    prefixes_every_location: bool = False
    # Its command for a Template fails unless the item has `params`.
    needs_parameter_file: bool = False
    # How `action: patch` writes the patch on the command line.
    patch_quoting: Literal["unsupported", "text-in-double-quotes", "json-in-single-quotes"] = "unsupported"
    renders_jinja: bool = False
    # A `.j2` file may be a URL. A local one is rendered from a copy too.
    remote_jinja: bool = False
    chooses_client: bool = False
    include_exclude_tags: bool = False
    # Each entry is evaluated after its own pre-steps, not all of them at the start.
    evaluates_per_entry: bool = False
    helm_actions: bool = False
    # Steps need `tmp_dep_dir`; with this, so does a run without steps.
    always_needs_dependency_dir: bool = False
    # What it was used with, and so the defaults.
    usual_ansible: str = "2.7"
    usual_python: str = "2.7"
    loads_on_python3: bool = True
    newest_ansible_that_loads_it: str = "2.7"
    # Its opening checks get past the way that `oc` 4 prints its version.
    reads_oc_4_version: bool = True


def _role_history() -> dict[str, RoleRelease]:
    """Each release, as what it changed."""
    changes: dict[str, dict[str, Any]] = {
        "v2.0.0": {},
        "v2.0.1": {"item_keys": {"ignore_unknown_parameters", "no_log"}, "entry_keys": {"no_log"}},
        "v2.0.2": {"url_probe": "python2-urlopen", "quotes_parameters": True, "loads_on_python3": False},
        "v2.0.3": {},
        "v2.0.4": {"careful_paths": True, "prefixes_every_location": True},
        "v2.0.5": {"needs_parameter_file": True, "prefixes_every_location": False},
        "v2.0.6": {"needs_parameter_file": False, "loads_on_python3": True},
        "v2.0.7": {
            "url_probe": "catches-value-error",
            "patch_quoting": "text-in-double-quotes",
            "usual_python": "3",
        },
        "v2.0.8": {"url_probe": "catches-both"},
        "v2.0.9": {"patch_quoting": "json-in-single-quotes"},
        "v2.0.10": {"usual_ansible": "2.18", "newest_ansible_that_loads_it": "2.18", "reads_oc_4_version": False},
        "v2.1.0": {
            "reads_oc_4_version": True,
            "renders_jinja": True,
            "chooses_client": True,
            "include_exclude_tags": True,
        },
        "v2.1.1": {"remote_jinja": True, "evaluates_per_entry": True},
        "v2.1.2": {"item_keys": {"flags"}},
        "v3.0.0": {"item_keys": {"jinja_vars", "kustomize", "helm"}},
        "v3.0.1": {"helm_actions": True},
        "v3.0.2": {},
        "v3.0.3": {"entry_keys": {"galaxy_sources"}},
        "v3.0.4": {"always_needs_dependency_dir": True},
    }
    roles = {}
    role = RoleRelease("")
    for release, changed in changes.items():
        keys = {name: getattr(role, name) | changed.get(name, set()) for name in ("item_keys", "entry_keys")}
        roles[release] = role = role._replace(release=release, **{**changed, **keys})
    return roles


ROLES = _role_history()
NEWEST_ROLE = ROLES["v3.0.4"]


def first_role(can: Callable[[RoleRelease], bool]) -> str:
    """The release to suggest to somebody who needs a capability."""
    return next(role.release for role in ROLES.values() if can(role))


def first_role_reading(key: str) -> str:
    return first_role(lambda role: key in role.item_keys | role.entry_keys)
