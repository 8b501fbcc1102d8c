"""Loading an OpenShift Template: everything that does not depend on the parameters given is done once, here."""

from __future__ import annotations

from pytest_applier.records import NamedTuple
from pytest_applier.render import go_yaml
from pytest_applier.render.editing import with_members, without_member
from pytest_applier.render.ignored_keys import ignored_in_parameter, ignored_in_template, why_empty
from pytest_applier.render.manifests import list_items, nested_list, require_kind, require_text, wrong_type
from pytest_applier.render.references import REFERENCE, TYPED_REFERENCE, Form, References
from pytest_applier.render.removed_namespace import RemovedNamespace
from pytest_applier.render.substitution import Filled
from pytest_applier.values.findings import ApplierError, Finding, Location, error, warning
from pytest_applier.values.near_misses import NearMisses
from pytest_applier.values.quoting import Quoting
from pytest_applier.values.repeats import Repeat
from pytest_applier.values.traced import Traced, rebuilt
from pytest_applier.values.unknown import is_unknown, why_unknown
from pytest_applier.yaml_reader import Origin

API_VERSION = "template.openshift.io/v1"
_PARAMETER_TEXTS = ("name", "displayName", "description", "value", "generate", "from")
_METADATA_TEXTS = ("name", "generateName", "namespace", "selfLink", "uid", "resourceVersion", "creationTimestamp")


class Parameter(NamedTuple):
    name: str
    declaration: Traced
    default: Traced
    required: bool

    @property
    def location(self) -> Location | None:
        return (self.declaration.get("name") or self.declaration).location


class Template:
    def __init__(self, document: Traced, stored: bool) -> None:
        self.document = document
        # Whether it comes from the cluster, as opposed to a file.
        self.stored = stored
        self.parameters = [_parameter(node) for node in _members(document, "parameters") if node.value is not None]
        # The declarations of each name: one, unless by mistake.
        self.names: dict[str, list[Parameter]] = {}
        for parameter in self.parameters:
            self.names.setdefault(parameter.name, []).append(parameter)
        self.near_misses = NearMisses(self.names)
        self.findings: list[Finding] = [*ignored_in_template(document), *filter(None, [document.finding])]
        self.findings += (one for each in self.parameters for one in ignored_in_parameter(each.declaration))
        objects = [self._decoded(node) for node in _members(document, "objects")]
        self.references = References(self.names)
        self.objects = [(node, self.references.plan(node)) for node in objects]
        self.last_filled: dict[Traced, Filled] = {}
        self.labels = _text_mapping(document, "labels", "the Template's label")
        self.label_plan = self.references.plan(self.labels) if self.labels else None
        self.findings += [*self.references.findings, *_merged_parameters(self.parameters)]

    def _decoded(self, node: Traced) -> Traced:
        """The object as it stands before substitution: a namespace that is not a `${PARAMETER}` is gone."""
        require_kind(node)
        if "items" in node.value:
            self.findings.append(nested_list(node, "a Template's `objects`"))
            return with_members(node, {"items": rebuilt(node.child("items"), list_items(node))})
        metadata = node.get("metadata")
        namespace = (metadata or node).get("namespace")
        if namespace is None or (isinstance(namespace.value, str) and REFERENCE.search(namespace.value)):
            return node
        blank = {"namespace": namespace.becomes("", "`oc process` blanks a fixed namespace")}
        if metadata is None:
            return with_members(node, blank)
        if not namespace.value or not isinstance(namespace.value, str):
            return with_members(node, {"metadata": with_members(metadata, blank)})
        if (typed := TYPED_REFERENCE.fullmatch(namespace.value)) and typed[1] in self.names:
            message = f"`oc process` removes a namespace written as `{typed[0]}`, so the item's namespace is used"
            finding = warning("layer-collision", message, namespace.location, f"write `${{{typed[1]}}}`")
            self.findings.append(finding._replace(reason=Form.TEXT, wanted=typed[1]))
        remaining = without_member(metadata, "namespace")
        if not typed:
            remaining.sources += (RemovedNamespace(namespace.value, namespace.location),)
        return with_members(node, {"metadata": remaining})


