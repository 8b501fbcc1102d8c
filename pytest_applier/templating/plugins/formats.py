"""Filters that write or read JSON, YAML, base64, digests and dates."""

from __future__ import annotations

import base64
import datetime
import json
from collections.abc import Callable, ItemsView, KeysView, ValuesView
from typing import TYPE_CHECKING, Any

import yaml

from pytest_applier.templating.budget import require_count, require_size
from pytest_applier.templating.costs import reading_steps
from pytest_applier.templating.origins import origin_of
from pytest_applier.templating.plugins.registry import Plugins
from pytest_applier.templating.plugins.texts import text
from pytest_applier.templating.values import OMITTED, Misuse, NotModelled, Undefined, fresh_copy
from pytest_applier.values.findings import ApplierError, Location
from pytest_applier.values.respelt_keys import pythons_key
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown
from pytest_applier.yaml_reader import Dialect, Origin, read_documents

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

FILTERS = Plugins()
_JSON_OPTIONS = {"indent", "sort_keys", "separators", "ensure_ascii", "allow_nan", "skipkeys"}
_ANSIBLE_JSON_OPTIONS = {"vault_to_text", "preprocess_unsafe"}


def _require_room(run: Operations, value: Any, *padding: Any) -> None:
    survey = run.survey(value)
    width = sum(pad if isinstance(pad, int) else run.survey(pad).size for pad in padding)
    require_size(survey.size / 16 * survey.depth * max(width - 16, 0))


def _refuse_omit(run: Operations, value: Any) -> None:
    if run.ansible.data_tagging and run.survey(value).holds & OMITTED:
        raise Misuse(f"cannot write `omit` on Ansible {run.ansible.release}")


def _bytes(run: Operations, value: Any, encoding: str = "utf-8") -> bytes:
    return value if isinstance(value, bytes) else text(run, value).encode(encoding, "surrogateescape")


