"""Which fixes a finding may have, going by its reason and the text at its place. Nothing is run here."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from enum import Enum

from pytest_applier.applier_role.content import ItemFault
from pytest_applier.checks.changes import Ending
from pytest_applier.checks.ledger import Check
from pytest_applier.checks.verdicts import matches
from pytest_applier.fixes import expressions, layout, placeholders, quoting, upgrades
from pytest_applier.fixes.edits import FileText
from pytest_applier.fixes.fix import Fix, Proposer, Spot
from pytest_applier.render.leftovers import Leftover
from pytest_applier.render.references import Form
from pytest_applier.settings import Settings
from pytest_applier.templating.misprints import Misprint
from pytest_applier.values.causes import Change
from pytest_applier.values.findings import Finding, Reason
from pytest_applier.values.quoting import Quoting, Unescaped
from pytest_applier.values.remedies import Remedy

_PROPOSERS: dict[Enum | None, Proposer] = {
    Quoting.YAML: quoting.in_yaml,
    Quoting.INI_SECTION: quoting.in_ini_section,
    Quoting.INI_HOST_LINE: quoting.on_host_line,
    Quoting.PARAMETER_FILE: quoting.in_parameter_file,
    Remedy.QUOTE_LOWER_CASE: quoting.in_lower_case,
    Remedy.QUOTE_PAST_HASH: quoting.past_hash,
    Remedy.QUOTE_RENDERED: quoting.round_rendered_value,
    Remedy.DOUBLE_BACKSLASHES: quoting.double_backslashes,
    Remedy.UNQUOTE: quoting.unquote,
    Unescaped.APOSTROPHES: quoting.escape_apostrophes,
    Remedy.END_WITH: expressions.end_with,
    Remedy.CONVERT_FIRST: expressions.convert_first,
    Remedy.DROP_FILTER: expressions.drop_filter,
    Change.PYTHONS_SPELLING: expressions.print_as_json,
    Remedy.PARSE_VARIABLE: expressions.parse_variable,
    Remedy.KEEP_LOOKUP_TEXT: expressions.keep_lookup_text,
    Remedy.JOIN_VARIABLE: expressions.join_variable,
    Ending.STRING: expressions.end_with_string,
    Ending.TO_JSON: expressions.print_as_json,
    Misprint.UNESCAPED: expressions.as_one_json_value,
    Misprint.INDENT: layout.indent,
    Misprint.TRIM_MARK: layout.drop_trim_mark,
    Misprint.TAG_INDENTED: layout.unindent_tag,
    Misprint.TAG_ENDS_LINE: layout.add_empty_line,
    Form.TEXT: placeholders.text_parameter,
    Form.TYPED: placeholders.typed_parameter,
    Remedy.TEXT_PARAMETER: placeholders.text_parameter,
    Remedy.TYPED_PARAMETER: placeholders.typed_parameter,
    Leftover.MALFORMED: placeholders.malformed_parameter,
    Remedy.HIDE_PARAMETER: placeholders.hide_from_jinja,
    Remedy.HIDE_GO_ACTION: placeholders.hide_from_jinja,
    Remedy.HIDE_SHELL_LENGTH: placeholders.hide_from_jinja,
    Remedy.HIDE_FROM_HELM: placeholders.hide_from_helm,
    ItemFault.RETIRED_ACTION: upgrades.action_key,
    ItemFault.PARAMS_AS_MAPPING: upgrades.params_key,
    ItemFault.LEGACY_TEMPLATE: upgrades.api_version,
    Remedy.API_VERSION: upgrades.api_version,
    Remedy.MODULE: upgrades.module,
    Reason.BROKEN_CONDITION: upgrades.condition,
}
# What a field that `indent` has moved may look like.
_OF_MOVED_FIELDS = ("unknown-field", "type-mismatch", "rejected")

# The text of a file that may be edited, or None.
Reader = Callable[[str], FileText | None]


def proposals(finding: Finding, read: Reader) -> Iterator[Fix]:
    """The best first."""
    proposer = _PROPOSERS.get(finding.reason)
    if proposer is None and finding.code in _OF_MOVED_FIELDS:
        proposer = layout.indent_to_column
    place = finding.location
    if proposer is None or finding.severity == "unverified" or not place or not place.line:
        return
    if text := read(place.file):
        yield from proposer(Spot(finding, place, text))
    yield from _where_it_is_used(finding, read)


def _where_it_is_used(finding: Finding, read: Reader) -> Iterator[Fix]:
    """A variable may have to stay a number or a boolean for its other uses, or lie in a file that is not the user's."""
    if not isinstance(finding.reason, Quoting) or not finding.trail:
        return
    use = finding.trail[-1].location
    if use and use.line and use != finding.location and (text := read(use.file)):
        if finding.code == "type-mismatch":
            yield from expressions.end_with_string(Spot(finding, use, text))
        elif finding.severity == "warning" and (typed := finding.trail[0].shown) in ("true", "false"):
            yield from (fix._replace(spelling=typed) for fix in expressions.end_with(Spot(finding, use, text), "lower"))


def is_ignored(finding: Finding, check: Check, settings: Settings) -> bool:
    return any(matches(rule, finding, check.id) for rule in settings.ignore)
