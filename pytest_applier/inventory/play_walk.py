"""Follows one play on one host, to find where it uses the applier role and which tasks come between."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pytest_applier import limits
from pytest_applier.file_names import joined
from pytest_applier.inventory import roles
from pytest_applier.inventory.ansible_yaml import load_file
from pytest_applier.inventory.playbook import Play, keyword, listed, own_vars, play_variables, resolved_text
from pytest_applier.inventory.site import Layer, Run
from pytest_applier.inventory.variable_files import Loaded
from pytest_applier.values.findings import ApplierError, Finding, Location, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown
from pytest_applier.values.variables import Level


class Scope(NamedTuple):
    """What blocks, includes and roles pass on to what is inside them."""

    layers: tuple[Layer, ...] = ()
    when: tuple[Traced, ...] = ()
    run_once: bool = False
    role: str | None = None
    open_files: tuple[str, ...] = ()
    depth: int = 0

    def inside(self, node: Traced, level: Level) -> Scope:
        if self.depth > limits.NESTING_DEPTH:
            message = f"blocks and includes are nested deeper than the limit of {limits.NESTING_DEPTH} levels"
            raise ApplierError(error("bad-item", message, node.location))
        once = node.get("run_once")
        return self.having(level, own_vars(node))._replace(
            when=(*self.when, *listed(node.get("when"))),
            run_once=self.run_once or bool(once and once.value is True),
            depth=self.depth + 1,
        )

    def having(self, level: Level, variables: Mapping[str, Traced]) -> Scope:
        return self._replace(layers=(*self.layers, (level, variables))) if variables else self


class Step(NamedTuple):
    """A use of the applier role if it has no task."""

    task: Traced | None
    scope: Scope
    location: Location | None
    # The play's own variables at that point: a public role adds to them.
    play_layers: tuple[Layer, ...]


class PlayWalk:
    def __init__(self, run: Run, play: Play, host: str | None, documents: dict[str, Traced]) -> None:
        """`documents` holds the files of tasks that earlier walks have read."""
        self._run, self._site, self._play, self._host, self._documents = run, run.site, play, host, documents
        self.unread: list[Finding] = []
        entries = listed(play.body.get("roles"))
        self._layers: tuple[Layer, ...] = ((Level.PLAY, self._known(play_variables(run, play, host))),)
        for entry in entries:
            self._publish(self._role_layers(self._find_role(roles.entry_name(entry), Scope())))
        scope = Scope(when=play.when)
        self.steps = [
            *self._tasks(play.body.get("pre_tasks"), scope),
            *self._role_entries(entries, scope),
            *self._tasks(play.body.get("tasks"), scope),
            *self._tasks(play.body.get("post_tasks"), scope),
        ]
        if _never_runs(play.body):
            self.steps = []

    def _known(self, loaded: Loaded) -> Mapping[str, Traced]:
        self.unread += loaded.unread
        return loaded.variables

    def _publish(self, layers: tuple[Layer, ...]) -> None:
        self._layers += layers

    def _text(self, node: Traced, scope: Scope) -> str | None:
        return resolved_text(self._run, node, self._host, self._play.directory, (*self._layers, *scope.layers))

    def _step(self, task: Traced | None, scope: Scope, location: Location | None) -> Step:
        return Step(task, scope, location, self._layers)

    def _whole_unless_used(self, task: Traced, scope: Scope, inner: Iterator[Step]) -> list[Step]:
        """What does not lead to the applier stays one task, for the interpreter to run."""
        steps = list(inner)
        return steps if any(step.task is None for step in steps) else [self._step(task, scope, task.location)]

    def _tasks(self, tasks: Traced | None, scope: Scope) -> Iterator[Step]:
        for task in listed(tasks):
            self._site.count_step(task.location)
            if not isinstance(task.value, dict):
                raise ApplierError(error("bad-item", "a task must be a mapping", task.location))
            if not _never_runs(task):
                yield from self._whole_unless_used(task, scope, self._within(task, scope))

    def _within(self, task: Traced, scope: Scope) -> Iterator[Step]:
        if "block" in task.value:
            for section in ("block", "always"):
                yield from self._tasks(task.get(section), scope.inside(task, Level.TASK))
        elif found := keyword(task, "include_role", "import_role", "include_tasks", "import_tasks", "include"):
            action, arguments = found[0], _arguments(found[1], task)
            # Variables on an include win over facts; those on an import do not.
            inner = scope.inside(task, Level.TASK if action.startswith("import") else Level.PARAMETERS)
            if applied := arguments.get("apply"):
                inner = inner.inside(applied, Level.TASK)
            for looped in self._loop(task, inner):
                if action.endswith("role"):
                    yield from self._included_role(action, arguments, looped, task.location)
                elif name := arguments.get("file"):
                    yield from self._task_file(self._find_tasks(name, looped), looped)

    def _loop(self, task: Traced, scope: Scope) -> Iterator[Scope]:
        key = next((key for key in task.value if key == "loop" or str(key).startswith("with_")), None)
        if key is None:
            yield scope
            return
        control = dict((task.get("loop_control") or Traced(None)).items())
        name = str(control["loop_var"].value) if "loop_var" in control else "item"
        for index, member in enumerate(self._loop_members(key, task.child(key), scope)):
            self._site.count_step(task.location)
            position = {str(control["index_var"].value): Traced(index)} if "index_var" in control else {}
            yield scope.having(Level.PARAMETERS, {name: member, **position})

    def _loop_members(self, key: str, terms: Traced, scope: Scope) -> list[Traced]:
        directory = self._play.directory
        variables = self._run.variables(self._host, directory, (*self._layers, *scope.layers))
        evaluator = self._run.evaluator(variables, directory)
        try:
            members = evaluator.evaluate(terms)
            if key != "loop":
                members = evaluator.lookup(key.removeprefix("with_"), members)
            if isinstance(members.value, list):
                return members.members()
        except ApplierError:
            pass  # an earlier task may set what is missing
        message = "the members of this loop are not known before the run"
        return [unknown(unverified(message, terms.location, "set the list with `--applier-var`"))]

    def _find_tasks(self, name: Traced, scope: Scope) -> str | None:
        text = self._text(name, scope)
        folders = [os.path.dirname(name.location.file)] if name.location else []
        folders += [os.path.join(scope.role, "tasks")] if scope.role else []
        paths = (os.path.normpath(joined(folder, text)) for folder in (*folders, self._play.directory) if text)
        return next(filter(os.path.isfile, paths), None)

    def _read(self, path: str | None, scope: Scope) -> Traced:
        """Nothing, for a file that cannot be followed: the interpreter reports that if it comes to run it."""
        if path is None or path in scope.open_files:
            return Traced(None)
        if path not in self._documents:
            try:
                self._documents[path] = load_file(self._site.project, path)
            except ApplierError:
                if "applier" in self._site.project.texts.get(path, ""):
                    raise
                self._documents[path] = Traced(None)
        return self._documents[path]

    def _task_file(self, path: str | None, scope: Scope) -> Iterator[Step]:
        document = self._read(path, scope)
        if path and isinstance(document.value, list):
            yield from self._tasks(document, scope._replace(open_files=(*scope.open_files, path)))

    def _role_entries(self, entries: list[Traced], scope: Scope) -> Iterator[Step]:
        # A role that is listed again in just the same way runs once.
        for entry in {repr(entry.value): entry for entry in entries}.values():
            self._site.count_step(entry.location)
            if _never_runs(entry):
                continue
            inner = scope.inside(entry, Level.TASK).having(Level.PARAMETERS, roles.entry_parameters(entry))
            steps = self._role(roles.entry_name(entry), {}, inner, entry.location)
            yield from self._whole_unless_used(roles.as_task(entry), scope, steps)

    def _included_role(
        self, action: str, arguments: Mapping[str, Traced], scope: Scope, location: Location | None
    ) -> Iterator[Step]:
        if not (name := arguments.get("name") or arguments.get("role")):
            raise ApplierError(error("bad-item", f"`{action}` needs a `name`", location))
        starts = {key: self._text(arguments[key], scope) or "main" for key in arguments if str(key).endswith("_from")}
        public = arguments.get("public")
        if public.value in (True, "yes", "true") if public else action == "import_role":
            self._publish(self._role_layers(self._find_role(name, scope), starts))
        return self._role(name, starts, scope, location)

    def _role(self, name: Traced, starts: Mapping[str, str], scope: Scope, location: Location | None) -> Iterator[Step]:
        start = starts.get("tasks_from", "main")
        if roles.is_applier(name.value) or roles.is_applier(self._text(name, scope)):
            if os.path.splitext(start)[0] == "main":
                yield self._step(None, scope, name.location or location)
        elif role := self._find_role(name, scope):
            scope = scope._replace(layers=(*scope.layers, *self._role_layers(role, starts)), role=role)
            if meta := roles.role_file(role, "meta"):
                dependencies = listed(self._read(meta, scope).get("dependencies"))
                yield from self._role_entries(dependencies, scope._replace(open_files=(*scope.open_files, meta)))
            yield from self._task_file(roles.role_file(role, "tasks", start), scope)

    def _find_role(self, name: Traced, scope: Scope) -> str | None:
        text = None if roles.is_applier(name.value) else self._text(name, scope)
        return roles.find_role(self._site, text, self._play.directory) if text and not roles.is_applier(text) else None

    def _role_layers(self, role: str | None, starts: Mapping[str, str] | None = None) -> tuple[Layer, ...]:
        if role is None:
            return ()
        return tuple(
            (
                level,
                self._known(roles.role_variables(self._site, role, kind, (starts or {}).get(f"{kind}_from", "main"))),
            )
            for level, kind in ((Level.ROLE_DEFAULTS, "defaults"), (Level.ROLE_VARS, "vars"))
        )


def _never_runs(node: Traced) -> bool:
    tags = [tag.strip() for member in listed(node.get("tags")) for tag in str(member.value).split(",")]
    return "never" in tags and "always" not in tags


def _arguments(given: Traced, task: Traced) -> dict[str, Traced]:
    """An include's arguments, written as a mapping, as `name=value` words, or as just a file's name."""
    arguments = dict((task.get("args") or Traced(None)).items())
    if not isinstance(given.value, str):
        return {**arguments, **dict(given.items())}
    words = re.findall(r"(?:^|\s)(\w+)=((?:\{\{[^{}]*\}\}|\S)+)", given.value)
    pairs = {name: Traced(text.strip("'\""), given.location) for name, text in words}
    return {**arguments, **(pairs or {"file": given})}
