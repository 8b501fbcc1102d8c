"""A recording that users have committed must open in every later release."""

from support.inventories import codes, of_items, value_of

FIRST_FORMAT = """\
# pytest-applier recording, format 1: objects that a run read. The values of Secrets are stubs.
---
apiVersion: template.openshift.io/v1
kind: Template
metadata:
  name: settings
  namespace: openshift
objects:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: settings
  data:
    value: recorded
"""


def test_the_first_format_of_cluster_objects_opens(applier):
    files = of_items("{template: openshift//settings}", files={"recorded/cluster.yml": FIRST_FORMAT})
    run = applier.run(files=files, replay="recorded")
    assert (codes(run), value_of(run)) == ([], "recorded")
