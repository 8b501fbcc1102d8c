"""The plays of a playbook, with those that it imports, and the variables that each defines."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pytest_applier import limits
from pytest_applier.file_names import joined
from pytest_applier.inventory.ansible_yaml import load_file
from pytest_applier.inventory.layout import SEED_GROUP
from pytest_applier.inventory.site import Layer, Run
from pytest_applier.inventory.variable_files import Loaded, definitions
from pytest_applier.values.findings import ApplierError, Finding, Location, error, unverified
from pytest_applier.values.kinds import is_template
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, unknown
from pytest_applier.values.variables import Level

_STOCK_PLAYBOOK = "openshift-cluster-seed.yml"


class Play(NamedTuple):
    body: Traced
    directory: str
    # From the `import_playbook` entries that lead to it.
    when: tuple[Traced, ...] = ()
    imported_vars: Mapping[str, Traced] = {}


def stock_play(directory: str, location: Location | None = None) -> Play:
    """The playbook that comes with the role."""
    return Play(Traced({"hosts": f"{SEED_GROUP}[0]", "roles": ["openshift-applier"]}, location), directory)


def keyword(task: Traced, *names: str) -> tuple[str, Traced] | None:
    """The first of these modules or keywords that it has, under its short or its qualified name."""
    for name in names:
        for prefix in ("", "ansible.builtin.", "ansible.legacy."):
            if found := task.get(prefix + name):
                return name, found
    return None


def listed(node: Traced | None) -> list[Traced]:
    """The members of a keyword that takes one value or a list."""
    if node is None or node.value is None:
        return []
    return node.members() if isinstance(node.value, list) else [node]


def own_vars(node: Traced) -> dict[str, Traced]:
    parts = (definitions(part, "`vars`") for part in listed(node.get("vars")))
    return {name: value for part in parts for name, value in part.items()}


def resolved_text(run: Run, node: Traced, host: str | None, directory: str, layers: tuple[Layer, ...]) -> str | None:
    """A name that may be templated. None if it cannot be known before the run."""
    value = node.value
    if is_template(value):
        value = run.evaluator(run.variables(host, directory, layers), directory).evaluate_partly(node).value
    return value if isinstance(value, str) and not has_unknown(value) and "\0" not in value else None


class Playbook:
    def __init__(self, run: Run, path: str) -> None:
        self.path = path
        self.files: set[str] = set()
        # Imported playbooks that are not here.
        self.unread: list[Finding] = []
        self._run = run
        self._documents: dict[str, Traced] = {}
        self.plays = list(self._plays(path, Play(Traced(None), ""), ()))

    def _plays(self, path: str, importer: Play, open_files: tuple[str, ...]) -> Iterator[Play]:
        site = self._run.site
        if path in open_files or len(open_files) > limits.NESTING_DEPTH:
            raise ApplierError(error("bad-item", f"`{site.project.show(path)}` imports itself", importer.body.location))
        if path not in self._documents:
            self._documents[path] = load_file(site.project, path, importer.body.location)
        document = self._documents[path]
        self.files.add(path)
        if not document.value or not isinstance(document.value, list):
            message = f"`{site.project.show(path)}` is not a playbook, which is a list of plays"
            raise ApplierError(error("bad-item", message, document.location, "start each play with `- hosts:`"))
        for entry in document.members():
            site.count_step(entry.location)
            play = importer._replace(body=entry, directory=os.path.dirname(path))
            if imported := keyword(entry, "import_playbook", "include"):
                when, variables = (*play.when, *listed(entry.get("when"))), {**play.imported_vars, **own_vars(entry)}
                play = Play(imported[1], play.directory, when, variables)
                yield from self._imported(play, (*open_files, path))
            elif listed(entry.get("hosts")):
                yield play
            else:
                raise ApplierError(error("bad-item", "a play needs `hosts`", entry.location))

    def _imported(self, importer: Play, open_files: tuple[str, ...]) -> Iterator[Play]:
        project, name = self._run.site.project, importer.body
        text = resolved_text(self._run, name, None, importer.directory, ((Level.PLAY, importer.imported_vars),))
        path = os.path.normpath(joined(importer.directory, (text or "").strip()))
        if os.path.isfile(path) and project.contains(path):
            yield from self._plays(path, importer, open_files)
        elif str(text or name.value).endswith(_STOCK_PLAYBOOK):
            # It arrives with the role, which need not be installed here.
            yield importer._replace(body=stock_play(importer.directory, name.location).body)
        else:
            message = f"the playbook `{name.value}` is not in the project, so what it does is not known"
            self.unread.append(unverified(message, name.location, "install it, or correct the path"))


def static_variables(play: Play) -> dict[str, Traced]:
    """`vars` and `vars_prompt`: those that do not depend on the host."""
    variables = {**own_vars(play.body), **play.imported_vars}
    for prompt in listed(play.body.get("vars_prompt")):
        if not (name := prompt.get("name")):
            raise ApplierError(error("bad-item", "an entry of `vars_prompt` needs a `name`", prompt.location))
        default = prompt.get("default")
        if default is None or default.value is None or prompt.get("encrypt"):
            message = f"`{name.value}` is asked for when the play starts, so it is not known"
            default = unknown(unverified(message, name.location, f"pass `--applier-var={name.value}=VALUE`"))
        variables[str(name.value)] = default
    return variables


def play_variables(run: Run, play: Play, host: str | None) -> Loaded:
    """With `vars_files`, whose names may use the host's variables and those of earlier files."""
    loaded = Loaded(static_variables(play))
    for entry in listed(play.body.get("vars_files")):
        layers = ((Level.PLAY, loaded.variables),)
        loaded = run.site.files.combine([loaded, _first_vars_file(run, play, entry, host, layers)])
    return loaded


def _first_vars_file(run: Run, play: Play, entry: Traced, host: str | None, layers: tuple[Layer, ...]) -> Loaded:
    for choice in listed(entry):
        run.site.count_step(choice.location)
        name = resolved_text(run, choice, host, play.directory, layers)
        if name is None:
            message = "the name of this file of variables is not known before the run, so it is not read"
            help = "set the variables in its name with `--applier-var`"
            return Loaded({}, (unverified(message, choice.location, help),))
        for folder in (os.path.join(play.directory, "vars"), play.directory):
            path = os.path.normpath(joined(folder, os.path.expanduser(name)))
            if os.path.isfile(path) or (folder == play.directory and not run.site.project.contains(path)):
                return run.site.files.file(path, choice.location)
    message = "this file of variables does not exist, so what it would set is not known"
    return Loaded({}, (unverified(message, entry.location, "create it, or correct its name"),))
