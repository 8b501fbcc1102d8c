"""The names that a playbook's caller is likely to give, by what the rest of its project says.

Those are the names in its example files, those that its docs list or pass on a command line, and those that only
files which the playbook does not reach define, such as a scenario that is passed with `-e @FILE`.
"""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice

from pytest_applier.inventory import layout
from pytest_applier.inventory.recognising import text_of
from pytest_applier.playbook.survey import Survey
from pytest_applier.project import Project, folders_below

_EXAMPLE = re.compile(r"(?i)(^|[-_./])(examples?|samples?|dist)($|[-_./])")
_MANUALS = (".md", ".rst", ".adoc", "README", "Makefile", ".sh")
# No caller picks one of these: a play has forgotten to load it.
_MEANT_TO_BE_LOADED = tuple(
    f"/{name}.{ending}" for name in ("main", "common", "defaults") for ending in ("yml", "yaml")
)
_IN_AN_EXAMPLE = r"(?m)^(?:# ?)?(\w+) *[:=]"
# Further in, only a name with an underscore is surely not the field of a manifest.
_IN_VARIABLES = r"(?m)^(\w+):|^ +([^\W_]+_\w+):"
_IN_A_LISTING = r"(?m)(?:^ *[-*]|\|) *`(\w+)`"
_ON_A_COMMAND_LINE = r"""(?:\s-e|--extra-vars)[ =]*("[^"\n]*"|'[^'\n]*'|\S+)"""
_MOST_FILES = 20_000


class LikelyInputs:
    def __init__(self, survey: Survey, playbook: str) -> None:
        self._survey = survey
        self._project = survey.library.project
        self._playbook = playbook

    def __contains__(self, name: object) -> bool:
        """One that the run itself sets somewhere is out of scope or too late, which no caller is meant to mend."""
        roles = self._survey.roles.values()
        is_own = name in self._survey.names or any(name in role.defaults or name in role.vars for role in roles)
        return not is_own and name in self._names

    @cached_property
    def _names(self) -> set[str]:
        root = self._project.root_of(self._playbook)
        if root is None:
            return set()
        reached = set(map(os.path.realpath, {self._playbook, *(one.task.location.file for one in self._survey.tasks)}))
        names: set[str] = set()
        for file in islice(_files_below(root), _MOST_FILES):
            with suppress(OSError):
                if (
                    file not in reached
                    and not self._is_a_roles_own(file)
                    and stat.S_ISREG((status := os.lstat(file)).st_mode)
                ):
                    names |= _names_in(root, file, status.st_mtime_ns)
        return names

    def _is_a_roles_own(self, file: str) -> bool:
        """Variables in a role that the run uses are for that role to load, as from a misnamed `defaults` folder."""
        inside = next((file.removeprefix(path) for path in self._survey.roles if file.startswith(path + os.sep)), "")
        return inside.endswith((".yml", ".yaml")) and not _EXAMPLE.search(inside) and inside.count(os.sep) <= 2


def words_in_readme(project: Project, role: str) -> frozenset[str]:
    paths = (os.path.join(role, name) for name in layout.names_in(role) if name.lower().startswith("readme"))
    return frozenset(word for path in filter(project.contains, paths) for word in re.findall(r"\w+", text_of(path)))


def _is_script(file: str) -> bool:
    return "." not in os.path.basename(file) and text_of(file).startswith("#!")


def _files_below(root: str) -> Iterator[str]:
    return (os.path.join(folder, name) for folder, names in folders_below(root) for name in names)


@lru_cache(maxsize=_MOST_FILES)
def _names_in(root: str, file: str, version: int) -> frozenset[str]:
    """`version` tells the cache that the file has changed."""
    path = file.removeprefix(root)
    if path.endswith(_MANUALS) or _is_script(file):
        manual = text_of(file)
        arguments = " ".join(re.findall(_ON_A_COMMAND_LINE, manual))
        return frozenset((*re.findall(r"""(\w+)["']? *[=:]""", arguments), *re.findall(_IN_A_LISTING, manual)))
    is_example = _EXAMPLE.search(path) is not None
    # What another host has, this one lacks.
    is_of_hosts = not set(layout.VARIABLE_FOLDERS).isdisjoint(path.split(os.sep))
    if not is_example and (is_of_hosts or path.endswith(_MEANT_TO_BE_LOADED) or not path.endswith((".yml", ".yaml"))):
        return frozenset()
    text = text_of(file)
    if re.search(r"(?m)^apiVersion:", text) or (not is_example and layout.named_as_hosts(file)):
        return frozenset()
    names = map("".join, re.findall(_IN_VARIABLES, text))
    return frozenset((*names, *(re.findall(_IN_AN_EXAMPLE, text) if is_example else ())))
