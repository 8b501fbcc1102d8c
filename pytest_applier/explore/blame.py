"""Whose fault a finding is: the author's, or that of a value which we made up."""

from __future__ import annotations

from pytest_applier.checks.ledger import Check
from pytest_applier.explore.assignment import Assigner, InputSetting, InputSettings, is_odd_text
from pytest_applier.explore.goals import Goals
from pytest_applier.explore.trials import place_in_code
from pytest_applier.explore.wants import MISSING, Input, Source
from pytest_applier.values.findings import Finding, Reason

# These rest on what else the cluster holds, or on files that an invented name points at.
_CIRCUMSTANTIAL = (
    Reason.CLUSTER_STATE,
    Reason.ASSUMED_ABSENT,
    Reason.DELIBERATE_STOP,
    Reason.NOT_OPENSHIFT,
    Reason.LIMIT,
)
_ABOUT_VALUES = ("rejected", "unknown-field", "type-mismatch", "value-changed", "overwritten", "bad-source")


class InputBlame:
    def __init__(self, goals: Goals, assigner: Assigner) -> None:
        self._goals, self._assigner = goals, assigner

    def involved(self, finding: Finding, check: Check, settings: InputSettings) -> list[Input]:
        """The settings whose values are at the place of the finding, or in its trail."""
        places = [
            finding.location,
            *(hop.location for hop in finding.whole_trail),
            *(one.location for one in finding.related),
        ]
        typed = [place.file[1:-1] for place in places if place and place.file.startswith("<")]
        traced = [at for at in settings if any(f"{name}.".startswith(f"{at.name}.") for name in typed)]
        # A sign or a word of our making is nowhere else, so a finding that quotes it is about it.
        traced += [at for at, one in settings.items() if at not in traced and _is_quoted(one, finding)]
        if traced and not finding.rendered:
            return traced
        places = [place_in_code(finding, check), *(line.location for line in finding.rendered)]
        used = [at for place in places for at in self._goals.used_at(place, with_tests=not finding.rendered)]
        if finding.code == "rejected" and not finding.whole_trail:
            # What a mapping lacks is reported at its key, and its members may be printed below that.
            used += self._goals.printed_below(place_in_code(finding, check))
        return traced + [at for at in settings if at not in traced and any(_are_related(at, other) for other in used)]

    def of_content(self, finding: Finding, check: Check, settings: InputSettings) -> list[Input]:
        """The invented settings whose content the finding is about, whatever the code round them does."""
        invented = [at for at in self.involved(finding, check, settings) if settings[at].is_invented]
        content = [at for at in invented if self._is_about(at, settings[at].value, finding)]
        if content or finding.code != "rejected" or finding.whole_trail:
            return content
        # An object lacks a field, and an invented mapping in it has other fields than it should.
        file = place_in_code(finding, check).file
        strays = (one for one in check.findings if one.reason is Reason.UNKNOWN_FIELD)
        near = (one for one in strays if place_in_code(one, check).file == file)
        return list(dict.fromkeys(at for one in near for at in self.of_content(one, check, settings)))

    def is_circumstantial(self, finding: Finding, settings: InputSettings) -> bool:
        """Whether it tells only that these inputs do not belong together."""
        if finding.reason in _CIRCUMSTANTIAL or finding.code == "dangling-reference":
            return True
        # Without what the sample gives, a blank default may be left where the user has to fill one in.
        if finding.code == "rejected" and any(one.value in (MISSING, "") for one in settings.values()):
            return True
        is_of_members = finding.code == "overwritten" or (
            finding.reason is Reason.UNDEFINED_MEMBER and not finding.similar
        )
        has_list = any(
            one.is_invented and isinstance(one.value, list) and any(isinstance(member, dict) for member in one.value)
            for one in settings.values()
        )
        # A filter may be given the list by way of other variables, and refuse what is in it.
        is_of_evaluation = (
            finding.code in ("bad-item", "bad-template") and not finding.is_unreadable_file and not finding.reason
        )
        if has_list and (is_of_members or is_of_evaluation):
            return True
        holders = (at.path[0] for at, one in settings.items() if one.is_invented and at.path[1:])
        if finding.reason is Reason.UNDEFINED_MEMBER and finding.variable in holders:
            return True
        is_missing = finding.code in ("undefined-variable", "early-evaluation") and not finding.similar
        # A status or an object that we made up has not come the way that a real one does.
        if any(at.source in (Source.STATUS, Source.OBJECT, Source.CONTENT) for at in settings):
            return is_missing or finding.code == "not-idempotent"
        return False

    def _is_about(self, at: Input, value: object, finding: Finding) -> bool:
        if finding.is_unreadable_file or finding.code == "not-idempotent":
            is_out_of_place = isinstance(value, str) and "\n" in value and not self._assigner.forms.is_block(at)
            return value is not MISSING and (not value or is_odd_text(value) or is_out_of_place)
        if value is MISSING:
            return len(at.path) > 1 and not self._assigner.space.is_declared(at)
        if not value or is_odd_text(value) or finding.reason is Reason.UNDEFINED_MEMBER:
            return True
        # Set in the author's own text, it may be that text which is refused.
        last = finding.whole_trail[-1].shown.strip('"').removesuffix("\\n") if finding.whole_trail else ""
        if finding.code == "rejected" and isinstance(value, str | int) and str(value) in last and last != str(value):
            return False
        is_number = finding.code == "type-mismatch" and isinstance(value, int | float)
        return not self._assigner.forms.is_typed(at) or (finding.code in _ABOUT_VALUES and not is_number)


def _is_quoted(setting: InputSetting, finding: Finding) -> bool:
    value = setting.value
    is_distinct = setting.is_invented and isinstance(value, str) and (is_odd_text(value) or value.startswith("my-"))
    quoted = (finding.message, *(line.text for line in finding.rendered[-1:]))
    return is_distinct and len(value) > 1 and any(value in text for text in quoted)


def _are_related(one: Input, other: Input) -> bool:
    shared = min(len(one.path), len(other.path))
    return one.source is other.source and one.path[:shared] == other.path[:shared]
