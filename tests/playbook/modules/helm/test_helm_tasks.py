"""Helm and Kustomize in tasks. The marked tests have the real programs on PATH."""

import os
import shutil
from pathlib import Path

import pytest

from support.charts import CHART, CONFIG_MAP
from support.oracles import helm_3, program
from support.tasks import Host, summary, write_files

INSTALL = "- kubernetes.core.helm: {name: shop, namespace: demo, chart_ref: chart, %s}\n  register: r\n"


@pytest.fixture
def host(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    write_files(tmp_path, CHART)
    return Host(tmp_path)


def stored(host, name, namespace="demo"):
    found = host.backend.select(host.backend.resource("v1", "ConfigMap"), namespace)
    return next((each for each in found if each["metadata"]["name"] == name), None)


@pytest.mark.parametrize(
    ("tasks", "code", "words"),
    [
        (INSTALL % "", "not-verified", "Helm is missing"),
        (INSTALL % "post_renderer: ./x", "not-verified", "never run"),
        (INSTALL % "valuse: {}", "bad-item", "`valuse`"),
        (INSTALL % "state: installed", "bad-item", "`present`"),
        (INSTALL % "values_files: [none.yml]", "bad-source", "does not exist"),
        (INSTALL % "set_values: [{value: a=two words}]", "bad-item", "move it to `values`"),
        (INSTALL % "chart_repo_url: 'https://a:hunter2@charts.test'", "not-verified", "url-map=https://charts.test/="),
        (INSTALL.replace("ref: chart", "ref: stable/db") % "", "not-verified", "`helm_repository`"),
        ("- kubernetes.core.helm: {name: shop, chart_ref: chart}", "bad-item", "needs `release_namespace`"),
        ("- shell: helm repo add a https://charts.test && helm install db a/db", "not-verified", "not fetched"),
        ("- command: helm upgrade -i db chart --post-renderer x", "not-verified", "`--post-renderer`"),
        ("- command: helm install db chart --set a=two words", "rejected", "a name and a chart"),
        ("- command: helm rollback db", "not-verified", "`helm rollback`"),
    ],
)
def test_decided_before_helm_runs(host, tasks, code, words):
    (finding,) = host.run(tasks).findings
    assert finding.code == code
    assert words in finding.message + finding.help
    assert "hunter2" not in repr(finding)


@pytest.mark.oracle
@pytest.mark.parametrize("major", [3, 4])
def test_the_life_of_a_release(host, major):
    os.symlink(helm_3() if major == 3 else program("helm"), host.root / "bin/helm")
    extra = "{{ if .Values.extra }}\n" + CONFIG_MAP + "{{ end }}"
    write_files(host.root, {"chart/templates/extra.yaml": extra})
    host.knowledge.empty = True
    result = host.run("""
        - copy: {content: "level: file\\nextra: true", dest: /tmp/values.yml}
        - kubernetes.core.helm: &first
            {name: shop, namespace: demo, chart_ref: chart, create_namespace: true, values_files: [/tmp/values.yml]}
        - {kubernetes.core.helm: *first, register: again}
        - {command: kubectl get cm -n demo -o name, register: installed}
        - shell: "echo 'level: piped' | helm upgrade shop ./chart -n demo -f -"
        - {command: "kubectl get cm -n demo -o jsonpath={.items[*].data.level}", register: upgraded}
        - {kubernetes.core.helm_info: {name: shop, namespace: demo}, register: info}
        - {command: helm install shop chart -n demo, register: twice, failed_when: false}
        - kubernetes.core.helm: {name: shop, namespace: demo, state: absent}
    """)
    assert result.findings == []
    assert host["installed"]["stdout_lines"] == ["configmap/settings", "configmap/shop"]
    assert (host["again"]["changed"], host["upgraded"]["stdout"], host["twice"]["rc"]) == (False, "piped", 1)
    assert [host["info"]["status"][key] for key in ("chart", "revision")] == ["web-1.0.0", "2"]
    assert stored(host, "shop") is None


@pytest.mark.oracle
class TestWithThePrograms:
    @pytest.fixture(autouse=True)
    def programs(self, host):
        for name in ("helm", "kustomize"):
            os.symlink(program(name), host.root / "bin" / name)

    def test_a_refusal_points_into_the_chart(self, host):
        (finding,) = host.run(INSTALL % "values: {level: 3}").findings
        assert (finding.code, Path(finding.file).name, finding.line) == ("type-mismatch", "settings.yaml", 8)

    @pytest.mark.parametrize(
        ("typed", "changed"), [("1.10", True), ("'1.10'", False), ("1.1", False), ("2000000", True)]
    )
    def test_a_number_that_arrives_spelt_otherwise(self, host, typed, changed):
        template = CHART["chart/templates/settings.yaml"].replace("{{ .Values.level }}", "web:{{ .Values.level }}")
        write_files(host.root, {"chart/templates/settings.yaml": template})
        assert summary(host.run(INSTALL % f"values: {{level: {typed}}}")) == [("value-changed", 1)] * changed

    def test_with_set_values_every_run_is_an_upgrade(self, host):
        host.knowledge.empty = True
        task = INSTALL % "create_namespace: true, set_values: [{value: level=a}]"
        host.run(f"{task}\n{task}\n- {{kubernetes.core.helm_info: {{name: shop, namespace: demo}}, register: info}}")
        assert host["info"]["status"]["revision"] == "2"

    def test_what_helm_template_prints_can_be_applied(self, host):
        result = host.run("""
            - {kubernetes.core.helm_template: {chart_ref: chart, name: one, values: {level: a}}, register: r}
            - kubernetes.core.k8s: {definition: "{{ r.stdout }}", namespace: demo}
            - kubernetes.core.helm_template: {chart_ref: chart, name: two, output_dir: out}
            - shell: kubectl apply -n demo -Rf out; helm template three chart | kubectl apply -n demo -f -
        """)
        assert result.findings == []
        assert [stored(host, name)["data"]["level"] for name in ("one", "two", "three")] == ["a", "info", "info"]

    def test_a_chart_that_tasks_put_together(self, host):
        result = host.run("""
            - copy: {src: "{{ playbook_dir }}/chart", dest: /tmp/, }
            - copy: {content: "level: written", dest: /tmp/chart/values.yaml}
            - kubernetes.core.helm: {name: shop, namespace: demo, chart_ref: /tmp/chart}
        """)
        assert (result.findings, stored(host, "shop")["data"]["level"]) == ([], "written")

    def test_an_unknown_value_is_not_verified_even_if_the_chart_hides_it(self, host):
        template = CHART["chart/templates/settings.yaml"].replace(".Values.level", ".Values.level | b64enc")
        write_files(host.root, {"chart/templates/settings.yaml": template})
        result = host.run("- {command: hostname, register: h}\n" + INSTALL % "values: {level: '{{ h.stdout }}'}")
        assert [finding.code for finding in result.findings] == ["not-verified"]

    @pytest.mark.parametrize(("use", "findings"), [('lookup "v1" "Secret" "a" "b"', 1), ('"no lookup here"', 0)])
    def test_lookup_is_not_verified(self, host, use, findings):
        write_files(host.root, {"chart/templates/a.yaml": "{{ $found := " + use + " }}"})
        assert summary(host.run(INSTALL % "")) == [("not-verified", 1)] * findings
        assert stored(host, "shop")

    def test_kustomize_reads_what_tasks_wrote(self, host):
        write_files(host.root, {"base/kustomization.yaml": "resources: [a.yml]", "base/a.yml": CONFIG_MAP})
        overlay = "namespace: demo\nnamePrefix: {{ item }}-\nresources: [../base]\n"
        result = host.run(
            """
            - file: {path: "{{ playbook_dir }}/{{ item }}", state: directory}
              loop: [a, b]
            - template: {src: k.j2, dest: "{{ playbook_dir }}/{{ item }}/kustomization.yaml"}
              loop: [a, b]
            - command: kubectl apply -k a
            - kubernetes.core.k8s: {definition: "{{ lookup('kubernetes.core.kustomize', dir='b') }}"}
            """,
            {"templates/k.j2": overlay},
        )
        assert result.findings == []
        assert [stored(host, name)["data"] for name in ("a-settings", "b-settings")] == [{"level": "info"}] * 2
        assert not (host.root / "a").exists()

    def test_a_mapped_chart(self, host):
        (host.root / "charts").mkdir()
        shutil.move(
            shutil.make_archive(host.root / "packed", "gztar", host.root, "chart"), host.root / "charts/web-1.0.0.tgz"
        )
        host = Host(host.root, url_map=(("https://charts.test/", str(host.root / "charts")),))
        result = host.run("""
            - kubernetes.core.helm_repository: {name: mine, repo_url: "https://charts.test"}
            - kubernetes.core.helm: {name: shop, namespace: demo, chart_ref: mine/web, chart_version: 1.0.0}
        """)
        assert (result.findings, stored(host, "shop")["data"]["level"]) == ([], "info")
