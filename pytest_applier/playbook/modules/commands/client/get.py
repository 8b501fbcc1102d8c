"""What `oc get` and `kubectl get` print."""

from __future__ import annotations

from pytest_applier.cluster.backend import Refusal, Resource, in_group
from pytest_applier.cluster.names import find_resource
from pytest_applier.file_tree import Content
from pytest_applier.playbook.cluster_view import ClusterView, Query, client_name
from pytest_applier.playbook.modules.commands.client import jsonpath
from pytest_applier.playbook.modules.commands.client.line import Line
from pytest_applier.playbook.modules.commands.client.printing import as_text, without_managers
from pytest_applier.playbook.modules.commands.invocation import Exit, not_known
from pytest_applier.records import NamedTuple
from pytest_applier.render.go_flags import read_arguments
from pytest_applier.values.assumed import assumption_in
from pytest_applier.values.findings import Location, Reason, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import first_unknown, has_unknown, is_unknown, unknown

_SHORT_FLAGS = {"n": "namespace", "l": "selector", "o": "output", "A": "all-namespaces"}
_SWITCHES = ("all-namespaces", "ignore-not-found", "no-headers", "show-labels", "insecure-skip-tls-verify")
# Whatever the last six say, the command is taken to reach the one cluster that is being checked.
_VALUED = (
    *("namespace", "selector", "field-selector", "output", "template", "request-timeout"),
    *("kubeconfig", "config", "context", "server", "token", "certificate-authority"),
)


class GetRequest(NamedTuple):
    targets: list[tuple[str, str]]  # kind, and name or ""
    flags: dict[str, str]


class GetAnswer(NamedTuple):
    stdout: Traced
    stderr: str | Traced = ""
    # Why it exits with a failure, without any value that it read.
    problem: str = ""


def get(line: Line) -> Exit | None:
    invocation, call = line.invocation, line.call
    request = parse_get(invocation.words)
    if request is None:
        return None
    if cause := next((word for word in (*invocation.arguments, line.namespace) if has_unknown(word.value)), None):
        return not_known(first_unknown(cause))
    request.flags["namespace"] = line.namespace.value
    answer = run_get(request, line.cluster, call.location, call.remedy())
    if isinstance(answer, Traced):
        return not_known(answer)
    assumption = assumption_in(answer.stdout)
    if not answer.problem:
        return Exit(0, Content(answer.stdout), answer.stderr)
    if assumption and not invocation.tolerated:  # a task that is not ready for its absence counts on it
        return not_known(
            unknown(assumption._replace(message="nothing seeded or created what this command gets", reason=None))
        )
    failure = error("rejected", f"this command fails: {answer.problem}", call.location)
    failure = failure._replace(reason=Reason.ASSUMED_ABSENT if assumption else Reason.CLUSTER_STATE)
    return Exit(1, Content(answer.stdout), answer.stderr, (failure,))


def parse_get(arguments: list[str]) -> GetRequest | None:
    """None for another verb, and for any use of `get` that is not modelled."""
    flags: dict[str, str] = {}
    operands = []
    for flag, value, _ in read_arguments(arguments, _SHORT_FLAGS, _VALUED):
        if value is None:
            return None
        if not flag:
            operands.append(value)
        elif flag in _SWITCHES and value in ("true", "false"):
            flags[flag] = "" if value == "false" else "true"
        elif flag in _VALUED:
            flags[flag] = value
        else:
            return None
    targets = _targets(operands[1:]) if operands[:1] == ["get"] else []
    selects = flags.get("selector") or flags.get("field-selector") or flags.get("all-namespaces")
    if not targets or any(kind == "all" or not kind or (name and selects) for kind, name in targets):
        return None
    return GetRequest(targets, flags)


def _targets(operands: list[str]) -> list[tuple[str, str]]:
    if not any("/" in operand for operand in operands):
        return [(kind, name) for kind in operands[0].split(",") for name in operands[1:] or [""]] if operands else []
    pairs = [operand.split("/") for operand in operands]
    return [(pair[0], pair[1]) for pair in pairs] if all(len(pair) == 2 and all(pair) for pair in pairs) else []


