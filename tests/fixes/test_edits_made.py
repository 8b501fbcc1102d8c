"""Each kind of fix, with the text before and after it."""

import itertools
import re

import pytest

from pytest_applier.cluster.fake import admission

from support.fixing import k8s, play
from support.inventories import TEMPLATE, VARIABLES, as_template, config_map, deployment, of_items

NEW = "ansible=2.21"
PLAIN = k8s(config_map())


def before_and_after(files):
    """`«old→new»` marks what the fix changes."""
    return [{name: re.sub(r"(?s)«(.*?)→(.*?)»", side, text) for name, text in files.items()} for side in (r"\1", r"\2")]


def inline(value, variables=""):
    return {"site.yml": play(k8s(config_map(value=value)), variables=variables)}


def rendered(text, variables=""):
    return {
        "site.yml": play("kubernetes.core.k8s: {namespace: demo, template: m.j2}", variables=variables),
        "templates/m.j2": text,
    }


def when(condition, variables="names: [a]\ncount: 3"):
    return {"site.yml": play(f"{PLAIN}when: {condition}", variables=variables)}


def parameter(value, variables="", **files):
    item = f"template: t.yml\n    params_from_vars:\n      VALUE: {value}"
    return of_items(item, variables=variables) | files


def in_hosts(text):
    return parameter('"{{ pin }}"') | {"inventory/hosts": f"[seed-hosts]\n{text}\n"}


def in_parameter_file(line):
    return of_items("{template: t.yml, params: p.env}", files={"p.env": f"# settings\n{line}\n"})


def template(text, name="own.yml", given="{COUNT: 2}"):
    return of_items(f"{{template: {name}, params_from_vars: {given}}}", files={name: as_template(text, "COUNT")})


