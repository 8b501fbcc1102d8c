"""Jobs and CronJobs."""

from __future__ import annotations

import re

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.rules import cron, formats
from pytest_applier.cluster.rules.checks import (
    defaults,
    even_if_empty,
    exactly_one,
    holds,
    immutable,
    needs,
    non_negative,
    not_empty,
    one_of,
    qualified_name,
    required,
    rule,
    text,
)
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.rules.pods import container_names, pod_contents
from pytest_applier.cluster.rules.workloads import check_selector

_fill_plain = defaults(parallelism=1, suspend=False, manualSelector=False)


def _fill_job(job: Manifest) -> None:
    spec = job["spec"]
    if "parallelism" not in spec:
        spec.setdefault("completions", 1)
    spec.setdefault("backoffLimit", 2**31 - 1 if "backoffLimitPerIndex" in spec else 6)
    spec.setdefault("podReplacementPolicy", "Failed" if "podFailurePolicy" in spec else "TerminatingOrFailed")
    spec.setdefault("completionMode", "NonIndexed")
    _fill_plain(spec)


def _spec(at: At) -> None:
    pod = at["template"]["spec"]
    pod_contents(pod)
    if pod.value["restartPolicy"] == "Always":
        pod["restartPolicy"].required('valid values: "OnFailure", "Never"')
    elif at["podFailurePolicy"].given and pod.value["restartPolicy"] != "Never":
        pod["restartPolicy"].invalid('only "Never" is supported when podFailurePolicy is specified')
    if at["completionMode"].value == "Indexed":
        if not at["completions"].given:
            at["completions"].required("when completion mode is Indexed")
    else:
        for key in ("backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"):
            if at[key].given:
                at[key].invalid("requires indexed completion mode")
    if at["maxFailedIndexes"].given and not at["backoffLimitPerIndex"].given:
        at["backoffLimitPerIndex"].required("when maxFailedIndexes is specified")
    containers = container_names(pod)
    for failure in at["podFailurePolicy"]["rules"]:
        if (name := failure["onExitCodes"]["containerName"]).given and name.value not in containers:
            name.invalid("must be one of the container or initContainer names in the pod template")


def _job(at: At) -> None:
    spec = at["spec"]
    check_selector(spec)
    if not spec["manualSelector"]:
        own = spec["template"]["metadata"]["labels"]
        if own["batch.kubernetes.io/controller-uid"].value != at.value["metadata"]["uid"] or any(
            not key.endswith(("job-name", "controller-uid")) for key in spec["selector"]["matchLabels"].value or ()
        ):
            spec["selector"].invalid("`selector` not auto-generated")


def _job_update(new: At, old: At) -> None:
    immutable("spec.selector", "spec.completionMode", "spec.podFailurePolicy")(new, old)
    if new["spec"]["completionMode"].value != "Indexed":
        immutable("spec.completions")(new, old)
    # Where a suspended Job may run can still be changed.
    if not old["spec"]["suspend"]:
        immutable("spec.template")(new, old)


def _job_template(at: At) -> None:
    for key in ("selector", "manualSelector"):
        if at["spec"][key]:
            at["spec"][key].invalid("`selector` will be auto-generated")


def _exit_codes(at: At) -> None:
    codes = at["values"]
    if not codes:
        codes.invalid("at least one value is required")
    elif codes.value != sorted(set(codes.value)):
        codes.invalid("must be ordered, with no value repeated")
    elif 0 in codes.value and at["operator"].value == "In":
        codes.invalid("must not be 0 for the In operator")


def _time_zone(name: str) -> list[str]:
    """The form only: which zones exist depends on the server."""
    valid = name.lower() != "local" and all(re.fullmatch(r"[A-Za-z][-+\w.]{0,13}", part) for part in name.split("/"))
    return [] if valid else [f"unknown time zone {name}"]


DEFAULTS = {
    "batch.v1.Job": _fill_job,
    "batch.v1.CronJobSpec": defaults(
        concurrencyPolicy="Allow", suspend=False, successfulJobsHistoryLimit=3, failedJobsHistoryLimit=1
    ),
    "batch.v1.PodFailurePolicyOnPodConditionsPattern": defaults(status="True"),
}
RULES = {
    "batch.v1.Job": _job,
    "batch.v1.JobSpec": rule(
        _spec,
        managedBy=even_if_empty(text(formats.domain_prefixed)),
        completionMode=not_empty,
        podReplacementPolicy=not_empty,
        parallelism=non_negative,
        completions=non_negative,
        activeDeadlineSeconds=non_negative,
        backoffLimit=non_negative,
        backoffLimitPerIndex=non_negative,
        maxFailedIndexes=non_negative,
        ttlSecondsAfterFinished=non_negative,
    ),
    "batch.v1.PodFailurePolicyRule": rule(exactly_one("condition", "onExitCodes", "onPodConditions"), needs("action")),
    "batch.v1.PodFailurePolicyOnExitCodesRequirement": rule(_exit_codes, needs("operator")),
    "batch.v1.PodFailurePolicyOnPodConditionsPattern": rule(
        type=required(qualified_name), status=one_of("False", "True", "Unknown")
    ),
    "batch.v1.CronJob": rule(
        metadata=rule(name=holds(lambda name: len(name) <= 52, "must be no more than 52 characters"))
    ),
    "batch.v1.CronJobSpec": rule(
        schedule=required(text(cron.schedule)),
        timeZone=even_if_empty(text(_time_zone)),
        startingDeadlineSeconds=non_negative,
        successfulJobsHistoryLimit=non_negative,
        failedJobsHistoryLimit=non_negative,
        jobTemplate=_job_template,
    ),
}
UPDATES = {"batch.v1.Job": _job_update}
