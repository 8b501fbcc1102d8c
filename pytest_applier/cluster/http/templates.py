"""OpenShift's `processedtemplates`: fills a Template's parameters in, and stores nothing."""

from __future__ import annotations

import json

from pytest_applier.cluster.backend import Cause, Refusal, Resource
from pytest_applier.cluster.http.bodies import read_object
from pytest_applier.cluster.http.messages import Address, Request, Response, bad_request, method_not_allowed, reply
from pytest_applier.values.findings import ApplierError

PROCESSED = Resource("template.openshift.io", "v1", "Template", "processedtemplates", namespaced=True)


def is_processing(address: Address) -> bool:
    return (address.api_version, address.plural) == (PROCESSED.api_version, PROCESSED.plural)


def process_template(request: Request, address: Address) -> Response:
    from pytest_applier.render import go_yaml, process, template

    if request.method != "POST" or address.name:
        raise method_not_allowed()
    body = {"apiVersion": PROCESSED.api_version, "kind": PROCESSED.kind, **read_object(request)}
    try:
        loaded = template.as_template(go_yaml.read(json.dumps(body), "the request")[0])
    except ApplierError as failure:
        raise bad_request(
            f'Template in version "v1" cannot be handled as a Template: {failure.finding.message}'
        ) from None
    name = (body.get("metadata") or {}).get("name", "")
    try:
        processed = process.process(loaded, ignore_unknown=False, seed=f"{address.namespace}/{name}", asked_at=None)
    except ApplierError as failure:
        problem = failure.finding.message
        cause = Cause((), "template", "FieldValueInvalid", problem)
        details = {"name": name, "group": PROCESSED.group, "kind": PROCESSED.kind}
        message = f'Template.{PROCESSED.group} "{name}" is invalid: {problem}'
        raise Refusal(422, "Invalid", message, (cause,), details) from None
    return reply({**body, "objects": [item.value for item in processed.objects]}, 201)
