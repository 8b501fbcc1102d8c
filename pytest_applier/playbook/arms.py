"""Validates the objects of a template that branches on an unknown, once for each way through its arms."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from pytest_applier.playbook.call import Call
from pytest_applier.playbook.excuses import if_reached
from pytest_applier.playbook.outcome import Outcome, placed
from pytest_applier.templating.ways import Fork, Way
from pytest_applier.values.findings import ApplierError, Finding, Reason, Related, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown, reasons

_MOST_WAYS = 16


class Prepared(NamedTuple):
    """A task whose arguments and templates have been evaluated."""

    documents: list[Traced]
    send: Callable[[], Outcome]


Prepare = Callable[[Call], Prepared]


class _Trial(NamedTuple):
    way: Way
    names: list[str]
    findings: dict[Hashable, Finding]


def in_every_way(call: Call, prepare: Prepare) -> Outcome:
    if call.scope.step or not call.world.tries_arms:
        return prepare(call).send()
    with call.scope.evaluator.going(looking := Way(None)):
        prepared = prepare(call)
    doubt = next((document for document in prepared.documents if is_unknown(document.value)), None)
    if doubt is None or not looking.met_unknown:
        return prepared.send()
    return _Arms(call, prepare, doubt).perform()


class _Arms:
    def __init__(self, call: Call, prepare: Prepare, doubt: Traced) -> None:
        self._call, self._prepare, self._doubt = call, prepare, doubt
        self._trials: list[_Trial] = []
        self._has_tried_all = True

    def perform(self) -> Outcome:
        call = self._call
        for way in self._ways():
            self._trials.append(self._try(way))
        found = {key: finding for trial in reversed(self._trials) for key, finding in trial.findings.items()}
        verdicts = {key: self._verdict(key, finding) for key, finding in found.items()}
        outcome = self._send(min(self._trials, key=_count_errors))
        forks = [fork for trial in self._trials for fork in trial.way.forks.values()]
        if loop := next((fork for fork in forks if fork.tag.kind == "For"), None):
            call.report_unverified("a loop of this template is checked only with one turn and with none", loop.unknown)
        if not self._has_tried_all:
            call.report_unverified(f"only {_MOST_WAYS} ways through this template are checked", self._doubt)
        errors = [verdict for verdict in verdicts.values() if verdict and verdict.severity == "error"]
        for verdict in verdicts.values():
            if verdict and verdict.severity != "error":
                call.report(verdict)
        if errors:
            return Outcome(outcome.fields if outcome.failure else {}, errors[0], other_failures=tuple(errors[1:]))
        if outcome.failure and _identity(placed(outcome.failure, call.location)) not in found:
            return outcome._replace(failure=call.under(self._doubt).excuse(outcome.failure) or outcome.failure)
        return Outcome(dict.fromkeys(("changed", "method", "result"), self._doubt), live=True)

    def _ways(self) -> Iterator[Way]:
        """All tests true, all false, and then one for each arm that those did not take."""
        yield Way(True)
        yield Way(False)
        sought = set()
        while True:
            forks = {side: fork for trial in self._trials for side, fork in trial.way.forks.items()}
            others = ((tag, not holds) for tag, holds in forks)
            side = next((side for side in others if side not in forks and side not in sought), None)
            if side is None:
                return
            sought.add(side)
            fork = forks[side[0], not side[1]]
            if fork.condition in fork.enclosing:
                continue
            if len(self._trials) == _MOST_WAYS:
                self._has_tried_all = False
                return
            yield Way(True, {**fork.earlier, fork.condition: side[1]})

    def _try(self, way: Way) -> _Trial:
        call = self._call.trial()
        names: list[str] = []
        failures: list[ApplierError] = []
        try:
            with call.scope.evaluator.going(way):
                prepared = self._prepare(call)
            names = [str(document.at(("metadata", "name")).value) for document in prepared.documents]
            outcome = prepared.send()
            stops = filter(None, (outcome.failure, *outcome.other_failures))
            failures += (ApplierError(stop, outcome.evidence) for stop in stops)
        except ApplierError as failure:
            failures.append(failure)
        findings = [finding for finding in call.check.findings if not _stands_for_a_failure(finding, way)]
        findings += (call.excuse(one.finding, one.evidence) or one.finding for one in failures)
        findings += (call.under(self._doubt).excuse(one.finding, one.evidence) or one.finding for one in way.failures)
        # A dry run leaves nothing for the next object, so what rests on the cluster is left to the real write.
        kept = (placed(finding, call.location) for finding in findings if not finding.rests_on_cluster)
        return _Trial(way, names, {_identity(finding): finding for finding in kept})

    def _send(self, chosen: _Trial) -> Outcome:
        """One way's objects go to the cluster, in doubt, so that later tasks find them. The trials have judged them."""
        call = self._call.under(self._doubt)
        others = {name for trial in self._trials for name in trial.names} - set(chosen.names)
        if others:
            call.world.cluster.may_have_changed(sorted(others), unverified("its template may make it", call.location))
        before = set(call.check.findings)
        choices = {fork.condition: fork.holds for fork in chosen.way.forks.values()}
        way = Way(True, choices)
        try:
            with call.scope.evaluator.going(way):
                prepared = self._prepare(call)
            outcome = prepared.send()
        except ApplierError:
            return Outcome()
        finally:
            for finding in call.check.findings.keys() - before:
                if _identity(finding) in chosen.findings or _stands_for_a_failure(finding, way):
                    del call.check.findings[finding]
        return outcome

    def _verdict(self, key: Hashable, finding: Finding) -> Finding | None:
        if finding.severity == "unverified" or finding.reason is Reason.LIMIT or self._is_certain(key, finding):
            return finding
        if finding.severity == "warning":
            return None
        cause = next(iter(reasons(self._doubt)), None)
        if cause is None:
            return if_reached(finding)
        message = f"{finding.message}, for some outcomes of a condition that is unknown: {cause.message}"
        related = (Related(cause.location, "unknown from here"),) if cause.location else ()
        return unverified(message, finding.location, cause.help)._replace(related=related)

    def _is_certain(self, key: Hashable, finding: Finding) -> bool:
        """Whether every way has it, or it lies in an arm and does not come of taking that together with another."""
        if self._has_tried_all and all(key in trial.findings for trial in self._trials):
            return True
        forks = (fork for trial in self._trials if key in trial.findings for fork in trial.way.forks.values())
        holding = (fork for fork in forks if _lies_in(finding, fork))
        fork = max(holding, key=lambda one: len(one.enclosing), default=None)
        if fork is None:
            return False
        side = fork.tag, fork.holds
        if any(key not in trial.findings for trial in self._trials if side in trial.way.forks):
            return False
        return key in self._try(Way(False, {**fork.enclosing, fork.condition: fork.holds})).findings


def _stands_for_a_failure(finding: Finding, way: Way) -> bool:
    """The reason of the unknown value that a failed expression printed. The failure itself says more."""
    return finding.reason is Reason.IF_REACHED and any(finding.location == one.finding.location for one in way.failures)


def _count_errors(trial: _Trial) -> int:
    return sum(finding.severity == "error" for finding in trial.findings.values())


def _identity(finding: Finding) -> Hashable:
    """An arm moves the members of a list, and the end of what holds it."""
    return finding.code, finding.location and finding.location[:3], re.sub(r"\[\d+\]", "", finding.message)


def _lies_in(finding: Finding, fork: Fork) -> bool:
    arm = fork.arm
    places = filter(None, (finding.location, *(hop.location for hop in finding.trail)))
    return arm is not None and any(place.file == arm.file and arm[1:3] <= place[1:3] < arm[3:5] for place in places)
