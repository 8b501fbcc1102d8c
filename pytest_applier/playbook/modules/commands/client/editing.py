"""`patch`, `label`, `annotate`, `scale` and `delete`: the verbs that name objects which should exist."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from pytest_applier.cluster.backend import Manifest, in_group
from pytest_applier.cluster.client import Sent
from pytest_applier.playbook.modules.commands.client import inputs
from pytest_applier.playbook.modules.commands.client.line import Line
from pytest_applier.playbook.modules.commands.client.printing import Printout
from pytest_applier.playbook.modules.commands.invocation import Exit
from pytest_applier.playbook.modules.files.texts import as_content
from pytest_applier.playbook.values import traced
from pytest_applier.render import go_yaml
from pytest_applier.values.findings import ApplierError, Reason, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import MARKER, has_unknown, is_unknown, reasons, why_unknown

_TARGET_FLAGS = "dry-run field-manager filename kustomize output record recursive show-managed-fields"
SELECTING_FLAGS = f"{_TARGET_FLAGS} all all-namespaces field-selector selector"
_HAS_A_VALUE = {
    "labels": "error: {}, and --overwrite is false",
    "annotations": "error: --overwrite is false but found the following declared annotation(s): {}",
}
_NAME = r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"


def patch(line: Line) -> Exit:
    line.allow(f"{_TARGET_FLAGS} patch patch-file subresource type")
    patch_type = line.flags.text("type", "strategic")
    if patch_type not in ("json", "merge", "strategic"):
        raise line.invocation.refusal("`--type` takes `json`, `merge` or `strategic`")
    body = _patch_body(line)
    if isinstance(body.value, list) != (patch_type == "json") or not isinstance(body.value, dict | list):
        wanted = "a list of operations" if patch_type == "json" else "a mapping"
        help = "add `--type json`" if isinstance(body.value, list) else ""
        raise line.invocation.refusal(f"a patch of the type `{patch_type}` must be {wanted}", help)

    def outcome(sent: Sent, report: Printout) -> str:
        return report.unknown.value if sent.changed is None else "patched" if sent.changed else "patched (no change)"

    fields = {"patch": body, "patch_type": patch_type, "subresource": line.flags.text("subresource")}
    return patch_each(line, targets_of(line, line.operands), Printout(line), outcome, fields)


def _patch_body(line: Line) -> Traced:
    text, file = line.flags.last("patch"), line.flags.last("patch-file")
    if bool(text) == bool(file):
        raise line.invocation.refusal("`patch` needs either `-p` or `--patch-file`")
    content = line.invocation.read(file) if file else as_content(text or Traced(""), line.call)
    typed = inputs.decoded(content.text.value)
    if typed.lstrip().startswith("{") and not _is_json(typed):
        if has_unknown(typed):
            raise ApplierError(why_unknown(content.text))
        help = "put its keys and texts between double quotes, and the whole patch between apostrophes"
        raise line.invocation.refusal("a patch that starts with `{` must be JSON", help)
    documents = inputs.parsed(content, go_yaml.read, line.call.location)
    if documents and is_unknown(documents[0].value):
        raise ApplierError(why_unknown(documents[0]))
    return documents[0] if documents else content.text.becomes(None)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def label(line: Line) -> Exit:
    """And `annotate`."""
    line.allow(f"{SELECTING_FLAGS} overwrite")
    field = "labels" if line.verb == "label" else "annotations"
    first = next((at for at, word in enumerate(line.operands) if "=" in word.value or word.value[-1:] == "-"), None)
    if first is None:
        raise line.invocation.refusal(f"`{line.verb}` needs `KEY=VALUE` or `KEY-`")
    changes = dict(_change(line, word) for word in line.operands[first:])
    report = Printout(line)
    targets = [each for each in targets_of(line, line.operands[:first]) if _may_set(line, each, field, changes, report)]

    def outcome(sent: Sent, report: Printout) -> str:
        if field == "annotations":
            return "annotated"
        if sent.changed is None or not sent.before or not sent.stored:
            return str(report.unknown.value)
        before, after = (len(each["metadata"].get(field) or {}) for each in (sent.before, sent.stored))
        return "unlabeled" if after < before else "labeled" if sent.changed else "not labeled"

    body = traced({"metadata": {field: changes}}, line.operands[first].location)
    return patch_each(line, targets, report, outcome, {"patch": body, "patch_type": "merge"})


def _change(line: Line, word: Traced) -> tuple[str, Traced]:
    key, sign, value = word.value.partition("=")
    if not key or not (sign or key.endswith("-")):
        raise line.invocation.refusal("every object must stand before the first `KEY=VALUE`")
    if line.verb == "label" and value and not re.fullmatch(_NAME, MARKER.sub("x", value)):
        rule = "use at most 63 letters, digits, `-`, `_` and `.`, starting and ending with a letter or digit"
        raise line.invocation.refusal(f"the value of `{key}` is not one that a label may have", rule)
    return (key, word.becomes(value)) if sign else (key[:-1], word.becomes(None))


def _may_set(line: Line, target: Traced, field: str, changes: dict[str, Traced], report: Printout) -> bool:
    held = (
        {} if line.flags.is_on("overwrite") else (live_object(line, target) or {}).get("metadata", {}).get(field) or {}
    )
    for key, new in changes.items():
        if new.value is not None and held.get(key, new.value) != new.value and not has_unknown([held[key], new.value]):
            finding = error("rejected", f"`{key}` already has another value", new.location, "add `--overwrite`")
            complaint = _HAS_A_VALUE[field].format(f"'{key}' already has a value ({held[key]})")
            report.refused(finding._replace(reason=Reason.CLUSTER_STATE), complaint=complaint)
            return False
    return True


def scale(line: Line) -> Exit:
    line.allow(f"{SELECTING_FLAGS} replicas timeout")
    count = line.flags.last("replicas")
    if count is None or not (re.fullmatch(r"\+?[0-9]{1,9}", count.value) or is_unknown(count.value)):
        raise line.invocation.refusal("`scale` needs `--replicas`, with a whole number that is not negative")
    replicas = count if is_unknown(count.value) else count.becomes(int(count.value))
    fields = {"patch": traced({"spec": {"replicas": replicas}}, count.location), "patch_type": "merge"}
    targets = targets_of(line, line.operands)
    return patch_each(line, targets, Printout(line), lambda *_: "scaled", {**fields, "subresource": "scale"})


def delete(line: Line) -> Exit:
    line.allow(f"{SELECTING_FLAGS} cascade force grace-period ignore-not-found now timeout wait")
    report, flags = Printout(line), line.flags
    must_exist = not flags.is_on("ignore-not-found") and not line.selects
    how = "force deleted" if flags.is_on("force") else "deleted"
    for target in targets_of(line, line.operands) if line.dry_run != "client" else ():
        if line.invocation.tolerated:
            sent = _delete_if_there(line, target, must_exist, report)
        else:
            sent = line.call.send(line.command("delete", target, must_exist=must_exist), target)
        if not report.accepts(sent, "" if sent.refusal else not_found(line, target)):
            continue
        if sent.before:
            report.deleted(sent.before, how)
        elif sent.changed is None:
            report.say(report.unknown.value)
    if line.dry_run == "client" or (line.selects and not line.cluster.knowledge.complete):
        report.say(report.unknown.value)
    return report.result()


def _delete_if_there(line: Line, target: Traced, must_exist: bool, report: Printout) -> Sent:
    """Where a failure is expected, it does not matter that the object may not be there."""
    sent = line.call.send(line.command("delete", target), target)
    if must_exist and sent.changed is None:
        report.status = report.unknown
    elif must_exist and not sent.changed:
        finding = error("rejected", "this object does not exist, so it cannot be deleted", line.call.location)
        sent.findings.append(finding._replace(help="add `--ignore-not-found`", reason=Reason.CLUSTER_STATE))
    return sent


def targets_of(line: Line, operands: list[Traced]) -> list[Traced]:
    if not inputs.has_input(line):
        return line.named_objects(operands)
    if operands:
        raise line.invocation.refusal("it takes `-f` or the names of objects, not both")
    if line.flags.last("selector"):
        raise line.invocation.not_modelled("`-l` with `-f`")
    return inputs.objects(line)[0]


def patch_each(
    line: Line,
    targets: list[Traced],
    report: Printout,
    outcome: Callable[[Sent, Printout], str],
    fields: dict[str, Any] | Callable[[Traced], dict[str, Any]],
) -> Exit:
    """`fields` are those of the Command, or give them for each target. An empty outcome prints nothing."""
    if line.dry_run == "client":
        raise line.invocation.not_modelled(f"`{line.verb} --dry-run=client`")
    if not targets and line.selects and not line.cluster.knowledge.complete:
        help = "seed some, with `--applier-seed`"
        raise ApplierError(
            unverified("nothing seeded or created the objects that it selects", line.call.location, help)
        )
    for target in targets:
        own = fields(target) if callable(fields) else fields
        sent = line.call.send(line.command("patch", target, **own), target)
        if has_unknown(own["patch"].value):
            sent.findings.extend(reasons(own["patch"]))
        if report.accepts(sent, "" if sent.before else not_found(line, target)) and (said := outcome(sent, report)):
            report.done(target, said, sent.stored)
    return report.result()


def live_object(line: Line, target: Traced) -> Manifest | None:
    resource = line.cluster.backend().resource(target.value["apiVersion"], target.value["kind"])
    metadata = target.value.get("metadata")
    if resource is None or not isinstance(metadata, dict) or not metadata.get("name"):
        return None
    return line.cluster.stored(resource, str(metadata["name"]), str(metadata.get("namespace") or line.namespace.value))


def not_found(line: Line, target: Traced) -> str:
    resource = line.cluster.backend().resource(target.value["apiVersion"], target.value["kind"])
    if resource is None or line.verb == "scale":
        return ""
    source = (
        f'error when deleting "{inputs.source_name(line)}": '
        if line.verb == "delete" and inputs.has_input(line)
        else ""
    )
    plural = in_group(resource.plural, resource.group)
    return f'Error from server (NotFound): {source}{plural} "{target.at(["metadata", "name"]).value}" not found'
