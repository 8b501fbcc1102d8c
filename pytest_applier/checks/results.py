"""What a run returns: plain values that are safe to show, and that can pass between processes."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from pytest_applier.checks.ledger import Check, Kind
from pytest_applier.checks.masking import MASK, Masker
from pytest_applier.checks.secrets import Secrets
from pytest_applier.checks.verdicts import (
    Outcome,
    Verdict,
    by_severity,
    does_not_load,
    is_verified,
    matches,
    outcome_of,
    verdict_of,
)
from pytest_applier.project import Project
from pytest_applier.records import NamedTuple
from pytest_applier.settings import Ignore, Settings
from pytest_applier.sources.redact import without_credentials
from pytest_applier.values.findings import Finding, Hop, Location, Reason, RenderedLine
from pytest_applier.values.unknown import MARKER, has_unknown

_SHOWN_UNKNOWN = "<unknown>"
# A line is masked anew for each finding on it.
_LONGEST_QUOTED_LINE = 10_000


class Item(NamedTuple):
    """One test. The first five fields are the JSON report's."""

    id: str
    kind: Kind
    outcome: Outcome
    findings: list[Finding]
    objects: list[dict[str, Any]]
    verdict: Verdict
    # By the baseline. They are not among `findings`.
    accepted: Sequence[Finding] = ()
    # Of a task.
    file: str | None = None
    line: int | None = None


class Result(NamedTuple):
    item: Item
    # Its objects were made and judged, whatever is ignored.
    verified: bool = False
    ignores_used: frozenset[Ignore] = frozenset()
    assumed_namespaces: tuple[str, ...] = ()
    location: Location | None = None  # of the item or task
    # It says why its target did not load, was not set up, or could not write. Nothing excuses that.
    not_started: bool = False
    # False where planning did not foresee it, so that pytest has no test for it.
    is_test: bool = True

    @property
    def survives_selection(self) -> bool:
        is_unreadable = self.item.kind == "inventory" and any(map(does_not_load, self.item.findings))
        return self.not_started or is_unreadable or not self.is_test


