"""Questions for real Ansible: a catalogue that covers all that is modelled, and a seeded generator."""

import random
from pathlib import Path

from support import files

VARIABLES = {
    "n": 2,
    "zero": 0,
    "f": 1.5,
    "on": True,
    "off": False,
    "nothing": None,
    "word": "Web",
    "empty": "",
    "digits": "42",
    "version": "1.10",
    "true_text": "True",
    "json_text": '{"a": true}',
    "list_text": "[1, 2]",
    "path": "/srv/app/conf.d/web.tar.gz",
    "lines": "one\n\ntwo\n",
    "accent": "café",
    "ports": [80, 443, 80],
    "names": ["b", "A", "a"],
    "none_list": [],
    "deep": [1, [2, [3, None]], 4],
    "one": {"k": 1},
    "other": {"k": {"x": [1]}},
    "users": [{"name": "ann", "id": 2, "tags": ["x", "y"]}, {"name": "bob", "id": 1, "tags": []}],
    "result": {"changed": True, "failed": False},
    "alias": "{{ n }}",
    "computed": "{{ one.k | int }}",
    "as_json": "{{ one | to_json }}",
    "broken": "{{ missing }}",
    "half_broken": {"good": 1, "bad": "{{ missing }}"},
    "in_list": "{{ [1, missing] }}",
    "crashing": "{{ 1 / zero }}",
    "own_sibling": {"a": 1, "b": "{{ own_sibling.a }}"},
    "cycle": "{{ cycle }}",
    "escaped": "{% raw %}{{ n }}{% endraw %}",
}
FILES = {
    "files/note.txt": "  a note {{ n }}\n\n",
    "files/a.yml": "a: 1\n",
    "templates/plain.j2": "n: {{ n }}\n{% if on %}\nyes: {{ nothing }}\n{% endif %}\n",
    "templates/json.j2": '{"n": {{ computed }}}\n',
    "templates/number.j2": "{{ n }}",
    "templates/header.j2": "#jinja2:variable_start_string:'[%', variable_end_string:'%]', trim_blocks: False\n"
    "{{ .Go }} [% n %]\n{% if on %}\nx\n{% endif %}\n",
    "templates/backslash.j2": "{{ 'a\\nb' }} {{ ansible_managed }}\r\nend\r\n",
    "templates/macros.j2": "{% macro tag(x, y='d') %}<{{ x }}{{ y }}>{% endmacro %}{% set top = 'T' %}",
    "templates/uses.j2": "{% from 'macros.j2' import tag, top %}{% import 'macros.j2' as m %}"
    "{{ tag(1) }}{{ m.tag(2, y=top) }}\n"
    "{% for p in ports %}{% include 'row.j2' %}{% endfor %}\n{% include 'absent.j2' ignore missing %}\n\n",
    "templates/row.j2": "- {{ p }} {{ word }}\n",
    "templates/base.j2": "A{% block one %}1{% endblock %}B{% block two %}2{% endblock %}\n",
    "templates/child.j2": "{% extends 'base.j2' %}x{% block one %}{{ super() }}{{ n }}{% endblock %}\n",
}


def write_files(folder):
    files.write_files(folder, FILES)


def catalogue(toolchain, name="templating_catalogue.txt"):
    """A line is an expression, `T:` a template or `W:` a condition. `  ## ` lists toolchains that it is not for."""
    questions = []
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines():
        text, _, excluded = line.partition("  ## ")
        if not text or text.startswith("#") or toolchain in excluded.partition(":")[0].split():
            continue
        if text.startswith("W:"):
            questions.append({"when": text[2:]})
        else:
            questions.append(
                {"template": text[2:].replace("¶", "\n") if text.startswith("T:") else f"{{{{ {text} }}}}"}
            )
    return [{"vars": VARIABLES, "questions": questions}]


_LITERALS = ["1", "0", "2.5", "'7'", "'x'", "''", "true", "none", "'[1]'", "'False'"]
_PATHS = ["one.k", "one['k']", "other.k", "other.k.x", "ports[0]", "users[0].name", "one.absent", "half_broken.good"]
_NAMES = [
    name
    for name in VARIABLES
    if name not in ("users", "result", "half_broken", "own_sibling", "cycle", "crashing", "in_list")
]
_FILTERS = ["int", "float", "string", "bool", "length", "to_json", "lower", "trim", "list", "first", "join('-')"]
_TESTS = ["defined", "undefined", "string", "number", "none", "mapping"]
_FORMS = ["{{ @ }}"] * 8 + [
    "x{{ @ }}",
    "{{ @ }}{{ @ }}",
    "{{ @ }}\n",
    " {{ @ }}",
    "[{{ @ }}]",
    '{"k": {{ @ }} }',
    "{% if @ %}{{ @ }}{% endif %}",
    "{% if @ %}1{% else %}{{ @ }}{% endif %}",
    "{% set s = @ %}{{ s }}",
    "{% for i in ports %}{{ @ }}{% endfor %}",
]


def _expression(chance, names, depth):
    def inner():
        return _expression(chance, names, depth - 1)

    if depth == 0 or chance.random() < 0.25:
        return chance.choice(chance.choice([names, names, _NAMES, _NAMES, _PATHS, ["missing", *_PATHS]]))
    forms = [
        lambda: f"({inner()} | {chance.choice(_FILTERS)})",
        lambda: f"({inner()} | {chance.choice(_FILTERS)})",
        lambda: f"({inner()} | default({chance.choice(_LITERALS)}{chance.choice(['', ', true'])}))",
        lambda: f"({inner()} {chance.choice(['+', '~', '*', '==', 'and', 'or', '<'])} {inner()})",
        lambda: f"({inner()} {chance.choice(['+', '~', '-', '/', '!='])} {chance.choice(_LITERALS)})",
        lambda: f"({inner()} if {inner()} else {inner()})",
        lambda: f"({inner()} | ternary({inner()}, {chance.choice(_LITERALS)}))",
        lambda: f"({inner()} is {chance.choice(_TESTS)})",
        lambda: f"[{inner()}, {chance.choice(_LITERALS)}]",
        lambda: f"{{'k': {inner()} }}",
    ]
    return chance.choice(forms)()


def _template(chance, names):
    first, *rest = chance.choice(_FORMS).split("@")
    return first + "".join(_expression(chance, names, 2) + part for part in rest)


def generated(seed, groups):
    """Groups of variables that build on each other, each with questions about them."""
    chance = random.Random(seed)
    made = []
    for _ in range(groups):
        variables, names = dict(VARIABLES), ["n", "digits", "one"]
        for index in range(4):
            template = _template(chance, names)
            variables[f"v{index}"] = chance.choice([template, template, template, [template], {"k": template}])
            names.append(f"v{index}")
        questions = [{"template": f"{{{{ v{index} }}}}"} for index in range(4)]
        questions += [{"template": _template(chance, names)} for _ in range(5)]
        made.append({"vars": variables, "questions": [*questions, {"when": _expression(chance, names, 2)}]})
    return made
