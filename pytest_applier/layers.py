"""Templating engines as layers, for following a placeholder from one to the next. See docs/layers.md."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from pytest_applier.render.layer import Layer
from pytest_applier.values.traced import Traced

__all__ = ["go", "infrakit", "jinja", "openshift", "render", "stages"]

# What a finding gives as the file of the text.
_FILE = "<text>"


def jinja(vars: Mapping[str, Any]) -> Layer:
    """Jinja, as Ansible renders a `.j2` file. An undefined name raises ApplierError."""
    from pytest_applier.project import Project
    from pytest_applier.templating.evaluator import Evaluator, Surroundings
    from pytest_applier.toolchain import parse_toolchain
    from pytest_applier.values.unknown import has_unknown
    from pytest_applier.values.variables import Level, Variables

    definitions = {name: Traced(value) for name, value in vars.items()}

    def render_text(text: str) -> str:
        from pytest_applier.values.findings import ApplierError
        from pytest_applier.values.unknown import why_unknown

        here = os.getcwd()
        surroundings = Surroundings(Project([here], here), (here,))
        evaluator = Evaluator(parse_toolchain(), Variables({Level.INVENTORY: definitions}), surroundings)
        rendered = evaluator.render_file(text, _FILE)
        if has_unknown(rendered.text):
            raise ApplierError(why_unknown(rendered.traced))
        return rendered.text

    return Layer("jinja", render_text, lambda placeholder: f"write `{{% raw %}}{placeholder}{{% endraw %}}`")


def openshift(params: Mapping[str, Any]) -> Layer:
    """`oc process`, on one string of a Template that declares `params`. Other references are left as written."""
    from pytest_applier.render.references import parse_text
    from pytest_applier.render.substitution import Substitution

    values = {name: Traced("" if value is None else str(value)) for name, value in params.items()}

    def render_text(text: str) -> str:
        plan = parse_text(text, values)
        return Substitution(values).text(text, plan, None) if plan else text

    return Layer("openshift", render_text, lambda _: "`oc process` has no escape, so give the parameter another name")


def go(context: Any) -> Layer:
    """A Go template, with `context` as its dot. A field that is not there prints `<no value>`."""
    from pytest_applier.render.go_template import GoTemplate

    return Layer("go", lambda text: GoTemplate(context).render(text, _FILE), _as_go_literal)


def infrakit(vars: Mapping[str, Any], multipass: bool = False) -> Layer:
    """An InfraKit pass, in which `var` reads `vars`. With `multipass`, an unset `var` is left for the next pass."""
    from pytest_applier.render.go_template import GoTemplate

    variables = dict(vars)

    def protection(placeholder: str) -> str:
        if "var" in placeholder.replace("{", " ").split():
            return "leave the name unset in this pass" if multipass else "render this pass with `multipass=True`"
        deferred = 'use `{{ var "name" }}`, which a multipass run defers, as it never does a field; or '
        return deferred + _as_go_literal(placeholder)

    name = "infrakit (multipass)" if multipass else "infrakit"
    return Layer(name, lambda text: GoTemplate(None, variables, multipass).render(text, _FILE), protection)


def stages(text: str, layers: Iterable[Layer]) -> list[str]:
    """The text after each layer."""
    results = []
    for layer in layers:
        text = layer.render(text)
        results.append(text)
    return results


def render(text: str, layers: Iterable[Layer]) -> str:
    """The text after all the layers."""
    return [text, *stages(text, layers)][-1]


def _as_go_literal(placeholder: str) -> str:
    quoted = placeholder.replace("\\", "\\\\").replace('"', '\\"')
    return f'write `{{{{ "{quoted}" }}}}`'
