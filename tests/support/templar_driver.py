"""Run by a real Ansible's Python, 2 or 3: answers the questions in a folder with that release's own templating."""

import json
import os
import sys

from ansible.parsing.dataloader import DataLoader
from ansible.playbook.task import Task
from ansible.plugins import loader as plugin_loader
from ansible.template import Templar

OMIT = "__omit_place_holder__" + "0" * 40
TAGGED = hasattr(Templar, "evaluate_conditional")


def answer(loader, variables, question):
    templar = Templar(loader=loader, variables=variables)
    if "when" not in question:
        return templar.template(question["template"])
    if TAGGED:
        return templar.evaluate_conditional(question["when"])
    task = Task()
    task.when = [question["when"]]
    return bool(task.evaluate_conditional(templar, variables))


def main(folder):
    if hasattr(plugin_loader, "init_plugin_loader"):
        plugin_loader.init_plugin_loader()
    loader = DataLoader()
    loader.set_basedir(folder)
    trust = {"trusted_as_template": True} if TAGGED else {}
    answers = []
    for group in loader.load_from_file(os.path.join(folder, "questions.yml"), **trust):
        variables = dict(group["vars"], ansible_search_path=[folder])
        variables["vars"] = dict(variables)
        if not TAGGED:
            variables["omit"] = OMIT
        for question in group["questions"]:
            try:
                value = answer(loader, variables, question)
                answers.append({"value": json.loads(json.dumps(value, default=plain))})
            except Exception as failure:
                answers.append({"error": repr(failure)[:300]})
    with open(os.path.join(folder, "answers.json"), "w") as file:
        json.dump(answers, file)


def plain(value):
    return sorted(value) if isinstance(value, set) else str(value)


if __name__ == "__main__":
    main(sys.argv[1])