def run_get(request: GetRequest, cluster: ClusterView, location: Location, remedy: str) -> GetAnswer | Traced:
    """The answer, or an unknown."""
    flags = request.flags
    namespace = None if flags.get("all-namespaces") else flags.get("namespace") or cluster.default_namespace
    nothing = Traced("", location, unsafe=True)
    wording = unknown(unverified("the wording of the client's message is unknown", location, remedy))
    objects: list[tuple[Resource, Traced]] = []
    missing = []
    for kind, name in request.targets:
        resource = find_resource(cluster.backend().resources(), kind)
        typed = client_name(resource, "", kind) if resource else kind
        query = Query(typed, resource, name, namespace, flags.get("selector", ""), flags.get("field-selector", ""))
        try:
            found = cluster.read(query, location, remedy)
        except Refusal as refusal:
            return GetAnswer(nothing, wording, refusal.message)
        if is_unknown(found.value):
            return found
        if resource is None and not cluster.knowledge.complete:
            return unknown(unverified(f"it is unknown whether the cluster serves `{kind}`", location, remedy))
        if resource is None:
            problem = f'the server doesn\'t have a resource type "{kind.partition(".")[0]}"'
            return GetAnswer(nothing, f"error: {problem}", problem)
        if awaited := next((each for each in found.members() if is_unknown(each.value)), None):
            return GetAnswer(awaited)
        if not found.value:  # which may be only assumed
            nothing = Traced("", location, sources=(nothing, found), unsafe=True)
        objects += [(resource, each) for each in found.members()]
        if name and not found.value and not flags.get("ignore-not-found"):
            missing.append(f'{in_group(resource.plural, resource.group)} "{name}" not found')
    single = len(request.targets) == 1 and bool(request.targets[0][1])
    stderr = "\n".join(f"Error from server (NotFound): {each}" for each in missing)
    if not objects and (single or flags.get("ignore-not-found")):
        return GetAnswer(nothing, stderr, "".join(missing))
    try:
        text = _print(objects, single, flags)
    except jsonpath.Invalid as failure:
        return GetAnswer(nothing, wording, f"its JSONPath {failure}")
    except jsonpath.NotModelled as failure:
        reason = unverified(
            f"{failure} is not modelled, so this output is unknown", location, f"use `-o json`, or {remedy}"
        )
        return GetAnswer(unknown(reason), stderr, ", ".join(missing))
    is_empty_table = not objects and not missing and flags.get("output", "wide") == "wide"
    stdout = _output(text, objects, cluster, location)
    stdout.sources += nothing.sources
    return GetAnswer(stdout, wording if is_empty_table else stderr, ", ".join(missing))


def _output(text: str, objects: list[tuple[Resource, Traced]], cluster: ClusterView, location: Location) -> Traced:
    """Of the objects' own values, only those that the text gives away as unknown or secret are its sources."""
    sources = []
    for resource, each in objects:
        if resource.kind == "Secret" or has_unknown(text):
            special = (leaf for _, leaf in each.leaves() if cluster.secrets.holds(leaf) or has_unknown(leaf.value))
            sources += [leaf for leaf in special if leaf.value in text]
    note = objects[0][1].note if len(objects) == 1 else "read from the cluster"
    return Traced(text, location, sources=tuple(sources), note=note, unsafe=True)


def _print(objects: list[tuple[Resource, Traced]], single: bool, flags: dict[str, str]) -> str:
    form, _, template = flags.get("output", "go-template" if "template" in flags else "wide").partition("=")
    items = [each.value for _, each in objects]
    if form == "name":
        return "".join(f"{client_name(kind, '', '')}/{each.value['metadata']['name']}\n" for kind, each in objects)
    if form == "wide" and not objects:
        return ""
    if form in ("json", "yaml"):
        items = list(map(without_managers, items))
    whole = (
        items[0]
        if single
        else {"apiVersion": "v1", "items": items, "kind": "List", "metadata": {"resourceVersion": ""}}
    )
    if form == "jsonpath":
        return jsonpath.render(template or flags.get("template", ""), whole)
    if form in ("json", "yaml"):
        return as_text(whole, form)
    raise jsonpath.NotModelled("the table that `get` prints" if form == "wide" else f"`-o {form}`")