CASES = {
    "yaml number": inline('"v{{ tag }}"', 'tag: «1.10→"1.10"»  # the release'),
    "yaml boolean": inline('"keep {{ keep }}"', 'keep: «no→"no"»'),
    "yaml anchor": inline('"v{{ other }}"', 'tag: &tag «1.10→"1.10"»\nother: *tag'),
    "yaml in brackets": inline('"v{{ app.tag }}"', 'app: {tag: «010→"010"», name: x}'),
    "json variables": parameter('"{{ tag }}"') | {"inventory/host_vars/localhost.json": '{"tag": «1.10→"1.10"»}'},
    "date": parameter('«2024-01-02→"2024-01-02"»'),
    "number where text is needed": inline('«8080→"8080"»'),
    "text where a number is needed": {"site.yml": play(k8s(deployment("«'2'→2»")))},
    "ini section": in_hosts('localhost\n[all:vars]\npin=«1.10→"1.10"»'),
    "ini host line": in_hosts("localhost pin=«1.10→\"'1.10'\"» other=1"),
    "ini host line in single quotes": in_hosts("localhost pin=«'1.10'→'\"1.10\"'»"),
    "ini hash": in_hosts('localhost pin=«a#b→"a#b"»'),
    "parameter file hash": in_parameter_file('VALUE=«a#b→"a#b"»'),
    "parameter file backslash": in_parameter_file("VALUE='^«\\→\\\\»d+'"),
    "apostrophe in plain text": parameter("it«'→'\\''»s"),
    "apostrophe in single quotes": parameter("'it«''→''\\''''»s'"),
    "printed number": rendered(config_map(value='«{{ port }}→"{{ port }}"»'), "port: 80"),
    "printed number that is respelt too": rendered(config_map(value='«{{ t }}→"{{ t }}"»'), 't: «1.10→"1.10"»'),
    "switch": rendered(config_map(value='"{{ debug«→ | lower» }}"'), "debug: false"),
    "quoted count": rendered(deployment('«"{{ count }}"→{{ count }}»'), "count: 2"),
    "string before to_json": rendered(config_map(value="{{ port«→ | string» | to_json }}"), "port: 80"),
    "colon in a printed text": rendered(config_map(value="{{ note«→ | to_json» }}"), "note: 'a: b'"),
    "operator before a filter": rendered(config_map(value="{{ «a ~ b→(a ~ b) | to_json» }}"), "a: 'x: '\nb: y"),
    "mapping as a parameter": parameter('"{{ options«→ | to_json» }}"', "options: {debug: true}"),
    "shared number": {
        "site.yml": play(
            k8s(config_map(value='"{{ count«→ | string» }}"')), k8s(deployment('"{{ count }}"')), variables="count: 2"
        )
    },
    "missing indent": rendered(config_map(value="|\n    {{ pem«→ | indent(4)» }}"), 'pem: "a\\nb\\nc"'),
    "wrong indent": rendered(config_map(value="|\n    {{ pem | indent(width=«1→4») }}"), 'pem: "a\\nb\\nc"'),
    "structure after a key": rendered(
        config_map().replace('\n  value: "x"', "« →\n  »{{ data | to_nice_yaml«→ | indent(2)» }}"), "data: {a: b, c: d}"
    ),
    "typed parameter": template(deployment("«${COUNT}→${{COUNT}}»")),
    "typed parameter with spaces": template(deployment("«${{ COUNT }}→${{COUNT}}»")),
    "typed parameter in jinja": template(deployment("«${COUNT}→{{ '${{COUNT}}' }}»"), "own.j2"),
    "text parameter": template(config_map(value="«${{COUNT}}→${COUNT}»")),
    "parameter without braces": template(config_map("'app-«$COUNT→${COUNT}»'")),
    "go placeholders": rendered(
        config_map(
            value="|\n    «{{ $labels.pod }}→{% raw %}{{ $labels.pod }}{% endraw %}» in {{ zone }}"
            " has «{{ $value }}→{{ '{{ $value }}' }}»\n    {% raw %}{{ .Done }}{% endraw %}."
        ),
        "zone: a",
    ),
    "go placeholder in a variable": inline('«→!unsafe »"{{ .Name }}"'),
    "shell length": rendered(config_map(value="|\n    echo «${#names[@]}→{{ '${#names[@]}' }}» {{ 1 }}")),
    "retired key": of_items("{file: m.yml, «file_action→action»: create}", files={"m.yml": config_map()}),
    "groupless template": of_items("{template: t.yml}")
    | {"t.yml": TEMPLATE.replace("template.openshift.io/v1", "«v1→template.openshift.io/v1»")},
    "api version": {"site.yml": play(k8s(deployment().replace("apps/v1", "'«extensions/v1beta1→apps/v1»'")))},
    "api version in a here-document": {
        "site.yml": play(
            "shell: |\n  kubectl apply -n demo -f - <<EOF\n"
            + "".join(f"  {line}\n" for line in deployment().replace("apps/v1", "«apps/v1beta2→apps/v1»").splitlines())
            + "  EOF"
        )
    },
    "k8s_facts": {"site.yml": play("name: look\n«k8s_facts→k8s_info»: {kind: Namespace}", PLAIN)},
    "include": {"site.yml": play("«include→include_tasks»: more.yml", PLAIN), "more.yml": "- debug: {msg: a}\n"},
    "include with tags": {
        "site.yml": play("tags: [a]\nansible.builtin.«include→import_tasks»: more.yml", PLAIN),
        "more.yml": "- debug: {msg: a}\n",
    },
    "a fault in each of several items": of_items(
        *(f'{{template: t.yml, params_from_vars: {{NAME: n{n}, VALUE: «1.{n}0→"1.{n}0"»}}}}' for n in range(1, 5))
    ),
}
ON_NEW_ANSIBLE = {
    "list as a condition": when("names«→ | length > 0»"),
    "number in a list of conditions": when("[names is defined, count«→ != 0»]"),
    "length as a condition": when("names | default([]) | length«→ > 0»"),
    "braces in a condition": when('"«{{ count }}→count» > 2"'),
    "condition of several lines": when(">-\n  «→(»count > 2 and\n  names«→) is truthy»"),
    "task that only the mended condition leads to": {
        "site.yml": play(
            "set_fact: {wanted: true}\nwhen: names«→ | length > 0»",
            f"{PLAIN}when: wanted | default(false)",
            variables="names: [a]",
        )
    },
    "fault that only the new release meets further on": {
        "site.yml": play(
            k8s(
                config_map(value="\"{{ lookup('template', 'empty.j2') | indent(2) }}\""), "when: names«→ | length > 0»"
            ),
            variables="names: [a]",
        ),
        "empty.j2": "{% if false %}a{% endif %}",
    },
    "object that is read back with its uid": {
        "site.yml": play(
            f"{PLAIN}register: made",
            k8s(config_map("other", value='"{{ made.result.metadata.uid }}"'), "when: names«→ | length > 0»"),
            k8s(config_map("third", value='"{{ made.result.metadata.uid }}"')),
            variables="names: [a]",
        )
    },
    "fault that the old release shows too": {
        "site.yml": play(k8s(deployment(container="typo: 1"), "when: names«→ | length > 0»"), variables="names: [a]")
    },
}


@pytest.mark.parametrize("name", [*CASES, *ON_NEW_ANSIBLE])
def test_the_fix_is_made(fix, name):
    before, after = before_and_after((CASES | ON_NEW_ANSIBLE)[name])
    fixed = fix(before, toolchain=[NEW] if name in ON_NEW_ANSIBLE else [])
    assert fixed.files == after, fixed.summary


LEFT = {
    "an include with variables on its line": {"site.yml": play("include: a.yml b=1", PLAIN), "a.yml": "[]"},
    "a switch that would count as true": inline('"debug={{ debug }}"', "debug: false"),
    "a misspelt name": inline('"{{ tga }}"', "tag: a"),
    "a chart's value in a template": rendered(config_map(value='"{{ .Values.name }}"')),
    "a placeholder beside real jinja in a variable": inline('"{{ .Name }} {{ zone }}"', "zone: a"),
    "a list that may be meant to be joined": inline('"--hosts={{ names }}"', "names: [a, b]"),
    "a path with an escape in it": in_parameter_file("VALUE='C:\\data\\new'"),
    "a workload without a selector": {
        "site.yml": play(k8s(re.sub("  selector.*\n", "", deployment().replace("apps/v1", "extensions/v1beta1"))))
    },
    "an ingress": {"site.yml": play(k8s("apiVersion: extensions/v1beta1\nkind: Ingress\nmetadata: {name: a}\n"))},
}


