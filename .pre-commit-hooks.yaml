- id: applier-check
  name: check playbooks, roles and operators for Kubernetes
  entry: pytest -q --noconftest --ignore-glob=* --applier-check
  language: python
  pass_filenames: false
  always_run: true
- id: applier
  name: check openshift-applier inventories
  entry: pytest -q --noconftest --ignore-glob=* --applier-inventory
  language: python
  pass_filenames: false
  always_run: true
