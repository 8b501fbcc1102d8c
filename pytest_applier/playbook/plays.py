"""The plays of a playbook, with those that it imports, and the variables that each defines."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping

from pytest_applier import limits
from pytest_applier.file_names import joined
from pytest_applier.inventory import layout
from pytest_applier.inventory.patterns import split_pattern
from pytest_applier.inventory.roster import Layer, Roster
from pytest_applier.inventory.variable_files import Loaded, definitions
from pytest_applier.playbook.keywords import OF_PLAY, OF_PLAYBOOK_IMPORT, malformed, require_keywords
from pytest_applier.playbook.roles import Library
from pytest_applier.playbook.syntax import listed
from pytest_applier.records import NamedTuple
from pytest_applier.templating.evaluator import Evaluator
from pytest_applier.values.findings import ApplierError, Finding, Location, Reason, error, unverified
from pytest_applier.values.kinds import is_template
from pytest_applier.values.near_misses import slip_of
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, unknown
from pytest_applier.values.variables import Level

TASK_SECTIONS = ("pre_tasks", "tasks", "post_tasks")
_ORDERS = ("inventory", "reverse_inventory", "sorted", "reverse_sorted", "shuffle")
_IMPORTS = ("import_playbook", "ansible.builtin.import_playbook", "ansible.legacy.import_playbook", "include")


class Play(NamedTuple):
    body: Traced
    directory: str
    # The `import_playbook` entries that lead to it, outermost first.
    importers: tuple[Traced, ...] = ()

    @property
    def pattern(self) -> Traced:
        return self.body.child("hosts")

    @property
    def collections(self) -> tuple[str, ...]:
        return tuple(str(name.value) for name in listed(self.body.get("collections")))

    @property
    def typed_pattern(self) -> str:
        return ",".join(str(term.value) for term in listed(self.pattern))


class Visit(NamedTuple):
    play: Play
    # None for those that its pattern matches when its turn comes.
    hosts: list[str] | None = None


def play_of_role(role: Traced, hosts: str, directory: str) -> Play:
    parts = {"hosts": Traced(hosts, role.location), "roles": Traced.sequence([role], role.location)}
    return Play(Traced.mapping(parts, role.location), directory)


class PlayReader:
    """Evaluates what a play needs before it has run any task."""

    def __init__(self, roster: Roster, evaluator: Evaluator) -> None:
        self.roster = roster
        self._evaluator = evaluator

    def evaluator(self, host: str | None, directory: str, layers: tuple[Layer, ...]) -> Evaluator:
        surroundings = self._evaluator.surroundings._replace(search_path=(directory,))
        return self._evaluator.scoped(self.roster.variables(host, directory, layers), surroundings)

    def without_hosts(self, play: Play) -> Evaluator:
        return self.evaluator(None, play.directory, ((Level.PLAY, self.variables(play, None).variables),))

    def host_terms(self, play: Play) -> list[str] | None:
        """None if the pattern needs a variable that was not given."""
        pattern = play.pattern
        if any(is_template(member.value) for member in listed(pattern)):
            try:
                pattern = self.without_hosts(play).evaluate(pattern)
            except ApplierError as failure:
                if failure.finding.code != "undefined-variable" and failure.finding.severity == "error":
                    raise
                return None
        if has_unknown(pattern.value):
            return None
        return [term for _, member in pattern.leaves() for term in split_pattern(str(member.value))]

    def variables(self, play: Play, host: str | None) -> Loaded:
        """With `vars_files`, whose names may use the host's variables and those of earlier files."""
        loaded = Loaded({**_own_vars(play.body), **_imported_vars(play.importers), **_prompted(play)})
        for entry in listed(play.body.get("vars_files")):
            evaluator = self.evaluator(host, play.directory, ((Level.PLAY, loaded.variables),))
            loaded = self.roster.site.files.combine([loaded, self._first_vars_file(play, entry, evaluator)])
        return loaded

    def _first_vars_file(self, play: Play, entry: Traced, evaluator: Evaluator) -> Loaded:
        site, tried = self.roster.site, []
        for choice in listed(entry):
            name = resolved_text(choice, evaluator)
            if name is None:
                message = "the name of this file of variables is not known before the run, so it is not read"
                help = "set the variables in its name with `--applier-var`"
                return Loaded({}, (unverified(message, choice.location, help),))
            for folder in (os.path.join(play.directory, "vars"), play.directory):
                path = os.path.normpath(joined(folder, site.project.located(os.path.expanduser(name))))
                if os.path.isfile(path) or (folder == play.directory and not site.project.contains(path)):
                    return site.files.file(path, choice.location)
                tried.append(path)
        message = f"the file of variables `{listed(entry)[0].value if listed(entry) else ''}` does not exist"
        if meant := next(filter(None, map(_meant_file, filter(site.project.contains, tried))), None):
            return Loaded({}, (error("bad-source", message, entry.location, f"`{meant}` is beside it"),))
        return Loaded({}, (unverified(message, entry.location, "create it, or correct its name"),))


def _meant_file(path: str) -> str | None:
    """Without one that nearly has its name, a missing file may be one that is kept out of version control."""
    folder, name = os.path.split(path)
    return slip_of(name, layout.names_in(folder))


