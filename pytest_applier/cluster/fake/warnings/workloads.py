"""Warnings about Pods and the kinds that make them. An update draws them only if it changes the spec."""

from __future__ import annotations

from collections.abc import Iterator

from pytest_applier.cluster.fake.warnings.pods import pod_warnings
from pytest_applier.cluster.fake.warnings.shared import about, fractional_resources
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.rules.formats import dns_label


def _name_in_hosts(new: At, old: At, use: str = "Pod names and hostnames") -> Iterator[str]:
    name = new["metadata"]["name"]
    if not old and (faults := dns_label(name.value)):
        advice = f"which can result in surprising behavior; a DNS label is recommended: [{' '.join(faults)}]"
        yield about(name, f"this is used in {use}, {advice}")


def _is_changed(new: At, old: At) -> bool:
    return not old or new["metadata"]["generation"].value != old["metadata"]["generation"].value


def pod(new: At, old: At) -> Iterator[str]:
    yield from _name_in_hosts(new, old, "the Pod's hostname")
    if not old:
        yield from pod_warnings(new)


def pod_template(new: At, old: At) -> Iterator[str]:
    if _is_changed(new, old):
        yield from pod_warnings(new["template"])


def daemon_set(new: At, old: At) -> Iterator[str]:
    if _is_changed(new, old):
        yield from pod_warnings(new["spec"]["template"])


def workload(new: At, old: At) -> Iterator[str]:
    yield from _name_in_hosts(new, old)
    yield from daemon_set(new, old)


def cron_job(new: At, old: At) -> Iterator[str]:
    yield from _name_in_hosts(new, old)
    if _is_changed(new, old):
        yield from pod_warnings(new["spec"]["jobTemplate"]["spec"]["template"])


def stateful_set(new: At, old: At) -> Iterator[str]:
    yield from daemon_set(new, old)
    for claim in new["spec"]["volumeClaimTemplates"]:
        as_the_server_spells_it = claim["Spec"]["resources"] if old else claim["resources"]
        yield from fractional_resources(as_the_server_spells_it.showing(claim["spec"]["resources"].value))
    if ((limit := new["spec"]["revisionHistoryLimit"]).value or 0) < 0:
        yield about(limit, "a negative value retains all historical revisions; a value >= 0 is recommended")
