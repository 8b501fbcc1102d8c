"""`oc process`, `oc new-project` and `oc project`."""

from __future__ import annotations

from pytest_applier.cluster.refusals import seed_advice
from pytest_applier.file_tree import Content
from pytest_applier.playbook.modules.commands.client import inputs
from pytest_applier.playbook.modules.commands.client.line import Line
from pytest_applier.playbook.modules.commands.client.printing import Printed, Printout, as_list, as_text
from pytest_applier.playbook.modules.commands.invocation import Exit
from pytest_applier.render.manifests import flatten
from pytest_applier.render.parameter_file import read_parameter_file
from pytest_applier.render.process import process as process_template
from pytest_applier.render.template import API_VERSION, Template, as_template, load_template
from pytest_applier.values.findings import ApplierError, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown


def process(line: Line) -> Exit:
    # Here `-p` and `-l` mean other things than they do for the other verbs.
    line.allow("filename ignore-unknown-parameters labels selector local output param patch param-file")
    flags, call, form = line.flags, line.call, line.flags.text("output", "json")
    pairs = [*flags.all("patch"), *flags.all("param"), *(word for word in line.operands if "=" in word.value)]
    names = [word for word in line.operands if "=" not in word.value]
    if len(names) + len(flags.all("filename")) != 1:
        raise line.invocation.refusal("`process` takes one Template", "quote any value that holds a space")
    template = _stored(line, names[0]) if names else _from_file(line)
    from_files: dict[str, Traced] = {}
    for name in flags.all("param-file"):
        text = line.invocation.read(name).text
        given = read_parameter_file(inputs.decoded(text.value), line.invocation.path(name))
        from_files |= {key: text.becomes(one.value) if has_unknown(one.value) else one for key, one in given.items()}
    processed = process_template(
        template,
        file_parameters=from_files,
        parameters=_assignments(line, pairs),
        ignore_unknown=flags.is_on("ignore-unknown-parameters"),
        seed=call.draw_seed(),
        asked_at=call.location,
        labels=_assignments(line, [*flags.listed("labels"), *flags.listed("selector")]),
    )
    for finding in processed.findings:
        call.report(finding)
    if form not in ("json", "yaml"):
        return Exit(stdout=Content(line.unknown_output))
    objects = flatten(processed.objects)
    return Exit(stdout=Content(Printed(as_text(as_list([one.value for one in objects]), form), objects, listed=True)))


def _assignments(line: Line, pairs: list[Traced]) -> dict[str, Traced]:
    found = {}
    for pair in pairs:
        name, sign, value = pair.value.partition("=")
        if not sign or name in found:
            problem = f"`{name}` is given twice" if sign else "a parameter or label is written `NAME=VALUE`"
            raise line.invocation.refusal(problem, code="bad-parameter")
        found[name] = pair.becomes(value)
    return found


def _from_file(line: Line) -> Template:
    content, *others = inputs.contents(line, line.flags.all("filename")[0])
    if others:
        raise line.invocation.refusal("`process` takes one Template, and this names several files", code="bad-source")
    return inputs.parsed(content, load_template, line.call.location)


def _stored(line: Line, typed: Traced) -> Template:
    namespace, _, name = typed.value.rpartition("//")
    namespace, name = namespace or line.namespace.value, name.rpartition("/")[2]
    resource = line.cluster.backend().resource(API_VERSION, "Template")
    if held := resource and line.cluster.stored(resource, name, namespace):
        return as_template(Traced(held, typed.location))
    message = f"the Template `{name}` must be on the cluster, and nothing seeded or created it"
    raise ApplierError(unverified(message, line.call.location, seed_advice(f"template {name} -n {namespace}")))


def new_project(line: Line) -> Exit:
    line.allow("description display-name skip-config-write")
    if len(line.operands) != 1:
        raise line.invocation.refusal("`new-project` takes one name", "quote any value that holds a space")
    texts = {"displayName": line.flags.last("display-name"), "description": line.flags.last("description")}
    given = {key: text for key, text in texts.items() if text}
    request = line.new_object("project.openshift.io/v1", "ProjectRequest", line.operands[0], **given)
    sent, report = line.call.send(line.command("create", request), request), Printout(line)
    complaint = (
        f'Error from server (AlreadyExists): project.project.openshift.io "{line.operands[0].value}" already exists'
    )
    if report.accepts(sent, complaint if sent.refusal and sent.refusal.reason == "AlreadyExists" else ""):
        report.say(f'Now using project "{line.operands[0].value}" on server "{report.unknown.value}".')
        report.say(report.unknown.value)
        if not line.flags.is_on("skip-config-write"):
            line.call.world.tools.namespace = line.operands[0]
    return report.result()


def project(line: Line) -> Exit:
    if line.operands:
        line.call.world.tools.namespace = line.operands[0]
    return Exit(stdout=Content(line.unknown_output))