class Publisher:
    def __init__(self, project: Project, secrets: Secrets | Masker) -> None:
        """Several targets share one `Masker`, since making it takes time for each secret."""
        self._project = project
        self._secrets = secrets
        self._lines: dict[str, list[str]] = {}
        self._shown_files: dict[str, str] = {}

    def result(
        self, check: Check, settings: Settings, assumed: Sequence[str] = (), fatal: Sequence[Finding] = ()
    ) -> Result:
        """`fatal` are the faults that kept the test's target from loading."""
        found = by_severity(check.findings)
        not_started = any(finding.reason is Reason.NOT_STARTED or finding in fatal for finding in found)
        ignorable = [] if not_started else [finding for finding in found if not does_not_load(finding)]
        used = {
            (finding, rule) for finding in ignorable for rule in settings.ignore if matches(rule, finding, check.id)
        }
        dropped = {finding for finding, _ in used}
        findings = list(dict.fromkeys(self.finding(finding, check) for finding in found if finding not in dropped))
        objects = [self.object(one, check.no_log) for one in check.objects]
        outcome = outcome_of(check.id, findings, settings)
        place = self._relative(check.location)
        task_place = (place.file, place.line) if place and check.kind == "task" else (None, None)
        return Result(
            Item(check.id, check.kind, outcome, findings, objects, verdict_of(findings), (), *task_place),
            is_verified([finding for finding in found if not finding.inputs], check.objects),
            frozenset(rule for _, rule in used),
            tuple(assumed),
            place,
            not_started,
        )

    def object(self, sent: dict[str, Any], hidden: bool) -> dict[str, Any]:
        return self._masker.object(shown_unknowns(sent), hidden)

    def finding(self, finding: Finding, check: Check | None = None) -> Finding:
        def text(words: str) -> str:
            # A variable's name is no secret, and the reader needs it.
            name = f"`{finding.variable.removeprefix('$')}`"
            return name.join(self._text(part, check) for part in (words.split(name) if finding.variable else [words]))

        place = finding.location or (check.location if check else None)
        line = self._line(place)
        excerpt = line
        if place and line:
            loads = not finding.is_unreadable_file and finding.reason is not Reason.NOT_STARTED
            excerpt = self._masker.line(line, place, self._project.texts[place.file], loads)
            excerpt = without_credentials(excerpt)
            if excerpt != line:
                if not loads:
                    finding = finding._replace(message=_without_quoted(finding.message, line, excerpt))
                place = place._replace(end_line=0, end_column=0)
        return finding._replace(
            message=text(finding.message),
            location=self._relative(place),
            # How to make something checkable takes names, never values.
            help=self._shown(finding.help) if finding.severity == "unverified" else text(finding.help),
            notes=tuple(map(text, finding.notes)),
            related=tuple(
                one._replace(location=self._relative(one.location) or one.location, note=text(one.note))
                for one in finding.related
            ),
            trail=self.trail(finding.trail, check),
            excerpt=excerpt,
            hidden_trail=(),
            command=self._text(finding.command, None),
            wanted=finding.wanted and text(finding.wanted),
            rendered=tuple(self._rendered(line, check) for line in finding.rendered),
        )

    def masks_line(self, file: str, number: int) -> bool:
        """Whether a report would hide any of this line of a file that the run has read."""
        place = Location(file, number)
        line = self._line(place)
        if not line.strip():
            return False
        return without_credentials(self._masker.line(line, place, self._project.texts[file], True)) != line

    def _rendered(self, line: RenderedLine, check: Check | None) -> RenderedLine:
        typed = self._line(line.location)
        template = self._project.texts.get(line.location.file, "")
        shown = self._masker.line(typed, line.location, template, False)
        hidden = shown != typed or (check is not None and check.no_log)
        text = self._text(self._masker.rendered_line(line.text, typed, hidden), check)
        return RenderedLine(text, self._relative(line.location) or line.location, without_credentials(shown))

    def trail(self, trail: Sequence[Hop], check: Check | None) -> tuple[Hop, ...]:
        hidden = (check is not None and check.no_log) or any(self._masker.covers(hop.location) for hop in trail)
        return tuple(
            Hop(
                MASK if hidden else self._text(hop.shown, check),
                hop.type,
                self._relative(hop.location),
                self._text(hop.note, None),
            )
            for hop in trail
        )

    @cached_property
    def _masker(self) -> Masker:
        """Made on first use, when the run is over and every secret is known."""
        return self._secrets if isinstance(self._secrets, Masker) else Masker(self._secrets)

    def _text(self, words: str, check: Check | None) -> str:
        return self._masker.text(self._shown(words), check)

    def _shown(self, words: str) -> str:
        return without_credentials(MARKER.sub(_SHOWN_UNKNOWN, words.replace(f"`{self._project.base}{os.sep}", "`")))

    def _relative(self, place: Location | None) -> Location | None:
        if place is None:
            return None
        if place.file not in self._shown_files:
            self._shown_files[place.file] = without_credentials(self._project.show(place.file))
        return Location(self._shown_files[place.file], *place[1:])

    def _line(self, place: Location | None) -> str:
        if place is None or not place.line or place.file not in self._project.texts:
            return ""
        if place.file not in self._lines:
            self._lines[place.file] = self._project.texts[place.file].removeprefix("\ufeff").split("\n")
        line = "".join(self._lines[place.file][place.line - 1 : place.line])
        return line.rstrip("\r") if len(line) <= _LONGEST_QUOTED_LINE else ""


def _without_quoted(message: str, line: str, excerpt: str) -> str:
    """A parser quotes the word at which it stopped, which may be in the masked part of the line."""
    return re.sub(
        r"(?<=`)\w{3,}(?=`)", lambda word: MASK if word[0] in line and word[0] not in excerpt else word[0], message
    )


def shown_unknowns(value: Any) -> Any:
    if not has_unknown(value):
        return value
    if isinstance(value, dict):
        return {shown_unknowns(key): shown_unknowns(member) for key, member in value.items()}
    return list(map(shown_unknowns, value)) if isinstance(value, list) else MARKER.sub(_SHOWN_UNKNOWN, value)
