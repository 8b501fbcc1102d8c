"""Where a pod may run: affinity, tolerations, taints and spreading."""

from __future__ import annotations

from pytest_applier.cluster.rules import formats
from pytest_applier.cluster.rules.checks import (
    Always,
    between,
    dns_label,
    dns_subdomain,
    each,
    needs,
    one_of,
    positive,
    qualified_name,
    required,
    rule,
    text,
)
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.rules.metadata import check_expression

_label_value = text(formats.label_value)


def _toleration(at: At) -> None:
    operator = at["operator"]
    if not at["key"] and operator.value != "Exists":
        operator.invalid('operator must be Exists when `key` is empty, which means "match all values and all keys"')
    if at["tolerationSeconds"].given and at["effect"].value != "NoExecute":
        at["effect"].invalid("effect must be 'NoExecute' when `tolerationSeconds` is set")
    if operator.value == "Exists" and at["value"]:
        at["value"].invalid("value must be empty when `operator` is 'Exists'")


def _node_expression(at: At) -> None:
    qualified_name(at["key"])
    if at["operator"].value not in ("Gt", "Lt"):
        check_expression(at, ("In", "NotIn"), ("Exists", "DoesNotExist"))
    elif len(at["values"].value or ()) != 1:
        at["values"].required("must be specified single value when `operator` is 'Lt' or 'Gt'")


def _node_field(at: At) -> None:
    one_of("metadata.name")(at["key"])
    one_of("In", "NotIn")(at["operator"])
    each(dns_subdomain)(at["values"])
    if len(at["values"].value or ()) != 1:
        at["values"].required("must be only one value when `operator` is 'In' or 'NotIn' for node field selector")


def _required_terms(at: At) -> None:
    """Only here are the values held to the form of labels."""
    for term in at:
        for expression in term["matchExpressions"]:
            each(_label_value)(expression["values"])


def _label_keys(at: At) -> None:
    for field in ("matchLabelKeys", "mismatchLabelKeys"):
        each(qualified_name)(at[field])
        if at[field] and not at["labelSelector"].given:
            at[field].forbidden("must not be specified when labelSelector is not set")


def _domains(at: At) -> None:
    if at["minDomains"].given and at["whenUnsatisfiable"].value != "DoNotSchedule":
        at["minDomains"].invalid("can only use minDomains if whenUnsatisfiable=DoNotSchedule")


RULES = {
    "core.v1.Toleration": rule(_toleration, key=qualified_name, value=_label_value),
    "core.v1.Taint": rule(key=Always(qualified_name), value=_label_value, effect=required()),
    "core.v1.NodeSelector": rule(nodeSelectorTerms=required(_required_terms)),
    "core.v1.NodeSelectorTerm": rule(matchExpressions=each(_node_expression), matchFields=each(_node_field)),
    "core.v1.PreferredSchedulingTerm": rule(weight=between(1, 100)),
    "core.v1.WeightedPodAffinityTerm": rule(weight=between(1, 100)),
    "core.v1.PodAffinityTerm": rule(_label_keys, topologyKey=required(qualified_name), namespaces=each(dns_label)),
    "core.v1.TopologySpreadConstraint": rule(
        _label_keys, _domains, needs("topologyKey", "whenUnsatisfiable"), maxSkew=positive, minDomains=positive
    ),
}
