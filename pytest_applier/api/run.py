"""The outcome of `applier.run`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pytest_applier.checks.ledger import Check
from pytest_applier.checks.results import Item, Publisher, Result
from pytest_applier.cluster.schema.values import copied
from pytest_applier.run.publishing import Execution
from pytest_applier.values.findings import Finding, nearest
from pytest_applier.values.traced import Traced


class RunObject(dict[str, Any]):
    """An object of a run, which remembers where its values came from."""

    def __init__(self, reported: dict[str, Any], trace: Traced, check: Check, publisher: Publisher) -> None:
        super().__init__(reported)
        self._trace = trace
        self._check = check
        self._publisher = publisher


class Run:
    """`items`, `findings` and `objects` have the fields of the JSON report, so Secrets are masked."""

    def __init__(self, executions: Sequence[Execution]) -> None:
        self._executions = executions = [one._replace(results=list(map(_unshared, one.results))) for one in executions]
        self.items: list[Item] = [result.item for execution in executions for result in execution.results]
        self.findings: list[Finding] = [finding for item in self.items for finding in item.findings]
        self.objects: list[dict[str, Any]] = [one for item in self.items for one in item.objects]

    def __repr__(self) -> str:
        codes = [finding.code for finding in self.findings]
        return f"<Run: {len(self.items)} items, {len(self.objects)} objects, findings {codes}>"

    def object(self, name: str, namespace: str | None = None) -> dict[str, Any]:
        """The object named `Kind/name`, as it was last sent. Raises KeyError unless there is exactly one."""
        found: dict[Any, RunObject] = {}
        for execution in self._executions:
            for result, check in zip(execution.results, execution.checks, strict=True):
                for reported, trace in zip(result.item.objects, check.traces, strict=True):
                    place = _metadata(reported).get("namespace")
                    is_outranked = check.is_explored and place in found
                    if _name(reported) == name and namespace in (None, place) and not is_outranked:
                        found[place] = RunObject(reported, trace, check, execution.publisher)
        if len(found) > 1:
            raise KeyError(f"{name} is in the namespaces {', '.join(map(str, found))}: choose one with namespace=")
        if not found:
            similar = nearest(name, map(_name, self.objects))
            problems = "".join(f"; {finding.code}: {finding.message}" for finding in self.findings[:3])
            raise KeyError(f"the run has no {name}" + (f"; did you mean {similar}?" if similar else problems))
        return found.popitem()[1]


def _unshared(result: Result) -> Result:
    """The objects of a run share their equal parts, and a user's test may change one."""
    return result._replace(item=result.item._replace(objects=copied(result.item.objects)))


def _metadata(reported: dict[str, Any]) -> dict[str, Any]:
    metadata = reported.get("metadata")
    return metadata if isinstance(metadata, dict) else {}


def _name(reported: dict[str, Any]) -> str:
    return f"{reported.get('kind')}/{_metadata(reported).get('name')}"
