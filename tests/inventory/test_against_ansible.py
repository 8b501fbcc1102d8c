"""Holds our hosts and variables against real ansible-core 2.18."""

import json
import os
import random
import re
import subprocess
from base64 import b64decode
from pathlib import Path

import pytest

from pytest_applier.inventory.config import Config
from pytest_applier.inventory.host_files import HostFiles
from pytest_applier.inventory.patterns import select_hosts, split_pattern
from pytest_applier.project import Project
from pytest_applier.run.plan import private_venue
from pytest_applier.run.stage import Stage
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.unknown import has_unknown
from pytest_applier.values.variables import Level

from support import corpus, tricky_inventories
from support.loading import evaluator_for, job_of, load, load_corpus_entry, uses, write
from support.oracles import ansible

pytestmark = pytest.mark.oracle

# Set by the command line or the machine, which the probe does not have.
NOT_COMPARED = {"omit", "ansible_facts", "ansible_playbook_python", "ansible_python_interpreter", "ansible_version"}
NOT_COMPARED |= {"_raw_params"}


def run_ansible(scratch, *command):
    environment = {"PATH": os.environ["PATH"], "HOME": str(scratch), "LC_ALL": "C.UTF-8"}
    done = subprocess.run(command, cwd=scratch, env=environment, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def probe(scratch, jobs):
    (scratch / "jobs.json").write_text(json.dumps(jobs))
    script = Path(__file__).with_name("ansible_probe.py")
    run_ansible(scratch, ansible("2.18") / "python", script, "jobs.json", "answers.json")
    return json.loads((scratch / "answers.json").read_text())


def job(path, playbook_dir, *, extra=(), evaluate=None, patterns=(), stand_ins=None):
    return {
        "path": str(path),
        "playbook_dir": str(playbook_dir),
        "extra": extra,
        "evaluate": evaluate or {},
        "patterns": patterns,
        "stand_ins": stand_ins or {},
    }


def canonical(value):
    """As text, so that 1, 1.0 and True differ."""
    return json.dumps(json.loads(json.dumps(value, default=str)), sort_keys=True)


def raw_variables(target):
    variables = target.variables
    return {name: variables[name].value for name in variables if variables.level_of(name) != Level.ROLE_DEFAULTS}


def evaluated_variables(project, target):
    """What we cannot know is left out, so Ansible is never asked to run a command or fetch a URL."""
    evaluator, results = evaluator_for(project, target), {}
    for name in raw_variables(target):
        if target.variables.level_of(name) == Level.MAGIC:
            continue
        try:
            results[name] = {"value": evaluator.variable(name).value}
        except ApplierError as failure:
            results[name] = {"error": "undefined" if failure.finding.code == "undefined-variable" else "other"}
    return {name: result for name, result in results.items() if not has_unknown(result)}


def assert_same_raw(target, theirs, label):
    ours = raw_variables(target)
    for name in ours.keys() | theirs.keys():
        if name in NOT_COMPARED or name == "groups" or has_unknown(ours.get(name)):
            continue
        if name in theirs or target.variables.level_of(name) != Level.MAGIC:
            assert canonical(ours.get(name, "<absent>")) == canonical(theirs.get(name, "<absent>")), (label, name)
    assert real_groups(ours["groups"]) == real_groups(theirs["groups"]), label


def real_groups(groups):
    """Without what Ansible finds in the templates and parameter files that some inventories hold."""
    cleaned = {name: [host for host in hosts if re.fullmatch(r"[\w.:-]+", host)] for name, hosts in groups.items()}
    return {name: hosts for name, hosts in cleaned.items() if hosts}


def test_corpus_variables_are_ansibles_raw_and_evaluated(tmp_path):
    jobs, loaded = [], []
    for index, entry in enumerate(corpus.entries()):
        scratch = tmp_path / str(index)
        scratch.mkdir()
        project, inventory = load_corpus_entry(entry, scratch)
        targets = uses(inventory)
        results = {target.host: evaluated_variables(project, target) for target in targets}
        loaded.append((entry, targets, results))
        jobs.append(
            job(
                entry.path,
                inventory.playbook_dir,
                extra=corpus.variable_arguments(entry, scratch),
                evaluate={host: list(names) for host, names in results.items()},
                stand_ins={"stand-in": "seed-hosts"} if "stand-in" in results else None,
            )
        )
    contents = 0
    for (entry, targets, results), answer in zip(loaded, probe(tmp_path, jobs), strict=True):
        for target in targets:
            theirs = answer["hosts"][target.host]
            assert_same_raw(target, theirs["raw"], entry.name)
            for name, result in results[target.host].items():
                assert canonical(result) == canonical(theirs["evaluated"][name]), (entry.name, target.host, name)
            contents += "value" in results[target.host].get("openshift_cluster_content", {})
    assert contents > 0.9 * sum(len(targets) for _, targets, _ in loaded)


def test_tricky_inventories_give_ansibles_variables(tmp_path):
    jobs, loaded = [], []
    for name, files in tricky_inventories.INVENTORIES.items():
        write(tmp_path / name, files)
        extra = ["openshift_cluster_content=x", *tricky_inventories.EXTRA_VARIABLES]
        targets = uses(load(tmp_path / name, hosts="all,localhost", extra=extra))
        loaded.append((name, targets))
        evaluate = {target.host: [] for target in targets}
        jobs.append(job(tmp_path / name / "inventory", tmp_path / name, extra=extra, evaluate=evaluate))
    for (name, targets), answer in zip(loaded, probe(tmp_path, jobs), strict=True):
        for target in targets:
            assert_same_raw(target, answer["hosts"][target.host]["raw"], (name, target.host))


def test_patterns_select_ansibles_hosts_in_its_order(tmp_path):
    write(tmp_path, {"inventory/hosts": tricky_inventories.PATTERN_HOSTS})
    generator = random.Random(7)
    terms = ["all", "*", "web", "db", "prod", "eu", "ungrouped", "web1", "db-a.example.com", "w*", "*.com", "web?"]
    terms += ["web[0]", "web[-1]", "prod[1:2]", "prod[2:]", "~(web|db)", "~web[12]", "localhost", "nope", "both", "e*"]
    patterns = ["web:db,eu", " web , db ", "web db", "web[0-1]", "web[9]", "w*[1]"]
    for _ in range(400):
        chosen = [generator.choice(["", "", "", "&", "!"]) + generator.choice(terms) for _ in range(4)]
        patterns.append(generator.choice(",:").join(chosen[: generator.randint(1, 4)]))
    (answer,) = probe(tmp_path, [job(tmp_path / "inventory", tmp_path, patterns=patterns)])
    hosts = HostFiles(Project([str(tmp_path)], str(tmp_path)), str(tmp_path / "inventory"), Config()).hosts
    assert {pattern: select_hosts(hosts, split_pattern(pattern)) for pattern in patterns} == answer["patterns"]


class ReportingRole:
    """Does what the role of `tricky_inventories.PLAYBOOK` does."""

    def __init__(self):
        self.seen = []

    def run(self, runner, scope, location):
        if all(scope.evaluator.condition(condition).value for condition in scope.conditions):
            self.seen.append(scope.evaluator.variable("seen").value)


@pytest.mark.parametrize("settings", ["", "hash_behaviour = merge"])
def test_a_playbook_uses_the_role_as_in_ansible(tmp_path, settings):
    write(tmp_path, {**tricky_inventories.PLAYBOOK, "ansible.cfg": f"[defaults]\nforks = 1\n{settings}\n"})
    command = [ansible("2.18") / "ansible-playbook", "-i", "inventory", "site.yml", "-e", "target=two extra=given"]
    theirs = [json.loads(b64decode(text)) for text in re.findall(r"SEEN ([\w+/=]+)", run_ansible(tmp_path, *command))]
    job, role = job_of(load(tmp_path, extra=["target=two extra=given"])), ReportingRole()
    with private_venue(job) as venue:
        stage = Stage(job, venue)
        stage.world.native = role
        stage.play()
    assert len(theirs) > 10
    differences = [
        (position, name, mine[name], real[name])
        for position, (mine, real) in enumerate(zip(role.seen, theirs, strict=True))
        for name in real
        if mine[name] != real[name]
    ]
    assert differences == []
