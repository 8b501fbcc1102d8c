"""The names by which a project refers to the role and its content."""

from pytest_applier.playbook.native import NativeRole

CONTENT = "openshift_cluster_content"
SEED_GROUP = "seed-hosts"
APPLIER = NativeRole("openshift-applier", r"(^|[/.])openshift[-_]applier/*$", "openshift-cluster-seed.yml", SEED_GROUP)
