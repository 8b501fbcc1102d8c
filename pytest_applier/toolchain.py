"""Every difference between releases, as named capabilities. Nothing else tests a version."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from pytest_applier.values.findings import ApplierError, Severity, error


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
    # The patch release that the model was measured on, for `ansible_version`.
    full: str = "2.7.18"
    # An `int` argument takes whole decimals such as "1.0", and a size such as "10K" may not be followed by other text.
    strict_number_arguments: bool = False
    # The `k8s` modules come from the kubernetes.core collection: `template`, `state: patched`, `src` found in `files/`.
    kubernetes_core: bool = False
    # Under `include_role`, a dependency runs each time that it is named, not once.
    repeats_dependencies: bool = True
    # `with_items` goes through the keys of a mapping, and a loop's `label` that cannot be evaluated fails the task.
    classic_loops: bool = True
    # `set_fact` refuses Python's keywords as names. Later, only Jinja's own literals.
    reserves_python_keywords: bool = True
    # `command` and `shell` take the `warn` argument.
    command_has_warn: bool = True
    # A loop whose items were all skipped is itself `skipped`.
    loops_report_skipped: bool = False
    # `set_fact` fails when it is given nothing to set.
    set_fact_needs_facts: bool = False
    # Every registered result has `failed`, a skipped one too, and `skipped` only when it is true.
    uniform_results: bool = False
    # An attribute of an undefined value is undefined in turn, so `missing.a | default(1)` works.
    chains_undefined: bool = False
    # A variable that reads an undefined name counts as undefined itself, rather than failing at once.
    defers_undefined: bool = False
    # `map`, `select` and their like give lists rather than generators.
    unrolls_generators: bool = False
    # Text from `string` and `to_json` is never read back. Before, only the template that names the filter is spared.
    marks_text: bool = False
    # `omit` also drops the keys of mappings that are inside a list.
    omits_inside_lists: bool = False
    # `result | failed`, as well as `result is failed`.
    tests_as_filters: bool = True
    # Filters and tests take the options and defaults that came with ansible-core, such as `combine(list_merge=)`.
    core_plugins: bool = False
    # A condition must give a boolean, unless `ALLOW_BROKEN_CONDITIONALS` is set.
    strict_conditionals: bool = False
    # A role's `meta/argument_specs.yml` is checked before its tasks run.
    validates_role_arguments: bool = False
    # `meta: flush_handlers` honours its `when`.
    flushes_handlers_conditionally: bool = False
    # `meta: end_role`.
    has_end_role: bool = False
    # A short name that has left Ansible, such as `k8s` or `json_query`, leads to the collection that now holds it.
    routes_to_collections: bool = False
    # Modelled filters, tests, functions and `filter(option)`s that this release does not have.
    lacks: frozenset[str] = frozenset()


_SINCE_2_19 = frozenset({"b64encode(urlsafe)", "b64decode(urlsafe)", "template(trim_blocks)", "sequence(no term)"})
_SINCE_CORE = _SINCE_2_19 | frozenset(
    {"timedout", "uri", "urn", "template(comment_start_string)", "template(comment_end_string)"}
    | {"commonpath", "normpath", "path_join", "split", "items", "undef", "truthy", "falsy", "url"}
    | {"combine(list_merge)", "flatten(skip_nulls)", "version(version_type)", "regex_replace(count)"}
)
_SINCE_2_8 = {"contains", "urldecode", "dict2items(key_name)", "ternary(none_val)", "unique(case_sensitive)"}
_SINCE_2_8 |= {"match(number)", "now", "template(variable_start_string)", "template(variable_end_string)"}
_ANSIBLE_2_7 = Ansible("2.7", lacks=_SINCE_CORE | _SINCE_2_8)
_ANSIBLE_2_9 = _ANSIBLE_2_7._replace(
    release="2.9",
    full="2.9.27",
    collections=True,
    has_k8s_info=True,
    chains_undefined=True,
    omits_inside_lists=True,
    tests_as_filters=False,
    lacks=_SINCE_CORE,
)
_ANSIBLE_2_18 = _ANSIBLE_2_9._replace(
    release="2.18",
    full="2.18.19",
    strict_number_arguments=True,
    kubernetes_core=True,
    command_has_warn=False,
    repeats_dependencies=False,
    loops_report_skipped=True,
    set_fact_needs_facts=True,
    has_k8s_facts=False,
    bare_conditionals=False,
    has_include=False,
    defers_undefined=True,
    unrolls_generators=True,
    marks_text=True,
    core_plugins=True,
    validates_role_arguments=True,
    flushes_handlers_conditionally=True,
    has_end_role=True,
    routes_to_collections=True,
    lacks=_SINCE_2_19,
)
_ANSIBLE_2_21 = _ANSIBLE_2_18._replace(
    release="2.21",
    full="2.21.6",
    uniform_results=True,
    data_tagging=True,
    strict_conditionals=True,
    set_fact_reads_booleans=False,
    classic_loops=False,
    reserves_python_keywords=False,
    lacks=frozenset(),
)
# Each model, under the first release that it stands for.
_ANSIBLES = {(0, 0): _ANSIBLE_2_7, (2, 8): _ANSIBLE_2_9, (2, 13): _ANSIBLE_2_18, (2, 19): _ANSIBLE_2_21}


class Role(NamedTuple):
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


def _role_history() -> dict[str, Role]:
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
    role = Role("")
    for release, changed in changes.items():
        keys = {name: getattr(role, name) | changed.get(name, set()) for name in ("item_keys", "entry_keys")}
        roles[release] = role = role._replace(release=release, **{**changed, **keys})
    return roles


ROLES = _role_history()
NEWEST_ROLE = ROLES["v3.0.4"]


class Platform(NamedTuple):
    name: str
    # How bad it is to use what only OpenShift 3 and its client accept. None: no fault.
    legacy_severity: Severity | None
    serves_openshift: bool = True


_PLATFORMS = {
    platform.name: platform
    for platform in (
        Platform("any", "warning"),
        Platform("openshift-3", None),
        Platform("openshift-4", "error"),
        Platform("kubernetes", "error", serves_openshift=False),
    )
}


class Toolchain(NamedTuple):
    role: Role
    ansible: Ansible
    native: bool  # jinja2_native
    python2: bool
    platform: Platform
    # The release that was asked for, where it is not one that we know and `role` only stands in for it.
    unknown_role: str = ""
    follows_308: bool = True  # `urllib` does from Python 3.11


class Choice(NamedTuple):
    """A setting that the project implies, and where it says so."""

    value: str
    origin: str


_KEYS = ("role", "ansible", "native", "python", "platform")
_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


@lru_cache(maxsize=64)
def parse_toolchain(text: str = "") -> Toolchain:
    """The toolchain for text such as "role=v2.1.2,ansible=2.9,native=true,python=2.7,platform=any"."""
    return choose_toolchain(text, {})[0]


def choose_toolchain(text: str, implied: Mapping[str, Choice], shows_role: bool = True) -> tuple[Toolchain, list[str]]:
    """Fills in what `text` leaves out. Also gives lines for the header: what was chosen, and from where."""
    chosen = {**implied, **{key: Choice(value, "given") for key, value in _split(text).items()}}

    def pick(key: str, default: str) -> str:
        return chosen.setdefault(key, Choice(default, "default")).value

    asked_role = pick("role", NEWEST_ROLE.release)
    role = _nearest_role(asked_role)
    python_asked = chosen["python"].value if "python" in chosen else ""
    oldest = min(role.usual_ansible, _ANSIBLE_2_9.release, key=_numbers)
    ansible = _nearest_ansible(pick("ansible", oldest if python_asked.startswith("2") else role.usual_ansible))
    runs_on_python2 = _numbers(ansible.release) <= _numbers(_ANSIBLE_2_9.release)
    python = pick("python", role.usual_python if runs_on_python2 else "3")
    native, platform = pick("native", "false").lower(), pick("platform", "any")
    if not re.fullmatch(r"2(\.7[.\d]*)?|3(\.[.\d]+)?", python):
        raise _mistake(f"`python={python}` is neither `2.7` nor `3`")
    if python.startswith("2") and not runs_on_python2:
        raise _mistake(f"Ansible {ansible.release} does not run on Python 2.7", "use `ansible=2.9` or `python=3`")
    if native not in _BOOLEANS:
        raise _mistake(f"`native={native}` is neither `true` nor `false`")
    if platform not in _PLATFORMS:
        raise _mistake(f"`platform={platform}` is not one of {', '.join(_PLATFORMS)}")
    unknown_role = "" if role.release.lstrip("v") == asked_role.lstrip("v") else asked_role
    toolchain = Toolchain(role, ansible, _BOOLEANS[native], python.startswith("2"), _PLATFORMS[platform], unknown_role)
    # Where only the major release is given, the one that this Ansible was used with.
    minor = _numbers(python)[1:2] or ((8,) if runs_on_python2 else (11,))
    toolchain = toolchain._replace(follows_308=minor >= (11,))
    summary = ", ".join(
        f"{key} {chosen[key].value} ({chosen[key].origin})" for key in _KEYS if shows_role or key != "role"
    )
    return toolchain, [f"toolchain: {summary}", *_caveats(toolchain, chosen["ansible"].value)]


def first_role(can: Callable[[Role], bool]) -> str:
    """The release to suggest to somebody who needs a capability."""
    return next(role.release for role in ROLES.values() if can(role))


def first_role_reading(key: str) -> str:
    return first_role(lambda role: key in role.item_keys | role.entry_keys)


def _split(text: str) -> dict[str, str]:
    given = {}
    for part in filter(str.strip, text.split(",")):
        key, _, value = (piece.strip() for piece in part.partition("="))
        if key not in _KEYS or not value:
            raise _mistake(f"`{part.strip()}` is not KEY=VALUE with a key of {', '.join(_KEYS)}")
        given[key] = value
    return given


def _mistake(message: str, help: str = "") -> ApplierError:
    return ApplierError(error("bad-item", f"in the toolchain, {message}", help=help))


def _numbers(version: str) -> tuple[int, ...]:
    match = re.fullmatch(r"v?(\d{1,9}(?:\.\d{1,9})*)(?:[-.]?[a-z].*)?", version)
    return tuple(map(int, match[1].split("."))) if match else ()


def _nearest_role(asked: str) -> Role:
    """A branch or a commit is taken for the newest release."""
    numbers = _numbers(asked)
    if len(numbers) < 2 and not asked.startswith("v"):
        return NEWEST_ROLE
    earlier = [role for role in ROLES.values() if _numbers(role.release)[: len(numbers)] <= numbers]
    return earlier[-1] if earlier else ROLES["v2.0.0"]


def _nearest_ansible(asked: str) -> Ansible:
    numbers = _numbers(asked)
    if len(numbers) < 2 or numbers[0] != 2:
        raise _mistake(f"`ansible={asked}` is not a release of ansible-core", "write it as `2.9` or `2.18`")
    return _ANSIBLES[max(first for first in _ANSIBLES if first <= numbers)]


def _caveats(toolchain: Toolchain, asked_ansible: str) -> Iterator[str]:
    role, ansible = toolchain.role, toolchain.ansible
    if toolchain.unknown_role:
        yield f"note: no evidence for role {toolchain.unknown_role}; checking as the nearest release, {role.release}"
    if _numbers(asked_ansible)[:2] != _numbers(ansible.release):
        yield f"note: no evidence for Ansible {asked_ansible}; checking as the nearest release, {ansible.release}"
    if not toolchain.python2 and not role.loads_on_python3:
        yield f"note: role {role.release} does not load on Python 3; assuming that it starts"
    if not role.reads_oc_4_version and toolchain.platform.legacy_severity:
        yield f"note: role {role.release} stops on `oc` 4 without `skip_version_checks`; assuming that it starts"
    if _numbers(ansible.release) > _numbers(role.newest_ansible_that_loads_it):
        remedy = " without ALLOW_BROKEN_CONDITIONALS" if ansible.data_tagging else ""
        yield f"note: role {role.release} does not load on Ansible {ansible.release}{remedy}; assuming that it starts"
