"""One real playbook run, for what only tasks show: the template module, facts, `omit`, loops and `hostvars`."""

import json
import re
import subprocess

import yaml

from pytest_applier.templating.evaluator import OMIT
from pytest_applier.values.variables import Level, Variables

from support import real_templar
from support.templating import definitions, evaluator, traced
from support.templating_questions import FILES, VARIABLES, write_files

TEMPLATE = (
    "{{ n }} {{ computed | to_json }} {{ nothing }}|{{ names }} {{ one }} {{ [1, 'a'] }}"
    " {{ as_json }} {{ ports | length }}\r\n"
    "  {% for user in users %}\n- {{ user.name }}\n  {% endfor %}\n{% include 'row2.j2' %} {{ 'a\\tb' }}"
    "{% macro m() %}[{{ word | length | string }}]{% endmacro %} {{ m() | length }} {{ ansible_managed }}\n\n"
)
CONTENT = [
    {
        "raw": "{% raw %}{{ n }}{% endraw %}",
        "json": "{{ one | to_json }}",
        "through": "{{ as_json }}",
        "omitted": "{{ missing | default(omit) }}",
        "in_list": [1, {"a": "{{ omit }}"}],
        "number": "{{ one.k }}",
        "peer": "{{ hostvars['peer'].twice }}",
        "peers": "{{ ['peer'] | map('extract', hostvars, 'own') | list }}",
        "fallback": "{{ hostvars.peer.absent | default('x') }}",
    }
]
PEER = {"own": "theirs", "twice": "{{ own }}-{{ own }}"}
LOOPS = {
    "items": ["{{ ports }}", "{{ word }}"],
    "dict": "{{ one }}",
    "nested": ["{{ names }}", [1]],
    "sequence": "end={{ n }}",
}
_KEPT = {
    name: value for name, value in VARIABLES.items() if name not in ("cycle", "own_sibling", "crashing", "in_list")
}
PLAY_VARIABLES = {**_KEPT, "content": CONTENT}


def _files(folder):
    write_files(folder)
    (folder / "templates" / "row2.j2").write_text(FILES["templates/row.j2"].replace("{{ p }}", "row"))
    (folder / "templates" / "main.j2").write_bytes(TEMPLATE.encode())


def real(toolchain, folder):
    _files(folder)
    hosts = {"here": {"ansible_connection": "local"}, "peer": PEER}
    (folder / "hosts.yml").write_text(yaml.safe_dump({"all": {"hosts": hosts}}))
    tasks = [
        {"template": {"src": "main.j2", "dest": str(folder / "rendered")}},
        {"set_fact": {"fact": "{{ content }}"}},
        *({"debug": {"msg": "-"}, f"with_{name}": terms, "register": f"loop_{name}"} for name, terms in LOOPS.items()),
        {"copy": {"content": "ANSWER {{ answer | to_json }}", "dest": str(folder / "answer")}},
    ]
    loops = {name: f"{{{{ loop_{name}.results | map(attribute='item') | list }}}}" for name in LOOPS}
    play = {"hosts": "here", "gather_facts": False, "tasks": tasks}
    play["vars"] = {**PLAY_VARIABLES, "answer": {"fact": "{{ fact }}", **loops}}
    (folder / "play.yml").write_text(yaml.safe_dump([play], sort_keys=False))
    programs = real_templar.programs(toolchain)
    command = [programs / "ansible-playbook", "-i", "hosts.yml", "play.yml"]
    command += ["-e", f"ansible_python_interpreter={programs / 'python'}"]
    environment = real_templar.environment(toolchain, folder)
    done = subprocess.run(command, cwd=folder, env=environment, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    answer = json.loads(
        re.sub(r"__omit_place_holder__\w+", OMIT, (folder / "answer").read_text().removeprefix("ANSWER "))
    )
    return {**answer, "rendered": (folder / "rendered").read_bytes().decode()}


def ours(toolchain, folder):
    _files(folder)
    hostvars = {"peer": Variables({Level.INVENTORY: definitions(PEER)})}
    model = evaluator(PLAY_VARIABLES, toolchain, folder, hostvars)
    model.variables.state.facts["fact"] = model.evaluate(traced("{{ content }}"))
    return {
        "fact": model.evaluate(traced("{{ fact }}")).value,
        "rendered": model.render_file(TEMPLATE, str(folder / "templates" / "main.j2")).text,
        **{name: model.lookup(name, traced(terms)).value for name, terms in LOOPS.items()},
    }
