"""Templates whose output is not YAML, each with what following our help makes of it."""

from typing import NamedTuple

HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n"
VARIABLES = """\
word: b
pair: {a: b, c: d}
lines: "uno\\ndos: 2\\ntres"
colon: "a: b"
quoted: say "hi" twice"""
LINES = "uno\ndos: 2\ntres"
PAIR = {"a": "b", "c": "d"}


class Case(NamedTuple):
    broken: str
    reason: str
    marked: str
    says: str
    mended: str
    data: dict


def _case(broken, reason, marked, says, old, new, data):
    return Case(broken, reason, marked, says, broken.replace(old, new), data)


MISPRINTS = {
    "mark before": _case("  a: b\n{%- if word %}\n  c: d\n{% endif %}\n", "TRIM_MARK", "-", "`{%`", "{%-", "{%", PAIR),
    "mark after": _case("  a: {{ word -}}\n  c: d\n", "TRIM_MARK", "-", "`}}`", "-}}", "}}", PAIR),
    "tag ends the line": _case(
        "  a: {% if word %}b{% endif %}\n  c: d\n", "TAG_ENDS_LINE", "{% endif %}", "empty line", "%}\n", "%}\n\n", PAIR
    ),
    "raw ends the line": _case(
        "  a: {% raw %}b{% endraw %}\n  c: d\n", "TAG_ENDS_LINE", "{% endraw %}", "empty line", "%}\n", "%}\n\n", PAIR
    ),
    "tag is indented": _case(
        "  a: b\n  {% if word %}\n  c: d\n  {% endif %}\n",
        "TAG_INDENTED",
        "  ",
        "start of its line",
        "  {%",
        "{%",
        PAIR,
    ),
    "no indent": _case(
        "  a: |-\n    {{ lines }}\n", "INDENT", "{{ lines }}", "| indent(4)", " }}", " | indent(4) }}", {"a": LINES}
    ),
    "wrong indent": _case(
        "  a: |-\n    {{ lines | indent(2) }}\n",
        "INDENT",
        "{{ lines | indent(2) }}",
        "indent(4)",
        "2",
        "4",
        {"a": LINES},
    ),
    "lines after a key": _case(
        "  a: {{ lines }}\n", "UNESCAPED", "{{ lines }}", "to_json", " }}", " | to_json }}", {"a": LINES}
    ),
    "colon": _case("  a: {{ colon }}\n", "UNESCAPED", "{{ colon }}", "to_json", " }}", " | to_json }}", {"a": "a: b"}),
    "quotes": Case(
        '  a: "{{ quoted }}"\n',
        "UNESCAPED",
        "{{ quoted }}",
        "no quotes",
        "  a: {{ quoted | to_json }}\n",
        {"a": 'say "hi" twice'},
    ),
}
