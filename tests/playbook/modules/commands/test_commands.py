import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from pytest_applier.inventory.ansible_yaml import load_text
from pytest_applier.playbook.modules.commands.writing import may_write
from pytest_applier.playbook.task_parser import parse_tasks
from pytest_applier.toolchain import parse_toolchain
from pytest_applier.values.unknown import has_unknown

from support.oracles import TOOLS, program
from support.servers import real_provider
from support.tasks import Host, summary, write_files

RECORDED = yaml.load(Path(__file__).with_name("command_cases.yml").read_text(), yaml.CSafeLoader)


def outline(script, rc, stdout, stderr):
    return {
        "run": script,
        **{key: value for key, value in {"rc": rc, "stdout": stdout, "stderr": stderr}.items() if value},
    }


def test_scripts_give_what_the_real_clients_do(tmp_path):
    write_files(tmp_path, RECORDED["files"])
    host = Host(tmp_path)
    host.knowledge.empty = True
    task = "- {{shell: {{cmd: !unsafe {}}}, register: r{}, failed_when: false}}\n"
    host.run("".join(task.format(json.dumps(step["run"]), at) for at, step in enumerate(RECORDED["steps"])))
    for at, step in enumerate(RECORDED["steps"]):
        result = host[f"r{at}"]
        stderr = "..." if has_unknown(result["stderr"]) else result["stderr"]
        assert outline(step["run"], result["rc"], result["stdout"], stderr) == step


@pytest.mark.oracle
def test_the_recording_is_what_the_real_clients_do(tmp_path):
    program("oc")
    write_files(tmp_path, RECORDED["files"])
    cluster = real_provider().fresh()
    shutil.copy(cluster.kubeconfig, tmp_path / "kubeconfig")
    environment = {"PATH": f"{TOOLS}:/usr/bin:/bin", "HOME": str(tmp_path), "KUBECONFIG": str(tmp_path / "kubeconfig")}
    for step in RECORDED["steps"]:
        run = subprocess.run(
            ["sh", "-c", step["run"]], cwd=tmp_path, env=environment, input="", capture_output=True, text=True
        )
        stderr = "..." if run.stderr and step.get("stderr") == "..." else run.stderr.rstrip("\n")
        assert outline(step["run"], run.returncode, run.stdout.rstrip("\n"), stderr) == step
    cluster.close()


@pytest.mark.parametrize(
    ("task", "writes"),
    [
        ("command: kubectl apply -f x", True),
        ("command: '{{ kubectl }} -n {{ namespace }} label node a b=c'", True),
        ("command: \"{{ k3s_kubectl_binary | default('k3s kubectl') }} replace -f x\"", True),
        ("command: '{{ bin_dir }}/kubectl --kubeconfig x {{ action }} -f x'", True),
        ("command: {argv: [oc, adm, policy, add-scc-to-user, a, b]}", True),
        ("shell: oc get pods -o name | xargs oc delete", True),
        ("shell: kubectl create cm a --dry-run=client -o yaml | kubectl apply -f -", True),
        ("shell: helm upgrade --install a b", True),
        ("shell: kubectl create cm a --dry-run=client -o yaml > a", False),
        ('shell: "# oc delete all\\noc get label"', False),
        ("command: kubectl create token robot", False),
        ("command: kubectl rollout status deploy/web", False),
        ("command: oc rsh client openstack network create a", False),
        ("acme.tools.run: {script: oc apply -f x}", True),
        ("command: helm diff upgrade a b", False),
        ("command: ibmcloud oc cluster create", False),
        ("command: '{{ program }} delete'", False),
    ],
)
def test_which_tasks_may_write(task, writes):
    (parsed,) = parse_tasks(load_text(f"- {task}", "/tasks.yml").members(), parse_toolchain().ansible)
    assert may_write(parsed) is writes


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("oc adm policy remove-scc-from-user anyuid -z a", "`oc adm policy remove-scc-from-user`"),
        ("kubectl rollout undo deploy/web", "`kubectl rollout undo`"),
        ("kubectl create job once --image web", "`create job`"),
        ("kubectl set env deploy/web --from secret/a", "`--from`"),
        ("kubectl apply --prune -f a.yml", "`--prune`"),
        ("kubectl get pods -o name | xargs kubectl delete", "`xargs` starts it"),
        ("curl -s https://example.test/a.yml | kubectl apply -f -", "`curl` is not run"),
        ("sed -i /a/d a.yml; kubectl apply -f a.yml", "`sed` is not run"),
        ("jq . a.yml > b.yml; kubectl apply -f b.yml", "`jq` is not run"),
        ("kubectl apply -f /etc/kubernetes/a.yml", "outside the project"),
        ("kubectl apply -f a.yml $FLAGS", "`$FLAGS`"),
        ("case a in a) kubectl apply -f a.yml;; esac", "`case` is not modelled"),
        ("kubectl apply -k https://example.test/base", "not fetched for a task"),
        ("./deploy.sh", "`kubectl apply` is not checked"),
    ],
)
def test_a_write_that_is_not_modelled_is_named(tmp_path, script, words):
    write_files(tmp_path, {**RECORDED["files"], "deploy.sh": "kubectl apply -f a.yml"})
    (finding,) = Host(tmp_path).run(f"- shell: {json.dumps(script)}").findings
    assert (finding.code, finding.line) == ("not-verified", 1)
    assert words in finding.message


