"""Hosts and their variables, as Ansible reads them."""
