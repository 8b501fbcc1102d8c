"""What a task inherits from the play, blocks, includes and roles round it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from pytest_applier.inventory.variable_files import merged
from pytest_applier.playbook.roles import Library, Role
from pytest_applier.playbook.syntax import listed, variables_of
from pytest_applier.playbook.tags import split_tags
from pytest_applier.records import NamedTuple
from pytest_applier.templating.evaluator import Evaluator
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced
from pytest_applier.values.variables import Fixed, Level

if TYPE_CHECKING:
    from pytest_applier.playbook.steps import Step

# Where a task stands in its play. Of several hosts, the one whose next task comes first goes on.
Position = tuple[int, ...]

_INHERITED = frozenset(
    {
        "any_errors_fatal",
        "become",
        "check_mode",
        "connection",
        "delegate_facts",
        "delegate_to",
        "diff",
        "ignore_errors",
        "no_log",
        "notify",
        "run_once",
    }
)
_SCOPING = _INHERITED | {"vars", "when", "tags", "collections", "environment", "module_defaults"}


class Scope(NamedTuple):
    evaluator: Evaluator
    position: Position = ()
    depth: int = 0
    role: Role | None = None
    role_name: str = ""  # as typed
    has_entry_vars: bool = False
    # Set inside a native role's step, whose tasks share one test.
    step: Step | None = None
    # What `conftest.py` gives in place of the facts that these tasks set.
    given_facts: Mapping[str, Traced] = {}
    conditions: tuple[Traced, ...] = ()
    tags: frozenset[str] = frozenset()
    inherited: Mapping[str, Traced] = {}
    collections: tuple[str, ...] = ()
    environment: tuple[Traced, ...] = ()
    module_defaults: tuple[Traced, ...] = ()
    # The verdicts of the conditions that were true on the way here.
    grounds: tuple[Traced, ...] = ()
    # The unknown on which it depends whether these tasks run at all.
    doubt: Traced | None = None
    # The unknown conditions that are taken to hold here, and the files entered since the first.
    assumed: frozenset[str] = frozenset()
    doubted_files: tuple[str, ...] = ()
    # Whether a `rescue` would catch a failure.
    guarded: bool = False
    # Whether an `include_role` or `import_role` leads here.
    included: bool = False
    merges_mappings: bool = False

    def defining(self, level: Level, definitions: Mapping[str, Traced]) -> Scope:
        """With these as they are now."""
        if not definitions:
            return self
        variables = self.evaluator.variables
        if self.merges_mappings and level < Level.MAGIC:
            for name, value in definitions.items():
                held = variables.level_of(name)
                if held is not None and held > level:
                    variables = variables.overlaid(held, {name: merged(value, variables[name])})
            lower = {name: variables[name] for name in definitions if name in variables}
            definitions = {name: merged(lower.get(name), value) for name, value in definitions.items()}
        return self._replace(evaluator=self.evaluator.scoped(variables.overlaid(level, Fixed(definitions))))

    def seeing(self, level: Level, definitions: Mapping[str, Traced]) -> Scope:
        """With a mapping that may fill later."""
        return self._replace(evaluator=self.evaluator.scoped(self.evaluator.variables.overlaid(level, definitions)))

    def at(self, *position: int) -> Scope:
        return self._replace(position=self.position + position)

    def deeper(self) -> Scope:
        return self._replace(depth=self.depth + 1)


def within(scope: Scope, keywords: Mapping[str, Traced]) -> Scope:
    """The scope under the keywords of a play, task, block or import."""
    if _SCOPING.isdisjoint(keywords):
        return scope
    scope = scope.defining(Level.TASK, variables_of(keywords))
    own = {name: value for name, value in keywords.items() if name in _INHERITED}
    return scope._replace(
        conditions=(*scope.conditions, *listed(keywords.get("when"))),
        tags=scope.tags | _tags(scope, keywords["tags"]) if "tags" in keywords else scope.tags,
        inherited={**scope.inherited, **own} if own else scope.inherited,
        collections=(*(str(name.value) for name in listed(keywords.get("collections"))), *scope.collections),
        environment=(*scope.environment, *listed(keywords.get("environment"))),
        module_defaults=(*scope.module_defaults, *listed(keywords.get("module_defaults"))),
    )


def _tags(scope: Scope, typed: Traced) -> frozenset[str]:
    return split_tags(tag.value for _, tag in scope.evaluator.evaluate_partly(typed).leaves() if tag.value is not None)


def in_file(scope: Scope, search_path: tuple[str, ...]) -> Scope:
    evaluator = scope.evaluator
    surroundings = evaluator.surroundings._replace(search_path=search_path)
    return scope._replace(evaluator=evaluator.scoped(evaluator.variables, surroundings))


def in_role(
    library: Library, scope: Scope, role: Role, typed_name: str, entry_vars: Mapping[str, Traced] = {}
) -> Scope:
    """`entry_vars` are the `vars` of its entry. They outrank the role's own, but only in the role's own tasks."""
    defaults: dict[str, Traced] = {}
    variables = dict(scope.role.vars) if scope.role and scope.has_entry_vars else {}
    for member in library.with_dependencies(role):
        defaults.update(member.defaults)
        variables.update(member.vars)
    short = os.path.basename(role.path)
    magic: dict[str, object] = {"role_path": role.path, "role_name": short, "ansible_collection_name": role.collection}
    magic["ansible_role_name"] = f"{role.collection}.{short}" if role.collection else short
    if scope.role and scope.included:
        magic["ansible_parent_role_names"] = [os.path.basename(scope.role.path)]
        magic["ansible_parent_role_paths"] = [scope.role.path]
    place = Location(role.tasks.path)
    scope = scope.defining(Level.ROLE_DEFAULTS, defaults).defining(Level.ROLE_VARS, {**variables, **entry_vars})
    scope = scope.defining(Level.MAGIC, {name: Traced(value, place, unsafe=True) for name, value in magic.items()})
    outer = (scope.role.path, *scope.role.outer_paths) if scope.role else ()
    # A role does not see the `collections` of the play.
    return scope._replace(
        role=role._replace(outer_paths=outer),
        role_name=typed_name,
        collections=role.collections,
        has_entry_vars=bool(entry_vars),
    )