@pytest.mark.parametrize(
    ("script", "codes"),
    [
        ("kubectl create cm Upper || true", ["rejected"]),
        ("kubectl create cm Upper\necho done", ["rejected"]),
        ("kubectl create cm Upper | cat", ["rejected"]),
        ("if grep -q a b; then kubectl create cm Upper; fi", ["rejected"]),
        ("cat missing.yml | kubectl apply -f -", ["bad-source"]),
        ("kubectl create cm a; kubectl create cm a || true", []),
        ("kubectl delete cm unseeded || true", []),
        ("kubectl delete cm unseeded", ["not-verified"]),
        ("kubectl get cm a || kubectl create cm a", []),
        ("kubectl wait --for=condition=Ready pod/a && kubectl rollout status deploy/a && kubectl create cm a", []),
    ],
)
def test_a_refusal_counts_unless_the_script_expects_it(tmp_path, script, codes):
    assert [finding.code for finding in Host(tmp_path).run(f"- shell: {json.dumps(script)}").findings] == codes


@pytest.mark.parametrize(
    ("line", "code", "help"),
    [
        ("cat a.yml | kubectl apply -f -", "bad-item", "use `shell`"),
        ("kubectl aply -f a.yml", "rejected", "`apply`"),
        ("kubectl apply -f a.yml --namespce shop", "rejected", "`--namespace`"),
        ("kubectl apply -f a.yaml", "bad-source", "`a.yml`"),
        ('kubectl patch cm a -p {"data":{"a":"b"}}', "rejected", "apostrophes"),
        ("kubectl apply -f plain.yml", "layer-collision", "`template`"),
    ],
)
def test_everyday_mistakes(tmp_path, line, code, help):
    manifest = RECORDED["files"]["a.yml"]
    write_files(tmp_path, {"a.yml": manifest, "plain.yml": manifest.replace("one", "'{{ level }}'")})
    (finding,) = Host(tmp_path, variables="level: one").run(f"- command: {json.dumps(line)}").findings
    assert finding.code == code
    assert help in finding.help


@pytest.mark.parametrize("task", ["script: deploy.sh now", "expect: {command: kubectl delete cm a}"])
def test_a_write_inside_another_module_is_named(tmp_path, task):
    (finding,) = Host(tmp_path).run(f"- {task}", {"files/deploy.sh": "kubectl delete cm a"}).findings
    assert "`kubectl delete` is not checked" in finding.message


