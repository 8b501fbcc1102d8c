"""Which keywords a play, block, task or include takes. Ansible refuses the whole file for any other.

One that only came with a later release is let through, since each model stands for several releases.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from keyword import iskeyword

from pytest_applier.releases.ansible import Ansible
from pytest_applier.values.findings import ApplierError, Location, error, nearest
from pytest_applier.values.traced import Traced


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_RETIRED = {"su": "become", "sudo": "become", "su_user": "become_user", "sudo_user": "become_user"}
_RETIRED |= {"always_run": "check_mode: false"}
# What a play, a role's entry, a block and a task all take.
SHARED = _words(
    """any_errors_fatal become become_exe become_flags become_method become_user check_mode collections connection
    debugger diff environment ignore_errors ignore_unreachable module_defaults name no_log port remote_user run_once su
    su_user sudo sudo_user tags throttle timeout vars"""
)
OF_ROLE_ENTRY = SHARED | _words("when delegate_to delegate_facts")
OF_BLOCK = OF_ROLE_ENTRY | _words("block rescue always notify")
OF_TASK = OF_ROLE_ENTRY | _words(
    """action always_run args async async_val changed_when delay failed_when listen local_action loop loop_control
    notify poll register retries static until"""
)
OF_PLAY = SHARED | _words(
    """hosts roles pre_tasks tasks post_tasks handlers vars_files vars_prompt user gather_facts gather_subset
    gather_timeout fact_path force_handlers validate_argspec max_fail_percentage order serial strategy"""
)
OF_PLAYBOOK_IMPORT = SHARED | _words("when")
OF_ROLE_META = SHARED | _words("allow_duplicates argument_specs dependencies galaxy_info")
OF_LOOP_CONTROL = _words("break_when extended extended_allitems index_var label loop_var pause")
# `include_tasks` and `include_role` hand nothing down to their tasks, so most keywords mean nothing on them.
OF_INCLUDE = _words(
    """action args collections debugger ignore_errors listen loop loop_control name no_log register run_once tags
    timeout vars when"""
)
_ROLE_OPTIONS = _words(
    "name role allow_duplicates defaults_from handlers_from public rescuable rolespec_validate tasks_from vars_from"
)
OPTIONS = {
    "import_tasks": _words("file _raw_params"),
    "include_tasks": _words("file _raw_params apply"),
    "import_role": _ROLE_OPTIONS,
    "include_role": _ROLE_OPTIONS | {"apply"},
}
_JINJAS_LITERALS = ("True", "False", "None", "true", "false", "none", "not")


def is_task_keyword(key: str) -> bool:
    return key in OF_TASK or key.startswith("with_")


def require_keywords(given: Mapping[str, Traced], known: Collection[str], what: str, otherwise: str = "") -> None:
    """`otherwise` is the help for a key that is no slip of a known one."""
    for key, value in given.items():
        if key not in known:
            guess = nearest(str(key), known)
            help = f"change it to `{guess}`" if guess else otherwise
            raise malformed(f"{what} does not take `{key}`", value.key_location or value.location, help)


def require_current(given: Mapping[str, Traced], ansible: Ansible) -> None:
    for key in _RETIRED.keys() & given if not ansible.has_sudo else ():
        message = f"`{key}` has been removed from Ansible {ansible.release}"
        raise malformed(message, given[key].key_location, f"use `{_RETIRED[key]}`")


def require_variables(typed: Traced | None, ansible: Ansible) -> None:
    """For the `vars` of a play, block or task."""
    if typed is None or typed.value is None:
        return
    is_list = isinstance(typed.value, list)
    for mapping in typed.members() if is_list and ansible.takes_vars_as_list else [typed]:
        if not isinstance(mapping.value, dict):
            help = "remove the `- ` before each name" if is_list else ""
            raise malformed("`vars` must be a mapping", mapping.location, help)
        for name, value in mapping.items():
            if not is_variable_name(name, ansible):
                help = "use letters, digits and `_`, and no word that Python or Jinja reserves"
                raise malformed(f"`{name}` is not a valid name for a variable", value.key_location, help)


def is_variable_name(name: object, ansible: Ansible) -> bool:
    if not isinstance(name, str) or not (name.isidentifier() and name.isascii()):
        return False
    return not iskeyword(name) if ansible.reserves_python_keywords else name not in _JINJAS_LITERALS


def malformed(message: str, location: Location | None, help: str = "") -> ApplierError:
    return ApplierError(error("bad-item", message, location, help))