def load_template(text: str, file: str, origin: Origin | None = None) -> Template:
    documents = go_yaml.read(text, file, origin)
    if not documents:
        raise ApplierError(error("bad-template", "this file is empty, and holds no Template", Location(file, 1)))
    _require_template(documents[0])
    if len(documents) > 1:
        message = "`oc process` takes one document, and this is a second"
        finding = error("bad-template", message, documents[1].location, "give each document a file and an item")
        note = "it prints a notice about that ahead of its output, which the client then cannot read"
        raise ApplierError(finding._replace(notes=(note,)))
    return Template(documents[0], stored=False)


def as_template(document: Traced) -> Template:
    """A Template that the cluster holds."""
    _require_template(document)
    return Template(document, stored=True)


def _require_template(document: Traced) -> None:
    require_kind(document)
    kind = document.child("kind")
    if kind.value != "Template":
        if is_unknown(kind.value):
            raise ApplierError(why_unknown(kind))
        help = "write `kind: Template`" if "objects" in document.value else "apply it with `file`, not `template`"
        raise ApplierError(error("bad-template", f"this is a `{kind.value}`, not a Template", kind.location, help))
    require_text(document, "apiVersion")
    version = document.child("apiVersion")
    if version.value not in (API_VERSION, "v1") and not is_unknown(version.value):
        message = f"there is no Template in `{version.value}`"
        raise ApplierError(error("bad-template", message, version.location, f"write `apiVersion: {API_VERSION}`"))
    _require_texts(document, ("message",), "the Template's")
    if (metadata := document.get("metadata")) and metadata.value is not None:
        if not isinstance(metadata.value, dict):
            raise wrong_type(metadata, "`metadata`", "a mapping")
        _require_texts(metadata, _METADATA_TEXTS, "the Template's")
        _text_mapping(metadata, "labels", "the label")
        _text_mapping(metadata, "annotations", "the annotation")


def _members(document: Traced, key: str) -> list[Traced]:
    node = document.get(key)
    if node and not isinstance(node.value, list | None):
        raise wrong_type(node, f"`{key}`", "a list", "start each member with `- `")
    return node.members() if node else []


def _require_texts(mapping: Traced, keys: tuple[str, ...], whose: str) -> None:
    for key in keys:
        if not isinstance(mapping.value.get(key), str | None):
            raise _not_text(mapping.child(key), f"{whose} `{key}`")


def _not_text(node: Traced, subject: str) -> ApplierError:
    if isinstance(node.value, dict | list):
        return wrong_type(node, subject, "text", "write it as JSON, between single quotes")
    return ApplierError(
        wrong_type(node, subject, "text", "put it between quotes").finding._replace(reason=Quoting.YAML)
    )


def _text_mapping(owner: Traced, key: str, member: str) -> Traced | None:
    mapping = owner.get(key)
    if mapping is None or mapping.value is None:
        return None
    if not isinstance(mapping.value, dict):
        raise wrong_type(mapping, f"`{key}`", "a mapping")
    _require_texts(mapping, tuple(mapping.value), member)
    return mapping


def _parameter(node: Traced) -> Parameter:
    if not isinstance(node.value, dict):
        raise wrong_type(node, "a parameter", "a mapping", "write `- name: NAME`")
    _require_texts(node, _PARAMETER_TEXTS, "a parameter's")
    required = node.value.get("required")
    if not isinstance(required, bool | None) and not is_unknown(required):
        raise wrong_type(node.child("required"), "`required`", "a boolean", "write `true` or `false`, without quotes")
    name = node.value.get("name") or ""
    if node.value.get("value"):
        return Parameter(name, node, node.child("value"), required is True)
    place = (node.get("value") or node.get("name") or node).location
    empty = Traced("", place, note=f"`{name}` is given no value", finding=why_empty(name, node))
    return Parameter(name, node, empty, required is True)


def _merged_parameters(parameters: list[Parameter]) -> list[Finding]:
    """A parameter that is lost reaches no object, so nothing else would tell."""
    sources = (source for parameter in parameters for source in parameter.declaration.at(["name"]).sources)
    return [source.finding for source in sources if isinstance(source, Repeat) and source.finding]
