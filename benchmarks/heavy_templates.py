"""Processor time of heavy templates and long loops, as ratios in one run: `python benchmarks/heavy_templates.py`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

MANY_LOOPS = Path(__file__).parent.parent / "fixtures" / "slips" / "many-loops.yml"
FLOOR = "import jinja2, pytest, yaml\n\n@pytest.mark.parametrize('n', range(12))\ndef test_nothing(n): pass\n"
GROWING = {
    "a list": "fact | default([]) + [{'name': 'n' ~ item}]",
    "a mapping": "fact | default({}) | combine({'n' ~ item: {'id': item}})",
}
ROUNDS = 2


def growing_fact(expression, turns):
    tasks = [
        {"set_fact": {"fact": f"{{{{ {expression} }}}}"}, "loop": f"{{{{ range({turns}) | list }}}}"},
        {"assert": {"that": f"fact | length == {turns}"}},
    ]
    content = [{"object": "o", "content": [{"file": "f.yml", "pre_steps": [{"role": "r"}]}]}]
    return {
        "inventory/hosts": "[seed-hosts]\nlocalhost\n",
        "inventory/group_vars/all.yml": yaml.dump({"openshift_cluster_content": content}),
        "roles/r/tasks/main.yml": yaml.dump(tasks),
        "f.yml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n",
    }


def measure(files, *flags):
    """The least processor time of a whole pytest run that passes, and its memory in MiB."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text)
        runs = []
        for _ in range(ROUNDS):
            process = subprocess.Popen([sys.executable, "-m", "pytest", *flags], cwd=folder, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit(f"the run of {sorted(files)} does not pass")
            runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(runs)


def main():
    floor, _ = measure({"test_floor.py": FLOOR})
    seconds, memory = measure(yaml.safe_load(MANY_LOOPS.read_text())["files"], "--applier-inventory")
    print(f"many-loops: {seconds / floor:.1f} times the floor of {floor:.2f} s, {memory:.0f} MiB")
    for name, expression in GROWING.items():
        (none, _), (short, _), (long, memory) = (
            measure(growing_fact(expression, turns), "--applier-inventory") for turns in (1, 1000, 10_000)
        )
        without_start = (long - none) / (short - none)
        print(
            f"{name}: 10,000 turns take {long:.1f} s and {memory:.0f} MiB, {long / short:.1f} times 1,000 turns,"
            f" or {without_start:.1f} times without the start"
        )


if __name__ == "__main__":
    main()
