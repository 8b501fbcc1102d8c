"""`apply`, `create` and `replace`: the verbs that send whole objects."""

from __future__ import annotations

from pytest_applier.checks.definitions import defined_too_late
from pytest_applier.cluster.client import Sent
from pytest_applier.cluster.writer import last_applied_in
from pytest_applier.playbook.modules.commands.client import inputs
from pytest_applier.playbook.modules.commands.client.line import Line
from pytest_applier.playbook.modules.commands.client.printing import Printout
from pytest_applier.playbook.modules.commands.invocation import Exit
from pytest_applier.values.findings import ApplierError, error
from pytest_applier.values.traced import Traced

COMMON_FLAGS = "dry-run field-manager output record save-config show-managed-fields validate"
_FILE_FLAGS = f"{COMMON_FLAGS} filename kustomize recursive"
_REPLACING_FLAGS = "cascade force grace-period timeout wait"


def apply(line: Line) -> Exit:
    line.allow(f"{_FILE_FLAGS} {_REPLACING_FLAGS} all force-conflicts openapi-patch overwrite server-side")
    flags, server_side = line.flags, line.flags.is_on("server-side")
    if line.operands and line.operands[0].value.endswith("-last-applied"):
        raise line.invocation.not_modelled(f"`apply {line.operands[0].value}`")
    if flags.is_on("force-conflicts") and not server_side:
        raise line.invocation.refusal("`--force-conflicts` works only with `--server-side`", "add `--server-side`")
    if server_side and (flags.is_on("force") or line.dry_run == "client"):
        raise line.invocation.refusal("`--server-side` works with neither `--force` nor `--dry-run=client`")
    documents, listed = _documents(line)
    report = Printout(line)
    options = {"force": flags.is_on("force"), "force_conflicts": flags.is_on("force-conflicts"), "listed": listed}
    for document in documents:
        if line.dry_run == "client":
            report.done(document, report.unknown.value)
            continue
        sent = line.call.send(line.command("apply", document, server_side=server_side, **options), document)
        if sent.before and not server_side and last_applied_in(sent.before) is None:
            report.warns()
        if report.accepts(sent):
            report.done(document, "serverside-applied" if server_side else _applied(sent, report), sent.stored)
    return report.result()


def _applied(sent: Sent, report: Printout) -> str:
    if sent.changed is None:
        return str(report.unknown.value)
    if sent.before is None:
        return "created"
    # The server never gives `stringData` back, so the client always has something to send.
    return "configured" if sent.changed or sent.object.get("stringData") else "unchanged"


def create(line: Line) -> Exit:
    line.allow(_FILE_FLAGS)
    prefix = f'Error from server (AlreadyExists): error when creating "{inputs.source_name(line)}": '
    return created(line, _documents(line)[0], prefix)


def created(line: Line, documents: list[Traced], prefix: str) -> Exit:
    """`prefix` is how the client begins to say that an object exists."""
    report = Printout(line)
    for document in documents:
        if line.dry_run == "client":
            report.done(document, "created")
            continue
        sent = line.call.send(line.command("create", document, save_config=line.flags.is_on("save-config")), document)
        exists = sent.refusal and sent.refusal.reason == "AlreadyExists"
        if exists and not sent.failure:  # it may not be there, so either answer is possible
            report.status = report.unknown
        if report.accepts(sent, prefix + sent.refusal.message if sent.refusal and exists else ""):
            report.done(document, "created", sent.stored)
    return report.result()


def replace(line: Line) -> Exit:
    line.allow(f"{_FILE_FLAGS} {_REPLACING_FLAGS}")
    report, force = Printout(line), line.flags.is_on("force")
    for document in _documents(line)[0]:
        if line.dry_run == "client":
            report.done(document, "replaced")
            continue
        command = line.command("replace", document, force=force, save_config=line.flags.is_on("save-config"))
        sent = line.call.send(command, document)
        if report.accepts(sent):
            if force and sent.before:
                report.deleted(sent.before)
            report.done(document, "replaced", sent.stored)
    return report.result()


def _documents(line: Line) -> tuple[list[Traced], bool]:
    if line.operands:
        help = "give each file a `-f` of its own, or name their folder"
        raise line.invocation.refusal(f"`{line.verb}` takes no words but its flags", help)
    if not inputs.has_input(line):
        raise line.invocation.refusal(f"`{line.verb}` needs `-f` or `-k`")
    documents, listed = inputs.objects(line)
    if not documents:
        raise ApplierError(
            error("bad-template", f"this gives no objects, and `{line.verb}` refuses that", line.call.location)
        )
    for finding in defined_too_late(documents, line.verb, line.cluster.backend()):
        line.call.report(finding)
    return documents, listed
