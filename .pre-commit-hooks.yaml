- id: applier
  name: check openshift-applier inventories
  entry: pytest -q --noconftest --ignore-glob=* --applier-inventory
  language: python
  pass_filenames: false
  always_run: true
