"""How evaluation grows with its input, and what a refusal costs. Run by hand: python benchmarks/templating.py"""

import resource
import subprocess
import sys
import time

import jinja2
import yaml

from pytest_applier.inventory.ansible_yaml import load_text
from pytest_applier.project import Project
from pytest_applier.templating.evaluator import Evaluator, Surroundings
from pytest_applier.toolchain import parse_toolchain
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.traced import Traced
from pytest_applier.values.variables import Level, Variables


def evaluator(variables, toolchain="ansible=2.18"):
    definitions = dict(load_text(yaml.dump(variables, Dumper=yaml.CSafeDumper), "vars.yml").items())
    return Evaluator(
        parse_toolchain(toolchain), Variables({Level.INVENTORY: definitions}), Surroundings(Project([], "."))
    )


def plain_texts(size, toolchain):
    model = evaluator({"a": {"b": "x"}, "all": [f"{{{{ a.b }}}}-{size}{toolchain}{n}" for n in range(size)]}, toolchain)
    return lambda: model.variable("all")


def filtered_texts(size, toolchain):
    texts = [f"{{{{ a.b | default('{size}{toolchain}{n}', true) | lower }}}}" for n in range(size)]
    model = evaluator({"a": {"b": "x"}, "all": texts}, toolchain)
    return lambda: model.variable("all")


def keys_of_one_mapping(size, toolchain):
    variables = {f"v{n}": n for n in range(size)} | {"big": {f"k{n}": f"{{{{ v{n} }}}}" for n in range(size)}}
    model, raw = evaluator(variables, toolchain), Traced("{{ big[key] }}")
    overlays = [model.variables.overlaid(Level.TASK, {"key": Traced(f"k{n}")}) for n in range(size)]
    return lambda: [model.scoped(overlay).evaluate(raw) for overlay in overlays]


def content_once_per_entry(size, toolchain):
    entries = [{"object": f"{{{{ v{n} }}}}", "content": [{"name": "x"}]} for n in range(size)]
    model = evaluator(
        {f"v{n}": "x" for n in range(size)} | {"a": entries, "b": [], "content": "{{ a + b }}"}, toolchain
    )

    def work():
        for n in range(size):
            model.variables.state.facts["current"] = Traced(n)
            model.reevaluate(model.evaluate_partly(model.variables["content"]).child(n))

    return work


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def growth():
    environment = jinja2.Environment()
    floor = seconds(lambda: [environment.from_string(f"{{{{ a.b }}}}-{n}").render(a={"b": 1}) for n in range(5000)])
    evaluator({"warm": "{{ 'x' | lower }}"}).variable("warm")
    print("case, toolchain: 5,000 against 500; 5,000 against Jinja compiling and rendering 5,000 plain texts")
    for case in (plain_texts, filtered_texts, keys_of_one_mapping, content_once_per_entry):
        for toolchain in ("ansible=2.18", "ansible=2.21"):
            small, large = (seconds(case(size, toolchain)) for size in (500, 5000))
            print(f"{case.__name__}, {toolchain}: {large / small:.1f}; {large / floor:.2f}")


LOOP = "{% for a in range(999) %}"
OVERSIZED = {
    "nested loops": LOOP * 3 + "{% endfor %}" * 3,
    "nested loops that print": LOOP * 3 + "{{ a }}" + "{% endfor %}" * 3,
    "a regular expression": "{{ ('a' * 99 ~ '!') is match('(a+)+$') }}",
    "many large texts": "{% set l = [] %}" + LOOP + "{{ l.append('\U0001f600' * 8000000 ~ a) }}{% endfor %}",
    "many large lists": "{% set n = namespace(l=[]) %}" + LOOP + "{% set n.l = [0] * 500000 + [a] %}{% endfor %}",
    "a list that doubles": "{% set l = [1] %}" + LOOP + "{{ l.extend(l) }}{% endfor %}",
    "a map over a long range": "{{ range(999999) | map('string') | map('upper') | join }}",
    "text read back": "[{{ '[],' * 4000000 }}]",
    "a large YAML text": "{{ ('- a' ~ '\n') * 3000000 }}{{ (('- a' ~ '\n') * 3000000) | from_yaml }}",
    "a long template": "{{ 1 + 1 }}" * 500000,
    "a long plain template": "{{a}}" * 1500000,
    "many slow templates": [LOOP * 3 + str(n) + "{% endfor %}" * 3 for n in range(40)],
}


def refusal(name):
    model = evaluator({"v": OVERSIZED[name], "a": "x"})
    start = time.process_time()
    try:
        model.variable("v")
        outcome = "evaluated"
    except ApplierError as failure:
        outcome = failure.finding.message
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{name}: {time.process_time() - start:.1f} s, {peak:.0f} MiB: {outcome}")


if __name__ == "__main__":
    if sys.argv[1:]:
        refusal(sys.argv[1])
    else:
        growth()
        for name in OVERSIZED:
            subprocess.run([sys.executable, "-u", __file__, name], check=False)
