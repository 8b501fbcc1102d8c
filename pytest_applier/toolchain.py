"""Every difference between releases, as named capabilities. Nothing else tests a version."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from pytest_applier.findings import ApplierError, error


class Ansible(NamedTuple):
    release: str
    # Results keep their type, containers are evaluated only where read, and a result is never evaluated again.
    data_tagging: bool = False
    # Fully qualified module and plugin names, such as `ansible.builtin.set_fact`.
    collections: bool = False
    has_k8s_facts: bool = True
    has_k8s_info: bool = False
    # `set_fact` turns the texts "true", "false", "yes" and "no" into booleans, unless `jinja2_native` is on.
    set_fact_reads_booleans: bool = True
    # `when: name` evaluates the text that the variable holds as an expression in turn.
    bare_conditionals: bool = True
    # The `include` keyword, as opposed to `include_tasks` and `import_playbook`.
    has_include: bool = True


_ANSIBLE_2_7 = Ansible("2.7")
_ANSIBLE_2_9 = _ANSIBLE_2_7._replace(release="2.9", collections=True, has_k8s_info=True)
_ANSIBLE_2_18 = _ANSIBLE_2_9._replace(release="2.18", has_k8s_facts=False, bare_conditionals=False, has_include=False)
_ANSIBLE_2_21 = _ANSIBLE_2_18._replace(release="2.21", data_tagging=True, set_fact_reads_booleans=False)
# Each model, under the first release that it stands for.
_ANSIBLES = {(0, 0): _ANSIBLE_2_7, (2, 8): _ANSIBLE_2_9, (2, 13): _ANSIBLE_2_18, (2, 19): _ANSIBLE_2_21}


class Role(NamedTuple):
    release: str
    # How it tells a URL from a Template on the cluster: see docs/locations.md.
    url_probe: Literal["requests-head", "python2-urlopen", "catches-value-error", "catches-both"] = "requests-head"
    remote_jinja: bool = False


def _role_history() -> dict[str, Role]:
    changes: dict[str, dict[str, object]] = {
        "v2.0.0": {},
        "v2.0.1": {},
        "v2.0.2": {"url_probe": "python2-urlopen"},
        "v2.0.3": {},
        "v2.0.4": {},
        "v2.0.5": {},
        "v2.0.6": {},
        "v2.0.7": {"url_probe": "catches-value-error"},
        "v2.0.8": {"url_probe": "catches-both"},
        "v2.0.9": {},
        "v2.0.10": {},
        "v2.1.0": {},
        "v2.1.1": {"remote_jinja": True},
        "v2.1.2": {},
        "v3.0.0": {},
        "v3.0.1": {},
        "v3.0.2": {},
        "v3.0.3": {},
        "v3.0.4": {},
    }
    roles = {}
    role = Role("")
    for release, changed in changes.items():
        roles[release] = role = role._replace(release=release, **changed)  # type: ignore[arg-type]
    return roles


ROLES = _role_history()


class Toolchain(NamedTuple):
    role: Role
    ansible: Ansible
    native: bool  # jinja2_native
    python2: bool
    platform: str


def parse_toolchain(text: str = "") -> Toolchain:
    """The toolchain for text such as "role=v2.1.2,ansible=2.9,native=true,python=2.7,platform=any"."""
    given = dict(part.split("=", 1) for part in text.split(",") if part)
    version = tuple(map(int, re.findall(r"\d+", given.get("ansible", "2.18"))))
    if given.get("role", "v3.0.4") not in ROLES:
        raise ApplierError(error("bad-item", "unknown role release"))
    return Toolchain(
        ROLES[given.get("role", "v3.0.4")],
        _ANSIBLES[max(first for first in _ANSIBLES if first <= version)],
        given.get("native") == "true",
        given.get("python") == "2.7",
        given.get("platform", "any"),
    )
