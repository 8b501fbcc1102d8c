"""A playbook of 50 `k8s` tasks against pytest's floor: `python benchmarks/playbooks.py`."""

import tempfile
from pathlib import Path

from measuring import PYTEST, against_floor, write_files

PLAY = """\
- hosts: localhost
  gather_facts: false
  vars: {project: shop, env: staging, tag: '1.10'}
  tasks:
"""
TASK = """\
  - name: web %(number)d
    kubernetes.core.k8s:
      namespace: '{{ project }}'
      definition:
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: 'web-{{ env }}-%(number)d'
        spec:
          replicas: 2
          selector:
            matchLabels: {app: web-%(number)d}
          template:
            metadata:
              labels: {app: web-%(number)d}
            spec:
              containers:
              - name: web
                image: 'registry.example/web:{{ tag }}'
                ports: [{containerPort: 8080}]
"""


def write_playbook(folder, tasks):
    playbook = PLAY + "".join(TASK % {"number": number} for number in range(tasks))
    return write_files(folder, {"site.yml": playbook, "pytest.ini": ""})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        against_floor("50 k8s tasks", 15, [*PYTEST, "--applier-check=site.yml"], write_playbook(Path(scratch), 50))
