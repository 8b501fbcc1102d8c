"""Builds evaluators for tests."""

from pytest_applier.project import Project
from pytest_applier.templating.evaluator import Evaluator, Surroundings
from pytest_applier.toolchain import parse_toolchain
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced
from pytest_applier.values.variables import Level, Variables

TOOLCHAINS = {
    "2.7": "ansible=2.7,python=3",
    "2.9-py2": "ansible=2.9,python=2.7",
    "2.9-py3": "ansible=2.9,python=3",
    "2.9-native": "ansible=2.9,python=3,native=true",
    "2.18": "ansible=2.18",
    "2.18-native": "ansible=2.18,native=true",
    "2.21": "ansible=2.21",
}


def traced(value, line=1):
    """A value as if it were typed on that line. A Traced inside it is kept."""
    place = Location("/project/vars.yml", line, 1)
    if isinstance(value, Traced):
        return value
    if isinstance(value, dict):
        return Traced.mapping({key: traced(member, line) for key, member in value.items()}, place)
    if isinstance(value, list):
        return Traced.sequence([traced(member, line) for member in value], place)
    return Traced(value, place)


def definitions(variables):
    """Each variable gets a line of its own, from 1."""
    return {name: traced(value, line) for line, (name, value) in enumerate(variables.items(), 1)}


def evaluator(variables=None, toolchain="2.18", folder="/project", hostvars=None, **surroundings):
    folder = str(folder)
    return Evaluator(
        parse_toolchain(TOOLCHAINS[toolchain]),
        Variables({Level.INVENTORY: definitions(variables or {})}, hostvars=hostvars),
        Surroundings(Project([folder], folder), (folder,), **surroundings),
    )


def evaluate(template, variables=None, toolchain="2.18", **settings):
    return evaluator(variables, toolchain, **settings).evaluate(traced(template, 99))
