"""What a run returns: plain values that are safe to show, and that can pass between processes."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, Literal, NamedTuple

from pytest_applier.checks.ledger import Check, Kind
from pytest_applier.checks.masking import MASK, Masker
from pytest_applier.checks.secrets import Secrets
from pytest_applier.project import Project
from pytest_applier.settings import Ignore, Settings
from pytest_applier.sources.redact import without_credentials
from pytest_applier.values.findings import Finding, Hop, Location
from pytest_applier.values.unknown import MARKER, has_unknown

Outcome = Literal["passed", "failed", "skipped"]
Verdict = Literal["fail", "skip", "warn", "pass"]
_VERDICTS: dict[str, Verdict] = {"error": "fail", "unverified": "skip", "warning": "warn"}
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


class Result(NamedTuple):
    item: Item
    # Checked in full, whatever is ignored.
    verified: bool
    # Of the objects before masking, to compare toolchains by.
    digest: int
    ignores_used: frozenset[Ignore]
    assumed_namespaces: tuple[str, ...]


class Publisher:
    def __init__(self, project: Project, secrets: Secrets) -> None:
        self._project = project
        self._secrets = secrets
        self._lines: dict[str, list[str]] = {}

    def result(self, check: Check, settings: Settings, assumed: Sequence[str], digest: int) -> Result:
        order = list(_VERDICTS)
        found = sorted(check.findings, key=lambda finding: order.index(finding.severity))
        used = {
            (finding, ignore) for finding in found for ignore in settings.ignore if _matches(ignore, finding, check.id)
        }
        dropped = {finding for finding, _ in used}
        findings = list(dict.fromkeys(self.finding(finding, check) for finding in found if finding not in dropped))
        verdict = _VERDICTS[findings[0].severity] if findings else "pass"
        failed = verdict == "fail" or (settings.strict and verdict != "pass")
        outcome: Outcome = "failed" if failed else "skipped" if verdict == "skip" else "passed"
        objects = [self._masker.object(shown_unknowns(one), check.no_log) for one in check.objects]
        item = Item(check.id, check.kind, outcome, findings, objects, verdict)
        verified = verdict == "fail" or all(finding.severity != "unverified" for finding in found)
        return Result(item, verified, digest, frozenset(ignore for _, ignore in used), tuple(assumed))

    def finding(self, finding: Finding, check: Check | None = None) -> Finding:
        def text(words: str) -> str:
            return self._text(words, check)

        place = finding.location or (check.location if check else None)
        line = self._line(place)
        excerpt = line
        if place and line:
            loads = not finding.message.startswith("invalid")
            excerpt = self._masker.line(line, place, self._project.texts[place.file], loads)
            excerpt = without_credentials(excerpt)
            if excerpt != line:
                if not loads:
                    finding = finding._replace(message=_without_quoted(finding.message, line, excerpt))
                place = place._replace(end_line=0, end_column=0)
        return finding._replace(
            message=text(finding.message),
            location=self._relative(place),
            help=text(finding.help),
            notes=tuple(map(text, finding.notes)),
            related=tuple(
                one._replace(location=self._relative(one.location) or one.location, note=text(one.note))
                for one in finding.related
            ),
            trail=self.trail(finding.trail, check),
            excerpt=excerpt,
        )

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
        return Masker(self._secrets)

    def _text(self, words: str, check: Check | None) -> str:
        words = words.replace(f"`{self._project.base}{os.sep}", "`")
        return self._masker.text(without_credentials(MARKER.sub(_SHOWN_UNKNOWN, words)), check)

    def _relative(self, place: Location | None) -> Location | None:
        return place and place._replace(file=without_credentials(self._project.show(place.file)))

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


def _matches(ignore: Ignore, finding: Finding, id: str) -> bool:
    # An id may end in brackets, which a glob would read as a set of characters.
    globs = (ignore.glob, ignore.glob.replace("[", "[[]"))
    return ignore.code == finding.code and (not ignore.glob or any(fnmatchcase(id, glob) for glob in globs))
