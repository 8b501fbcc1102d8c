"""Whole processes, side by side: `pytest --applier-inventory`, the floor, and a loop of `oc process | oc apply`.

Run `python benchmarks/inventories.py` in an environment that has this package installed from a wheel, and no other
pytest plugin. The floor is pytest with as many empty tests, importing Jinja2 and PyYAML. The loop is measured where
`oc`, `kube-apiserver` and `etcd` are on PATH.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TEMPLATE = Path(__file__).parents[1] / "fixtures" / "quickstart" / "templates" / "web.yml"
PYTEST = [sys.executable, "-m", "pytest", "-q"]
CHECK = [*PYTEST, "--applier-inventory=inventory"]


def web_template():
    """A Deployment and a Service, named by a parameter."""
    text = TEMPLATE.read_text().partition("  - apiVersion: route")[0]
    return text.replace("      name: web\n    spec", "      name: ${NAME}\n    spec").replace(
        "parameters:\n", "parameters:\n  - name: NAME\n"
    )


def write_project(folder, items=1, variables=0, objects=0):
    lines = ["project: shop", "env: staging", "sizes: {staging: {replicas: 2}}", "tag: '1.10'"]
    lines += [f"v{number}: '{{{{ project }}}}-{number}'" for number in range(variables)]
    lines.append("openshift_cluster_content:")
    for number in range(items):
        if number % 10 == 0:
            lines += [f"- object: group {number // 10}", "  content:"]
        lines += [
            f"  - name: web {number}",
            "    template: '{{ playbook_dir }}/web.yml'",
            "    namespace: '{{ project }}'",
            "    params_from_vars:",
            f"      NAME: 'web-{{{{ env }}}}-{number}'",
            "      TAG: '{{ tag }}'",
            "      REPLICAS: '{{ sizes[env].replicas }}'",
        ]
    config_map = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata:\n%s"
    files = {"web.yml": web_template(), "inventory/hosts": "[seed-hosts]\nlocalhost\n", "pytest.ini": ""}
    if variables:
        lines.append("  - file: variables.j2")
        files["variables.j2"] = config_map % ("all", "".join(f"  k{n}: '{{{{ v{n} }}}}'\n" for n in range(variables)))
    if objects:
        lines.append("  - file: objects.yml")
        files["objects.yml"] = "".join(config_map % (f"map-{number}", "  a: b\n") for number in range(objects))
    return write(folder, {**files, "inventory/group_vars/all.yml": "\n".join(lines) + "\n"})


def write_floor(folder, tests, imports="import jinja2, yaml\n"):
    body = "".join(f"def test_{number}(): pass\n" for number in range(tests))
    return write(folder, {"test_floor.py": imports + body, "pytest.ini": ""})


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def once(command, folder):
    """Seconds, and the peak of memory in MiB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status or "skipped" in output:
        sys.exit(output)
    return seconds, usage.ru_maxrss / 1024


def in_turns(rounds, *runs, summary=statistics.median):
    """Seconds and memory for each. The first round warms the caches, and does not count."""
    measured = [[once(*run) for run in runs] for _ in range(rounds + 1)][1:]
    return [tuple(map(summary, zip(*column, strict=True))) for column in zip(*measured, strict=True)]


def oc_loop(folder, items):
    from pytest_applier.cluster.provider import ClusterProvider

    provider = ClusterProvider("apiserver")
    try:
        environment = {**os.environ, "KUBECONFIG": provider.fresh().kubeconfig, "HOME": str(folder)}
        line = "oc process --local -f web.yml -p NAME=web-$n -p TAG=1.10 -p REPLICAS=2 | oc apply -n default -f -"
        start = time.perf_counter()
        script = f"set -e -o pipefail; for n in $(seq {items}); do {line}; done"
        subprocess.run(["bash", "-c", script], cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start
    finally:
        provider.close()


def cost_when_unused(scratch):
    """`-p no:applier` would be too kind a baseline: pytest still lists the plugin's files."""
    folder = write_floor(scratch / "unused", 1, imports="")
    without = ["env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", *PYTEST]
    # The difference is smaller than the noise, so this takes the best runs.
    (loaded, _), (absent, _) = in_turns(25, (["env", *PYTEST], folder), (without, folder), summary=min)
    print(f"unused, the plugin adds {1000 * (loaded - absent):.1f} ms to {1000 * absent:.0f} ms")


def main(scratch):
    seconds = {}
    for items, rounds in ((50, 15), (500, 7), (5000, 3)):
        ours, floor = write_project(scratch / f"items-{items}", items), write_floor(scratch / f"floor-{items}", items)
        (seconds[items], memory), (base, _) = in_turns(rounds, (CHECK, ours), ([*PYTEST, "-p", "no:applier"], floor))
        ratio = seconds[items] / base
        print(f"{items:>5} items  {seconds[items]:6.2f} s  floor {base:5.2f} s  x{ratio:.2f}  {memory:.0f} MiB")
    print(f"5,000 items cost x{seconds[5000] / seconds[500]:.1f} of 500")
    for what in ("variables", "objects"):
        runs = [(CHECK, write_project(scratch / f"{what}-{count}", **{what: count})) for count in (500, 5000)]
        (few, _), (many, _) = in_turns(3, *runs)
        print(f"5,000 {what} cost x{many / few:.1f} of 500 ({many:.2f} s, {few:.2f} s)")
    cost_when_unused(scratch)
    if all(map(shutil.which, ("oc", "kube-apiserver", "etcd"))):
        loop = oc_loop(scratch / "items-50", 50)
        print(f"50 times `oc process | oc apply`: {loop:.1f} s, x{loop / seconds[50]:.0f} of ours")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(Path(directory))
