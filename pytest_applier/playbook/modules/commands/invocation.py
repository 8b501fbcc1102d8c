"""What a program is started with, and what it leaves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pytest_applier.cluster.client import Sent
from pytest_applier.file_tree import Content
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.modules.files.machine import Machine
from pytest_applier.playbook.modules.files.texts import NOTHING
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import ApplierError, Code, Finding, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import MARKER, reasons, unknown

_PASS_IN_SILENCE = ("value-changed", "layer-collision", "overwritten", "dangling-reference")


class Exit(NamedTuple):
    status: int | Traced = 0  # or an unknown
    stdout: Content = NOTHING
    stderr: str | Traced = ""
    # Why the status is not 0.
    failures: tuple[Finding, ...] = ()


class Invocation(NamedTuple):
    machine: Machine
    program: str
    arguments: Sequence[Traced]
    stdin: Content
    workdir: str
    variables: Mapping[str, Traced]
    # Whether the script or the task is ready for it to fail.
    tolerated: bool = False
    typed_program: Traced | None = None

    @property
    def call(self) -> Call:
        return self.machine.call

    @property
    def words(self) -> list[str]:
        return [argument.value for argument in self.arguments]

    def path(self, name: Traced) -> str:
        return self.machine.path(name.value, self.workdir)

    def read(self, name: Traced) -> Content:
        if name.value not in ("-", "/dev/stdin"):
            return self.machine.read(self.path(name), name)
        if self.stdin.why_unknown:
            raise ApplierError(self.stdin.why_unknown)
        return self.stdin

    def printing(self, text: str, *sources: Traced) -> Exit:
        return Exit(stdout=Content(Traced(text, self.call.location, sources=sources, unsafe=True)))

    def unknown_output(self, what: str) -> Traced:
        return unknown(unverified(f"what `{what}` prints is unknown", self.call.location, self.call.remedy()))

    def failing(self, *failures: Finding, stderr: str = "") -> Exit:
        wording = unverified(f"the wording of `{self.program}`'s message is unknown", self.call.location)
        return Exit(1, stderr=stderr or unknown(wording), failures=failures)

    def refusal(self, message: str, help: str = "", code: Code = "rejected") -> ApplierError:
        """Of the command line itself, which an unknown word in it might have mended."""
        if causes := [cause for word in self.arguments if MARKER.search(word.value) for cause in reasons(word)]:
            return ApplierError(causes[0])
        return ApplierError(error(code, f"`{self.program}` refuses this command: {message}", self.call.location, help))

    def not_modelled(self, what: str) -> ApplierError:
        return ApplierError(unverified(f"{MARKER.sub('…', what)} is not modelled", self.call.location))


def refusals_in(sent: Sent, call: Call) -> list[Finding]:
    """The findings that make the program fail. The others are reported."""
    refusals = [one for one in sent.findings if one.severity == "error" and one.code not in _PASS_IN_SILENCE]
    for finding in sent.findings:
        if finding not in refusals:
            call.report(finding)
    return refusals


def not_known(cause: Traced) -> Exit:
    return Exit(cause, Content(cause), cause)
