"""Ansible operators: what the Operator SDK's runner gives a role or playbook for one resource."""
