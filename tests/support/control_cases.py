"""Roles that try Ansible's control flow, and what each left on three releases."""

import yaml

from support.oracles import CHECKOUT

RELEASES = ["2.9", "2.18", "2.21"]
CASES = yaml.load((CHECKOUT / "tests/playbook/control_cases.yml").read_text(), yaml.CSafeLoader)
ANSWERS = CHECKOUT / "tests/playbook/control_answers.json"
VARIABLES = "{word: hello, number: 3, letters: [a, b], sizes: {small: 1}}"
