"""Text such as `12345`, which a template prints without quotes, so that YAML reads a number."""

from __future__ import annotations

from pytest_applier.cluster.refusals import explain_cause, label
from pytest_applier.cluster.schema.check import check_types
from pytest_applier.explore.aims import Goal
from pytest_applier.explore.blame import InputBlame
from pytest_applier.explore.trials import Case, Trial, place_in_code
from pytest_applier.explore.wants import LOSSY_TEXT
from pytest_applier.values.findings import Finding


def add_later_mismatches(trial: Trial) -> None:
    """A server names only the first value of the wrong type in an object."""
    for check in trial.checks:
        for document in check.traces if check.failed else ():
            causes, _ = check_types(document.value) if isinstance(document.value, dict) else ((), ())
            check.add(explain_cause(label(document), document, cause) for cause in causes)
        check.traces = []


def lost_in(case: Case, blame: InputBlame) -> Goal | None:
    """The goal whose text the finding shows to be lost."""
    finding, pack = case.finding, case.pack
    if finding.code not in ("type-mismatch", "value-changed") or not finding.whole_trail:
        return None
    if finding.whole_trail[-1].shown != LOSSY_TEXT:
        return None
    involved, place = blame.involved(finding, case.check, pack.settings), place_in_code(finding, case.check)
    own = [goal for goal, way in pack.goals.items() if any(at in involved for at in pack.settings_for([way]))]
    here = [goal for goal in own if goal.location.file == place.file and goal.location.line <= place.line]
    return max(here, key=lambda goal: goal.location.line, default=None)


def as_warning(case: Case) -> Finding:
    note = "the input may be any text, and YAML reads what looks like a number or a boolean as one"
    finding = case.finding
    return finding._replace(
        severity="warning", location=place_in_code(finding, case.check), notes=(*finding.notes, note)
    )
