"""DeploymentConfigs, as openshift-apiserver defaults and validates them."""

from __future__ import annotations

import re

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.rules.checks import (
    count_or_percent,
    defaults,
    each,
    holds,
    labels,
    needs,
    non_negative,
    not_empty,
    one_of,
    positive,
    required,
    rule,
    share,
)
from pytest_applier.cluster.rules.compute import requirements
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.rules.images import as_stream_tag, image_reference
from pytest_applier.cluster.rules.pods import container_names, controller_template
from pytest_applier.cluster.schema.values import dig

_TIMEOUT_SECONDS = 600
_DEADLINE_SECONDS = 21600
_HOOKS = {"rollingParams": ("pre", "post"), "recreateParams": ("pre", "mid", "post")}
# The parameters that each strategy reads. Any others are stored unchecked.
_PARAMETERS = {"Rolling": ("rollingParams",), "Recreate": ("recreateParams",), "Custom": tuple(_HOOKS)}
_ZERO = (0, "0%")


def _fill_config(config: Manifest) -> None:
    for trigger in dig(config, "spec", "triggers") or ():
        if source := dig(trigger, "imageChangeParams", "from"):
            defaults(kind="ImageStreamTag", namespace=config["metadata"].get("namespace", ""))(source)
            if source["kind"] in ("ImageStream", "ImageRepository"):
                source["kind"] = "ImageStreamTag"
                if ":" not in source.get("name", ""):
                    as_stream_tag(source)


def _fill_spec(spec: Manifest) -> None:
    spec.setdefault("triggers", [{"type": "ConfigChange"}])
    template = spec.get("template", {})
    if own := template.get("metadata", {}).get("labels"):
        spec.setdefault("selector", dict(own))
    _fill_strategy(spec.setdefault("strategy", {}))
    containers = template.get("spec", {}).get("containers", ())
    if len(containers) == 1:
        _name_container_in_hooks(spec["strategy"], containers[0].get("name", ""))
    # OpenShift 3 took a protocol in any case.
    for container in containers:
        for port in container.get("ports", ()):
            port["protocol"] = port["protocol"].upper()


def _fill_strategy(strategy: Manifest) -> None:
    defaults(type="Rolling", activeDeadlineSeconds=_DEADLINE_SECONDS)(strategy)
    if strategy["type"] in ("Rolling", "Recreate"):
        strategy.setdefault(_PARAMETERS[strategy["type"]][0], {})
    if "recreateParams" in strategy:
        strategy["recreateParams"].setdefault("timeoutSeconds", _TIMEOUT_SECONDS)
    if (rolling := strategy.get("rollingParams")) is not None:
        defaults(intervalSeconds=1, updatePeriodSeconds=1, timeoutSeconds=_TIMEOUT_SECONDS)(rolling)
        # One that is left out stays zero, unless the other is zero too.
        unset = 0 if any(rolling.get(key, 0) not in _ZERO for key in ("maxUnavailable", "maxSurge")) else "25%"
        rolling.setdefault("maxUnavailable", unset)
        rolling.setdefault("maxSurge", unset)


def _name_container_in_hooks(strategy: Manifest, name: str) -> None:
    for key, moments in _HOOKS.items():
        for hook in filter(None, (dig(strategy, key, moment) for moment in moments)):
            for action in [*hook.get("tagImages", ()), *([hook["execNewPod"]] if "execNewPod" in hook else ())]:
                defaults(containerName=name)(action)


def _template(spec: At) -> None:
    changes = (trigger["imageChangeParams"] for trigger in spec["triggers"] if trigger["type"].value == "ImageChange")
    controller_template(spec, {name.value for change in changes for name in change["containerNames"]})


_environment = each(
    rule(name=required(holds(lambda name: re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name), "must be a C identifier")))
)
_new_pod = rule(command=required(), containerName=required(), env=_environment, volumes=each(not_empty.check))
_tag_image = rule(containerName=required(), to=required(rule(kind=required(one_of("ImageStreamTag")), name=required())))


