"""The `template` lookup."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pytest_applier.templating import rendered
from pytest_applier.templating.attempts import attempt
from pytest_applier.templating.cache import Entry
from pytest_applier.templating.diagnostics import file_source
from pytest_applier.templating.origins import as_typed_in
from pytest_applier.templating.plugins.file_lookups import read_file
from pytest_applier.templating.plugins.registry import Lookups, Options, Terms, taken
from pytest_applier.templating.provenance import KeptText, View
from pytest_applier.values.booleans import is_on
from pytest_applier.values.findings import ApplierError, Location
from pytest_applier.values.kinds import is_template
from pytest_applier.values.traced import Traced
from pytest_applier.values.variables import Level

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations
    from pytest_applier.templating.scope import HostScope
    from pytest_applier.templating.statements import Renderer

LOOKUPS = Lookups()
# Ansible ignores any other setting of Jinja's here.
_SETTINGS = (
    "variable_start_string",
    "variable_end_string",
    "comment_start_string",
    "comment_end_string",
    "trim_blocks",
)


@LOOKUPS.add("template", needs="terms")
def template(run: Operations, terms: Terms, options: Options) -> Terms:
    converts = is_on(taken(options, "convert_data", True)) or run.ansible.data_tagging
    native = run.scope.native and is_on(taken(options, "jinja2_native", not run.ansible.marks_text))
    settings = {
        key: run.decided(options[key]).value
        for key in _SETTINGS
        if key in options and f"template({key})" not in run.ansible.lacks
    }
    scope = _scope(run, options.get("template_vars"), native)
    found: Terms = []
    for term in terms:
        path, text = read_file(run, term.value, "template")
        value = _render(run, scope, term, path, text, settings, converts)
        if (run.scope.native and not native) or (not converts and run.ansible.marks_text):
            value = KeptText(str(value.value), value.location, sources=(value,))
        found.append(View(value, run.place, (term,), unsafe=True))
    return found


def _scope(run: Operations, more: Traced | None, native: bool) -> HostScope:
    scope = run.scope
    if more is None or more.value is None:
        return scope if native == scope.native else scope.variant(scope.variables, native)
    given = dict(run.decided(more).items())
    if run.ansible.data_tagging:  # a result is not evaluated again
        given = {name: View(value, value.location, unsafe=True) for name, value in given.items()}
    return scope.variant(scope.variables.overlaid(Level.MAGIC, given), native)


def _render(
    run: Operations, scope: HostScope, term: Traced, path: str, text: str, settings: dict[str, Any], converts: bool
) -> Traced:
    source = file_source(text, path, settings)
    # Text without any Jinja is handed over as it is, and not read back.
    if not is_template(text) and not source.text.startswith("#jinja2:"):
        history = run.scope.surroundings.project.history(path)
        plain = Traced(text, Location(path), sources=history, note="rendered")
        return plain if history else as_typed_in(plain, path)

    def work(inner: Renderer) -> Traced:
        inner.reads_back, inner.looked_up_as = converts, term.value
        inner.looked_up_at = run.place
        if not (converts or scope.native):
            return rendered.render(inner).traced
        return rendered.as_value(inner)

    entry = Entry(Traced(source.text, source.location))
    if not scope.lone_name(entry):
        attempt(scope, entry, source, work)
    if entry.failure:
        run.reads += entry.traced.sources
        raise ApplierError(entry.failure)
    return entry.traced
