"""Test Kubernetes and OpenShift configuration that Ansible templates."""
