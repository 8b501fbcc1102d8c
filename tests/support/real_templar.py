"""Puts the same questions to a real Ansible and to our evaluator."""

import json
import os
import re
import subprocess
from pathlib import Path

import yaml

from pytest_applier.values.findings import ApplierError
from pytest_applier.values.unknown import has_unknown

from support import oracles
from support.templating import evaluator, traced

RELEASES = {"2.9-py3": "2.9", "2.9-native": "2.9", "2.18-native": "2.18"}


def environment(toolchain, folder):
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "LANG": "C.UTF-8",
        "ANSIBLE_JINJA2_NATIVE": str(toolchain.endswith("native")),
        "ANSIBLE_ALLOW_BROKEN_CONDITIONALS": "true",
        "APPLIER_TEST_SET": "from the environment",
    }


def programs(toolchain):
    return oracles.ansible(RELEASES.get(toolchain, toolchain))


def real_answers(toolchain, groups, folder):
    text = yaml.dump(groups, Dumper=yaml.CSafeDumper, sort_keys=False, default_style=None, width=10**6)
    (folder / "questions.yml").write_text(text)
    command = [programs(toolchain) / "python", Path(__file__).with_name("templar_driver.py"), folder]
    done = subprocess.run(
        command, env=environment(toolchain, folder), cwd=folder, input="", capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads((folder / "answers.json").read_text())


def our_answer(ours, question):
    try:
        when = "when" in question
        value = (
            ours.condition(traced(question["when"])) if when else ours.evaluate(traced(question["template"]))
        ).value
    except ApplierError as failure:
        return {"error": failure.finding.message}
    return None if has_unknown(value) else {"value": json.loads(json.dumps(value, default=str))}


def comparable(answer):
    if "error" in answer:
        return "error"
    text = json.dumps(answer["value"], sort_keys=True)
    if "AnsibleUndefined" in text:
        return "an undefined value, printed"
    # Which class of iterator is printed, and where it lies in memory, is not modelled.
    return re.sub(r"<(generator object \w+|[\w.]+ object) at 0x[0-9a-f]+>", "<generator>", text)


def disagreements(toolchain, groups, folder):
    """Each group has `vars` and `questions`. At most a twentieth of our answers may be unknown."""
    real = iter(real_answers(toolchain, groups, folder))
    found, asked, undecided = [], 0, 0
    for group in groups:
        ours = evaluator(group["vars"], toolchain, folder, allow_broken_conditionals=True)
        for question in group["questions"]:
            mine, theirs = our_answer(ours, question), next(real)
            asked += 1
            undecided += mine is None
            if mine and comparable(mine) != comparable(theirs):
                text = str(question.get("template", question))
                used = {name: value for name, value in group["vars"].items() if re.fullmatch(r"v\d+", name)}
                used = {name: value for name, value in used.items() if name in text}
                found.append(f"{text!r} {used or ''}\n    real: {theirs}\n    ours: {mine}")
    assert undecided <= asked / 20
    return found
