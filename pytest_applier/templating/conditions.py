"""Evaluates `when` and its like."""

from __future__ import annotations

import re

from pytest_applier.templating.attempts import value_of
from pytest_applier.templating.branches import condition_source
from pytest_applier.templating.diagnostics import Source
from pytest_applier.templating.provenance import Literal, depending
from pytest_applier.templating.statements import Renderer
from pytest_applier.templating.values import UNDEFINED, first_undefined
from pytest_applier.values.findings import ApplierError, Finding, Reason, error, warning
from pytest_applier.values.kinds import is_template, type_name
from pytest_applier.values.traced import Traced
from pytest_applier.values.trail import hops, stages
from pytest_applier.values.unknown import has_unknown, is_unknown

_PATH = r"[\w.]+(\[[^\[\]]+\][\w.]*)*"
_FALSE_WORDS = ("false", "no", "off")
_BOOLEAN_WORDS = ("true", "yes", "on", *_FALSE_WORDS)
_QUOTED = r"""'[^']*'|"[^"]*\""""
_ONE_EXPRESSION = "write it as one expression, without `{{ }}`: `vars['a_' ~ name]` reads a variable by a computed name"


def verdict(run: Renderer, raw: Traced) -> Traced:
    """A boolean or an unknown value. A list holds when all of its members do. A true one may carry a warning."""
    outcomes: list[Traced] = []
    warned = None
    for condition in raw.members() if isinstance(raw.value, list) else [raw]:
        undecided = [outcome for outcome in outcomes if run.truth(outcome) is None]
        try:
            outcome = _outcome(run, condition)
            truth = run.truth(outcome)
        except ApplierError:
            if not undecided:
                raise
            break  # an earlier condition may well be there to prevent this failure
        if run.observer:
            run.observer.condition(condition, truth)
        warned = warned or _false_text(condition, outcome)
        if truth is False:
            return Traced(False, condition.location, sources=(outcome, *(o for o in outcomes if o not in undecided)))
        outcomes.append(outcome)
    if any(run.truth(outcome) is None for outcome in outcomes):
        return run.unknown_from(*outcomes)
    return Traced(True, raw.location, sources=tuple(outcomes), finding=warned)


def _false_text(raw: Traced, outcome: Traced) -> Finding | None:
    if (
        not isinstance(raw.value, str)
        or not isinstance(outcome.value, str)
        or outcome.value.lower() not in _FALSE_WORDS
    ):
        return None
    message = f'this condition gives the text "{outcome.value}", which counts as true'
    wanted = _as_boolean(raw.value, outcome)
    finding = warning("bad-item", message, raw.location, f"write `{wanted}`")
    return finding._replace(trail=hops(stages(outcome)), reason=Reason.BROKEN_CONDITION, wanted=wanted)


def _outcome(run: Renderer, raw: Traced) -> Traced:
    if raw.value is None:
        return Traced(True, raw.location)
    if isinstance(raw.value, bool) or is_unknown(raw.value):
        return raw
    return _as_expression(run, raw) if run.ansible.data_tagging else _spliced(run, raw)


def _spliced(run: Renderer, raw: Traced) -> Traced:
    """Before data tagging, a condition is rendered first, and the text that results is the expression."""
    if raw.value == "":
        return Traced(True, raw.location)
    if not isinstance(raw.value, str):
        return raw
    condition = raw
    if run.ansible.bare_conditionals and raw.value.isidentifier() and run.scope.definition(raw.value):
        run.source = Source(raw.value, raw.location)
        condition = run.name(raw.value, [])
    elif is_template(raw.value):
        condition = _rendered(run, raw.value, raw)
    if not isinstance(condition.value, str) or not condition.value:
        return condition
    return _tested(run, condition, raw)