@pytest.mark.parametrize("name", LEFT)
def test_there_is_no_fix_where_the_intent_is_not_plain(fix, name):
    assert fix(LEFT[name]).files == LEFT[name]


@pytest.mark.parametrize(
    ("files", "options", "harm"),
    [
        pytest.param(
            {"site.yml": play(k8s(config_map("a", '"{{ on }}!"')), k8s(config_map("b", '"{{ 1 if on else 2 }}!"')))}
            | {"group_vars/all.yml": "'on': no\n"},
            {},
            "would change something else",
            id="another object",
        ),
        pytest.param(
            rendered(config_map(value="\"{{ flag }} {{ 'yes' if flag else 'never' }}\""), "flag: off"),
            {},
            "would change something else",
            id="the rest of the same field",
        ),
        pytest.param(
            {"site.yml": play(k8s(config_map(value='"v{{ t }}"')), f"{PLAIN}when: t == '1.10'", variables="t: 1.10")},
            {},
            "would change something else",
            id="an object that appears",
        ),
        pytest.param(
            {"site.yml": play(k8s(config_map(value='"v{{ t }}"')), k8s(deployment('"{{ t }}"')), variables="t: 010")},
            {},
            "would bring another finding: `type-mismatch`",
            id="a new finding",
        ),
        pytest.param(
            when('"{{ count }} == 3"', "count: '3'"),
            {"toolchain": NEW},
            "would change something else",
            id="a condition that would change its meaning",
        ),
        pytest.param(
            {"site.yml": play("k8s_facts: {kind: Namespace}", PLAIN)},
            {"toolchain": ["ansible=2.7", "ansible=2.18"]},
            "would",
            id="a toolchain of the matrix",
        ),
    ],
)
def test_a_fix_that_does_harm_is_refused(fix, files, options, harm):
    fixed = fix(files, **options)
    assert fixed.files == files
    assert f"That {harm}" in fixed.summary.partition("not fixed:")[2]


def test_one_refusal_does_not_cost_the_other_fixes(fix):
    tasks = [k8s(config_map(f"m{n}", f'"v{{{{ t{n} }}}}"')) for n in range(6)]
    variables = "\n".join(f't{n}: «010→"010"»' if n != 3 else "t3: 010" for n in range(6))
    before, after = before_and_after({"site.yml": play(*tasks, k8s(deployment('"{{ t3 }}"')), variables=variables)})
    fixed = fix(before)
    assert fixed.files == after
    assert fixed.summary.startswith("fixed 5 findings in 1 file:")


@pytest.mark.parametrize(("folder", "is_edited"), [(".", True), ("mirror", False)])
def test_a_mapped_url_is_edited_only_where_it_names_the_project_itself(fix, folder, is_edited):
    files = of_items("{file: 'https://example.com/m.yml'}", files={f"{folder}/m.yml": config_map(value="80")})
    fixed = fix(files, url_map={"https://example.com/": folder})
    assert fixed.files[f"{folder}/m.yml"] == config_map(value='"80"' if is_edited else "80")


def test_the_clock_of_the_cluster_is_no_change(fix, monkeypatch):
    seconds, timestamp = itertools.count(), admission._timestamp
    monkeypatch.setattr(admission, "_timestamp", lambda _: timestamp(next(seconds)))
    scale = "k8s_scale: {kind: Deployment, api_version: apps/v1, name: web, namespace: demo, replicas: 0}"
    before, after = before_and_after({"site.yml": play(k8s(deployment()), scale, k8s(config_map(value='«80→"80"»')))})
    assert fix(before).files == after


def test_an_ignored_finding_is_left(fix):
    files = parameter("1.10")
    assert fix(files, ignore="value-changed").files[VARIABLES] == files[VARIABLES]


@pytest.mark.parametrize("target", ["roles/shop", "watches.yaml"])
def test_roles_and_operators_are_fixed(fix, target):
    before, after = before_and_after(
        {
            "watches.yaml": "- {group: shop.example.com, version: v1, kind: Shop, role: shop}\n",
            "samples/a.yml": "apiVersion: shop.example.com/v1\nkind: Shop\nmetadata: {name: a, namespace: demo}\n",
            "roles/shop/defaults/main.yml": 'tag: «1.10→"1.10"»\n',
            "roles/shop/tasks/main.yml": "- " + k8s(config_map(value='"v{{ tag }}"')).replace("\n", "\n  "),
        }
    )
    assert fix(before, check=target).files == after
