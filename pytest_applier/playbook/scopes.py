"""How a scope changes on the way into a block, a file or a role."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress

from pytest_applier.playbook.roles import Library, Role
from pytest_applier.playbook.step import Scope
from pytest_applier.playbook.syntax import listed
from pytest_applier.values.findings import ApplierError, Location
from pytest_applier.values.traced import Traced
from pytest_applier.values.variables import Level

_INHERITED = ("ignore_errors", "no_log", "check_mode", "delegate_to", "delegate_facts")


def within(scope: Scope, keywords: Mapping[str, Traced]) -> Scope:
    """The scope under the keywords of a task, block or import."""
    own = {name: keywords[name] for name in _INHERITED if name in keywords}
    return scope.defining(Level.TASK, variables_of(keywords))._replace(
        conditions=(*scope.conditions, *listed(keywords.get("when"))),
        inherited={**scope.inherited, **own} if own else scope.inherited,
        collections=(*(str(name.value) for name in listed(keywords.get("collections"))), *scope.collections),
        environment=(*scope.environment, *listed(keywords.get("environment"))),
        module_defaults=(*scope.module_defaults, *listed(keywords.get("module_defaults"))),
    )


def variables_of(keywords: Mapping[str, Traced]) -> dict[str, Traced]:
    mappings = (mapping for mapping in listed(keywords.get("vars")) if isinstance(mapping.value, dict))
    return {name: value for mapping in mappings for name, value in mapping.items()}


def is_never_run(keywords: Mapping[str, Traced]) -> bool:
    if "tags" not in keywords:
        return False
    tags = [word.strip() for tag in listed(keywords["tags"]) for word in str(tag.value).split(",")]
    return "never" in tags and "always" not in tags


def in_file(scope: Scope, search_path: tuple[str, ...]) -> Scope:
    evaluator = scope.evaluator
    surroundings = evaluator.surroundings._replace(search_path=search_path)
    return scope._replace(evaluator=evaluator.scoped(evaluator.variables, surroundings))


def in_role(library: Library, scope: Scope, role: Role) -> Scope:
    defaults: dict[str, Traced] = {}
    variables: dict[str, Traced] = {}
    for member in _with_dependencies(library, role, {role.path}):
        defaults.update(member.defaults)
        variables.update(member.vars)
    place = Location(role.tasks.path)
    name = Traced(os.path.basename(role.path), place, unsafe=True)
    magic = {"role_path": Traced(role.path, place, unsafe=True), "role_name": name, "ansible_role_name": name}
    scope = scope.defining(Level.ROLE_DEFAULTS, defaults).defining(Level.ROLE_VARS, variables)
    return scope.defining(Level.MAGIC, magic)._replace(role=role, collections=role.collections)


def _with_dependencies(library: Library, role: Role, seen: set[str]) -> list[Role]:
    """A role sees the variables of the roles that it depends on, under its own."""
    roles = []
    for dependency in role.dependencies:
        with suppress(ApplierError):  # reported when its turn comes
            found = library.role(dependency.name, role)
            if found.path not in seen:
                seen.add(found.path)
                roles += _with_dependencies(library, found, seen)
    return [*roles, role]
