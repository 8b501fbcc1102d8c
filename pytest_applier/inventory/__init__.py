"""Hosts, variable files and playbooks, as Ansible reads them."""
