"""`hostvars` and `vars`: mappings whose members are evaluated only when they are taken."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from pytest_applier.templating import cache, diagnostics
from pytest_applier.templating.run import Access, TemplateRun
from pytest_applier.templating.scope import HostScope
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown


class Table(Mapping[str, Any]):
    """`hostvars`, one host in it, or `vars`. A member is evaluated only when it is taken."""

    def __init__(self, run: TemplateRun, scope: HostScope, of_hosts: bool = False, evaluate: bool = True) -> None:
        self.run = run
        self.scope = scope
        self.of_hosts = of_hosts
        self.evaluate = evaluate

    def take(self, name: str, steps: list[Access]) -> Traced:
        run, scope = self.run, self.scope
        if self.of_hosts:
            if name in scope.variables.hostvars:
                return Traced(Table(run, scope.of_host(name)), run.place)
            return run.undefined(
                lambda place: diagnostics.undefined_member("`hostvars` has no such host", place, "", "hostvars")
            )
        raw = scope.definition(name)
        if raw is None:
            return run.missing(scope, name)
        evaluate = self.evaluate
        if evaluate and not run.ansible.data_tagging:
            # `hostvars` hands over a definition as it was typed, if it reads an undefined name.
            failure = scope.named(name, raw).failure
            evaluate = not (failure and diagnostics.is_undefined(failure))
        return run.read(scope, name, raw, steps, evaluate)

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        return self.take(name, []).value

    def __contains__(self, name: object) -> bool:
        if self.of_hosts:
            return name in self.scope.variables.hostvars
        return isinstance(name, str) and self.scope.definition(name) is not None

    def __iter__(self) -> Iterator[str]:
        self.scope.watch(cache.ANY_VARIABLE)
        return iter(self.scope.variables.hostvars if self.of_hosts else self.scope.variables)

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return "hostvars" if self.of_hosts else "the variables of a host"

    def __len__(self) -> int:
        return sum(1 for _ in self)


def solid(traced: Traced) -> Traced:
    """The value, with a Table turned into a mapping."""
    table = traced.value
    if type(table) is not Table:
        return traced
    if not table.of_hosts:
        # Ansible adds facts and variables of its own, which are not known here.
        return unknown(diagnostics.not_modelled("using all of a host's variables at once", traced.location))
    return Traced.mapping({name: solid(table.take(name, [])) for name in table}, traced.location)
