"""The model of the shell, on scripts that start no client."""

import json
import random
import subprocess

import pytest

from pytest_applier.values.unknown import has_unknown

from support.tasks import Host

WORDS = [
    "a",
    "'b  c'",
    '"d $X"',
    "$X",
    "${Y}",
    '"$Y"',
    "e\\ f",
    "''",
    "$(echo g  h)",
    '"$(echo "$X")"',
    "`echo i`",
    "$?",
]
WORDS += ["${E:-j}", "k#l", "$E", "m=n", '"\\$X"', "$"]
PIECES = [
    *WORDS,
    "<<E\n",
    "\nE\n",
    *"'\"`\\(){}<>|&;\n#*",
    "$(",
    "${",
    "kubectl",
    "oc",
    "helm",
    "apply",
    "-f",
    "-",
    "-p",
    "-n",
]
PIECES += [
    "create",
    "secret",
    "generic",
    "patch",
    "label",
    "cm",
    "cm/a",
    "process",
    "delete",
    "install",
    "if",
    "then",
    "fi",
    "--",
]


def script(choose, depth=0):
    def words():
        return " ".join(choose.sample(WORDS, choose.randint(1, 3)))

    def command():
        forms = [
            f"echo {words()}",
            f"echo {words()}",
            "true",
            "false",
            f"X={choose.choice(WORDS)}",
            f"echo {words()} >> f",
        ]
        forms += [
            "cat f",
            f"echo {words()} | cat",
            f'[ -n "{choose.choice(["$X", "$E"])}" ]',
            "! false",
            "set -e",
            "(exit 2)",
        ]
        if depth < 2 and choose.random() < 0.3:
            a, b, c = (script(choose, depth + 1) for _ in range(3))
            forms = [f"if {a}; then {b}; else {c}; fi", f"( {a} )", f"{{ {a}; }}", f"for Y in {words()}; do {a}; done"]
            forms += [f"{{ cat <<E\n{words()}\nE\n}}"]
        return choose.choice(forms)

    joints = [choose.choice(["; ", "\n", " && ", " || "]) for _ in range(choose.randint(0, 3))]
    return command() + "".join(joint + command() for joint in joints)


def run(root, scripts):
    host = Host(root)
    task = "- {{shell: {{cmd: !unsafe {}}}, register: r{}, failed_when: false}}\n"
    result = host.run("".join(task.format(json.dumps(text), at) for at, text in enumerate(scripts)))
    return host, result


@pytest.mark.slow
def test_as_the_real_shell(tmp_path):
    choose = random.Random(77)
    scripts = [f"X='1  2'; Y=y; E=; : > f\n{script(choose)}" for _ in range(300)]
    (tmp_path / "real").mkdir()
    host, _ = run(tmp_path, scripts)
    for at, text in enumerate(scripts):
        real = subprocess.run(["/bin/sh", "-c", text], cwd=tmp_path / "real", input="", capture_output=True, text=True)
        assert (host[f"r{at}"]["rc"], host[f"r{at}"]["stdout"]) == (real.returncode, real.stdout.rstrip("\n")), text


def test_any_text_gets_an_answer(tmp_path):
    choose = random.Random(5)
    starts = ["", "kubectl ", "oc ", "helm "]
    scripts = [
        choose.choice(starts) + " ".join(choose.choices(PIECES, k=choose.randint(1, 7))) + " a" for _ in range(300)
    ]
    host, result = run(tmp_path, scripts)
    assert [finding for finding in result.findings if not finding.line] == []
    assert host["r299"]


@pytest.mark.parametrize(
    "text",
    [
        "A=a; for i in " + "1 " * 60 + "; do A=$A$A; done; echo $A",
        "echo a > f; for i in " + "1 " * 60 + "; do cat f f > g; mv g f; done; cat f",
        "echo " + "$(" * 100 + ")" * 100,
        "echo " + "a" * 200_000,
    ],
    ids=["variable", "file", "nesting", "length"],
)
def test_past_a_limit_the_output_is_unknown(tmp_path, text):
    host, _ = run(tmp_path, [text])
    assert has_unknown(host["r0"]) or has_unknown(host["r0"]["stdout"])
    assert not isinstance(host["r0"], dict) or len(host["r0"]["stdout"]) < 2**24


def test_a_file_that_grows_line_by_line(tmp_path):
    start = "printf 'apiVersion: v1\\nkind: ConfigMap\\nmetadata: {name: a}\\ndata:\\n' > f"
    keys = " ".join(f"k{number}" for number in range(1100))
    host, result = run(tmp_path, [f'{start}; for key in {keys}; do echo "  $key: a" >> f; done; kubectl create -f f'])
    assert (result.findings, host["r0"]["stdout"]) == ([], "configmap/a created")
