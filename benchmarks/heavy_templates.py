"""Processor time of heavy templates and long loops, as ratios in one run: `python benchmarks/heavy_templates.py`."""

import tempfile
from pathlib import Path

import yaml
from measuring import PYTEST, against_floor, in_turns, write_files

MANY_LOOPS = Path(__file__).parent.parent / "fixtures" / "slips" / "many-loops.yml"
GROWING = {
    "a list": "fact | default([]) + [{'name': 'n' ~ item}]",
    "a mapping": "fact | default({}) | combine({'n' ~ item: {'id': item}})",
}
CHECK = [*PYTEST, "--applier-inventory"]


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


def main(scratch):
    files = yaml.safe_load(MANY_LOOPS.read_text())["files"]
    against_floor("many-loops", 5, CHECK, write_files(scratch / "many-loops", files))
    for name, expression in GROWING.items():
        folders = (write_files(scratch / str(turns), growing_fact(expression, turns)) for turns in (1, 1000, 10_000))
        none, short, long = in_turns(3, *((CHECK, folder) for folder in folders))
        without_start = (long.seconds - none.seconds) / (short.seconds - none.seconds)
        print(
            f"{name}: 10,000 turns take {long.seconds:.1f} s and {long.mebibytes:.0f} MiB,"
            f" x{long.seconds / short.seconds:.1f} of 1,000 turns, or x{without_start:.1f} without the start"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(Path(directory))