def _hook(hook: At, pod: At) -> None:
    rule(failurePolicy=required(), execNewPod=_new_pod, tagImages=each(_tag_image))(hook)
    if hook["execNewPod"].given == bool(hook["tagImages"]):
        hook.showing(sorted(hook.value)).invalid("exactly one of execNewPod and tagImages must be specified")
    containers = container_names(pod)
    for tag in hook["tagImages"]:
        if tag["containerName"] and tag["containerName"].value not in containers:
            tag["containerName"].not_found()


def _makes_progress(rolling: At) -> None:
    if rolling["maxUnavailable"].value in _ZERO and rolling["maxSurge"].value in _ZERO:
        rolling["maxUnavailable"].invalid("cannot be 0 when maxSurge is 0 as well")


_PARAMETER_RULES = {
    "recreateParams": rule(timeoutSeconds=positive),
    "rollingParams": rule(
        _makes_progress,
        maxUnavailable=share,
        maxSurge=count_or_percent,
        timeoutSeconds=positive,
        intervalSeconds=positive,
        updatePeriodSeconds=positive,
    ),
}


def _strategy(spec: At) -> None:
    strategy = spec["strategy"]
    kind = strategy["type"]
    if kind.value not in _PARAMETERS:
        kind.invalid('unsupported strategy type, use "Custom" instead and specify your own strategy')
    elif kind.value == "Custom":
        needs("customParams")(strategy)
    for key in _PARAMETERS.get(kind.value, ()):
        if strategy[key].given:
            _PARAMETER_RULES[key](strategy[key])
        for moment in _HOOKS[key]:
            if strategy[key][moment].given:
                _hook(strategy[key][moment], spec["template"]["spec"])


def _timeouts(spec: At) -> None:
    strategy, ready = spec["strategy"], spec["minReadySeconds"]
    deadline = strategy["activeDeadlineSeconds"]
    timeout = next((strategy[key]["timeoutSeconds"] for key in _HOOKS if strategy[key].given), None)
    if timeout is not None and deadline.value <= timeout.value:
        # The deadline may be a default, which has no line to point at.
        if deadline.value == _DEADLINE_SECONDS:
            timeout.invalid(f"must be less than activeDeadlineSeconds ({deadline.value}s)")
        else:
            deadline.invalid(f"activeDeadlineSeconds must be greater than timeoutSeconds ({timeout.value}s)")
    limit = _TIMEOUT_SECONDS if timeout is None else timeout.value
    if ready and 0 < limit <= ready.value:
        ready.invalid(f"must be less than the deployment timeout ({limit}s)")
    elif ready and deadline.value <= ready.value:
        ready.invalid(f"must be less than activeDeadlineSeconds ({deadline.value}s)")


_image_change = rule(
    imageChangeParams=required(rule(from_=required(image_reference("ImageStreamTag")), containerNames=required()))
)


def _trigger(at: At) -> None:
    if at["type"].value == "ImageChange":
        _image_change(at)


DEFAULTS = {"openshift.apps.v1.DeploymentConfig": _fill_config, "openshift.apps.v1.DeploymentConfigSpec": _fill_spec}
RULES = {
    "openshift.apps.v1.DeploymentConfig": needs("spec"),
    "openshift.apps.v1.DeploymentConfigSpec": rule(
        _template,
        _strategy,
        _timeouts,
        replicas=non_negative,
        minReadySeconds=non_negative,
        revisionHistoryLimit=non_negative,
    ),
    "openshift.apps.v1.DeploymentStrategy": rule(
        labels=labels, resources=requirements, activeDeadlineSeconds=non_negative
    ),
    "openshift.apps.v1.CustomDeploymentStrategyParams": rule(environment=_environment),
    "openshift.apps.v1.DeploymentTriggerPolicy": rule(_trigger, type=required()),
}
