"""One command line of the client: its flags, the namespace that it works in, and the objects that it names."""

from __future__ import annotations

from typing import Any

from pytest_applier.cluster.backend import Refusal, Resource
from pytest_applier.cluster.callers import COMMAND_LINE
from pytest_applier.cluster.names import find_resource
from pytest_applier.cluster.writer import Command
from pytest_applier.playbook.modules.commands.flags import Flags
from pytest_applier.playbook.modules.commands.invocation import Invocation
from pytest_applier.playbook.values import traced
from pytest_applier.values.findings import ApplierError, Reason, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, reasons

_SHORT = {
    "n": "namespace",
    "f": "filename",
    "k": "kustomize",
    "o": "output",
    "l": "selector",
    "p": "patch",
    "s": "server",
    "c": "containers",
    "e": "env",
    "r": "replicas",
    "z": "serviceaccount",
    "R": "recursive",
    "A": "all-namespaces",
}
# Whatever these say, the command is taken to reach the one cluster that is being checked.
_CONNECTION = (
    "as as-group as-uid cache-dir certificate-authority client-certificate client-key cluster config context "
    "kubeconfig loglevel namespace request-timeout server tls-server-name token user v"
)
_VALUED = (
    "cert clusterrole current-replicas description display-name docker-email docker-password docker-server "
    "docker-username field-manager field-selector filename from-env-file from-file from-literal grace-period group "
    "key kustomize labels output param param-file patch patch-file replicas resource-version role selector "
    "serviceaccount subresource template timeout type containers env image port role-namespace rolebinding-name"
)


class Line:
    def __init__(self, invocation: Invocation) -> None:
        self.invocation = invocation
        self.call = invocation.call
        self.cluster = invocation.call.world.cluster
        self.flags = Flags(invocation, _SHORT, f"{_CONNECTION} {_VALUED}".split())
        self.verb = self.flags.operands[0].value if self.flags.operands else ""
        self.operands = self.flags.operands[1:]
        self.unknown_output = invocation.unknown_output(f"{invocation.program} {self.verb}")

    def allow(self, names: str) -> None:
        self.flags.allow(f"{names} {_CONNECTION} insecure-skip-tls-verify match-server-version".split())

    @property
    def namespace(self) -> Traced:
        current = self.call.world.tools.namespace or Traced(self.cluster.default_namespace, self.call.location)
        return self.flags.last("namespace") or current

    @property
    def dry_run(self) -> str:
        """`client`, `server` or nothing."""
        given = self.flags.text("dry-run", "none")
        if given not in ("none", "false", "true", "client", "server"):
            raise self.invocation.refusal("`--dry-run` takes `none`, `client` or `server`")
        return {"none": "", "false": "", "true": "client"}.get(given, given)

    def command(self, verb: str, document: Traced, **fields: Any) -> Command:
        # Only `-n` must agree with an object's own namespace.
        has_own = isinstance(document.value.get("metadata"), dict) and document.value["metadata"].get("namespace")
        validation = self.flags.text("validate", "strict" if self.invocation.program == "kubectl" else "ignore")
        return Command(
            verb,
            self.flags.last("namespace") if has_own else self.namespace,
            dry_run=bool(self.dry_run),
            refuses_unknown_fields=verb != "patch" and validation in ("strict", "true"),
            caller=COMMAND_LINE,
            field_manager=self.flags.text("field-manager"),
            doubt=self.call.doubt,
        )._replace(**fields)

    def new_object(self, api_version: str, kind: str, name: Traced, **fields: Any) -> Traced:
        metadata = {"name": name, **fields.pop("metadata", {})}
        manifest = {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}
        return traced(manifest, name.location or self.call.location)

    def resource(self, kind: Traced) -> Resource:
        if found := find_resource(self.cluster.backend().resources(), kind.value):
            return found
        if has_unknown(kind.value):
            raise ApplierError(reasons(kind)[0])
        if self.cluster.knowledge.complete:
            finding = error("rejected", f"the cluster has no resource type `{kind.value}`", self.call.location)
            raise ApplierError(finding._replace(reason=Reason.CLUSTER_STATE))
        help = "seed its CustomResourceDefinition, with `--applier-seed`"
        raise ApplierError(unverified(f"the resource type `{kind.value}` is not known", self.call.location, help))

    @property
    def selects(self) -> bool:
        return bool(self.flags.is_on("all") or self.flags.last("selector") or self.flags.last("field-selector"))

    def named_objects(self, operands: list[Traced]) -> list[Traced]:
        """For `TYPE NAME…`, `TYPE/NAME…`, or `TYPE` with a selector. Each has only its kind and its name."""
        refusal = self.invocation.refusal
        if not operands:
            raise refusal("it names no object")
        if any("/" in operand.value for operand in operands):
            if any(operand.value.count("/") != 1 for operand in operands):
                raise refusal("with `TYPE/NAME`, every object must be written that way")
            pairs = [[operand.becomes(part) for part in operand.value.split("/")] for operand in operands]
        else:
            kinds = [operands[0].becomes(kind) for kind in operands[0].value.split(",")]
            if self.selects and not operands[1:]:
                return [found for kind in kinds for found in self._selected(kind)]
            pairs = [[kind, name] for kind in kinds for name in operands[1:]]
        if self.selects or not pairs or not all(name.value for _, name in pairs):
            raise refusal("it needs either the objects' names, or `-l` or `--all`")
        resources = [self.resource(kind) for kind, _ in pairs]
        return [
            self.new_object(one.api_version, one.kind, name) for one, (_, name) in zip(resources, pairs, strict=True)
        ]

    def _selected(self, kind: Traced) -> list[Traced]:
        if kind.value == "all":
            raise self.invocation.not_modelled("the group of types `all`")
        resource = self.resource(kind)
        selectors = [self.flags.last(name) or kind.becomes("") for name in ("selector", "field-selector")]
        for given in (*selectors, self.namespace):
            if has_unknown(given.value):
                raise ApplierError(reasons(given)[0])
        namespace = None if self.flags.is_on("all-namespaces") else self.namespace.value
        try:
            found = self.cluster.backend().select(resource, namespace, *(selector.value for selector in selectors))
        except Refusal as refusal:
            raise self.invocation.refusal(refusal.message) from None
        return [
            self.new_object(
                resource.api_version,
                resource.kind,
                kind.becomes(each["metadata"]["name"]),
                metadata={"namespace": each["metadata"]["namespace"]} if resource.namespaced and not namespace else {},
            )
            for each in found
        ]
