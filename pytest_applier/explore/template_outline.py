"""The part of an outline that lies in templates and templated values."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from pytest_applier.explore.printing import Position, position_of
from pytest_applier.explore.sites import Aim, CodeSite, Print
from pytest_applier.explore.spelling import may_name, naming
from pytest_applier.explore.terms import Names, Term, short_name
from pytest_applier.explore.wants import EACH, EACH_VALUE, TRUE
from pytest_applier.playbook.computed_names import Match
from pytest_applier.playbook.template_survey import TemplateSurvey
from pytest_applier.project import Project
from pytest_applier.templating.branches import Arm, branch_at, tree_of
from pytest_applier.templating.diagnostics import Source, file_source
from pytest_applier.templating.syntax import Node
from pytest_applier.values.findings import ApplierError, Location
from pytest_applier.values.kinds import is_template
from pytest_applier.values.traced import Traced

# How many of the places that include a file are followed.
MOST_VISITS = 3
_DEEPEST = 30
# A value with more works on variables of its own, which are not followed.
_MOST_ASSIGNMENTS = 4


class TemplateOutline:
    def __init__(self, project: Project, templates: TemplateSurvey) -> None:
        self._project, self._templates = project, templates
        self.aims: list[Aim] = []
        self.prints: list[tuple[Print, CodeSite]] = []
        # The names that the code tests for, or gives a default.
        self.optional: set[str] = set()
        self._searched: set[Node | Traced] = set()
        self._visits: Counter[object] = Counter()

    def _is_worth_a_visit(self, what: object, site: CodeSite, most: int = MOST_VISITS) -> bool:
        self._visits[what] += 1
        return self._visits[what] <= most and site.depth < _DEEPEST

    def _value(self, raw: Traced, site: CodeSite) -> None:
        for path, leaf in raw.leaves() if "{" in repr(raw.value) else ():
            is_program = isinstance(leaf.value, str) and leaf.value.count(" set ") > _MOST_ASSIGNMENTS
            if is_template(leaf.value) and leaf.location and not is_program:
                with suppress(ApplierError):
                    source = Source(leaf.value, leaf.location)
                    key = next((key for key in reversed(path) if isinstance(key, str)), "")
                    self._body(source.parse(literal_backslashes=True).body, source, site, key)

    def _file(self, match: Match, site: CodeSite, folders: Sequence[str]) -> None:
        if (
            match.path in self._templates.branches
            and may_name(site, match)
            and self._is_worth_a_visit(match.path, site)
        ):
            site = naming(site, match)._replace(depth=site.depth + 1)
            source = file_source(self._project.read_text(match.path), match.path)
            self._body(source.parse().body, source, site._replace(prints=(*site.prints, [])), "", folders)

    def _body(self, body: list[Node], source: Source, site: CodeSite, key: str, folders: Sequence[str] = ()) -> None:
        """`key` is that under which a value stands in a task."""

        def arm(tag: Node, way: Arm, inner: CodeSite, statements: list[Node]) -> None:
            branch, inner = branch_at(source, tag, way), inner._replace(prints=(*inner.prints, []))
            self.aims.append(Aim(branch if source.file else None, source.place(tag.span) or branch.location, inner))
            self._body(statements, source, inner, key, folders)

        for node in body:
            place = source.place(node.span) or Location("")
            if node.kind == "If":
                rest = site
                for tag in (node, *node.elif_):
                    self._print(tag.test, source.place(tag.span) or place, Position(is_test=True), rest)
                    arm(tag, Arm.THEN, rest.given(tag.test, TRUE, branch_at(source, tag, Arm.THEN)), tag.body)
                    rest = rest.given(tag.test, ~TRUE)
                arm(node, Arm.ELSE, rest, node.else_)
            elif node.kind == "For":
                is_mapping = node.iter.kind == "Call" and getattr(node.iter.node, "attr", "") in (
                    "items",
                    "keys",
                    "values",
                )
                self._print(node.iter, place, Position(trait="object" if is_mapping else "array"), site)
                inner = site.given(node.iter).binding(_loop_names(node, site.names))
                arm(node, Arm.TURN, inner.given(node.test) if node.test else inner, node.body)
                arm(node, Arm.EMPTY, site.given(node.iter, ~TRUE), node.else_)
            elif node.kind == "Assign":
                self._print(node.node, place, Position(), site)
                site = site.binding(
                    {node.target.name: Term(node.node, site.names)} if node.target.kind == "Name" else {}
                )
            elif node.kind == "Output":
                for part in (part for part in node.nodes if part.kind != "TemplateData"):
                    self._print(part, source.place(part.span) or place, position_of(source, part, key), site)
            elif node.kind == "Macro":
                unknown = dict.fromkeys((argument.name for argument in node.args), Term(None, site.names))
                self._body(node.body, source, site.binding(unknown)._replace(prints=([],)), key, folders)
            else:
                self._body(getattr(node, "body", []), source, site, key, folders)
            if (
                folders
                and not hasattr(node, "body")
                and re.search("include|import|extends|template", _text(source, node))
            ):
                for match in self._templates.of_body([node], source.file, folders):
                    self._file(match, site, folders)

    def _print(self, expression: Node | Traced, location: Location, position: Position, site: CodeSite) -> None:
        printed = Print(Term(expression, site.names), location, position)
        self.prints.append((printed, site))
        if site.prints:
            site.prints[-1].append(printed)
        self._note_optional(expression)

    def _note_optional(self, expression: Node | Traced) -> None:
        if expression in self._searched:
            return
        self._searched.add(expression)
        if isinstance(expression, Traced):
            for _, leaf in expression.leaves():
                with suppress(ApplierError):
                    for node in (
                        tree_of(leaf)
                        if is_template(leaf.value) and re.search(r"defined|default|\bd\(", leaf.value)
                        else ()
                    ):
                        self._note_optional(node)
            return
        if expression.kind in ("Test", "Filter") and short_name(expression) in ("defined", "undefined", "default", "d"):
            inner = expression.node
            while inner and inner.kind in ("Getattr", "Getitem"):
                inner = inner.node
            if inner and inner.kind == "Name":
                self.optional.add(inner.name)
        for child in expression.children():
            self._note_optional(child)


def _text(source: Source, node: Node) -> str:
    spans = [part.span for part in node.nodes if part.kind != "TemplateData"] if node.kind == "Output" else [node.span]
    return " ".join(source.text[start:end] for start, end in spans)


def _loop_names(loop: Node, names: Names) -> dict[str, Term]:
    if loop.target.kind == "Name":
        return {loop.target.name: Term(loop.iter, names, (EACH,))}
    targets = [target.name for target in loop.target.items if target.kind == "Name"]
    terms = dict.fromkeys(targets, Term(None, names))
    if len(targets) == 2 and loop.iter.kind == "Call" and getattr(loop.iter.node, "attr", "") == "items":
        terms[targets[1]] = Term(loop.iter.node.node, names, (EACH_VALUE,))
    return terms
