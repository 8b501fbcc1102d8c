"""Processor time and memory of whole pytest runs on oversized input: `python benchmarks/limits.py [WORD...]`.

A refusal must name its limit and its place within 5 s and 1 GiB. Large ordinary input must not be refused.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from pytest_applier import limits

VARIABLES = "inventory/group_vars/all/values.yml"
HOSTS = "[seed-hosts]\nlocalhost\n"
TEMPLATE = """\
apiVersion: template.openshift.io/v1
kind: Template
metadata: {name: t}
parameters: [{name: NAME, value: a}, {name: VALUE}]
objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: "${NAME}"}, data: {value: "${VALUE}"}}]
"""
CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: "
SLOW = "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}"
BELOW_THE_LIMIT = "{% for a in range(600) %}{% for b in range(600) %}{% endfor %}{% endfor %}"
# The dearest steps that are known.
FILTERS = "{% for a in range(300000) %}{{ a | string | upper | default(1) }}{% endfor %}"
DUMPS = "{% for a in range(9999) %}{{ range(999) | list | to_nice_yaml | from_yaml | length }}{% endfor %}"
MACROS = "{% macro m(n) %}{% if n %}{{ m(n - 1) }}{{ m(n - 1) }}{% endif %}{% endmacro %}{{ m(30) }}"
LOOKUPS = "{% for a in range(300000) %}{{ lookup('template', 't.j2') }}{% endfor %}"
REGEX = "{{ ('a' * 40 ~ '!') | regex_search('(a+)+$') }}"
PLAY = "- hosts: all\n  roles: [openshift-applier]\n"
MANY = limits.YAML_VALUES


def inventory(*items, files=None):
    content = "".join(f"  - {item}\n" for item in items or [setting("a")])
    return {
        "inventory/hosts": HOSTS,
        "inventory/group_vars/seed-hosts.yml": f"openshift_cluster_content:\n- object: o\n  content:\n{content}",
        "t.yml": TEMPLATE,
        **(files or {}),
    }


def setting(value, name="a"):
    return f'{{template: t.yml, params_from_vars: {{NAME: {name}, VALUE: "{value}"}}}}'


def variables(text, value="a"):
    return inventory(setting(value), files={VARIABLES: text})


def manifest(text, name="f.yml", items=1):
    return inventory(*[f"{{file: {name}}}"] * items, files={name: text})


def numbers(count):
    return "[" + "1," * count + "1]"


def aliases(levels):
    return "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(levels))


def steps(tasks, count=1):
    item = "{template: t.yml, pre_steps: [{role: r}]}"
    return inventory(*[item] * count, files={"roles/r/tasks/main.yml": tasks})


def ordinary_item(number):
    values = ", ".join(f"P{n}: v" for n in range(5))
    return f"{{name: i{number}, template: t.yml, namespace: n, params_from_vars: {{NAME: n{number}, {values}}}}}"


def ordinary_object(number):
    labels = f"{{app: a{number}, tier: web}}"
    container = "{name: web, image: 'web:1', ports: [{containerPort: 80}], env: [{name: A, value: b}]}"
    return (
        f"---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: d{number}, labels: {labels}}}\n"
        f"spec:\n  replicas: 1\n  selector: {{matchLabels: {labels}}}\n"
        f"  template: {{metadata: {{labels: {labels}}}, spec: {{containers: [{container}]}}}}\n"
    )


def teams(test, items=12, hosts=1, users=400):
    listed = [{"name": f"u{number}"} for number in range(users)]
    loops = f"{{% for team in range(40) %}}{{% for user in users if {test} %}}x{{% endfor %}}{{% endfor %}}"
    files = {
        VARIABLES: json.dumps({"users": listed}),
        "f.j2": f"{CONFIG_MAP}{{a: {loops}}}",
        "apply.yml": PLAY,
        "inventory/hosts": f"[seed-hosts]\nh[1:{hosts}]\n",
    }
    return inventory(*(f"{{file: f.j2, namespace: zone-{number}}}" for number in range(items)), files=files)


LOOP = "- set_fact: {a: '{{ item }}'}\n  loop: '{{ range(%d) | list }}'\n"
HEAVY_LOOP = f"- set_fact: {{a: '{{{{ item }}}}{BELOW_THE_LIMIT}'}}\n  loop: '{{{{ range(999) | list }}}}'\n"
REFUSED = {
    "file size": lambda: variables("a: " + "x" * limits.FILE_BYTES),
    "nesting, variables": lambda: variables("a: " + "[" * 1_000_000),
    "nesting, manifest": lambda: manifest(CONFIG_MAP + "[" * 1_000_000),
    "nesting, JSON": lambda: manifest('{"a":' * 1_000_000, "f.json"),
    "nesting, merges": lambda: variables("a: " + "{<<: " * 5000 + "{}" + "}" * 5000),
    "aliases, variables": lambda: variables(aliases(30)),
    "aliases, manifest": lambda: manifest(aliases(30)),
    "values, YAML variables": lambda: variables("a: " + numbers(3_000_000)),
    "values, JSON variables": lambda: variables('{"a": ' + numbers(3_000_000) + "}"),
    "values, YAML manifest": lambda: manifest(CONFIG_MAP + numbers(3_000_000)),
    "values, JSON manifest": lambda: manifest('{"a": ' + numbers(3_000_000) + "}", "f.json"),
    "values, just too many": lambda: variables("a: " + numbers(MANY)),
    "values, just too many, JSON": lambda: manifest('{"a": ' + numbers(MANY) + "}", "f.json"),
    "values, documents": lambda: manifest("a: 1\n---\n" * 400_000),
    "values, large documents": lambda: manifest(f"a: {numbers(MANY // 2)}\n---\n" * 3),
    "values, INI lines": lambda: inventory(files={"inventory/hosts": HOSTS + "[all:vars]\n" + "a=1\n" * 2_000_000}),
    "values, INI host": lambda: inventory(files={"inventory/hosts": HOSTS + "h" + " a=1" * 2_000_000}),
    "values, INI lists": lambda: inventory(
        files={"inventory/hosts": HOSTS + "[all:vars]\n" + "".join(f"a{n}={numbers(49_000)}\n" for n in range(80))}
    ),
    "values, parameter file": lambda: inventory("{template: t.yml, params: p}", files={"p": "A=1\n" * 2_000_000}),
    "hosts": lambda: inventory(files={"inventory/hosts": HOSTS + "h[0:999][0:999]\n"}),
    "variable cycle": lambda: variables("a: '{{ b }}'\nb: '{{ a }}'\n", "{{ a }}"),
    "variable chain": lambda: variables("".join(f"a{n}: '{{{{ a{n + 1} }}}}'\n" for n in range(999)), "{{ a0 }}"),
    "rendered size": lambda: inventory(setting("{{ 'x' * 10**10 }}")),
    "rendered size, doubling": lambda: variables(
        "a0: x\n" + "".join(f"a{n + 1}: '{{{{ a{n} }}}}{{{{ a{n} }}}}'\n" for n in range(40)), "{{ a40 }}"
    ),
    "work": lambda: inventory(setting(SLOW)),
    "work, filters": lambda: inventory(setting(FILTERS)),
    "work, YAML": lambda: inventory(setting(DUMPS)),
    "work, macros": lambda: inventory(setting(MACROS)),
    "work, lookups": lambda: inventory(setting(LOOKUPS), files={"t.j2": "{{ 1 }}"}),
    "time, regular expression": lambda: inventory(setting(REGEX)),
    "work, step": lambda: steps(LOOP % 19_000 * 9),
    "work, loop": lambda: steps(HEAVY_LOOP),
    "many slow items": lambda: inventory(*(setting(f"{n}{SLOW}") for n in range(500))),
    "many slow expressions": lambda: inventory(*(setting(f"{n}{REGEX}") for n in range(500))),
    "many slow hosts": lambda: inventory(
        setting(SLOW), files={"apply.yml": PLAY, "inventory/hosts": "[seed-hosts]\nh[1:50]\n"}
    ),
    "many slow steps": lambda: steps(LOOP % 19_000 * 9, 50),
    "many items, each nearly too large": lambda: inventory(
        *(setting(f"{n}{{{{ 'x ' * 8000000 }}}}") for n in range(200))
    ),
    "many items, one oversized file": lambda: manifest(CONFIG_MAP + numbers(MANY), items=200),
    "many files, each nearly too full": lambda: inventory(
        files={f"inventory/group_vars/all/{n}.yml": f"a{n}: {numbers(MANY - 9)}" for n in range(40)}
    ),
    "many files, each nearly too large": lambda: inventory(
        files={f"inventory/group_vars/all/{n}.yml": "# comment\n" * (limits.FILE_BYTES // 11) for n in range(20)}
    ),
}
ACCEPTED = {
    "teams, by a regular expression": lambda: teams("user.name is match('u' ~ team ~ '$')"),
    "teams, on three hosts with twice the items": lambda: teams("user.name | lower is search('u' ~ team)", 24, 3),
    "teams, of ten times the users": lambda: teams("user.name is match('^(u|v)+' ~ team ~ '$')", 1, users=4000),
    "a loop of 100,000 turns": lambda: steps(LOOP % 100_000),
    "ten heavy items": lambda: inventory(*(setting(f"{n}{BELOW_THE_LIMIT}", f"a{n}") for n in range(10))),
    "5,000 items": lambda: inventory(*map(ordinary_item, range(5000))),
    "5,000 objects in a file": lambda: manifest("".join(map(ordinary_object, range(5000)))),
}


def stop_a_runaway():
    resource.setrlimit(resource.RLIMIT_CPU, (40, 40))
    resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))


def measure(files):
    """Seconds, MiB and findings."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text)
        files.clear()  # or the child would start with our memory
        command = [sys.executable, "-m", "pytest", "-p", "pytest_applier.plugin", "--applier-inventory=inventory"]
        process = subprocess.Popen(
            [*command, "--applier-offline", "--applier-report=report.json"],
            cwd=folder,
            env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            preexec_fn=stop_a_runaway,
        )
        usage = os.wait4(process.pid, 0)[2]
        report = Path(folder, "report.json")
        items = json.loads(report.read_text())["items"] if report.exists() else []
    findings = [finding for item in items for finding in item["findings"]] if items else None
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, findings


def main(words):
    missed = 0
    for name, files in (REFUSED | ACCEPTED).items():
        if words and not any(word in name for word in words):
            continue
        seconds, memory, findings = measure(files())
        refusals = (one for one in findings or () if "limit" in one["message"] or "itself" in one["message"])
        refusal = next((f"{one['file']}:{one['line']}: {one['message']}" for one in refusals if one["file"]), "")
        holds = findings == [] if name in ACCEPTED else bool(refusal) and seconds < 5 and memory < 1024
        missed += not holds
        said = refusal or ("no report" if findings is None else findings[0]["message"] if findings else "accepted")
        print(f"{'' if holds else 'MISSED':6} {name:34} {seconds:5.1f} s {memory:5.0f} MiB  {said[:130]}", flush=True)
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
