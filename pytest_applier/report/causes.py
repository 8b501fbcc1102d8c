"""Puts together the findings that say the same of different objects or places, so that each is read once."""

from __future__ import annotations

import re
from collections.abc import Mapping

from pytest_applier.records import NamedTuple
from pytest_applier.values.explanation import place
from pytest_applier.values.findings import Finding, Reason
from pytest_applier.values.plain import counted, some

Findings = Mapping[Finding, list[str]]  # with the ids of the tests that have each
_QUOTED = re.compile(r"`[^`]*`")
# What is quoted, or else an object's `Kind/name`.
_QUOTED_OR_OBJECT = re.compile(r"(`[^`]*`)|\b[A-Z]\w+/[^\s,]*[^\s,:]")
_POSITION = re.compile(r"\[\d+\]")


class SharedCause(NamedTuple):
    """The first finding speaks for the others."""

    findings: dict[Finding, list[str]]

    @property
    def first(self) -> Finding:
        return next(iter(self.findings))

    def where(self, most_places: int, names_a_test: bool = True) -> str:
        places, tests = list(dict.fromkeys(place(finding.location) for finding in self.findings)), self.tests()
        times = sum(map(len, self.findings.values()))
        who = tests[0] if names_a_test and len(tests) == 1 else counted(len(tests), "test")
        return f"{some(places, most_places)}  ({f'{times} times in ' if times > len(tests) else ''}{who})"

    def tests(self) -> list[str]:
        return list(dict.fromkeys(id for ids in self.findings.values() for id in ids))

    def helps(self) -> list[str]:
        return list(dict.fromkeys(finding.help for finding in self.findings if finding.help))

    def other_names(self) -> list[str]:
        """What the other findings quote, and the first does not."""
        said = set(_QUOTED.findall(self.first.message))
        quoted = (name for finding in self.findings for name in _QUOTED.findall(finding.message))
        return [name for name in dict.fromkeys(quoted) if name not in said]


def cause_of(finding: Finding) -> tuple[str, str, str]:
    """Warnings and errors must agree in all but the object. What was not verified may also differ in its names."""
    words = _POSITION.sub("[]", _QUOTED_OR_OBJECT.sub(r"\1", finding.message))
    return finding.severity, finding.code, _QUOTED.sub("", words) if finding.severity == "unverified" else words


def by_cause(findings: Findings) -> list[SharedCause]:
    causes: dict[tuple[str, str, str], SharedCause] = {}
    for finding, ids in findings.items():
        causes.setdefault(cause_of(finding), SharedCause({})).findings[finding] = ids
    return list(causes.values())


def is_missing_name(finding: Finding) -> bool:
    """Whether giving a variable a value is all that it asks for."""
    return bool(finding.variable) and finding.reason in (Reason.UNDEFINED_NAME, Reason.INPUT, Reason.OPTIONAL_INPUT)


def missing_names(findings: Findings) -> dict[str, SharedCause]:
    names: dict[str, SharedCause] = {}
    for finding, ids in findings.items():
        if is_missing_name(finding) or (finding.variable and finding.reason is Reason.UNSEEN_NAME):
            names.setdefault(finding.variable, SharedCause({})).findings[finding] = ids
    return dict(sorted(names.items()))
