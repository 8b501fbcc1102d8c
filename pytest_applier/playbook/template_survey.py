"""The template files that tasks may render, told without running them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from pytest_applier.playbook.computed_names import Match, Parts, matches, parts_of, parts_of_value
from pytest_applier.playbook.roles import Role
from pytest_applier.playbook.survey import Survey
from pytest_applier.playbook.syntax import Task, listed
from pytest_applier.templating.branches import Branch, names_of_templates, possible_branches, tree_of
from pytest_applier.templating.diagnostics import file_source
from pytest_applier.templating.syntax import Node
from pytest_applier.values.findings import ApplierError, Finding, Reason
from pytest_applier.values.kinds import is_template
from pytest_applier.values.traced import Traced

_SETS_DELIMITERS = re.compile(r"(?:variable|block|comment)_start_string")


class TemplateSurvey:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._project = survey.library.project
        self.branches: dict[str, list[Branch]] = {}  # by file
        # The files that are named outright and do not parse.
        self.problems: list[Finding] = []
        found = [
            (match, self.folders(task, role)) for task, role, _ in survey.tasks for match in self.of_task(task, role)
        ]
        for role in survey.roles.values():
            folders = _folders([role.path])
            names = (parts for raw in (*role.defaults.values(), *role.vars.values()) for parts in _looked_up(raw))
            found += [(match, folders) for parts in names for match in self._find(parts, folders)]
        # Guesses come last, since a file is looked at once.
        for match, folders in sorted(found, key=lambda pair: bool(pair[0].holes)):
            self.add(match, folders)

    def folders(self, task: Task, role: Role | None) -> list[str]:
        return _folders(self._survey.library.search_path(role, task.location.file))

    def of_task(self, task: Task, role: Role | None) -> list[Match]:
        names = [parts for raw in task.keywords.values() for parts in _looked_up(raw)]
        typed = task.arguments.get("src" if task.module == "template" else "template")
        for raw in listed(typed) if task.module == "template" or task.module.startswith("k8s") else ():
            with suppress(ApplierError):
                names.append(parts_of_value(raw.get("path") or raw))
        # With other delimiters, the file would be misread here.
        if not names or _SETS_DELIMITERS.search(repr([raw.value for raw in task.keywords.values()])):
            return []
        return [match for parts in names for match in self._find(parts, self.folders(task, role))]

    def of_body(self, body: list[Node], file: str, folders: Sequence[str]) -> list[Match]:
        beside = [*folders, os.path.dirname(file)]
        return [match for name in names_of_templates(body) for match in self._find(parts_of([name]), beside)]

    def _find(self, parts: Parts, folders: Sequence[str]) -> list[Match]:
        found = [match for match in matches(self._project, parts, folders, deep=True) if os.path.isfile(match.path)]
        if all(isinstance(part, str) for part in parts):
            return found[:1]
        # A file that no task or variable spells out is taken to be unused.
        return [match for match in found if self._is_template_file(match) and self._is_spelt_out(match)]

    def _is_template_file(self, match: Match) -> bool:
        return match.path.endswith(".j2") or "templates" in self._project.show(match.path).split(os.sep)

    def _is_spelt_out(self, match: Match) -> bool:
        return all(text in self._words for _, text in match.holes)

    @cached_property
    def _words(self) -> frozenset[str]:
        values = [raw for found in self._survey.tasks for raw in found.task.keywords.values()]
        values += [
            raw for role in self._survey.roles.values() for raw in (*role.defaults.values(), *role.vars.values())
        ]
        return frozenset(re.findall(r"[\w./-]+", repr([raw.value for raw in values]).replace("\\n", " ")))

    def add(self, match: Match, folders: Sequence[str], is_guess: bool = False) -> None:
        path, is_guess = match.path, is_guess or bool(match.holes)
        if path in self.branches:
            return
        try:
            text = self._project.read_text(path)
            self.branches[path] = possible_branches(text, path)
        except ApplierError as failure:
            is_fault = failure.finding.reason is Reason.UNREADABLE_FILE or failure.finding.code == "layer-collision"
            if is_fault and not is_guess and failure.finding not in self.problems:
                self.problems.append(failure.finding)
            return
        if "include" in text or "import" in text or "extends" in text or "template" in text:
            for inner in self.of_body(file_source(text, path).parse().body, path, folders):
                self.add(inner, folders, is_guess)


def _folders(search_path: Iterable[str]) -> list[str]:
    return [path for folder in search_path for path in (os.path.join(folder, "templates"), folder)]


def _looked_up(raw: Traced) -> Iterator[Parts]:
    if "template" in repr(raw.value):
        for _, leaf in raw.leaves():
            if is_template(leaf.value) and "template" in leaf.value:
                with suppress(ApplierError):
                    yield from (parts_of([name]) for name in names_of_templates(tree_of(leaf)))
