"""What a path holds to be checked: playbooks, roles, operators and applier inventories."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from pytest_applier.applier_role.discovery import find_inventories, is_applier_inventory
from pytest_applier.inventory import layout
from pytest_applier.inventory.config import Config, read_config
from pytest_applier.inventory.recognising import text_of
from pytest_applier.operators.watches import is_watches_file
from pytest_applier.playbook.plays import Playbook
from pytest_applier.playbook.survey import Survey
from pytest_applier.playbook.targets import Request, load_role, reader_for, survey_plays
from pytest_applier.project import folders_below
from pytest_applier.records import NamedTuple
from pytest_applier.run.job import Kind
from pytest_applier.values.findings import ApplierError

# Scenarios, and what `ansible-galaxy` is commonly told to install into.
_LEFT_OUT = ("molecule", "galaxy", *layout.VARIABLE_FOLDERS)
_TALKS_TO_A_CLUSTER = r"\b(k8s\w*|helm):|\b(kubectl|oc|helm) .*\b(apply|create|replace|patch|delete|install|upgrade)\b"


class Found(NamedTuple):
    kind: Kind
    path: str


def is_role(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, "tasks", f"main{ending}")) for ending in layout.DATA_EXTENSIONS)


def find_targets(request: Request, path: str, is_ignored: Callable[[str], bool] = lambda path: False) -> list[Found]:
    """A file or a role is taken as named. In any other folder, only what writes to a cluster is found."""
    if is_watches_file(path):
        return [Found("operator", path)]
    if not os.path.isdir(path):
        return [Found("inventory" if is_applier_inventory(path) else "playbook", path)]
    if is_role(path):
        return [Found("role", path)]
    inventories = [one for one in find_inventories(path) if is_applier_inventory(one) and not is_ignored(one)]
    return [
        *(Found("inventory", one) for one in inventories),
        *_Search(request, bool(inventories)).below(path, is_ignored),
    ]


class _Search:
    def __init__(self, request: Request, has_inventories: bool) -> None:
        self._request = request
        self._has_inventories = has_inventories
        self._reached_roles: set[str] = set()
        self._imported: set[str] = set()

    def below(self, top: str, is_ignored: Callable[[str], bool]) -> list[Found]:
        roles: list[str] = []
        files: list[str] = []
        left_out: tuple[str, ...] = ()
        for folder, names in folders_below(top, _LEFT_OUT):
            if os.path.join(folder, "").startswith(left_out):
                continue
            if is_ignored(folder) or is_role(folder):
                left_out += (os.path.join(folder, ""),)
                roles += [] if is_ignored(folder) else [folder]
            else:
                files += (os.path.join(folder, name) for name in names if name.endswith((".yml", ".yaml")))
        files = [file for file in files if not is_ignored(file)]
        operators = [file for file in files if is_watches_file(file) and self._is_operator(file)]
        playbooks = [file for file in files if file not in self._imported and self._is_writing_playbook(file)]
        return [
            *(Found("operator", file) for file in operators),
            *(Found("playbook", file) for file in playbooks if file not in self._imported),
            *(Found("role", role) for role in self._lone_roles(roles)),
        ]

    def _is_operator(self, file: str) -> bool:
        """Not one of Helm, which has the same file with `chart` in it."""
        if not re.search(r"\b(role|playbook)\W?:", text_of(file)):
            return False
        with suppress(ApplierError):  # it is reported as the operator is checked
            from pytest_applier.operators.reconciliation import load_operator

            for whole, reconciliation in load_operator(self._request, file):
                for target in filter(None, (whole, reconciliation.finalizer)):
                    self._reached_roles.update(target.survey(guesses=True).roles)
                    self._imported.update(filter(None, [target.playbook]))
        return True

    def _is_writing_playbook(self, file: str) -> bool:
        text, request, directory = text_of(file), self._request, os.path.dirname(file)
        if not layout.written_as_playbook(text) or not re.search(
            r"(?m)^(- |  )(\S+\.)?(hosts|import_playbook):", _dedented(text)
        ):
            return False
        try:
            config: Config = read_config(request.project, directory, directory)
            reader = reader_for(request.site(None, directory, config))
            library = request.library(config, directory, [os.path.dirname(directory)])
            book = Playbook(reader, library, file)
            survey = survey_plays(library, reader, book.plays)
            guessed = survey if survey.complete else survey_plays(library, reader, book.plays, guesses=True)
        except ApplierError:
            # It does not load, so only its text can tell whether it concerns us.
            return re.search(_TALKS_TO_A_CLUSTER, text) is not None
        if survey.uses_native_role and self._has_inventories:
            self._reached_roles.update(survey.roles)
            self._imported.update(book.files)
            return False
        if not (_writes(guessed) or survey.uses_native_role):
            return False
        self._reached_roles.update(survey.roles)
        self._imported.update(book.files - {file})
        return True

    def _lone_roles(self, roles: list[str]) -> Iterator[str]:
        # Playbooks often come to the roles through a link.
        reached = set(map(os.path.realpath, self._reached_roles))
        for role in (role for role in roles if os.path.realpath(role) not in reached):
            try:
                writes = _writes(load_role(self._request, role).survey(guesses=True), role)
            except ApplierError:
                writes = True  # why it does not load is reported as it is checked
            if writes:
                yield role


def _dedented(text: str) -> str:
    indentation = re.search(r"(?m)^( *)- ", text)
    return re.sub(rf"(?m)^{indentation[1]}", "", text) if indentation and indentation[1] else text


def _writes(survey: Survey, role: str | None = None) -> bool:
    """With `role`, only its own tasks count. A file that does not load may hold a writing task."""
    own = [found for found in survey.tasks if role is None or (found.role and found.role.path == role)]
    broken = {problem.file for problem in survey.problems if problem.severity == "error" and problem.file}
    return any(found.writes for found in own) or any(re.search(_TALKS_TO_A_CLUSTER, text_of(file)) for file in broken)
