"""What a check found, and where: plain frozen values."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from typing import TYPE_CHECKING, Literal

from pytest_applier.records import NamedTuple
from pytest_applier.values.causes import Cause

if TYPE_CHECKING:
    from pytest_applier.values.traced import Traced

from pytest_applier.values.explanation import explain

Code = Literal[
    "early-evaluation",
    "undefined-variable",
    "type-mismatch",
    "value-changed",
    "layer-collision",
    "bad-source",
    "bad-item",
    "bad-parameter",
    "bad-template",
    "rejected",
    "unknown-field",
    "legacy-api",
    "overwritten",
    "dangling-reference",
    "not-idempotent",
    "not-verified",
]
Severity = Literal["error", "unverified", "warning"]


class Reason(Enum):
    """The reasons that several packages tell apart. One that stays inside a package has an enum there."""

    MISSING_FILE = "a file that is named does not exist"
    UNREADABLE_FILE = "a file is not valid YAML, JSON or Jinja"
    # These rest on what the cluster held, and not on the object alone.
    CLUSTER_STATE = "an object exists, is absent or differs in a field that cannot change"
    ASSUMED_ABSENT = "nothing seeded an object, so it is taken to be absent, as on a first install"
    INPUT = "a role reads a name that it leaves to its caller"
    OPTIONAL_INPUT = "a role leaves out tasks unless its caller gives a name"
    DELIBERATE_STOP = "a `fail` or `assert` task stops the run"
    NOT_STARTED = "a target was not checked, since its cluster or seeds failed, or this program did"
    UNDEFINED_NAME = "nothing defines a name"
    UNSEEN_NAME = "a name is undefined here, and something that is not read may have set it"
    REQUIRED_NAME = "a name is defined as `undef()`, and nothing overrides that"
    UNDEFINED_MEMBER = "a value lacks the key, attribute or position that is asked for"
    BROKEN_CONDITION = "a condition has a form or a result that Ansible 2.19 and later refuse"
    ABSENT_PLUGIN = "neither Ansible nor the project has a filter or test of that short name"
    IF_REACHED = "a fault lies behind a condition that is unknown"
    NOT_OPENSHIFT = "a kind that only OpenShift serves is written to another cluster"
    UNKNOWN_FIELD = "an object has a field that its kind does not"
    LIMIT = "the input is past a stated limit"


class Location(NamedTuple):
    """A place in an absolute path or a URL. Lines and columns count from 1; 0 means not known."""

    file: str
    line: int = 0
    column: int = 0
    end_line: int = 0
    end_column: int = 0  # just past the last character


class Hop(NamedTuple):
    """One row of a value's trail: what it was at one place, and why."""

    shown: str
    type: str
    location: Location | None
    note: str
    # For code, which never reads the note: why it changed here, and the variable that the first row was read from.
    cause: Cause | None = None
    variable: str = ""


class Related(NamedTuple):
    """A second place that contributed to a finding."""

    location: Location
    note: str


class RenderedLine(NamedTuple):
    """A line that a template wrote."""

    text: str
    location: Location
    typed: str = ""  # the template's line, filled in for the report


class Finding(NamedTuple):
    """One diagnostic. `message` makes sense alone, `notes` give context, and `help` is something to change."""

    code: Code
    severity: Severity
    message: str
    location: Location | None = None
    help: str = ""
    notes: tuple[str, ...] = ()
    related: tuple[Related, ...] = ()
    trail: tuple[Hop, ...] = ()
    # For `undefined-variable`: the name that is missing, or whose member is. `reason` says which.
    variable: str = ""
    # The user's line, filled in for the report.
    excerpt: str = ""
    # For code that must tell findings of one code apart, since no code reads a message.
    reason: Enum | None = None
    # The name, number or condition that the help names, where the reason says so.
    wanted: str = ""
    # Where a template's output does not parse: the lines up to the fault.
    rendered: tuple[RenderedLine, ...] = ()
    # For a limit: it keeps a file from being read.
    stops_reading: bool = False

    @property
    def is_unreadable_file(self) -> bool:
        return self.reason is Reason.UNREADABLE_FILE or self.stops_reading or bool(self.rendered)

    # For `undefined-variable`: a defined name that `variable` may be a misspelling of.
    similar: str = ""
    # What `no_log` keeps out of `trail`. It is never published.
    hidden_trail: tuple[Hop, ...] = ()
    # From exploring: the smallest inputs that cause it, as JSON, and the command that lacks only those to repeat it.
    inputs: str = ""
    command: str = ""

    def without_trail(self) -> Finding:
        return self._replace(trail=(), hidden_trail=self.trail or self.hidden_trail)

    @property
    def whole_trail(self) -> tuple[Hop, ...]:
        return self.trail or self.hidden_trail

    @property
    def repeat_command(self) -> str:
        import shlex

        return f"{self.command} --applier-input={shlex.quote(self.inputs)}" if self.inputs else ""

    @property
    def rests_on_cluster(self) -> bool:
        """Authors expect such a failure, as with `ignore_errors` or `oc create … || true`."""
        return self.reason in (Reason.CLUSTER_STATE, Reason.ASSUMED_ABSENT)

    def mended_by(self, reason: Enum | None, wanted: str = "") -> Finding:
        return self._replace(reason=reason, wanted=wanted)

    @property
    def file(self) -> str | None:
        return self.location.file if self.location else None

    @property
    def line(self) -> int | None:
        return (self.location.line or None) if self.location else None


class ApplierError(Exception):
    """A mistake in the user's input, or something that cannot be checked. `finding` says which."""

    def __init__(self, finding: Finding, evidence: Traced | None = None) -> None:
        super().__init__(finding)
        self.finding = finding
        # From an evaluation: a value whose history holds what was read up to the failure.
        self.evidence = evidence

    def __str__(self) -> str:
        return explain(self.finding)


def error(code: Code, message: str, location: Location | None = None, help: str = "") -> Finding:
    return Finding(code, "error", message, location, help)


def unreadable(code: Code, message: str, location: Location | None = None, help: str = "") -> Finding:
    """An error in a text that does not parse."""
    return Finding(code, "error", message, location, help, reason=Reason.UNREADABLE_FILE)


def warning(code: Code, message: str, location: Location | None = None, help: str = "") -> Finding:
    return Finding(code, "warning", message, location, help)


def unverified(message: str, location: Location | None = None, help: str = "") -> Finding:
    return Finding("not-verified", "unverified", message, location, help)


def nearest(word: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `word` is probably a misspelling of."""
    import difflib

    by_folded = {candidate.lower(): candidate for candidate in candidates}
    matches = difflib.get_close_matches(word.lower(), by_folded, n=1, cutoff=0.75)
    return by_folded[matches[0]] if matches else None
