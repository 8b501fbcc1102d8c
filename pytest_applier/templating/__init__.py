"""Ansible's evaluation of variables, conditions and `.j2` files, release by release."""
