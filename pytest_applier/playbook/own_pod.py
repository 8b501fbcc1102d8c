"""The Pod that an operator runs in. It is on no cluster of ours, and tasks that look for it find it all the same."""

from __future__ import annotations

from collections.abc import Mapping

from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import Finding
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import KnownInPart

_STATUS = {"phase": "Running", "podIP": "10.128.0.2"}


class OwnPod(NamedTuple):
    name: str
    namespace: str
    labels: Mapping[str, str]

    def is_picked_by(self, selector: str) -> bool:
        """By a label that it has, and not only by lacking one."""
        from pytest_applier.cluster.selectors import parse_labels

        wanted = parse_labels(selector)
        return all(one.holds(dict(self.labels)) for one in wanted) and not all(one.holds({}) for one in wanted)

    def seen(self, why_unknown: Finding) -> Traced:
        def part(known: Mapping[str, str]) -> Traced:
            return KnownInPart(why_unknown, {key: Traced(text, why_unknown.location) for key, text in known.items()})

        metadata = part({"name": self.name, "namespace": self.namespace})
        return KnownInPart(why_unknown, {"metadata": metadata, "status": part(_STATUS)})