def resolved_text(node: Traced, evaluator: Evaluator | None) -> str | None:
    """A name that may be templated. None if it cannot be known before the run."""
    value = node.value
    if is_template(value):
        value = evaluator.evaluate_partly(node).value if evaluator else None
    return value if isinstance(value, str) and not has_unknown(value) and "\0" not in value else None


class Playbook:
    def __init__(self, reader: PlayReader, library: Library, path: str) -> None:
        self.path = path
        self.files: set[str] = set()
        # Imported playbooks that are not here.
        self.unread: list[Finding] = []
        self._reader, self._library, self._project = reader, library, library.project
        self._entries = 0
        self.plays = list(self._plays(path, (), ()))

    def _plays(self, path: str, importers: tuple[Traced, ...], open_files: tuple[str, ...]) -> Iterator[Play]:
        asked_at = importers[-1].location if importers else None
        if path in open_files or len(open_files) > limits.NESTING_DEPTH:
            raise ApplierError(error("bad-item", f"`{self._project.show(path)}` imports itself", asked_at))
        document = self._library.document(path, asked_at)
        self.files.add(path)
        if not document.value or not isinstance(document.value, list):
            message = f"`{self._project.show(path)}` is not a playbook, which is a list of plays"
            place = document.location or Location(path, 1)
            raise ApplierError(error("bad-item", message, place, "start each play with `- hosts:`"))
        for entry in document.members():
            self._entries += 1
            if self._entries > limits.TASKS_PER_FILE:
                message = f"the playbook expands to more than the limit of {limits.TASKS_PER_FILE:,} plays"
                raise ApplierError(limits.refusal(message, entry.location))
            if name := next(filter(None, map(entry.get, _IMPORTS)), None):
                help = "start a play with `- `; for an import, put variables under `vars`"
                require_keywords(dict(entry.items()), {*OF_PLAYBOOK_IMPORT, *_IMPORTS}, "`import_playbook`", help)
                yield from self._imported(name, os.path.dirname(path), (*importers, entry), (*open_files, path))
            else:
                _require_play(entry)
                yield Play(entry, os.path.dirname(path), importers)

    def _imported(
        self, name: Traced, directory: str, importers: tuple[Traced, ...], open_files: tuple[str, ...]
    ) -> Iterator[Play]:
        evaluator = self._reader.evaluator(None, directory, ((Level.PLAY, _imported_vars(importers)),))
        text = (resolved_text(name, evaluator) or "").strip()
        path = self._library.collections.playbook(text) or os.path.normpath(
            joined(directory, self._project.located(text))
        )
        native = self._library.native
        if os.path.isfile(path) and self._project.contains(path):
            yield from self._plays(path, importers, open_files)
        elif native and str(text or name.value).endswith(native.playbook):
            # It arrives with the role, which need not be installed here.
            yield play_of_role(Traced(native.name, name.location), native.hosts, directory)._replace(
                importers=importers
            )
        else:
            message = f"the playbook `{name.value}` is not in the project, so what it does is not known"
            self.unread.append(unverified(message, name.location, "install it, or correct the path"))


def _require_play(entry: Traced) -> None:
    if not listed(entry.get("hosts")):
        help = "add `hosts`; or, if this is a file of tasks, check its role's folder or a playbook that includes it"
        raise ApplierError(error("bad-item", "a play needs `hosts`", entry.location, help))
    require_keywords(dict(entry.items()), OF_PLAY, "a play", "put variables under `vars`, and tasks under `tasks`")
    for key, value in entry.items():
        if key == "hosts" and isinstance(value.value, dict):
            raise malformed("`hosts` must be text or a list", value.location)
        if key == "order" and value.value not in (*_ORDERS, None) and not is_template(value.value):
            raise malformed("a play does not take this `order`", value.location, f"use one of {', '.join(_ORDERS)}")
        if key in ("roles", *TASK_SECTIONS, "handlers") and not isinstance(value.value, list | None):
            help = "start each of its members with `- `"
            raise ApplierError(error("bad-item", f"`{key}` must be a list", value.key_location, help))


def _own_vars(node: Traced) -> dict[str, Traced]:
    parts = (definitions(part, "`vars`") for part in listed(node.get("vars")))
    return {name: value for part in parts for name, value in part.items()}


def _imported_vars(importers: tuple[Traced, ...]) -> Mapping[str, Traced]:
    return {name: value for entry in importers for name, value in _own_vars(entry).items()}


def _prompted(play: Play) -> dict[str, Traced]:
    variables = {}
    for prompt in listed(play.body.get("vars_prompt")):
        if not (name := prompt.get("name")):
            raise ApplierError(error("bad-item", "an entry of `vars_prompt` needs a `name`", prompt.location))
        default = prompt.get("default")
        if default is None or default.value is None or prompt.get("encrypt"):
            message = f"`{name.value}` is asked for when the play starts, so it is not known"
            finding = unverified(message, name.location, f"pass `--applier-var={name.value}=VALUE`")
            default = unknown(finding._replace(reason=Reason.INPUT, variable=str(name.value)))
        variables[str(name.value)] = default
    return variables
