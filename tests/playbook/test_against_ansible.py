"""Tasks against the real ansible-playbook."""

import json
import random
import subprocess

import pytest

from pytest_applier.playbook.casting import cast
from pytest_applier.templating.free_form import read_free_form
from pytest_applier.toolchain import parse_toolchain
from pytest_applier.values.findings import ApplierError

from support.answers import assert_recorded
from support.control_cases import ANSWERS, CASES, RELEASES, VARIABLES
from support.oracles import ansible
from support.tasks import Host, ansible_playbook, real_results, write_cases

pytestmark = pytest.mark.oracle


@pytest.mark.parametrize("release", RELEASES)
def test_the_recorded_facts_are_ansibles(tmp_path, release):
    write_cases(tmp_path, CASES)
    assert_recorded(ANSWERS, release, real_results(release, tmp_path, list(CASES), VARIABLES))


@pytest.mark.parametrize(
    "task",
    [
        "k8s_facts: {kind: Pod}",
        "include: other.yml",
        "debug: {}\n  regsiter: r",
        "shell: echo it's",
        "debug: hello",
        "block: []\n  loop: [1]",
        "{block: [{include_tasks: absent.yml}], rescue: [{debug: {}}]}\n- debug:",
    ],
)
def test_refused_whatever_the_conditions(tmp_path, task):
    host = Host(tmp_path, "ansible=2.18")
    result = host.run(f"- {task}\n  when: false", {"tasks/other.yml": "[]"})
    plays = [{"hosts": "all", "gather_facts": False, "roles": ["step"]}, {"name": "after", "hosts": "all"}]
    real = ansible_playbook("2.18", tmp_path, plays)
    assert "ERROR!" in real.stderr
    assert "PLAY [after]" not in real.stdout
    assert [finding.severity for finding in result.findings] == ["error"]


def _ask(release, program, questions):
    """Runs `program`, which defines `answer`, in that Ansible's Python."""
    loop = (
        "import json, sys\n"
        "def attempt(question):\n"
        "    try: return answer(*question)\n"
        "    except Exception: return 'refused'\n"
        "print(json.dumps([attempt(question) for question in json.load(sys.stdin)]))"
    )
    command = [ansible(release) / "python", "-c", f"{program}\n{loop}"]
    run = subprocess.run(command, input=json.dumps(questions), capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


@pytest.mark.parametrize("release", RELEASES)
def test_casts(release):
    values = [None, True, False, 0, 1, 2, -1, 1.0, 1.5, [], [1], ["a", None], {"a": 1}, {"é": [True]}]
    values += ["", "1", "1.0", "1.5", " 2 ", "1e3", "1_0", "0x10", "010", "-3", "+3", "nan", "inf", "a", "a,b", "a, b"]
    values += ["yes", " Yes ", "t", "off", "N", "{x", "[1]", "{'a': 1}", '{"a": null}', "a=b=c", "a= b", "a=''"]
    values += ["a=1, b='x y' c=3", r'a="x\"y",b=\,', "10K", "10k", "1.5 MB", "1Mb", "1mb", "2 megabytes", "1 kilobit"]
    values += ["3B", "3b", "4 byte", "1KiB", ".5G", "1.", "~/x"]
    types = ["str", "int", "float", "bool", "list", "dict", "raw", "json", "jsonarg", "bytes", "bits", "path"]
    questions = [(value, name) for value in values for name in types]
    program = (
        "from ansible.module_utils import basic\n"
        "import json, os, sys\n"
        "class Module(basic.AnsibleModule):\n"
        "    def fail_json(self, *arguments, **options): raise ValueError\n"
        "    def _log_invocation(self): pass\n"
        "    def _load_params(self): self.params = self.given\n"
        "def answer(value, name):\n"
        "    Module.given = {'x': value}\n"
        "    return Module({'x': {'type': name}}).params['x']\n"
    )
    toolchain = parse_toolchain(f"ansible={release}")

    def ours(value, name):
        try:
            return cast(value, name, toolchain)
        except ApplierError:
            return "refused"

    answers = zip(questions, _ask(release, program, questions), strict=True)
    assert [(*asked, real) for asked, real in answers if json.dumps(ours(*asked)) != json.dumps(real)] == []


def test_free_form_arguments():
    pieces = ["a=1", "b='x y'", 'c="p=q"', "d={{ e | f('g h') }}", "word", "'two words'", r"i=\n", r"j\=k", "l="]
    pieces += ["chdir=/tmp", "{% if m %}n{% endif %}", "it's", r"o='it\'s'", "=p", "{.a}", "\\\nr", "-o=json", "{{ q"]
    choose = random.Random(7)
    texts = [
        "".join(choose.choice(pieces) + choose.choice([" ", " ", "  ", "\n"]) for _ in range(choose.randint(1, 5)))
        for _ in range(1500)
    ]
    questions = [(text.strip(), is_command) for text in texts for is_command in (False, True)]
    program = "from ansible.parsing.splitter import parse_kv as answer"

    def outline(pairs, rest):
        return {key: value.split() for key, value in pairs.items()}, rest.split()

    for (text, is_command), real in zip(questions, _ask("2.18", program, questions), strict=True):
        try:
            ours = outline(*read_free_form(text, ("chdir",) if is_command else None))
        except ValueError:
            ours = "refused"
        if real != "refused":
            rest = real.pop("_raw_params", "")
            real = outline(real, rest)
        assert ours == real, text
