"""An item's `template`: finds it, gives it its parameters, and processes it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TypeVar

from pytest_applier.applier_role.content import ItemFault
from pytest_applier.applier_role.locations.resolver import Sources
from pytest_applier.applier_role.locations.source import Source
from pytest_applier.applier_role.shell import shell_parameters
from pytest_applier.checks.changes import python_spelling, python_structure
from pytest_applier.checks.secrets import Secrets
from pytest_applier.cluster.backend import Backend, Refusal
from pytest_applier.cluster.refusals import seed_advice
from pytest_applier.render.manifests import flatten
from pytest_applier.render.parameter_file import read_parameter_file
from pytest_applier.render.process import process
from pytest_applier.render.template import API_VERSION, Template, as_template, load_template
from pytest_applier.templating.text import python_text
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import ApplierError, Finding, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, is_unknown, reasons

# Enough for the files that items share, without holding every file of a large inventory.
FILES_KEPT = 64
T = TypeVar("T")


def once_per_file(parse: Callable[[str, str], T]) -> Callable[[str, str], T]:
    """Keeps refusals too, since the largest files are the ones that are refused."""
    cached = lru_cache(FILES_KEPT)(parse)
    refusals: dict[tuple[str, str], Finding] = {}

    def parsed(text: str, file: str) -> T:
        if refusals and (text, file) in refusals:
            raise ApplierError(refusals[text, file])
        try:
            return cached(text, file)
        except ApplierError as failure:
            refusals[text, file] = failure.finding
            raise

    return parsed


class Templates:
    def __init__(self, sources: Sources, backend: Backend, toolchain: Toolchain, secrets: Secrets) -> None:
        self._sources = sources
        self._backend = backend
        self._toolchain = toolchain
        self._secrets = secrets
        self._load = once_per_file(load_template)
        self._parameter_file = once_per_file(read_parameter_file)
        # Templates on the cluster whose text we have, so that a finding can point into it.
        self._written: dict[str, list[Traced]] = {}
        self._stored: dict[tuple[str, str, str], Template] = {}

    def note_written(self, document: Traced) -> None:
        if document.value.get("kind") == "Template":
            self._written.setdefault(str(document.at(["metadata", "name"]).value), []).append(document)

    def find(self, where: Traced, namespace: str) -> Template:
        source = self._sources.template(where)
        if source.kind == "cluster":
            return self.on_cluster(source, namespace)
        documents = self._sources.read(source)
        if len(documents) > 1:
            message = "`oc process` takes one Template, and this names several files"
            raise ApplierError(error("bad-source", message, where.location, "give each Template an item"))
        (name, text), origin = documents[0], self._sources.project.origin(documents[0].name)
        return load_template(text, name, origin) if origin else self._load(text, name)

    def on_cluster(self, source: Source, current_namespace: str) -> Template:
        namespace = source.namespace or current_namespace
        resource = self._backend.resource(API_VERSION, "Template")
        try:
            held = self._backend.get(resource, source.name, namespace) if resource else None
        except Refusal as refusal:
            if refusal.status != 404:
                raise ApplierError(
                    error("bad-source", f"cannot read the Template: {refusal.message}", source.asked_at)
                ) from None
            held = None
        if held is None:
            raise ApplierError(self._absent(source, namespace))
        key = namespace, source.name, held["metadata"].get("resourceVersion", "")
        if key not in self._stored:
            candidates = reversed(self._written.get(source.name, ()))
            fields = ("objects", "parameters", "labels")
            same = (one for one in candidates if all(one.value.get(field) == held.get(field) for field in fields))
            self._stored[key] = as_template(next(same, None) or Traced(held, source.asked_at))
        return self._stored[key]

    def platform_faults(self, template: Template, namespace_given: bool) -> Iterator[Finding]:
        """What the client of OpenShift 3 let pass."""
        severity = self._toolchain.platform.legacy_severity
        if template.stored or severity is None:
            return
        version = template.document.child("apiVersion")
        if version.value == "v1":
            message = "this Template says `apiVersion: v1`, which OpenShift 4's `oc process` no longer accepts"
            help = f"write `apiVersion: {API_VERSION}`"
            reason = ItemFault.LEGACY_TEMPLATE
            yield Finding("legacy-api", severity, message, version.location, help, reason=reason, wanted=API_VERSION)
        own = template.document.at(["metadata"]).get("namespace")
        if namespace_given and own and own.value:
            message = "OpenShift 4's `oc process -n` refuses a Template file that names a namespace, even the same one"
            yield Finding("bad-template", severity, message, own.location, "remove the Template's own `namespace`")

    def parameters(self, from_vars: Traced, template: Template | None, hidden: bool = False) -> dict[str, Traced]:
        if is_unknown(from_vars.value):
            raise ApplierError(reasons(from_vars)[0])
        members = dict(from_vars.items()) if isinstance(from_vars.value, dict) else {}
        texts = {str(name): self._as_text(str(name), member) for name, member in members.items()}
        self._secrets.note_parameters(template.document if template else None, texts, hidden)
        return shell_parameters(texts, self._toolchain.role.quotes_parameters)

    def parameter_files(
        self, params: Traced, template: Template | None, hidden: bool = False
    ) -> list[dict[str, Traced]]:
        """One whole run of the Template for each."""
        if not isinstance(params.value, str | int | float) or not str(params.value).strip():
            return [{}]
        document = template.document if template else None
        files = []
        for name, text in self._sources.parameter_files(params):
            try:
                files.append(self._parameter_file(text, name))
            except ApplierError:
                # It cannot be told which of its lines are secret.
                if hidden or not document or self._secrets.secret_parameters(document):
                    self._secrets.files.add(name)
                raise
            self._secrets.note_parameters(document, files[-1], hidden)
        return files or [{}]

    def process(
        self,
        template: Template,
        from_file: dict[str, Traced],
        given: dict[str, Traced],
        where: Traced,
        ignore_unknown: bool,
        seed: str,
    ) -> tuple[list[Traced], list[Finding]]:
        processed = process(
            template,
            file_parameters=from_file,
            parameters=given,
            ignore_unknown=ignore_unknown,
            seed=seed,
            asked_at=where.location,
        )
        return flatten(processed.objects), processed.findings

    def _as_text(self, name: str, member: Traced) -> Traced:
        if isinstance(member.value, str):
            return member
        text = python_text(member.value, self._toolchain)
        finding = None
        if isinstance(member.value, dict | list) and python_spelling(member.value, text):
            message = f"`{name}` is passed in Python's spelling, which is not JSON"
            finding = python_structure(message, member)
            if member.template is None:
                help = 'move it to a variable, and pass `"{{ variable | to_json }}"`'
                finding = error("value-changed", message, member.location, help)
        printed = member.becomes(text, "the role prints it as Python does", finding=finding)
        printed.key_location = member.key_location
        return printed

    def _absent(self, source: Source, namespace: str) -> Finding:
        if self._backend.authoritative and not has_unknown(namespace):
            return error("bad-source", f"namespace `{namespace}` has no Template `{source.name}`", source.asked_at)
        help = seed_advice(f"template {source.name} -n {namespace}")
        message = f"the Template `{source.name}` must be on the cluster, and nothing seeded or created it"
        return unverified(message, source.asked_at, help)
