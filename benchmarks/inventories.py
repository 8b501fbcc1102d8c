"""Whole processes, side by side: `pytest --applier-inventory`, the floor, and a loop of `oc process | oc apply`.

Run `python benchmarks/inventories.py`. The loop is measured where `oc`, `kube-apiserver` and `etcd` are on PATH.
"""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from measuring import PYTEST, against_floor, in_turns, write_files

TEMPLATE = Path(__file__).parents[1] / "fixtures" / "quickstart" / "templates" / "web.yml"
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
    return write_files(folder, {**files, "inventory/group_vars/all.yml": "\n".join(lines) + "\n"})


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


def main(scratch):
    costs = {
        items: against_floor(f"{items} items", rounds, CHECK, write_project(scratch / f"items-{items}", items))
        for items, rounds in ((50, 15), (500, 15), (5000, 3))
    }
    print(f"5,000 items cost x{costs[5000].seconds / costs[500].seconds:.1f} of 500")
    for what in ("variables", "objects"):
        runs = [(CHECK, write_project(scratch / f"{what}-{count}", **{what: count})) for count in (500, 5000)]
        few, many = (cost.seconds for cost in in_turns(3, *runs))
        print(f"5,000 {what} cost x{many / few:.1f} of 500 ({many:.2f} s, {few:.2f} s)")
    if all(map(shutil.which, ("oc", "kube-apiserver", "etcd"))):
        loop = oc_loop(scratch / "items-50", 50)
        print(f"50 times `oc process | oc apply`: {loop:.1f} s of wall time, x{loop / costs[50].wall_seconds:.0f} ours")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(Path(directory))
