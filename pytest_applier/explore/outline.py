"""Goes through a target without running it, and notes what there is to reach and what stands in the way of each."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from pytest_applier.explore.cluster_reads import PLACE, found_by
from pytest_applier.explore.printing import Position
from pytest_applier.explore.sites import Aim, CodeSite
from pytest_applier.explore.spelling import naming
from pytest_applier.explore.template_outline import MOST_VISITS, TemplateOutline
from pytest_applier.explore.terms import Definition, Guard, Names, Term
from pytest_applier.explore.wants import EACH, TRUE
from pytest_applier.playbook.computed_names import Match, matches, parts_of_value
from pytest_applier.playbook.plays import TASK_SECTIONS, Play
from pytest_applier.playbook.roles import MAIN, EntryPoints, RoleEntry, role_entries
from pytest_applier.playbook.survey import Survey
from pytest_applier.playbook.syntax import ROLE_INCLUDES, TASK_INCLUDES, Block, Task, listed, variables_of
from pytest_applier.playbook.syntax import Node as TaskNode
from pytest_applier.playbook.template_survey import TemplateSurvey
from pytest_applier.templating.branches import tree_of
from pytest_applier.templating.syntax import Node
from pytest_applier.values.findings import ApplierError, Location
from pytest_applier.values.kinds import is_template
from pytest_applier.values.traced import Traced

# How many of the places that include a file are followed, where each passes it variables.
_MOST_CALLS = 8
_NOT_VALUES = ("name", "when", "vars", "register", "tags", "loop_control", "failed_when", "changed_when", "until")


class Outline(TemplateOutline):
    def __init__(self, survey: Survey, templates: TemplateSurvey, plays: Sequence[Play]) -> None:
        super().__init__(survey.library.project, templates)
        self._library = survey.library
        self.writing = {found.task.location for found in survey.tasks if found.writes}
        self.definitions: defaultdict[str, list[Definition]] = defaultdict(list)
        # For each place at which the code may stop the run, what leads there.
        self.stops: dict[Location, Guard | None] = {}
        # The tasks that make facts from what an earlier task registered.
        self.readers: list[CodeSite] = []
        # Where facts are set, each with its value as text.
        self._facts: list[tuple[CodeSite, str]] = []
        self._order: list[Location] = []
        for play in plays:
            self._library.playbook_dir = play.directory
            self._endings: list[Guard] = []
            site = CodeSite(Names())
            for section in (*TASK_SECTIONS, "handlers"):
                for entry in role_entries(play.body.get("roles")) if section == "tasks" else ():
                    self._entry(entry, site, play.collections)
                self._nodes(self._library.section(play.body, section).nodes, site)

    def add_files(self, paths: Iterable[str]) -> None:
        """Templates that a run has rendered, though their names could not be told."""
        for path in paths:
            if not self._visits[path]:
                self._templates.add(Match(path), [], is_guess=True)
                spelling = (site for site, text in self._facts if _names_own_file(text, site, path))
                self._file(Match(path), next(spelling, CodeSite(Names()))._replace(task=None, prints=()), [])

    def tasks_after(self, tasks: Iterable[Location | None]) -> set[Location]:
        """Those that first come when all of these are over."""
        given = set(tasks)
        end = max((turn for turn, place in enumerate(self._order, 1) if place in given), default=0)
        return set() if None in given else set(self._order[end:]) - set(self._order[:end])

    def _entry(self, entry: RoleEntry, site: CodeSite, collections: tuple[str, ...]) -> None:
        site = self._within(site, entry.keywords)
        site = site.binding({name: Term(raw, site.names) for name, raw in entry.parameters.items()})
        self._role(entry.name, MAIN, site, collections)

    def _role(self, name: Traced, entry: EntryPoints, site: CodeSite, collections: tuple[str, ...]) -> None:
        try:
            role = self._library.role(name, site.role, entry, collections)
        except ApplierError:
            return
        if not self._is_worth_a_visit(role.tasks.path, site):
            return
        site = site._replace(role=role, names=Names(site.names.bound, role.path), depth=site.depth + 1)
        if self._visits[role.tasks.path] == 1:
            self._define(role.vars, CodeSite(Names({}, role.path)))
            for raw in role.defaults.values():
                self._note_optional(raw)
        for dependency in role.dependencies:
            self._entry(dependency, site, role.collections)
        self._nodes((*role.tasks.nodes, *role.handlers.nodes), site)

    def _nodes(self, nodes: Iterable[TaskNode], outer: CodeSite) -> None:
        for node in nodes:
            for ending in self._endings[outer.endings :]:
                guard = Guard(outer.guard, Term(None, outer.names), TRUE, avoids=ending)
                outer = outer._replace(guard=guard, endings=outer.endings + 1)
            site = outer._replace(task=node.location)
            self._order.append(node.location)
            if isinstance(node, Block):
                self._nodes((*node.tasks, *node.rescue, *node.always), self._within(site, node.keywords))
            elif not node.problem:
                with suppress(ApplierError):  # a run reports it
                    self._task(node, site._replace(prints=([],)))

    def _within(self, site: CodeSite, keywords: Mapping[str, Traced]) -> CodeSite:
        if variables := variables_of(keywords):
            bound = dict(site.names.bound)
            outer, site = site, site._replace(names=Names(bound, site.names.role))
            for name, raw in variables.items():
                # They may read each other. One that reads its own name means an outer variable.
                bound[name] = Term(
                    raw, outer.names if re.search(rf"\b{re.escape(str(name))}\b", str(raw.value)) else site.names
                )
                self._note_optional(raw)
        for raw in listed(keywords.get("when")):
            if (condition := self._condition(raw)) and raw.location:
                self._print(condition, raw.location, Position(is_test=True), site)
                self.aims.append(Aim((raw.location, False), raw.location, site.given(condition, ~TRUE)))
                site = site.given(condition, TRUE, (raw.location, True))
                self.aims.append(Aim((raw.location, True), raw.location, site))
        return site

    def _condition(self, raw: Traced) -> Node | Traced | None:
        with suppress(ApplierError):
            if isinstance(raw.value, str) and not is_template(raw.value):
                return tree_of(raw, as_condition=True)[0]
            if isinstance(raw.value, str) and not raw.value.strip().startswith("{{"):
                # Older releases render it first, which for all but quoted text comes to the same as brackets.
                return tree_of(raw.becomes(re.sub(r"\{\{(.*?)\}\}", r"(\1)", raw.value)), as_condition=True)[0]
            return raw
        return None

    def _task(self, task: Task, site: CodeSite) -> None:
        if any("k8s" in str(raw.value) and "kind" in str(raw.value) for raw in task.keywords.values()):
            site = site.binding({PLACE: Term(None, site.names, found_by(task).path)})
        if task.loop_keyword:
            site = self._looping(task, site)
        aims = len(self.aims)
        site = self._within(site, task.keywords)
        if task.module in ("fail", "debug", "assert"):
            del self.aims[aims:]
        if task.location in self.writing:
            self.aims.append(Aim(task.location, task.location, site))
        if task.register:
            self.definitions[task.register].append(Definition(Term(None, site.names), site.guard, task))
        self._note_stops(task, site)
        self._uses(task, site)

    def _note_stops(self, task: Task, site: CodeSite) -> None:
        if task.module == "meta" and site.guard and task.free_form and task.free_form.value in ("end_play", "end_host"):
            self._endings.append(site.guard)
        if task.module == "fail":
            self.stops[task.location] = site.guard
        for raw in listed(task.arguments.get("that")) if task.module == "assert" else ():
            if (condition := self._condition(raw)) and raw.location:
                self._print(condition, raw.location, Position(is_test=True), site)
                self.stops[raw.location] = site.given(condition, ~TRUE).guard

    def _uses(self, task: Task, site: CodeSite) -> None:
        for keyword, raw in task.keywords.items():
            if keyword not in _NOT_VALUES and task.module != "assert":
                self._value(raw, site)
        if task.module == "set_fact":
            text = repr([raw.value for raw in task.arguments.values()])
            self._facts.append((site, text))
            if any(one.task for word in re.findall(r"\w+", text) for one in self.definitions.get(word, ())):
                self.readers.append(site)
            self._define(task.arguments, site)
        for match in self._templates.of_task(task, site.role):
            self._file(match, site, self._templates.folders(task, site.role))
        if task.included and task.module in (*TASK_INCLUDES, *ROLE_INCLUDES, "include_vars"):
            self._include(task, task.included, site._replace(prints=()))

    def _looping(self, task: Task, site: CodeSite) -> CodeSite:
        raw, control = task.keywords[task.loop_keyword], task.keywords.get("loop_control")
        name = str(((control and control.get("loop_var")) or Traced("item")).value)
        is_plain = task.loop_keyword in ("loop", "with_items", "with_list")
        if (
            task.loop_keyword == "with_items"
            and isinstance(raw.value, list)
            and len(raw.value) == 1
            and is_template(raw.value[0])
        ):
            raw = raw.child(0)
        if is_template(raw.value) and (is_plain or task.loop_keyword == "with_dict") and raw.location:
            self._print(raw, raw.location, Position(trait="array" if is_plain else "object"), site)
            site = site.given(raw, TRUE, task.location)
        self.definitions[name] = self.definitions[name] or [Definition(Term(None, site.names))]
        return site.binding({name: Term(raw if is_plain else None, site.names, (EACH,))})

    def _define(self, values: Mapping[str, Traced], site: CodeSite) -> None:
        for name, raw in values.items():
            self.definitions[name].append(Definition(Term(raw, site.names), site.guard))
            self._note_optional(raw)

    def _include(self, task: Task, name: Traced, site: CodeSite) -> None:
        library, parts = self._library, parts_of_value(name)
        folders = library.search_path(site.role, task.location.file)
        if task.module in ROLE_INCLUDES:
            beside = [os.path.dirname(site.role.path)] if site.role else []
            found = matches(library.project, parts, [*beside, *library.role_folders()[:-1]])
            start = str((task.arguments.get("tasks_from") or Traced("main")).value)
            for match in dict.fromkeys(found) if is_template(name.value) else [Match(name.value)]:
                collections = site.role.collections if site.role else ()
                self._role(name.becomes(match.path), EntryPoints(start), naming(site, match), collections)
            return
        subfolder = "vars" if task.module == "include_vars" else "tasks"
        places = [os.path.join(folder, middle) for folder in folders for middle in (subfolder, "")]
        if is_template(name.value):
            files = [match for match in matches(library.project, parts, places) if os.path.isfile(match.path)]
        elif subfolder == "vars":
            files = [Match(library.find(name, subfolder, folders, task.location))]
        else:
            files = [Match(library.find_tasks(name, task, site.role))]
        for match in {match.path: match for match in reversed(files)}.values():
            inner = naming(site, match)._replace(depth=site.depth + 1)
            with suppress(ApplierError):
                if subfolder == "vars":
                    holder, loaded = task.arguments.get("name"), library.variable_file(match.path, None)
                    self._define({str(holder.value): Traced.mapping(loaded)} if holder else loaded, inner)
                elif self._is_worth_a_visit(match.path, site, _MOST_CALLS if "vars" in task.keywords else MOST_VISITS):
                    self._nodes(library.task_file(match.path, None).nodes, inner)


def _names_own_file(text: str, site: CodeSite, path: str) -> bool:
    """Whether a role's fact holds the name of one of its own files."""
    return bool(site.role and path.startswith(site.role.path + os.sep)) and os.path.basename(path) in text
