"""Which targets and tests a command line asks for."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from fnmatch import fnmatch

import pytest

from pytest_applier.applier_role.discovery import find_inventories, is_applier_inventory
from pytest_applier.applier_role.names import CONTENT
from pytest_applier.plugin.configuration import invoker_of, read_profiles, read_settings
from pytest_applier.records import NamedTuple
from pytest_applier.run.job import Job, prepare_jobs, request_for
from pytest_applier.run.search import Found, find_targets, is_role
from pytest_applier.settings import Settings, mistake
from pytest_applier.values.plain import id_part

# pytest passes over these unasked, but `.openshift` and `build` often hold inventories.
_IGNORED_BY_DEFAULT = {".*", "build", "dist"}


class PastedId(NamedTuple):
    directory: str  # the target's path
    rest: str  # what follows the target in the id


class _Flag(NamedTuple):
    paths: tuple[str, ...]
    bare: bool


def take_pasted_ids(config: pytest.Config) -> list[PastedId]:
    """Removes our ids from the arguments, since pytest refuses `::` after a folder or a playbook."""
    # After a bare flag, an id is taken for the flag's value.
    values = (value for flag in ("check", "inventory") for value in config.getoption(f"applier_{flag}") or ())
    swallowed = [value for value in values if "::" in value]
    if swallowed and not config.option.file_or_dir:
        config.args[:] = []
    pasted = {argument: found for argument in (*config.args, *swallowed) if (found := _pasted(argument, config))}
    config.args[:] = [argument for argument in (*config.args, *swallowed) if argument not in pasted]
    return list(pasted.values())


class ChosenJobs(NamedTuple):
    asked_for: list[Job]
    # Those that a flag names, and that ids of other targets leave out.
    passed_over: list[Job]


def choose_jobs(config: pytest.Config, pasted: list[PastedId]) -> ChosenJobs:
    selection, chosen = _Selection(config, pasted), ChosenJobs([], [])
    for job in selection.jobs():
        (chosen.asked_for if selection.is_asked_for(job) else chosen.passed_over).append(job)
    return chosen


class _Selection:
    def __init__(self, config: pytest.Config, pasted: list[PastedId]) -> None:
        self._config = config
        self._invoker = invoker_of(config)
        self._pasted = [one.directory for one in pasted]
        self._check, self._inventory = self._flag("check"), self._flag("inventory")
        self._within = [*_argument_paths(config), *self._pasted]
        self._only_pasted = bool(pasted) and not config.args
        self._is_ignored = _ignored_by(config)
        if self._check.bare:  # pytest cannot collect a playbook itself
            config.args[:] = [argument for argument in config.args if not argument.endswith((".yml", ".yaml"))]

    def _flag(self, name: str) -> _Flag:
        values = self._config.getoption(f"applier_{name}") or []
        typed = [value for value in values if value and "::" not in value]
        return _Flag(getattr(Settings().updated({name: typed}, self._invoker.cwd), name), len(typed) < len(values))

    def jobs(self) -> list[Job]:
        base = read_settings(self._config)
        is_bare = self._check.bare or self._inventory.bare
        named = self._check.paths or self._inventory.paths or base.check or base.inventory
        runs_all = is_bare or not (named or self._config.getoption("applier_playbook"))
        profiles = base.profile or (tuple(read_profiles(self._config)[1]) if runs_all else ())
        jobs = [job for name in profiles for job in self._jobs_of(read_settings(self._config, name), name)]
        if not profiles:
            jobs = self._jobs_of(base, "")
        elif is_bare and not base.profile:
            jobs += self._uncovered(base, jobs)
        if not jobs and (self._check.bare or not self._within):  # paths may narrow what is configured to nothing
            raise self._nothing_in(self._within or [self._invoker.cwd])
        if self._config.getoption("applier_resource") and all(job.kind != "operator" for job in jobs):
            raise mistake("`--applier-resource` needs an operator", "add `--applier-check=watches.yaml`")
        return jobs

    def is_asked_for(self, job: Job) -> bool:
        return job.directory in self._pasted or not self._only_pasted

    def _jobs_of(self, settings: Settings, profile: str) -> list[Job]:
        _refuse_repeated_writes(settings)
        checked = self._checked_paths(settings, profile)
        inventories = self._inventory.paths or settings.inventory
        if not checked:
            return self._inventory_jobs(settings, profile)
        own = [path for path in inventories if not _applier_inventories(path)]
        if len(own) > 1:
            raise mistake("a playbook or role is checked with one inventory", "name the folder that holds the others")
        applied = [path for path in inventories if path not in own]
        jobs = self._inventory_jobs(settings, profile, applied) if applied else []
        settings = settings._replace(inventory=(*own, *applied)[:1])
        is_configured = checked == settings.check
        for path in checked:
            found = self._targets_in(path, settings)
            if not found and not self._check.bare:
                raise self._nothing_in([path])
            for kind, target in found:
                is_narrowed_out = is_configured and self._within and not _is_under(target, self._within)
                if not is_narrowed_out and not any(job.directory == target or _runs(job, target) for job in jobs):
                    jobs += prepare_jobs(target, settings, self._invoker, profile, kind)
        return jobs

    def _checked_paths(self, settings: Settings, profile: str) -> tuple[str, ...]:
        """The paths that may hold any kind of target. None means that only applier inventories are asked for."""
        if self._check.paths or (self._check.bare and not (settings.check or (profile and settings.inventory))):
            return (*self._check.paths, *((self._within or [self._invoker.cwd]) if self._check.bare else ()))
        if settings.check and not self._inventory.bare:
            return settings.check
        playbook = settings.playbook if self._config.getoption("applier_playbook") else None
        if playbook and not self._has_applier_inventory(settings, playbook):
            return (playbook,)
        return tuple(
            path for path in self._pasted if not is_applier_inventory(path) and (os.path.isfile(path) or is_role(path))
        )

    def _has_applier_inventory(self, settings: Settings, playbook: str) -> bool:
        named = self._inventory.paths or settings.inventory
        if not named and not self._inventory.bare:
            return any(map(_applier_inventories, self._pasted))
        if not named or any(map(_applier_inventories, named)):
            return True
        # Only the playbook may say so, if it is what sets the content.
        target = prepare_jobs(playbook, settings._replace(inventory=named[:1]), self._invoker, "", "playbook")[0].target
        return target is not None and target.survey(guesses=False).uses_native_role

    def _targets_in(self, path: str, settings: Settings) -> list[Found]:
        if not os.path.exists(path) or path.endswith(".py"):
            return []
        return find_targets(request_for(path, settings, self._invoker), path, self._is_ignored)

    def _inventory_jobs(self, settings: Settings, profile: str, paths: Sequence[str] = ()) -> list[Job]:
        named, bare = self._inventory
        if paths or named or not settings.inventory:
            searched = paths or [*named, *(self._within or [self._invoker.cwd] if bare or not named else ())]
            directories = self._inventories(searched)
        else:
            # What the configuration names is narrowed by the command line's paths, as `testpaths` is.
            configured = self._inventories(settings.inventory)
            directories = [one for one in configured if not self._within or _is_under(one, self._within)]
        return [job for one in directories for job in prepare_jobs(one, settings, self._invoker, profile)]

    def _inventories(self, paths: Sequence[str]) -> list[str]:
        found = (one for path in paths if os.path.exists(path) for one in find_inventories(path))
        directories = [one for one in dict.fromkeys(found) if one in paths or not self._is_ignored(one)]
        if not directories:
            shown = ", ".join(f"`{os.path.relpath(path, self._invoker.cwd)}`" for path in paths)
            help = f"an inventory is a folder whose hosts file, `group_vars` or `host_vars` sets `{CONTENT}`"
            raise mistake(f"no inventory is in {shown}", f"{help}; `--applier-check` finds playbooks and roles too")
        return directories

    def _uncovered(self, base: Settings, jobs: list[Job]) -> list[Job]:
        """`--applier-check` runs what no profile covers, and `--applier-inventory` names it."""
        paths = [path for path in self._within or [self._invoker.cwd] if os.path.exists(path)]
        covered = {job.directory for job in jobs}
        if self._check.bare:
            for job in jobs:
                covered.update(job.target.survey(guesses=False).roles if job.target else ())
            found = (one for path in paths for one in self._targets_in(path, base))
            left = [one for one in found if one.path not in covered and not any(_runs(job, one.path) for job in jobs)]
            return [job for kind, path in left for job in prepare_jobs(path, base, self._invoker, "", kind)]
        others = [one for path in paths for one in _applier_inventories(path) if one not in covered]
        shown = [os.path.relpath(one, self._invoker.cwd) for one in others if not self._is_ignored(one)]
        if shown and jobs:
            remark = f"not checked, since no profile covers them (`--applier-check` would): {', '.join(shown)}"
            jobs[0] = jobs[0]._replace(remarks=(remark,))
        return []

    def _nothing_in(self, paths: Sequence[str]) -> Exception:
        shown = ", ".join(f"`{os.path.relpath(path, self._invoker.cwd)}`" for path in paths)
        help = "name a playbook or role with `--applier-check=PATH` to check it all the same"
        return mistake(f"no playbook, role, operator or inventory in {shown} writes to a cluster", help)


def _applier_inventories(path: str) -> list[str]:
    return list(filter(is_applier_inventory, find_inventories(path)))


def _runs(job: Job, playbook: str) -> bool:
    return job.target is not None and job.target.playbook == playbook


def _ignored_by(config: pytest.Config) -> Callable[[str], bool]:
    """What `--ignore`, `--ignore-glob` and `norecursedirs` leave out, below the folder that is searched."""
    here = config.invocation_params.dir
    paths = [os.path.normpath(here / path) for path in config.getoption("ignore") or ()]
    # A lone `*` is how a command asks for our checks and none of the project's own tests.
    globs = [os.path.normpath(here / pattern) for pattern in config.getoption("ignore_glob") or () if pattern != "*"]
    names = set(config.getini("norecursedirs")) - _IGNORED_BY_DEFAULT

    def is_ignored(path: str) -> bool:
        folders = os.path.relpath(path, config.rootpath).split(os.sep)
        tails = {os.sep.join(folders[start:end]) for end in range(len(folders) + 1) for start in range(end)}
        above = [str(config.rootpath.joinpath(*folders[:end])) for end in range(1, len(folders) + 1)]
        return (
            any(os.path.commonpath([path, ignored]) == ignored for ignored in paths)
            or any(fnmatch(folder, pattern) for pattern in globs for folder in (path, *above))
            or any(fnmatch(tail, name) for name in names for tail in tails - {os.curdir, os.pardir})
        )

    return is_ignored


def _pasted(argument: str, config: pytest.Config) -> PastedId | None:
    path, separator, rest = argument.partition("::")
    for base in (config.invocation_params.dir, config.rootpath) if separator else ():
        if (base / path).is_dir() or (path.endswith((".yml", ".yaml")) and (base / path).is_file()):
            return PastedId(os.path.normpath(base / path), id_part(rest))
    return None


def _argument_paths(config: pytest.Config) -> list[str]:
    """Only those that were typed: `testpaths` says where Python tests are."""
    typed = config.args if config.option.file_or_dir else ()
    return [os.path.normpath(config.invocation_params.dir / argument.partition("::")[0]) for argument in typed]


def _is_under(directory: str, paths: list[str]) -> bool:
    return any(os.path.commonpath([directory, path]) in (path, directory) for path in paths)


def _refuse_repeated_writes(settings: Settings) -> None:
    if settings.allow_writes and settings.cluster.startswith("context:") and len(set(settings.toolchain)) > 1:
        raise mistake(
            "a matrix would apply each target to your cluster more than once", "drop `--applier-allow-writes`"
        )
    if settings.record and settings.replay:
        raise mistake("`--applier-record` and `--applier-replay` cannot be used together")
