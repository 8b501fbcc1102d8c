"""The modules and lookups of kubernetes.core and the OpenShift collections."""

from pytest_applier.playbook.modules.module import Module

MODULES: dict[str, Module] = {
    "kubernetes.core.k8s": Module("kubernetes.k8s:k8s", writes=True),
    "community.okd.k8s": Module("kubernetes.k8s:k8s", writes=True),
    "kubernetes.core.k8s_info": Module("kubernetes.k8s_read:k8s_info"),
    "kubernetes.core.k8s_facts": Module("kubernetes.k8s_read:k8s_info"),
}
LOOKUPS: dict[str, str] = dict.fromkeys(
    ("k8s", "kubernetes.core.k8s", "community.kubernetes.k8s", "ansible.builtin.k8s", "ansible.legacy.k8s"),
    "kubernetes.k8s_read:look_up",
)
