"""Which inventories and tests a command line asks for."""

from __future__ import annotations

import os
from typing import NamedTuple

import pytest

from pytest_applier.inventory.discovery import find_inventories
from pytest_applier.plugin.configuration import host_of, read_profiles, read_settings
from pytest_applier.run.job import Job, prepare_jobs
from pytest_applier.settings import Settings, mistake
from pytest_applier.values.plain import id_part


class PastedId(NamedTuple):
    directory: str
    rest: str  # what follows the inventory in the id


def take_pasted_ids(config: pytest.Config) -> list[PastedId]:
    """Removes our ids from the arguments, since pytest refuses `::` after a folder."""
    # After a bare `--applier-inventory`, an id is taken for the flag's value.
    swallowed = [value for value in config.getoption("applier_inventory") or () if "::" in value]
    if swallowed and not config.option.file_or_dir:
        config.args[:] = []
    pasted = {argument: found for argument in (*config.args, *swallowed) if (found := _pasted(argument, config))}
    config.args[:] = [argument for argument in (*config.args, *swallowed) if argument not in pasted]
    return list(pasted.values())


def choose_jobs(config: pytest.Config, pasted: list[PastedId]) -> list[Job]:
    host, base = host_of(config), read_settings(config)
    flag_values = config.getoption("applier_inventory") or []
    typed = [value for value in flag_values if value and "::" not in value]
    named = Settings().updated({"inventory": typed}, host.cwd).inventory
    bare = len(typed) < len(flag_values)
    profiles = base.profile or (tuple(read_profiles(config)[1]) if bare or not (named or base.inventory) else ())
    within = [*_argument_paths(config), *(one.directory for one in pasted)]
    jobs: list[Job] = []
    for profile in profiles or ("",):
        settings = read_settings(config, profile) if profile else base
        _refuse_repeated_writes(settings)
        if named or not settings.inventory:
            searched = [*named, *(within or [host.cwd] if bare or not named else ())]
            directories = _inventories(searched, host.cwd)
        else:
            # What the configuration names is narrowed by the command line's paths, as `testpaths` is.
            directories = [
                one for one in _inventories(settings.inventory, host.cwd) if not within or _is_under(one, within)
            ]
        if pasted and not config.args:
            directories = [one for one in directories if one in within]
        jobs += [job for directory in directories for job in prepare_jobs(directory, settings, host, profile)]
    return jobs


def _pasted(argument: str, config: pytest.Config) -> PastedId | None:
    path, separator, rest = argument.partition("::")
    for base in (config.invocation_params.dir, config.rootpath) if separator else ():
        if (base / path).is_dir():
            return PastedId(os.path.normpath(base / path), id_part(rest))
    return None


def _argument_paths(config: pytest.Config) -> list[str]:
    """Only those that were typed: `testpaths` says where Python tests are."""
    typed = config.args if config.option.file_or_dir else ()
    return [os.path.normpath(config.invocation_params.dir / argument.partition("::")[0]) for argument in typed]


def _inventories(paths: list[str] | tuple[str, ...], cwd: str) -> list[str]:
    found = list(
        dict.fromkeys(directory for path in paths if os.path.exists(path) for directory in find_inventories(path))
    )
    if not found:
        shown = ", ".join(f"`{os.path.relpath(path, cwd)}`" for path in paths)
        help = "an inventory is a folder whose hosts file, `group_vars` or `host_vars` sets `openshift_cluster_content`"
        raise mistake(f"no inventory is in {shown}", help)
    return found


def _is_under(directory: str, paths: list[str]) -> bool:
    return any(os.path.commonpath([directory, path]) in (path, directory) for path in paths)


def _refuse_repeated_writes(settings: Settings) -> None:
    if settings.allow_writes and settings.cluster.startswith("context:") and len(set(settings.toolchain)) > 1:
        raise mistake(
            "a matrix would apply each inventory to your cluster more than once", "drop `--applier-allow-writes`"
        )
    if settings.record and settings.replay:
        raise mistake("`--applier-record` and `--applier-replay` cannot be used together")
