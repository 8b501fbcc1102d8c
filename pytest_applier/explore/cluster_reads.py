"""Working back through what is read from the cluster and the environment."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from pytest_applier.explore.terms import Definition, Names, literal, lookup_of
from pytest_applier.explore.wants import (
    ANY,
    DEFINED,
    EACH,
    EACH_VALUE,
    GUESSED,
    LEFT_OUT,
    MISSING,
    TRUE,
    Input,
    Path,
    Source,
    Want,
    Way,
    constant_of,
    satisfies,
)
from pytest_applier.playbook.syntax import Task
from pytest_applier.templating.syntax import Node
from pytest_applier.values.traced import Traced

if TYPE_CHECKING:
    from pytest_applier.explore.solver import Solver

# Bound to the place of the task, for the lookups in it.
PLACE = "@place"
# Of any object, where `in` asks for a key.
_MAPPINGS = (EACH, "data", "metadata", "labels", "annotations", "spec", "status")


def through_own_resource(solver: Solver, name: str, want: Want, path: Path) -> list[Way] | None:
    watch = solver.space.facts.watch
    whole = watch and watch.resource_variable
    if name not in (whole, f"{whole}_spec"):
        return None
    return _in_resource(solver, want, path if name == whole else ("spec", *path))


def through_result(solver: Solver, definition: Definition, want: Want, path: Path) -> list[Way]:
    task = definition.task
    assert task
    if not path:
        if task.module not in ("k8s_info", "k8s_facts"):
            return solver.value({"changed": False}, want, ())
        return [((found_by(task), ANY),)] if want == ANY else solver.value({"resources": []}, want, ())
    if want == ~DEFINED and len(path) == 1:
        return solver.avoiding(definition.guard)
    ways: list[Way] = [()] if want == DEFINED and len(path) == 1 else [GUESSED]
    if task.module in ("k8s_info", "k8s_facts"):
        if path[0] == "resources":
            ways = _listed(solver, task, want, path[1:])
        elif path == ("api_found",) and (version := task.arguments.get("api_version")):
            ways = _served(solver, str(version.value), [one for one in (True, False) if satisfies(one, want)])
    elif task.module == "k8s_cluster_info" and path[0] == "apis":
        ways = _among_groups(solver, want, path[1:]) or ways
    return solver.given(lambda: solver.reaching(definition.guard), ways, want)


def through_lookup(solver: Solver, node: Node, names: Names, want: Want, path: Path) -> list[Way] | None:
    plugin, options = lookup_of(node), {pair.key: literal(pair.value) for pair in node.kwargs}
    term = solver.constant(node.args[1], names) if node.args[1:] else MISSING
    if plugin == "env" and isinstance(term, str) and term.strip():
        return solver.of_input(Input(Source.ENVIRONMENT, (term.split()[0],)), want)
    if plugin == "vars" and isinstance(term, str):
        return solver.node(Node("Name", node.span, name=term), names, want, path)
    # A variable may name the plugin, so its options tell it.
    if options.get("cluster_info") == "api_groups":
        return _among_groups(solver, want, ())
    if plugin == "k8s" and "kind" in options and PLACE in names.bound:
        at = Input(Source.OBJECT, names.bound[PLACE].path)
        return _existing(at, want, path[:1] and (EACH, *path))
    return [] if plugin == "template" and want == ANY else None


def found_by(task: Task) -> Input:
    return Input(Source.OBJECT, (f"{task.location.file}:{task.location.line}",))


def _listed(solver: Solver, task: Task, want: Want, path: Path) -> list[Way]:
    watch, kind = solver.space.facts.watch, task.arguments.get("kind")
    if watch and kind and watch.kind == _usual_value(solver, kind):
        return _in_resource(solver, want, path[1:]) if path[1:] else solver.value([{"kind": watch.kind}], want, path)
    return _existing(found_by(task), want, path)


def _usual_value(solver: Solver, raw: Traced) -> object:
    named = re.fullmatch(r"\{\{ *(\w+) *\}\}", str(raw.value))
    return solver.constant(Node("Name", (0, 0), name=named[1]), Names()) if named else raw.value


def _existing(at: Input, want: Want, path: Path) -> list[Way]:
    """`path` leads into the list that is found. What no condition asks of its member stays unknown."""
    member = Input(Source.CONTENT, at.path + path[1:])
    if want == ANY:
        return [((at, ANY),), ((member, ANY),)] if path[1:] else [((at, ANY),)]
    if path and want.test == "lossy":
        return []
    if path and want.test == "contains" and isinstance(key := constant_of(want), str) and path[-1] in _MAPPINGS:
        return [((at, TRUE), (member.child(key), DEFINED))] if want.holds else [((at, TRUE), *GUESSED)]
    if path[1:] and want != ~DEFINED and EACH_VALUE not in path:
        return [((at, TRUE), (member, want))]
    if path:
        return [((at, ~TRUE if want == ~DEFINED else TRUE),)]
    results: dict[Want, list[object]] = {~TRUE: [], TRUE: [{}]}
    outcomes = [wanted for wanted, found in results.items() if satisfies(found, want)]
    return [()] if len(outcomes) == 2 else [((at, wanted),) for wanted in outcomes] or [(*GUESSED, (at, TRUE))]


def _in_resource(solver: Solver, want: Want, path: Path) -> list[Way]:
    if len(path) < 2 or path[0] not in ("spec", "status"):
        return solver.value({"a": 1}, want, ()) if len(path) < 2 and want != ANY else [GUESSED]
    want = LEFT_OUT if want == ~DEFINED and path[0] == "spec" and len(path) == 2 else want
    return solver.of_input(solver.space.in_resource(Source(path[0]), path[1:]), want)


def _among_groups(solver: Solver, want: Want, path: Path) -> list[Way] | None:
    if path:
        return _served(solver, path[0], [want != ~DEFINED])
    if want.test == "contains" and isinstance(group := constant_of(want), str):
        return _served(solver, group, [want.holds])
    return None


def _served(solver: Solver, name: str, outcomes: list[bool]) -> list[Way]:
    """`name` is a group, perhaps with a version."""
    facts = solver.space.facts
    if len(outcomes) != 1 or "{" in name:
        return [GUESSED]
    at = Input(Source.GROUP, (name,))
    if name.partition("/")[0] in facts.openshift_groups:
        at = Input(Source.PLATFORM)
    is_fixed = not facts.varies_platform if at.source is Source.PLATFORM else "." not in name.partition("/")[0]
    if is_fixed:
        return [()] if solver.space.held(at, 0) == outcomes[0] else []
    return [((at, TRUE if outcomes[0] else ~TRUE),)]
