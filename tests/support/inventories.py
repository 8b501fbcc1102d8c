"""Small inventories for tests, as `files=` mappings."""

import json

VARIABLES = "inventory/group_vars/all.yml"

TEMPLATE = """\
apiVersion: template.openshift.io/v1
kind: Template
metadata: {name: settings}
parameters:
- {name: NAME, value: settings}
- {name: VALUE, value: unset}
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: "${NAME}"}
  data: {value: "${VALUE}"}
"""
SECRET_TEMPLATE = TEMPLATE.replace("ConfigMap", "Secret").replace("  data:", "  stringData:")


def config_map(name="settings", value='"x"'):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata:\n  value: {value}\n"


def deployment(replicas="1", container=""):
    return f"""\
apiVersion: apps/v1
kind: Deployment
metadata: {{name: web}}
spec:
  replicas: {replicas}
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec:
      containers:
      - name: web
        image: web:1
        {container}
"""


def as_template(manifest, *parameters):
    declared = json.dumps([{"name": name} for name in parameters])
    body = "".join(f"  {line}\n" for line in manifest.splitlines())
    return f"apiVersion: template.openshift.io/v1\nkind: Template\nparameters: {declared}\nobjects:\n-{body[1:]}"


def setting(value, name="settings", more=""):
    """An item that puts `value`, which is YAML, into a ConfigMap through a Template."""
    return f"{{name: {name}, template: t.yml, params_from_vars: {{NAME: {name}, VALUE: {value}}}{more}}}"


def entry(*items, name="app", more=""):
    return (
        f"- object: {name}\n" + (f"  {more}\n" if more else "") + "  content:\n" + "".join(f"  - {i}\n" for i in items)
    )


def inventory(*entries, variables="", files=None):
    return {
        "inventory/hosts": "[seed-hosts]\nlocalhost\n",
        VARIABLES: f"{variables}\nopenshift_cluster_content:\n".lstrip("\n") + "".join(entries),
        "t.yml": TEMPLATE,
        **(files or {}),
    }


def of_items(*items, variables="", files=None):
    return inventory(entry(*items), variables=variables, files=files)


def role(name, tasks):
    return {f"roles/{name}/tasks/main.yml": tasks}


def codes(run):
    return [(finding.code, finding.severity) for finding in run.findings]


def value_of(run, name="settings"):
    return run.object(f"ConfigMap/{name}")["data"]["value"]
