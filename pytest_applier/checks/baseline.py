"""The findings that a project accepts, and the tests that it expects. docs/ci.md gives the stored format."""

from __future__ import annotations

import os
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NoReturn, get_args

from pytest_applier.checks.results import Result
from pytest_applier.checks.verdicts import Outcome, verdict_of
from pytest_applier.values.findings import ApplierError, Code, Finding, Location, Severity, error
from pytest_applier.values.plain import plain

# For each test's id, how often each entry is accepted.
Baseline = dict[str, Counter[str]]

# Follows the id of a result that only running brings to light. It is never missed among the collected tests.
NOT_A_TEST = " (found while running)"
_FORMAT = 1
_HEADING = "# pytest-applier baseline, format "
_ADVICE = "# Each test, and below it the findings that are accepted. `--applier-update-baseline` writes this file."
_TEST = "test "
_ENTRY = re.compile(rf"\s+((?:{'|'.join(get_args(Severity))}) (?:{'|'.join(get_args(Code))})(?: .*)?)")
_KEY_AT_END = re.compile(r"""[\w./-]{1,80}["']?\s*[:=]\s*$""")
_LONGEST_SUBJECT = 100
_REWRITE = "write it anew with `--applier-update-baseline`"


def entry_for(finding: Finding) -> str:
    """Holds no line number and no word of the message, so it survives a change to either."""
    source = finding.file or ""
    if os.path.isabs(source) or source.startswith(os.pardir):  # where that lies differs between machines
        source = os.path.basename(source)
    subject = " ".join((finding.variable or _marked_text(finding)).split())
    if len(subject) > _LONGEST_SUBJECT:
        subject = f"{subject[:_LONGEST_SUBJECT]}...{zlib.crc32(subject.encode(errors='replace')):08x}"
    return plain(" ".join(filter(None, [finding.severity, finding.code, source, subject])))


def _marked_text(finding: Finding) -> str:
    """The part of the user's line that is at fault, with its key. The line has been masked."""
    line, place = finding.excerpt, finding.location
    if place and place.column and place.end_column and place.end_line == place.line:
        key = _KEY_AT_END.search(line[: place.column - 1][-_LONGEST_SUBJECT:])
        return (key[0] if key else "") + line[place.column - 1 : place.end_column - 1]
    return line.partition(" #")[0].strip().removeprefix("- ")


def baseline_of(results: Iterable[Result]) -> Baseline:
    return {
        _name(result): Counter(map(entry_for, [*result.item.findings, *result.item.accepted]))
        for result in results
        if result.is_test or result.item.findings or result.item.accepted
    }


def accept(result: Result, baseline: Baseline) -> Result:
    """Moves what the baseline lists to `accepted`. Any other finding fails the test."""
    item = result.item
    if result.not_started or not item.findings:
        return result
    listed = baseline.get(_name(result)) or Counter()
    entries = list(map(entry_for, item.findings))
    found = Counter(entries)
    accepted, new = [], []
    for finding, entry in zip(item.findings, entries, strict=True):
        if found[entry] <= listed[entry]:
            accepted.append(finding)
        elif listed[entry]:  # nothing says which of them is the new one
            note = f"the baseline accepts {listed[entry]} like this, and there are now {found[entry]}"
            new.append(finding._replace(notes=(*finding.notes, note)))
        else:
            new.append(finding)
    is_skipped = any(finding.severity == "unverified" for finding in accepted)
    outcome: Outcome = "failed" if new else "skipped" if is_skipped else "passed"
    return result._replace(
        item=item._replace(outcome=outcome, findings=new, verdict=verdict_of(new), accepted=accepted)
    )


def count_mended(results: Sequence[Result], baseline: Baseline) -> int:
    """The entries of these tests that no longer occur."""
    listed = (result for result in results if baseline.get(_name(result)))
    return sum((baseline[name] - found).total() for name, found in baseline_of(listed).items())


def _name(result: Result) -> str:
    return result.item.id.rstrip() + ("" if result.is_test else NOT_A_TEST)  # without the spaces that an editor trims


def format_baseline(baseline: Baseline) -> str:
    lines = [f"{_HEADING}{_FORMAT}", _ADVICE]
    for name in sorted(baseline):
        lines += [_TEST + name, *(f"  {entry}" for entry in sorted(baseline[name].elements()))]
    return "\n".join(lines) + "\n"


def read_baseline(path: str, shown_as: str) -> Baseline:
    def refuse(problem: str, line: int = 0, help: str = _REWRITE) -> NoReturn:
        place = Location(shown_as, line) if line else None
        raise ApplierError(error("bad-item", f"the baseline `{shown_as}` {problem}", place, help)) from None

    try:
        with open(path, encoding="utf-8-sig") as file:
            first, *lines = file.read().split("\n")
    except FileNotFoundError:
        refuse("does not exist", help="write it with `--applier-update-baseline`")
    except IsADirectoryError:
        refuse("is a folder", help="write `--applier-baseline=FILE`, or put the bare flag after the paths")
    except OSError as failure:
        refuse(f"cannot be read: {failure.strerror}", help="")
    except UnicodeDecodeError:
        refuse("is not UTF-8 text")
    if not first.startswith(_HEADING):
        refuse(f"does not start with `{_HEADING}{_FORMAT}`", 1)
    if (number := first.removeprefix(_HEADING).strip()) != str(_FORMAT):
        refuse(f"has format {number}, and this release reads {_FORMAT}", 1, f"upgrade pytest-applier, or {_REWRITE}")
    baseline: Baseline = {}
    entries = None
    for position, line in enumerate(map(str.rstrip, lines), 2):
        if line.startswith(_TEST):
            entries = baseline.setdefault(line.removeprefix(_TEST), Counter())
        elif entries is not None and (entry := _ENTRY.fullmatch(line)):
            entries[entry[1]] += 1
        elif line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
            refuse("holds a merge conflict", position)
        elif line and not line.lstrip().startswith("#"):
            refuse("has a line that is neither a test nor a finding below one", position)
    return baseline
