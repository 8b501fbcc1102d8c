"""The Helm modules of kubernetes.core, and its `kustomize` lookup."""

from pytest_applier.playbook.modules.module import Module

MODULES = {
    "kubernetes.core.helm": Module("helm.modules:helm", writes=True),
    "kubernetes.core.helm_template": Module("helm.modules:helm_template"),
    "kubernetes.core.helm_info": Module("helm.modules:helm_info"),
    "kubernetes.core.helm_repository": Module("helm.modules:helm_repository"),
    "kubernetes.core.helm_pull": Module("helm.modules:helm_pull"),
    "kubernetes.core.helm_plugin": Module("helm.modules:not_run"),
    "kubernetes.core.helm_plugin_info": Module("helm.modules:not_run"),
    "kubernetes.core.helm_registry_auth": Module("helm.modules:not_run"),
}
LOOKUPS = dict.fromkeys(("kubernetes.core.kustomize", "community.kubernetes.kustomize"), "helm.kustomize:look_up")
