"""A recording that users have committed must open in every later release."""

from support.inventories import codes, of_items, setting, value_of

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


def test_recording_over_a_damaged_one_names_it(applier, tmp_path):
    (tmp_path / "cluster.yml").write_text("apiVersion: v1\nkind: ConfigMap\nmetadata: 3\n")
    run = applier.run(files=of_items(setting("a")), record=tmp_path)
    assert [(one.severity, one.line) for one in run.findings if one.file.endswith("cluster.yml")] == [("error", 3)]