def _as_json(run: Operations, value: Any) -> Any:
    if run.ansible.data_tagging and isinstance(value, range | KeysView | ValuesView | ItemsView):
        return list(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    raise TypeError


@FILTERS.add("to_json", sight="text", takes_run=True)
def to_json(run: Operations, value: Any, **options: Any) -> str:
    _refuse_omit(run, value)
    if options.keys() - _JSON_OPTIONS - _ANSIBLE_JSON_OPTIONS:
        raise NotModelled("this option of `to_json`")
    _require_room(run, value, options.get("indent"), options.get("separators"))
    known = {key: option for key, option in options.items() if key in _JSON_OPTIONS}
    if run.python2 and known.get("indent") is not None:
        known.setdefault("separators", (", ", ": "))
    return json.dumps(value, default=lambda other: _as_json(run, other), **known)


@FILTERS.add("to_nice_json", sight="text", takes_run=True)
def to_nice_json(run: Operations, value: Any, indent: Any = 4, sort_keys: bool = True, **options: Any) -> str:
    if run.ansible.core_plugins:
        options.pop("separators", None)
    return str(to_json(run, value, indent=indent, sort_keys=sort_keys, separators=(",", ": "), **options))


@FILTERS.add("to_yaml", sight="text", takes_run=True)
def to_yaml(run: Operations, value: Any, *ignored: Any, default_flow_style: bool | None = None, **options: Any) -> str:
    _refuse_omit(run, value)
    if options.keys() & {"stream", "Dumper", "encoding"}:
        raise NotModelled("this option of `to_yaml`")
    # libyaml and PyYAML's own writer differ: only the second ends a lone scalar with `...`.
    dumper = yaml.CSafeDumper if run.ansible.core_plugins else yaml.SafeDumper
    if "allow_unicode" in options:
        raise Misuse("does not take `allow_unicode`, which is always on")
    options["allow_unicode"] = True
    return str(yaml.dump(fresh_copy(value), Dumper=dumper, default_flow_style=default_flow_style, **options))


@FILTERS.add("to_nice_yaml", sight="text", takes_run=True)
def to_nice_yaml(run: Operations, value: Any, indent: int = 4, *ignored: Any, **options: Any) -> str:
    return str(to_yaml(run, value, indent=indent, **{"default_flow_style": False, **options}))


def _scalar(written: str, tag: str | None, unquoted: bool, place: Location | None) -> Traced:
    if tag or unquoted:
        tag = tag or _RESOLVER.resolve(yaml.ScalarNode, written, (True, False))  # type: ignore[no-untyped-call]
    if tag in (None, _RESOLVER.DEFAULT_SCALAR_TAG):
        return Traced(written, place)
    value = yaml.constructor.SafeConstructor().construct_document(yaml.ScalarNode(str(tag), written))
    return Traced(value, place, spelling=written if isinstance(value, int | float) else None)


_RESOLVER = yaml.resolver.Resolver()
_DIALECT = Dialect(_scalar, pythons_key, lambda node, _: node, "bad-template")


def _documents(value: str) -> list[Any]:
    try:
        return [document.value for document in read_documents(value, "", _DIALECT)]
    except ApplierError as failure:
        raise Misuse(f"cannot read line {failure.finding.line} of its text: {failure.finding.message}") from None


def _from_file(run: Operations, text: Traced, origin: Origin, name: str) -> Traced | None:
    """Each value points at the line of the file that wrote it. None where `_document` has more to say."""
    try:
        documents = read_documents(text.value, origin(0, 0)[0].file, _DIALECT, origin)
    except ApplierError:
        if has_unknown(text.value):
            return None
        raise
    if name == "from_yaml_all":
        return Traced.sequence(documents, run.place)
    return documents[0] if len(documents) == 1 else None


def _document(value: str) -> Any:
    documents = _documents(value)
    if len(documents) > 1:
        raise Misuse("gets several documents; `from_yaml_all` reads those")
    return documents[0] if documents else None


def _json(value: Any) -> Any:
    try:
        return json.loads(value)
    except json.JSONDecodeError as failure:
        raise Misuse(f"gets text that is not JSON: {failure.msg.lower()}, at character {failure.pos + 1}") from None


def _reader(name: str, read: Callable[[Any], Any], only_text: bool) -> None:
    """Text with unknown values in it is read all the same, so that the rest can be checked."""

    def parse(run: Operations, value: Traced) -> Traced:
        if only_text:
            run.require_defined(value)
        if value.value is None and name == "from_yaml_all" and run.ansible.data_tagging:
            return value.becomes([], name)
        if isinstance(value.value, Undefined) or not (only_text or isinstance(value.value, str)):
            return value
        if isinstance(value.value, str):
            require_count(value.value.count(",") + value.value.count("["))
            run.budget.step(reading_steps(value.value, is_json=name == "from_json"))
            origin = None if name == "from_json" else origin_of(value)
            if origin and (placed := _from_file(run, value, origin, name)):
                return placed
        try:
            result = read(value.value)
        except Misuse:
            if has_unknown(value.value):
                return run.unknown_from(value)
            raise
        return run.made(result, [value], name)

    FILTERS.add(name, sight="traced")(parse)


_reader("from_json", _json, only_text=True)
_reader("from_yaml", _document, only_text=False)
_reader("from_yaml_all", _documents, only_text=False)


@FILTERS.add("b64encode", takes_run=True)
def b64encode(run: Operations, value: Any, encoding: str = "utf-8", *, urlsafe: bool = False) -> str:
    return base64.b64encode(_bytes(run, value, encoding), b"-_" if urlsafe else None).decode()


@FILTERS.add("b64decode", takes_run=True)
def b64decode(run: Operations, value: Any, encoding: str = "utf-8", *, urlsafe: bool = False) -> str:
    try:
        return base64.b64decode(_bytes(run, value), b"-_" if urlsafe else None).decode(encoding, "surrogateescape")
    except ValueError:
        raise Misuse("gets text that is not base64") from None


@FILTERS.add("hash", takes_run=True)
def digest(run: Operations, value: Any, hashtype: str = "sha1") -> str | None:
    import hashlib

    if hashtype.lower() not in hashlib.algorithms_available and not run.ansible.core_plugins:
        return None
    return hashlib.new(hashtype, _bytes(run, value)).hexdigest()


FILTERS.add("sha1", "checksum", takes_run=True)(lambda run, value: digest(run, value))
FILTERS.add("md5", takes_run=True)(lambda run, value: digest(run, value, "md5"))


@FILTERS.add("to_uuid", takes_run=True)
def to_uuid(run: Operations, value: Any, namespace: str = "361E6D51-FAEC-444A-9079-341386DA8E2E") -> str:
    import uuid

    return str(uuid.uuid5(uuid.UUID(namespace), text(run, value)))


@FILTERS.add("to_datetime")
def to_datetime(value: str, format: str = "%Y-%m-%d %H:%M:%S") -> datetime.datetime:
    return datetime.datetime.strptime(value, format)
