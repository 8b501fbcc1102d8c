"""The one interface to an API server, fake or real."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, Protocol

from pytest_applier.records import NamedTuple
from pytest_applier.values.traced import Path

if TYPE_CHECKING:
    from pytest_applier.cluster.custom.extensions import Extensions

Manifest = dict[str, Any]
PatchType = Literal["json", "merge", "strategic", "apply"]
# Where client-side apply keeps its copy of an object.
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
# The fields of `metadata` that a server keeps for itself.
SERVER_FIELDS = ("uid", "resourceVersion", "creationTimestamp", "generation", "managedFields")


class Resource(NamedTuple):
    """One kind at one version, as discovery lists it."""

    group: str
    version: str
    kind: str
    plural: str
    namespaced: bool
    short_names: tuple[str, ...] = ()
    subresources: tuple[str, ...] = ()
    # Served through a CustomResourceDefinition, so there is no strategic merge.
    custom: bool = False
    # False where any content is accepted because nothing describes the kind.
    has_schema: bool = True
    # The cluster holds no definition of it. Its schema is the project's, a catalogue's or one that we bundle.
    assumed: bool = False

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version


def group_of(api_version: object) -> str:
    return str(api_version).rpartition("/")[0]


def in_group(name: str, group: str) -> str:
    """Such as `deployments.apps`, or `pods` for the core group."""
    return f"{name}.{group}" if group else name


class Cause(NamedTuple):
    """One field at fault. `path` leads into the object as it was sent, as far as it can be told."""

    path: Path
    field: str  # in the server's spelling: spec.ports[0].name
    reason: str  # FieldValueInvalid, FieldValueRequired, ...
    message: str
    # For a wrong type, what is needed: "an integer", "text", "a boolean", "a number", "a list", "a mapping".
    expected: str = ""


class Refusal(Exception):
    """The server's failure `Status`."""

    def __init__(
        self, status: int, reason: str, message: str, causes: tuple[Cause, ...] = (), details: Manifest | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason
        self.message = message
        # Every wrong type is listed, even where the server's message stops at the first.
        self.causes = causes
        self.details = details or {}  # name, group and kind, as in Status.details


class Written(NamedTuple):
    object: Manifest
    unknown_fields: tuple[Path, ...] = ()
    created: bool = False
    # The texts of the server's `Warning` headers, other than those about unknown fields.
    warnings: tuple[str, ...] = ()


class WriteOptions(NamedTuple):
    dry_run: bool = False
    field_validation: Literal["Ignore", "Warn", "Strict"] = "Warn"
    subresource: str = ""
    field_manager: str = "pytest-applier"
    # For server-side apply: take over the fields that another manager set.
    force: bool = True
    # The caller never changes the object that it is answered with, so that need not be a copy.
    reads_only: bool = False


DEFAULT_WRITE = WriteOptions()


class Backend(Protocol):
    """Methods raise `Refusal` and never change their arguments. `namespace` is ignored for cluster-scoped kinds."""

    # True only for a user's own cluster, where an object that is absent is known to be absent.
    authoritative: bool

    @property
    def extensions(self) -> Extensions: ...

    def extend(self, extensions: Extensions) -> None:
        """Says what is served beyond Kubernetes' own kinds. It holds until the cluster is cleaned."""

    def resources(self) -> list[Resource]:
        """Everything served, preferred versions first."""

    def resource(self, api_version: str, kind: str) -> Resource | None: ...

    def adopt_kind(self, api_version: str, kind: str, namespaced: bool) -> Resource:
        """Serves a kind that nothing describes, without a schema, so that its objects can be stored."""

    def get(self, resource: Resource, name: str, namespace: str) -> Manifest: ...

    def select(self, resource: Resource, namespace: str | None, labels: str = "", fields: str = "") -> list[Manifest]:
        """Lists by label and field selectors; in every namespace for None."""

    def create(
        self, resource: Resource, body: Manifest, namespace: str, options: WriteOptions = DEFAULT_WRITE
    ) -> Written: ...

    def replace(
        self, resource: Resource, name: str, body: Manifest, namespace: str, options: WriteOptions = DEFAULT_WRITE
    ) -> Written: ...

    def patch(
        self,
        resource: Resource,
        name: str,
        patch: Any,
        patch_type: PatchType,
        namespace: str,
        options: WriteOptions = DEFAULT_WRITE,
    ) -> Written: ...

    def delete(self, resource: Resource, name: str, namespace: str, dry_run: bool = False) -> Manifest: ...

    def seed(self, body: Manifest, namespace: str = "default") -> None:
        """Stores an object as it is, `status` included, adopting its kind and making its namespace if need be."""