def test_a_finding_in_a_here_document_leads_to_its_line_and_its_variable(tmp_path):
    result = Host(tmp_path, variables="other: a\nport: http").run("""
        - shell: |
            kubectl apply -n {{ other }} -f - <<EOF
            apiVersion: v1
            kind: Service
            metadata: {name: web}
            spec:
              ports:
              - port: {{ port }}
            EOF
    """)
    (finding,) = result.findings
    assert [(Path(hop.location.file).name, hop.location.line) for hop in finding.trail] == [
        ("vars.yml", 2),
        ("main.yml", 8),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_a_manifest_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "a.yml").write_bytes(f"# é\n{RECORDED['files']['a.yml']}".replace("\n", "\r\n").encode(encoding))
    host = Host(tmp_path, empty_cluster=True)
    result = host.run("- {shell: 'cp a.yml /tmp && kubectl apply -f /tmp/a.yml -f a.yml', register: r}")
    assert (result.findings, host["r"]["stdout_lines"]) == ([], ["configmap/a created", "configmap/a unchanged"])


def test_a_secret_is_masked_in_a_command_that_is_refused(applier):
    task = "command: kubectl create secret generic a --from-literal=k=not-for-logs extra"
    (finding,) = applier.check("site.yml", files={"site.yml": f"- hosts: localhost\n  tasks:\n  - {task}\n"}).findings
    assert finding.code == "rejected"
    assert "not-for-logs" not in repr(finding)


def test_kubesprays_module_on_a_host_of_its_own(applier):
    play = """
    - hosts: masters
      tasks:
      - template: {src: a.j2, dest: /etc/kubernetes/a.yml}
      - command: prepare
      - kube: {name: a, filename: /etc/kubernetes/a.yml, state: latest}
      - template: {src: missing.j2, dest: /etc/kubernetes/b.yml}
    """
    manifest = RECORDED["files"]["a.yml"].replace("one", "{{ inventory_hostname }}")
    files = {"site.yml": play, "a.j2": manifest, "hosts": "[masters]\nfirst\nsecond\n"}
    run = applier.check("site.yml", files=files, inventory="hosts")
    assert [each["data"]["level"] for each in run.objects] == ["first", "second"]
    assert {(finding.code, finding.line) for finding in run.findings if finding.severity != "warning"} == {
        ("bad-source", 7)
    }


def test_the_task_gives_its_folder_its_environment_and_its_guards(tmp_path):
    write_files(tmp_path, RECORDED["files"])
    host = Host(tmp_path)
    result = host.run("""
        - command: kubectl apply -n $NAMESPACE -f b.yml chdir=set
          environment: {NAMESPACE: shop}
        - {command: kubectl create cm Upper creates=a.yml, register: guarded}
        - {command: kubectl get cm b -n shop -o name, register: read}
    """)
    assert (summary(result), host["guarded"]["changed"], host["read"]["stdout"]) == ([], False, "configmap/b")


def test_a_new_project_is_where_later_commands_work(tmp_path):
    write_files(tmp_path, RECORDED["files"])
    host = Host(tmp_path, empty_cluster=True)
    result = host.run("""
        - command: oc new-project shop --display-name=Shop
        - {command: oc new-project shop, register: again, failed_when: "'AlreadyExists' not in again.stderr"}
        - shell: oc create -f template.yml && oc process t NAME=made | oc apply -f -
        - {command: oc get cm -n shop -o name, register: read}
    """)
    assert (result.findings, host["again"]["rc"], host["read"]["stdout"]) == ([], 1, "configmap/made")


def test_a_binding_is_added_once_and_its_name_is_not_relied_on(applier):
    tasks = [
        {"command": "oc adm policy add-cluster-role-to-user cluster-admin -z robot -n shop"},
        {"command": "oc adm policy add-scc-to-user anyuid -z robot -n shop"},
        {"kubernetes.core.k8s_info": {"kind": "ClusterRoleBinding", "name": "cluster-admin"}, "register": "read"},
        {"assert": {"that": "read.resources[0].subjects[0].kind == 'Group'"}},
    ]
    play = {"hosts": "localhost", "gather_facts": False, "tasks": tasks}
    run = applier.check("site.yml", files={"site.yml": yaml.dump([play])}, twice=True)
    assert (run.findings, [made["kind"] for made in run.objects]) == ([], ["ClusterRoleBinding", "RoleBinding"])
