from pathlib import Path

import pytest
import yaml

from pytest_applier.values.findings import Reason

from support import files
from support.tasks import Host, our_result, real_results, summary, write_files

CASES = yaml.safe_load(Path(__file__).with_name("file_cases.yml").read_text())
VARIABLES = 'here: "{{ playbook_dir }}/out/{{ role_name }}"'
SERVICE = (
    "apiVersion: v1\nkind: Service\nmetadata: {name: web, namespace: default}\nspec:\n  ports:\n  - port: {{ port }}\n"
)


def write_case(root, name):
    (root / "out" / name).mkdir(parents=True)
    files.write_files(root / "roles" / name, {"tasks/main.yml": CASES[name]["tasks"], **CASES[name].get("files", {})})


def expected(name):
    return {"failed": "expected" not in CASES[name], "out": CASES[name].get("expected", "unset")}


@pytest.mark.parametrize("name", CASES)
def test_case(tmp_path, name):
    write_case(tmp_path, name)
    assert our_result(Host(tmp_path, variables=VARIABLES), name) == expected(name)
    assert list((tmp_path / "out" / name).iterdir()) == []


@pytest.mark.oracle
def test_the_cases_are_what_ansible_does(tmp_path):
    for name in CASES:
        write_case(tmp_path, name)
    assert real_results("2.18", tmp_path, list(CASES), VARIABLES) == {name: expected(name) for name in CASES}


def test_a_finding_leads_back_to_the_template(tmp_path):
    tasks = """
        - template: {src: web.j2, dest: /tmp/web.yml, lstrip_blocks: true}
        - kubernetes.core.k8s: {src: /tmp/web.yml}
    """
    (finding,) = Host(tmp_path, variables="port: http").run(tasks, {"templates/web.j2": SERVICE}).findings
    assert finding.code == "type-mismatch"
    assert [(Path(hop.location.file).name, hop.location.line) for hop in finding.trail] == [
        ("vars.yml", 1),
        ("web.j2", 6),
    ]


@pytest.mark.parametrize(
    "writer",
    [
        "get_url: {url: 'https://example.test/a', dest: '{{ playbook_dir }}/new/a.yml'}",
        "unarchive: {src: a.tgz, dest: '{{ playbook_dir }}/new'}",
        "git: {repo: 'https://example.test/a', dest: new}",
        "synchronize: {mode: pull, src: /a, dest: '{{ playbook_dir }}/new'}",
    ],
)
def test_what_another_module_writes_is_unknown_and_the_rest_is_still_missing(tmp_path, writer):
    read = "kubernetes.core.k8s: {src: '{{ playbook_dir }}/%s/a.yml'}"
    result = Host(tmp_path).run(f"- {writer}\n- {read % 'new'}\n- {read % 'other'}")
    assert summary(result) == [("not-verified", 2), ("bad-source", 3)]
    assert result.findings[1].reason is Reason.MISSING_FILE


@pytest.mark.parametrize(
    "writer",
    [
        "command: openssl genrsa -out {{ made.path }}",
        "shell: generate --into={{ made.path }}",
        "shell: case a in a) echo > {{ made.path }};; esac",
        "community.crypto.openssl_privatekey: {path: '{{ made.path }}'}",
        "kubernetes.core.k8s_cp: {state: from_pod, local_path: '{{ made.path }}'}",
    ],
)
def test_a_file_that_is_named_by_what_is_not_run_is_unknown(tmp_path, writer):
    host = Host(tmp_path)
    read = """set_fact: {key: "{{ lookup('file', made.path) }}"}"""
    host.run(f"- {{tempfile: {{}}, register: made}}\n- {writer}\n- {read}")
    assert "is not run here" in host.why_unknown("key").message


def test_an_edit_keeps_the_way_back_of_the_other_lines(tmp_path):
    tasks = """
        - template: {src: web.j2, dest: /tmp/web.yml}
        - lineinfile: {path: /tmp/web.yml, insertbefore: BOF, line: "# edited"}
        - kubernetes.core.k8s: {src: /tmp/web.yml}
    """
    (finding,) = Host(tmp_path, variables="port: http").run(tasks, {"templates/web.j2": SERVICE}).findings
    assert (Path(finding.trail[-1].location.file).name, finding.trail[-1].location.line) == ("web.j2", 6)


def test_another_host_has_files_of_its_own(tmp_path):
    write_files(tmp_path, {"a": "here"})
    host = Host(tmp_path)
    result = host.run("""
        - {stat: {path: "{{ playbook_dir }}/a"}, register: before, delegate_to: far}
        - {copy: {content: there, dest: "{{ playbook_dir }}/a"}, delegate_to: far}
        - {slurp: {src: "{{ playbook_dir }}/a"}, register: read, delegate_to: far}
        - set_fact: {out: "{{ [read.content | b64decode, lookup('file', playbook_dir ~ '/a')] }}"}
    """)
    assert (result.findings, host["out"]) == ([], ["there", "here"])
    assert "on the host `far`" in host.why_unknown("before").message


def test_a_local_action_runs_here_whatever_its_block_delegates_to(tmp_path):
    write_files(tmp_path, {"a": "here"})
    host = Host(tmp_path)
    host.run("""
        - delegate_to: far
          block:
          - {local_action: {module: stat, path: "{{ playbook_dir }}/a"}, register: found}
    """)
    assert host["found"]["stat"]["exists"] is True


def test_making_a_folder_outside_the_project_does_not_open_it(tmp_path):
    write_files(tmp_path, {"private/key": "secret", "project/a": ""})
    host = Host(tmp_path / "project")
    host.run("""
        - file: {path: "{{ playbook_dir }}/../private", state: directory}
        - {find: {paths: "{{ playbook_dir }}/../private"}, register: found}
        - set_fact: {key: "{{ lookup('file', playbook_dir ~ '/../private/key') }}"}
    """)
    assert "outside the project" in host.why_unknown("key").message
    assert "key" not in str(host["found"])


def test_a_new_run_starts_without_files(tmp_path):
    host = Host(tmp_path)
    host.run("- copy: {content: a, dest: '{{ playbook_dir }}/a'}")
    project = host.evaluator.surroundings.project
    assert project.read_text(str(tmp_path / "a")) == "a"
    project.forget_writes()
    assert project.files.kind(str(tmp_path / "a")) == "absent"
