"""Runs one `oc process` command line through our model or through the real program."""

import json
import subprocess
from typing import NamedTuple

from pytest_applier.render.parameter_file import read_parameter_file
from pytest_applier.render.process import process
from pytest_applier.render.template import load_template
from pytest_applier.values.findings import ApplierError, Location
from pytest_applier.values.traced import Traced

from support.oracles import program

HEAD = "apiVersion: template.openshift.io/v1\nkind: Template\n"
FAILS = "fails"
ITEM = Location("/inventory.yml", 1)


class Command(NamedTuple):
    template: str
    params: dict = {}  # noqa: RUF012
    file: str | None = None
    ignore_unknown: bool = False
    labels: dict = {}  # noqa: RUF012
    namespace: str = ""


def template(fields="v: '${A}'", parameters="{name: A}", rest="", kind="ConfigMap"):
    """A Template whose parameters are on line 3, and whose one object is on line 4."""
    return f"{HEAD}parameters: [{parameters}]\nobjects: [{{apiVersion: v1, kind: {kind}, {fields}}}]\n{rest}"


def given(values):
    """Each value on a line of its own in the inventory, from line 10."""
    return {name: Traced(text, ITEM._replace(line=line)) for line, (name, text) in enumerate(values.items(), 10)}


def processed(command, seed=""):
    return process(
        load_template(command.template, "/template.yml"),
        file_parameters=read_parameter_file(command.file or "", "/params"),
        parameters=given(command.params),
        ignore_unknown=command.ignore_unknown,
        seed=seed,
        asked_at=ITEM,
        labels=given(command.labels),
    )


def ours(command):
    try:
        return [node.value for node in processed(command).objects]
    except ApplierError:
        return FAILS


def all_findings(result):
    """Those reported at once, then those that wait in the history of an object."""
    latent = (node.finding for document in result.objects for node in document.history() if node.finding)
    return [*result.findings, *latent]


def exactly(value):
    """A form in which 1, 1.0 and true all differ."""
    return json.dumps(value, sort_keys=True)


def run_tool(name, arguments, folder):
    (folder / "kubeconfig").touch()
    environment = {"KUBECONFIG": str(folder / "kubeconfig"), "HOME": str(folder)}
    return subprocess.run([program(name), *arguments], cwd=folder, env=environment, capture_output=True, timeout=60)


def printed_json(output):
    """Go prints a float below 1e21 without an exponent; beyond 64 bits it can only be a float."""
    return json.loads(output, parse_int=lambda text: int(text) if -(2**63) <= int(text) < 2**63 else float(text))


def real(command, folder):
    folder.mkdir(exist_ok=True)
    (folder / "template.yml").write_bytes(command.template.encode())
    arguments = ["process", "--local", "-f", "template.yml"]
    arguments += [f"--param={name}={value}" for name, value in command.params.items()]
    arguments += [f"--labels={name}={value}" for name, value in command.labels.items()]
    arguments += ["--ignore-unknown-parameters"] * command.ignore_unknown
    arguments += ["-n", command.namespace] if command.namespace else []
    if command.file is not None:
        (folder / "params").write_bytes(command.file.encode())
        arguments.append("--param-file=params")
    result = run_tool("oc", arguments, folder)
    # A notice ahead of the JSON stops the client that reads it.
    if result.returncode or not result.stdout.startswith(b"{"):
        return FAILS
    return printed_json(result.stdout)["items"] or []
