"""Run by Ansible's own Python: answers, in one process, what Ansible makes of many inventories.

Usage: ansible_probe.py JOBS.json ANSWERS.json
"""

import json
import sys

from ansible import context
from ansible.errors import AnsibleError, AnsibleUndefinedVariable
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.loader import init_plugin_loader
from ansible.template import Templar
from ansible.utils.context_objects import CLIArgs
from ansible.utils.vars import load_extra_vars
from ansible.vars.manager import VariableManager


def evaluated(templar, value):
    try:
        return {"value": templar.template(value)}
    except AnsibleError as failure:
        return {"error": "undefined" if isinstance(failure, AnsibleUndefinedVariable) else "other"}


def selected(inventory, pattern):
    try:
        return [host.name for host in inventory.get_hosts(pattern)]
    except AnsibleError:
        return []


def answer(job):
    loader = DataLoader()
    loader.set_basedir(job["playbook_dir"])
    context.CLIARGS = CLIArgs({"extra_vars": job["extra"]})
    load_extra_vars.extra_vars = None  # Ansible keeps them for the life of the process
    inventory = InventoryManager(loader, [job["path"]])
    for host, group in job["stand_ins"].items():
        inventory.add_host(host, group)
        inventory.get_host(host).set_variable("inventory_dir", job["path"])
        inventory.get_host(host).set_variable("inventory_file", job["path"] + "/hosts")
        inventory.reconcile_inventory()
    manager = VariableManager(loader, inventory)
    hosts = {}
    for host, names in job["evaluate"].items():
        variables = manager.get_vars(host=inventory.get_host(host), include_hostvars=False)
        variables.pop("vars", None)
        templar = Templar(loader, variables)
        hosts[host] = {
            "raw": variables,
            "evaluated": {name: evaluated(templar, variables[name]) for name in names if name in variables},
        }
    return {"hosts": hosts, "patterns": {pattern: selected(inventory, pattern) for pattern in job["patterns"]}}


if __name__ == "__main__":
    init_plugin_loader()
    with open(sys.argv[1]) as jobs, open(sys.argv[2], "w") as answers:
        json.dump([answer(job) for job in json.load(jobs)], answers, default=str)
