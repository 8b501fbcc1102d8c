"""The modules and lookups of kubernetes.core, the OpenShift collections and the Operator SDK."""

from pytest_applier.playbook.modules.module import Module

_STATUS = Module("kubernetes.status:k8s_status")
_NOT_MODELLED = Module("kubernetes.others:unmodelled_writer", writes=True)
_UNKNOWN_RESULT = Module("kubernetes.others:unknown_result")
_OPENSHIFT_WRITERS = (
    "adm_groups_sync adm_migrate_template_instances adm_prune_auth adm_prune_builds adm_prune_deployments"
    " adm_prune_images build import_image route"
)

MODULES: dict[str, Module] = {
    "kubernetes.core.k8s": Module("kubernetes.k8s:k8s", writes=True),
    "kubernetes.core.k8s_info": Module("kubernetes.k8s_read:k8s_info"),
    "kubernetes.core.k8s_facts": Module("kubernetes.k8s_read:k8s_info"),
    "kubernetes.core.k8s_cluster_info": Module("kubernetes.discovery:k8s_cluster_info"),
    "kubernetes.core.k8s_json_patch": Module("kubernetes.patching:k8s_json_patch", writes=True),
    "kubernetes.core.k8s_scale": Module("kubernetes.patching:k8s_scale", writes=True),
    **{f"kubernetes.core.k8s_{name}": _NOT_MODELLED for name in ("drain", "rollback", "service", "taint")},
    **{f"kubernetes.core.k8s_{name}": _UNKNOWN_RESULT for name in ("auth", "cp", "exec", "log")},
    "community.okd.k8s": Module("kubernetes.k8s:k8s", writes=True),
    "community.okd.openshift_process": Module(
        "kubernetes.openshift:openshift_process", writes="kubernetes.openshift:may_write"
    ),
    **{f"community.okd.openshift_{name}": _NOT_MODELLED for name in _OPENSHIFT_WRITERS.split()},
    **{f"community.okd.openshift_{name}": _UNKNOWN_RESULT for name in ("auth", "registry_info")},
    "operator_sdk.util.k8s_status": _STATUS,
    # Before there were collections, the operator's image had it among the built-in modules.
    "ansible.builtin.k8s_status": _STATUS,
    **{f"operator_sdk.util.{name}": _UNKNOWN_RESULT for name in ("osdk_metric", "requeue_after")},
}
LOOKUPS: dict[str, str] = dict.fromkeys(
    ("k8s", "kubernetes.core.k8s", "community.kubernetes.k8s", "ansible.builtin.k8s", "ansible.legacy.k8s"),
    "kubernetes.k8s_read:look_up",
)