def _as_expression(run: Renderer, raw: Traced) -> Traced:
    """With data tagging, `{{ }}` may stand round the whole condition or inside quotes, and nowhere else."""
    strict = not run.scope.surroundings.allow_broken_conditionals
    written = raw.value.strip() if isinstance(raw.value, str) else None
    condition = raw
    if written and written.startswith(("{{", "{%", "{#")) and written.endswith(("}}", "%}", "#}")):
        condition = _rendered(run, written, raw)
    elif written and is_template(re.sub(_QUOTED, "", written)):
        raise _broken(run, raw, "takes no `{{ }}` in a part of a condition", _without_braces(written))
    if condition.value is None or (isinstance(condition.value, str) and not condition.value.strip()):
        if strict:
            wanted = _as_boolean(written, condition) if written else ""
            raise _broken(run, raw, "refuses an empty condition", wanted, "write an expression, or remove it")
        return Traced(True, raw.location, sources=(condition,))
    outcome = condition
    if isinstance(condition.value, str):
        if written and condition is not raw and not has_unknown(condition.value) and not _is_as_typed(condition):
            problem = "does not evaluate text that a template has made as a condition"
            raise _broken(run, raw, problem, _without_braces(written, condition))
        run.renders_constants = True
        outcome = _tested(run, condition, raw)
        run.renders_constants = False
        _require_whole(run, outcome)
    if strict and not isinstance(outcome.value, bool) and run.truth(outcome) is not None:
        expression = condition.value if isinstance(condition.value, str) else written
        problem = f"needs a condition to give a boolean, and this gives {type_name(outcome.value)}"
        wanted = _as_boolean(expression, outcome) if expression else ""
        raise _broken(run, raw, problem, wanted, _help_for_other_yaml(raw))
    return outcome


def _rendered(run: Renderer, text: str, raw: Traced) -> Traced:
    run.source = Source(text, raw.location)
    run.pieces = []
    return value_of(run, text)


def _tested(run: Renderer, expression: Traced, raw: Traced) -> Traced:
    if has_unknown(expression.value):
        return run.unknown_from(expression)
    template = run.load(condition_source(expression.value, raw.location))
    run.preload(template.names)
    return depending(run.test(template.body[0].test), expression)


def _require_whole(run: Renderer, outcome: Traced) -> None:
    """The result is worked out in full before its truth is taken."""
    if run.survey(outcome.value).holds & UNDEFINED and isinstance(outcome.value, dict | list):
        first_undefined(outcome.value).fail()
    for failure in run.holes_in(outcome.value).values():
        raise ApplierError(failure)


def _is_as_typed(text: Traced) -> bool:
    """Whether it is a variable's own text, only passed on. Ansible trusts no other to be an expression."""
    while text.sources and text.sources[0].value is text.value:
        text = text.sources[0]
    return not (text.sources or text.unsafe or isinstance(text, Literal))


def _broken(run: Renderer, raw: Traced, problem: str, wanted: str, other_help: str = _ONE_EXPRESSION) -> ApplierError:
    """`wanted` is the condition to write instead, if one is known."""
    help = f"write `{wanted}`" if wanted else other_help
    finding = error("bad-item", f"Ansible {run.ansible.release} {problem}", raw.location, help)
    return ApplierError(finding.mended_by(Reason.BROKEN_CONDITION, wanted))


def _as_boolean(expression: str, outcome: Traced) -> str:
    """The expression, changed to give a boolean."""
    expression = expression.strip()
    if whole := re.fullmatch(r"\{\{([^{}]*)\}\}", expression):
        expression = whole[1].strip()
    if re.fullmatch(rf"{_PATH}(\s*\|\s*\w+(\([^()]*\))?)*\s*\|\s*(length|count)", expression):
        return f"{expression} > 0"
    is_path = re.fullmatch(_PATH, expression) is not None
    operand = expression if is_path else f"({expression})"
    if isinstance(outcome.value, str) and outcome.value.lower() in _BOOLEAN_WORDS:
        return f"{operand} | bool"
    # Another expression may give another type next time, as `a and b` and `regex_search` do.
    if is_path and isinstance(outcome.value, str | list | dict):
        return f"{operand} | length > 0"
    return f"{operand} != 0" if is_path and isinstance(outcome.value, int | float) else f"{operand} is truthy"


def _without_braces(written: str, result: Traced | None = None) -> str:
    """The same condition as a plain expression, or nothing where a name is put together."""
    if result and re.fullmatch(r"\{\{[^{}]*\}\}", written) and result.value.lower() in _BOOLEAN_WORDS:
        return _as_boolean(written, result)

    def bare(match: re.Match[str]) -> str:
        inner = (match[1] or match[2] or match[3] or "").strip()
        return match[0] if not inner else inner if re.fullmatch(_PATH, inner) else f"({inner})"

    tag = r"\{\{([^{}]*)\}\}"
    expression = re.sub(rf"'{tag}'|\"{tag}\"|{tag}|{_QUOTED}", bare, written)
    if is_template(expression) or re.search(r"[\w.]\{\{|\}\}\w", written):
        return ""
    return expression


def _help_for_other_yaml(raw: Traced) -> str:
    if isinstance(raw.value, dict):
        return "put the condition in quotes, since YAML reads it as a mapping"
    return (
        "write one condition in each member"
        if isinstance(raw.value, list)
        else f"write `{str(bool(raw.value)).lower()}`"
    )
