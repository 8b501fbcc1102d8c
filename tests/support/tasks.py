"""Runs task lists through the interpreter, and through the real ansible-playbook."""

import json
import os
import subprocess
import textwrap

import yaml

from pytest_applier.checks.secrets import Secrets
from pytest_applier.cluster.fake.backend import FakeBackend
from pytest_applier.inventory import ansible_yaml
from pytest_applier.inventory.roster import Roster
from pytest_applier.playbook.hosts import HostRun
from pytest_applier.playbook.runner import Runner
from pytest_applier.playbook.scopes import Scope
from pytest_applier.playbook.step_runs import run_step
from pytest_applier.playbook.steps import Step
from pytest_applier.project import Project
from pytest_applier.registry import Registry
from pytest_applier.run.job import Invoker, bare_job
from pytest_applier.run.stage import Stage, Venue
from pytest_applier.settings import Settings
from pytest_applier.sources.fetch import Fetcher
from pytest_applier.templating.evaluator import Evaluator
from pytest_applier.toolchain import parse_toolchain
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, reasons
from pytest_applier.values.variables import Level, Variables

from support import files
from support.oracles import ansible


def write_files(root, texts):
    """Each text is dedented, and starts at its first line that is not empty."""
    files.write_files(root, {name: textwrap.dedent(text).lstrip("\n") for name, text in texts.items()})


class StepResult(Step):
    @property
    def findings(self):
        return list(self.check.findings)


class Host:
    """One host in a project at `root`, whose roles are in `roles/`."""

    def __init__(self, root, toolchain="", variables="{}", backend=None, stand_ins=None, roles_path=(), **options):
        self.root = root
        self.backend = backend or FakeBackend()
        chosen = parse_toolchain(toolchain)
        project = Project([str(root)], str(root))
        registry = Registry()
        for role, facts in (stand_ins or {}).items():
            registry.add_step_facts(role, facts)
        settings = Settings(roles_path=tuple(roles_path))._replace(**options)
        job = bare_job(project, settings, Invoker(str(root), str(root), registry), chosen)
        fetcher = Fetcher(project, settings.url_map, settings.offline)
        self.stage = Stage(job, Venue(self.backend, "default", fetcher, Secrets(), keep_traces=True))
        self.world = self.stage.world
        self.knowledge = self.world.cluster.knowledge
        roster = Roster(job.target.site, chosen)
        defined = dict(ansible_yaml.load_text(variables, str(root / "vars.yml")).items())
        levels = {Level.INVENTORY: defined, Level.MAGIC: {"playbook_dir": Traced(str(root))}}
        self.host = HostRun(self.world, roster, "localhost", "localhost")
        self.state = self.host.state
        seen = Variables(levels, self.state)
        for level, published in self.host.batch.included.items():
            seen = seen.overlaid(level, published)
        self.evaluator = Evaluator(chosen, seen, self.stage.surroundings)

    def seed(self, text):
        for manifest in yaml.safe_load_all(textwrap.dedent(text)):
            self.backend.seed(manifest)
        return self

    def name(self, role):
        return Traced(role, Location(str(self.root / "vars.yml"), 1, 1))

    def run_role(self, role):
        step = StepResult(self.world, role, self.stage.ledger.open("inventory", [role], None))
        self.world.delivery.attend(step.check)
        scope = Scope(self.evaluator)
        run_step(Runner(self.host, scope), step, self.name(role), scope)
        return step

    def run(self, tasks, files=None):
        """Runs the tasks as the role `step`. `files` are relative to that role."""
        write_files(self.root / "roles" / "step", {"tasks/main.yml": tasks, **(files or {})})
        return self.run_role("step")

    def __getitem__(self, name):
        return self.evaluator.variable(name).value

    def why_unknown(self, name):
        value = self.evaluator.variable(name)
        assert has_unknown(value.value), f"{name} is {value.value!r}"
        return reasons(value)[0]


def summary(result):
    return [(finding.code, finding.line) for finding in result.findings]


def ansible_playbook(release, root, plays, hosts=("localhost",), environment=None):
    (root / "play.yml").write_text(yaml.safe_dump(plays))
    (root / "ansible.cfg").write_text("[defaults]\nretry_files_enabled = false\n")
    programs = ansible(release)
    command = [programs / "ansible-playbook", "-i", ",".join(hosts) + ",", "-c", "local", "play.yml"]
    command += ["-e", f"ansible_python_interpreter={programs / 'python'}"]
    base = {"PATH": os.environ["PATH"], "HOME": str(root), "LC_ALL": "C.UTF-8", "ANSIBLE_PIPELINING": "1"}
    env = {**base, "TMPDIR": str(root), "ANSIBLE_REMOTE_TEMP": str(root / "tmp"), **(environment or {})}
    return subprocess.run(command, cwd=root, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def real_results(release, root, roles, variables, environment=None):
    """Runs each role on a host of its own. Gives, by role, whether it failed and the value that it left in `out`."""
    plays = [
        {
            "hosts": role,
            "gather_facts": False,
            "tasks": [{"block": [{"include_role": {"name": role}}], "rescue": [{"set_fact": {"stopped": True}}]}],
        }
        for role in roles
    ]
    content = (
        "results\n{% for name in groups.all %}"
        "{{ [name, hostvars[name].stopped is defined, hostvars[name].out | default('unset')] | to_json }}\n"
        "{% endfor %}"
    )
    save = {"copy": {"dest": str(root / "results"), "content": content}}
    plays.append({"hosts": "localhost", "gather_facts": False, "tasks": [save]})
    write_files(root, {"group_vars/all.yml": variables})
    run = ansible_playbook(release, root, plays, roles, environment)
    (root / "log").write_text(run.stdout + run.stderr)
    assert (root / "results").exists(), f"see {root}/log"
    rows = map(json.loads, (root / "results").read_text().splitlines()[1:])
    return {name: {"failed": failed, "out": out} for name, failed, out in rows}


def our_result(host, role):
    result = host.run_role(role)
    assert [finding for finding in result.findings if finding.severity == "unverified"] == []
    failed = any(finding.severity == "error" for finding in result.findings)
    out = host["out"] if "out" in host.evaluator.variables else "unset"
    return {"failed": failed, "out": out}


def agree(ours, real):
    """What a failure left unset is unknown to us, and everything else is the same, type for type."""
    if ours["failed"] and real["failed"] and has_unknown(ours["out"]):
        return True
    return json.dumps(ours, sort_keys=True) == json.dumps(real, sort_keys=True)


def write_cases(root, cases):
    """A case is a role: the text of its tasks, or a mapping of its files. `../name/` leads to another role."""
    for name, case in cases.items():
        files = case if isinstance(case, dict) else {"tasks/main.yml": case}
        write_files(root / "roles", {os.path.normpath(f"{name}/{path}"): text for path, text in files.items()})
