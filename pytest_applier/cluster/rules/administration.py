"""Webhooks, API services, priority and runtime classes, and leases."""

from __future__ import annotations

from pytest_applier.cluster.rules import formats
from pytest_applier.cluster.rules.checks import (
    Always,
    between,
    defaults,
    dns_label,
    each,
    exactly_one,
    holds,
    immutable,
    labels,
    needs,
    no_repeats,
    non_negative,
    one_of,
    port,
    positive,
    required,
    rule,
    text,
    unique,
)
from pytest_applier.cluster.rules.compute import amounts
from pytest_applier.cluster.rules.cursor import At

_HIGHEST_USER_PRIORITY = 1_000_000_000


def _webhook_name(name: str) -> list[str]:
    return formats.dns_subdomain(name) or (
        [] if name.count(".") > 1 else ["should be a domain with at least three segments"]
    )


def _wildcard_alone(at: At) -> None:
    if "*" in at.value and len(at.value) > 1:
        at.invalid("if '*' is present, must not specify other values")


def _webhook_url(url: str) -> list[str]:
    host = url[len("https://") :].partition("/")[0]
    plain = url.lower().startswith("https://") and host and "@" not in host and not url.partition("?")[2]
    return [] if plain else ["must be an https URL with a host, and no user or query"]


def _service_path(path: str) -> list[str]:
    steps = path[1:].removesuffix("/").split("/") if path != "/" else []
    return formats.absolute_path(path) + [fault for step in steps for fault in formats.dns_subdomain(step)]


def _priority(at: At) -> None:
    name = at["metadata"]["name"]
    if (name.value or "").startswith("system-"):
        if name.value not in ("system-node-critical", "system-cluster-critical"):
            name.forbidden("priority class names with 'system-' prefix are reserved for system use only")
    elif at.value["value"] > _HIGHEST_USER_PRIORITY:
        at["value"].forbidden(f"maximum allowed value of a user defined priority is {_HIGHEST_USER_PRIORITY}")


def _api_service(at: At) -> None:
    wanted = f"{at['spec']['version'].value or ''}.{at['spec']['group'].value or ''}"
    holds(lambda name: name == wanted, f'must be `spec.version+"."+spec.group`: "{wanted}"')(at["metadata"]["name"])


_fill_webhook = defaults(
    failurePolicy="Fail", matchPolicy="Equivalent", timeoutSeconds=10, namespaceSelector={}, objectSelector={}
)
_webhook = rule(
    name=required(text(_webhook_name)),
    sideEffects=required(one_of("None", "NoneOnDryRun")),
    timeoutSeconds=between(1, 30),
    reinvocationPolicy=one_of("IfNeeded", "Never"),
    admissionReviewVersions=required(
        no_repeats,
        each(text(formats.dns_1035_label)),
        holds(lambda versions: {"v1", "v1beta1"} & set(versions), "must include at least one of v1, v1beta1"),
    ),
)
_operations = rule(
    operations=required(_wildcard_alone),
    apiGroups=required(_wildcard_alone),
    apiVersions=required(_wildcard_alone, each(required().check)),
    resources=required(each(required().check)),
    scope=one_of("*", "Cluster", "Namespaced"),
)

DEFAULTS = {
    "admissionregistration.v1.MutatingWebhook": _fill_webhook,
    "admissionregistration.v1.ValidatingWebhook": _fill_webhook,
    "admissionregistration.v1.RuleWithOperations": defaults(scope="*"),
    "admissionregistration.v1.ServiceReference": defaults(port=443),
    "apiregistration.v1.ServiceReference": defaults(port=443),
    "scheduling.v1.PriorityClass": defaults(preemptionPolicy="PreemptLowerPriority"),
}
RULES = {
    "admissionregistration.v1.MutatingWebhookConfiguration": rule(webhooks=unique("name")),
    "admissionregistration.v1.ValidatingWebhookConfiguration": rule(webhooks=unique("name")),
    "admissionregistration.v1.MutatingWebhook": _webhook,
    "admissionregistration.v1.ValidatingWebhook": _webhook,
    "admissionregistration.v1.RuleWithOperations": _operations,
    "admissionregistration.v1.NamedRuleWithOperations": _operations,
    "admissionregistration.v1.WebhookClientConfig": rule(
        exactly_one("address", "url", "service"), url=text(_webhook_url)
    ),
    "admissionregistration.v1.ServiceReference": rule(needs("name", "namespace"), port=port, path=text(_service_path)),
    "apiregistration.v1.APIService": _api_service,
    "apiregistration.v1.APIServiceSpec": rule(
        version=Always(text(formats.dns_1035_label)),
        groupPriorityMinimum=between(1, 20000),
        versionPriority=between(1, 1000),
    ),
    "apiregistration.v1.ServiceReference": rule(needs("name", "namespace"), port=port),
    "scheduling.v1.PriorityClass": _priority,
    "node.v1.RuntimeClass": rule(
        handler=Always(dns_label), scheduling=rule(nodeSelector=labels), overhead=rule(podFixed=amounts)
    ),
    "coordination.v1.LeaseSpec": rule(leaseDurationSeconds=positive, leaseTransitions=non_negative),
}
UPDATES = {
    "scheduling.v1.PriorityClass": immutable("value", "preemptionPolicy"),
    "node.v1.RuntimeClass": immutable("handler"),
}
