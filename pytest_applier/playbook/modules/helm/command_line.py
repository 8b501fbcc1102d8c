"""`helm` as a command."""

from __future__ import annotations

from pytest_applier.file_tree import Content
from pytest_applier.playbook.modules.commands.client.printing import Printed
from pytest_applier.playbook.modules.commands.flags import Flags
from pytest_applier.playbook.modules.commands.invocation import Exit, Invocation, not_known
from pytest_applier.playbook.modules.files.paths import make_temporary
from pytest_applier.playbook.modules.helm.releases import Releases, render
from pytest_applier.render.helm_release import (
    IDLE_SWITCHES,
    IDLE_VALUED_FLAGS,
    SHORT_FLAGS,
    SWITCHES,
    VALUED_FLAGS,
    Option,
    Release,
)
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown

_PASSED_ON = f"{VALUED_FLAGS} {SWITCHES}".split()
_OTHERS = f"{IDLE_VALUED_FLAGS} {IDLE_SWITCHES} dry-run ignore-not-found keep-history output".split()
_WRITE_FILES = ("create", "dep", "dependency", "fetch", "package", "pull")


def run(invocation: Invocation) -> Exit:
    flags = Flags(
        invocation, SHORT_FLAGS | {"o": "output"}, f"{VALUED_FLAGS} {IDLE_VALUED_FLAGS} output output-dir".split()
    )
    verb, *operands = flags.operands or [Traced("")]
    words = [operand.value for operand in flags.operands]
    if verb.value in ("install", "upgrade", "template"):
        return _deploy(invocation, flags, verb.value, operands)
    if verb.value in ("uninstall", "delete", "del", "un"):
        return _uninstall(invocation, flags, operands)
    if verb.value == "rollback":
        raise invocation.not_modelled("this command")
    if words[:2] == ["repo", "add"] and len(words) == 4:
        invocation.call.world.tools.repositories[words[2]] = operands[2]
    if words[:2] in (["repo", "add"], ["repo", "update"]):
        return Exit(stdout=Content(invocation.unknown_output("helm repo")))
    return not_known(unknown(invocation.call.opaque("this `helm` command", writes_files=verb.value in _WRITE_FILES)))


def _namespace(invocation: Invocation, flags: Flags) -> Traced:
    world = invocation.call.world
    current = world.tools.namespace or Traced(world.cluster.default_namespace, invocation.call.location)
    return flags.last("namespace") or invocation.variables.get("HELM_NAMESPACE") or current


def _deploy(invocation: Invocation, flags: Flags, verb: str, operands: list[Traced]) -> Exit:
    machine, call = invocation.machine, invocation.call
    if folder := flags.last("output-dir"):
        machine.files.may_be_filled(invocation.path(folder), invocation.not_modelled("`--output-dir`").finding)
    flags.allow([*_PASSED_ON, *_OTHERS])
    if verb == "template" and len(operands) == 1:
        operands = [Traced("release-name", call.location), *operands]
    if len(operands) != 2:
        raise invocation.refusal(f"`{verb}` takes a name and a chart", "quote any value that holds a space")
    namespace = _namespace(invocation, flags)
    given = [_option(invocation, name, value) for name, value in flags.given if name in _PASSED_ON]
    options = [Option("--namespace", namespace.value, namespace), *given]
    release = Release(operands[0], operands[1], options, call.location, installs=verb != "template")
    if verb == "template":
        rendering = render(machine, release, invocation.workdir)
        for doubt in rendering.doubts:
            call.report(doubt)
        return Exit(stdout=Content(Printed(rendering.text, rendering.objects)))
    releases = Releases(machine, release.name, namespace)
    if verb == "install" and not flags.is_on("replace"):
        releases.require_absent()
    elif verb == "upgrade" and not flags.is_on("install"):
        releases.require_present("add `--install`")
    dry_run = flags.text("dry-run", "none") not in ("none", "false")
    refusals = releases.install(release, invocation.workdir, flags.is_on("take-ownership"), dry_run)
    return (
        invocation.failing(*refusals) if refusals else Exit(stdout=Content(invocation.unknown_output(f"helm {verb}")))
    )


def _option(invocation: Invocation, name: str, value: Traced) -> Option:
    if name != "values" or value.value not in ("-", "/dev/stdin"):
        return Option(f"--{name}", value.value, value)
    path = make_temporary(invocation.machine, "/tmp", "stdin.", ".yaml", is_folder=False)
    invocation.machine.write(path, invocation.stdin)
    return Option("--values", path, value)


def _uninstall(invocation: Invocation, flags: Flags, names: list[Traced]) -> Exit:
    flags.allow([*_OTHERS, "namespace", "no-hooks", "timeout"])
    if not names:
        raise invocation.refusal("it names no release")
    printed = invocation.unknown_output("helm uninstall")
    status: int | Traced = 0
    for name in names:
        releases = Releases(invocation.machine, name, _namespace(invocation, flags))
        if invocation.tolerated and releases.why_unknown():
            status = 0 if flags.is_on("ignore-not-found") else printed
        elif not flags.is_on("ignore-not-found"):
            releases.require_present("add `--ignore-not-found`")
        releases.uninstall(flags.is_on("dry-run"))
    return Exit(status, Content(printed))
