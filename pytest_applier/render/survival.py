"""Whether placeholders come through layers of templating."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from pytest_applier.render.layer import Layer
from pytest_applier.values.findings import ApplierError, Finding

_QUOTED = r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'|`[^`]*`"""
# What only protects a placeholder, and comments: the text between `raw` tags and in a lone literal is what counts.
_WRAPPING = (
    rf"(?s)\{{%[-+]?\s*(?:end)?raw\s*[-+]?%\}}|\{{\{{-?\s*({_QUOTED})\s*-?\}}\}}|\{{\{{(?:- )?/\*.*?\*/(?: -)?\}}\}}"
)
_PLACEHOLDER = r"(?s)\$\{\{\w+\}\}|\$\{\w+\}|\{\{(?:(?!\{\{).)*?\}\}"


def assert_survives(text: str, through: Iterable[Layer]) -> None:
    """Asserts that each placeholder in `text`, or its equivalent, is still there after the layers, in their order."""
    __tracebackhide__ = True
    layers = [through] if isinstance(through, Layer) else list(through)
    if not layers or not _placeholders(text):
        missing = "`through` has no layer" if not layers else "the text has no `{{ … }}`, `${X}` or `${{X}}`"
        raise AssertionError(f"nothing can be checked: {missing}")
    wanted = Counter(map(_normal_form, _placeholders(text)))
    for number, layer in enumerate(layers, 1):
        where = f"layer {number}, {layer.name}"
        try:
            after = layer.render(text)
        except ApplierError as failure:
            raise AssertionError(_refusal(text, layer, where, failure)) from failure
        lost = wanted - Counter(map(_normal_form, _placeholders(after)))
        if lost:
            written = dict.fromkeys(found for found in _placeholders(text) if _normal_form(found) in lost)
            fates = [f"layer-collision: `{found}` does not survive {where}: {_fate(found, layer)}" for found in written]
            help = f"help: {layer.protection(next(iter(written)))}"
            raise AssertionError("\n".join([*fates, f"  before: {_brief(text)}", f"  after:  {_brief(after)}", help]))
        text = after


def _placeholders(text: str) -> list[str]:
    return re.findall(_PLACEHOLDER, re.sub(_WRAPPING, _unwrapped, text))


def _unwrapped(wrapping: re.Match[str]) -> str:
    literal = wrapping[1] or "``"
    return re.sub(r'\\(["\\])', r"\1", literal[1:-1]) if literal[0] == '"' else literal[1:-1]


def _normal_form(placeholder: str) -> tuple[str, ...]:
    """The same whatever the spacing, trim marks and kind of quotes."""
    if placeholder.startswith("$"):
        return (placeholder,)
    tokens = re.findall(rf"{_QUOTED}|\w+|\S", placeholder[2:-2].removeprefix("- ").removesuffix(" -"))
    return tuple(f'"{token[1:-1]}"' if len(token) > 1 and token[0] in "'`" else token for token in tokens)


def _fate(placeholder: str, layer: Layer) -> str:
    try:
        result = layer.render(placeholder)
    except ApplierError as failure:
        return f"it stops the layer: {failure.finding.message}"
    if list(map(_normal_form, _placeholders(result))) == [_normal_form(placeholder)]:
        return "what surrounds it takes it away"
    return f"it becomes `{_brief(result)}`" if result else "it becomes empty"


def _refusal(text: str, layer: Layer, where: str, failure: ApplierError) -> str:
    finding = failure.finding
    for placeholder in dict.fromkeys(_placeholders(text)):
        if _stops(placeholder, layer, finding):
            if finding.severity == "unverified":
                return f"not-verified: `{placeholder}` cannot be followed through {where}: {finding.message}"
            help = layer.protection(placeholder)
            return (
                f"layer-collision: `{placeholder}` does not survive {where}: {_fate(placeholder, layer)}\nhelp: {help}"
            )
    return f"{finding.code}: {where} stops: {finding.message}"


def _stops(placeholder: str, layer: Layer, whole: Finding) -> bool:
    """Whether the placeholder alone fails as the whole text did."""
    try:
        layer.render(placeholder)
    except ApplierError as failure:
        return failure.finding[:3] == whole[:3]
    return False


def _brief(text: str) -> str:
    line = text.replace("\n", "\\n")
    return line if len(line) <= 200 else f"{line[:200]}…"
