"""Runs one template, and turns each way in which it can stop into a value or a failure."""

from __future__ import annotations

from collections.abc import Callable

from pytest_applier import limits
from pytest_applier.templating import output
from pytest_applier.templating.budget import PastLimit, require_size
from pytest_applier.templating.cache import Entry
from pytest_applier.templating.diagnostics import Source
from pytest_applier.templating.provenance import View
from pytest_applier.templating.run import NeedsCopies, Undecidable
from pytest_applier.templating.scope import HostScope, failed
from pytest_applier.templating.statements import Renderer
from pytest_applier.values.causes import Change
from pytest_applier.values.findings import ApplierError, Finding
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown, unknown


def evaluate_text(scope: HostScope, entry: Entry) -> None:
    """Fills in the entry of a definition that is a template."""
    raw, work = entry.raw, scope.shared.budget.work
    # Inside another template, or after a refusal, the same text has other limits.
    texts = None if scope.shared.templates_open or work.refusals else scope.cache.texts
    if texts and texts.fill_in(entry, work):
        return
    steps_before = work.steps_done
    attempt(scope, entry, Source(raw.value, raw.location), lambda run: value_of(run, raw.value))
    if texts:
        texts.note(entry, work.steps_done - steps_before)


def value_of(run: Renderer, text: str) -> Traced:
    """The value of a variable whose definition is `text`."""
    template = run.load(run.source, literal_backslashes=True)
    run.render(template)
    is_outermost = run.scope.shared.templates_open == 1 and len(run.pieces) == 1
    if run.ansible.data_tagging and is_outermost and run.pieces[0].value.cause is Change.UNROLLED_RANGE:
        raise run.failure(f"Ansible {run.ansible.release} refuses a `range` as a value", "end it with `| list`")
    value = output.combined(run, text)
    may_be_yaml = len(run.pieces) > 1 and text.count("\n") > 1 and ": " in text
    if not may_be_yaml:
        return value
    from pytest_applier.templating.rendered import placed

    return placed(run, value)


def attempt(scope: HostScope, entry: Entry, source: Source, work: Callable[[Renderer], Traced]) -> None:
    """Fills in `entry` with what `work` gives. If that fails, whatever can be saved of a structure is."""
    run, entry.traced, entry.failure = _run(scope, source, work, tolerant=False)
    if entry.failure is None:
        entry.unsafe = entry.traced.unsafe and not is_unknown(entry.traced.value)
        entry.holes = run.holes_in(entry.traced.value)
        entry.failure = next(iter(entry.holes.values()), None)
        if entry.failure and isinstance(entry.traced.value, str):
            failed(entry, entry.failure, *run.reads)
        return
    failure = entry.failure
    failed(entry, failure, *run.reads)
    if run.holes and not source.file:
        run, partial, second_failure = _run(scope, source, work, tolerant=True)
        if second_failure is None and isinstance(partial.value, dict | list):
            entry.traced, entry.holes = partial, run.holes_in(partial.value)
            if failure not in entry.holes.values():
                entry.traced = View(partial, partial.location)
                entry.traced.finding = failure


def _run(
    scope: HostScope, source: Source, work: Callable[[Renderer], Traced], tolerant: bool, copying: bool = False
) -> tuple[Renderer, Traced, Finding | None]:
    shared = scope.shared
    if not shared.templates_open:
        shared.budget.start_template()
    run = Renderer(scope, source, tolerant, copying)
    shared.templates_open += 1
    enclosing = shared.way.enclosing if shared.way else {}
    try:
        result = work(run)
        require_size(run.survey(result.value).size)
        return run, result, None
    except NeedsCopies:
        return _run(scope, source, work, tolerant, copying=True)
    except Undecidable as stop:
        return run, View(stop.value, source.location, tuple(run.reads)), None
    except ApplierError as stop:
        if stop.finding.severity != "error":
            return run, unknown(stop.finding, *run.reads), None
        failure = stop.finding
    except PastLimit as stop:
        failure = limits.refusal(f"this template {stop}", run.place, stop.help, run.source.code)
    except RecursionError:
        message = "this template is nested too deeply, or calls itself for ever"
        failure = limits.refusal(message, run.place, code=run.source.code)
    finally:
        shared.templates_open -= 1
        run.ended = True
        if shared.way:
            shared.way.enclosing = enclosing
        if not shared.templates_open:
            shared.budget.end_template()
    return run, Traced(None), failure
