"""Questions about filters, tests and lookups, and the answers recorded from real Ansible.

To record them again: `PYTHONPATH=tests python -m support.plugin_questions`.
"""

import json
import tempfile
from pathlib import Path

from support import files, templating_questions
from support.oracles import FIXTURES
from support.real_templar import real_answers

RECORDED = FIXTURES / "recorded" / "ansible-plugins.json"
TOOLCHAINS = ("2.18", "2.21")
NETWORKS = ["10.1.2.0/24", "10.1.2.7/24", "10.1.2.4/31", "10.1.2.4/32", "fd00::/64"]
QUERIES = """bool address host gateway cidr net network subnet prefix netmask hostmask broadcast size size_usable
    type version private loopback revdns wrap 1 -1 300 10.1.0.0/16"""
VARIABLES = {
    **templating_questions.VARIABLES,
    "part_b": {"k": {"x": [2]}, "b": "{{ n }}"},
    "part_a": {"k": {"x": [1]}},
    "a_list": [1],
    "optional": {"a": 1, "b": "{{ missing | default(omit) }}"},
    "b_list": [1, 2],
    "networks": NETWORKS,
    "addresses": [*NETWORKS, "8.8.8.8", "127.0.0.1", "::1", "10.1.2.0/255.255.0.0", "host", "", "1.2.3"],
    "queries": QUERIES.split(),
}
FILES = {
    "files/saved.txt": "kept salt=abc\n",
    "files/settings.ini": "[web]\nport = 80\nhost: %(port)s.example\n",
    "files/app.properties": "a.b=c d\n",
    "files/table.csv": 'a,1,x\nb,2,"y,z"\n',
    "files/marked.txt": "\ufeffa\r\nb\r\n",
    "templates/marked.j2": "\ufeffa: {{ n }}\r\nb: 1\r\n",
    "templates/square.j2": "[% alias %] {{ n }} [# a #]{% if on %}x{% endif %}\n",
    "templates/trims.j2": "#jinja2: lstrip_blocks: True\n  {% if on %}\n[% n %] {{ n }}\n  {% endif %}\n",
    "templates/static.json": '{"a": [true, 1]}\n',
    "templates/quoted.j2": '#jinja2: trim_blocks: "false"\n{% if on %}\na{% endif %}',
    "templates/empty.j2": "",
    "templates/nothing.j2": "{% if off %}\na: 1\n{% endif %}\n",
    "templates/inner/outer.j2": "{% include 'number.j2' %} {% include 'inner/number.j2' %}",
    "templates/inner/number.j2": "beside",
    "templates/inner/path.j2": "{{ template_path }} {{ template_fullpath | basename }}",
}


def write_files(folder):
    templating_questions.write_files(folder)
    files.write_files(folder, FILES)


def templates(toolchain):
    questions = templating_questions.catalogue(toolchain, "plugin_catalogue.txt")[0]["questions"]
    return [question["template"] for question in questions]


def ask_ansible(toolchain, folder):
    """By template. The wording of an error is not kept."""
    write_files(folder)
    asked = templates(toolchain)
    groups = [{"vars": VARIABLES, "questions": [{"template": template} for template in asked]}]
    return dict(zip(asked, real_answers(toolchain, groups, folder), strict=True))


def record():
    rows = {}
    for toolchain in TOOLCHAINS:
        with tempfile.TemporaryDirectory() as folder:
            for template, answer in ask_ansible(toolchain, Path(folder)).items():
                rows.setdefault(template, {})[toolchain] = {"error": True} if "error" in answer else answer
    lines = [f"{json.dumps(template)}: {json.dumps(row)}" for template, row in rows.items()]
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    record()
