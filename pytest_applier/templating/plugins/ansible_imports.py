"""Small modules that answer for the parts of Ansible which filter and test plugins usually import."""

from __future__ import annotations

import collections.abc
import functools
import json
import urllib.parse
from types import ModuleType
from typing import Any

import yaml
from jinja2 import StrictUndefined

from pytest_applier.templating.plugins.merging import merged
from pytest_applier.values.booleans import as_switch


class AnsibleError(Exception):
    def __init__(self, message: str = "", *details: Any, **named_details: Any) -> None:
        super().__init__(message)
        self.message = message


class AnsibleFilterError(AnsibleError):
    pass


class AnsibleTypeError(AnsibleFilterError, TypeError):
    pass


class _Display:
    verbosity = 0

    def __getattr__(self, name: str) -> Any:
        return lambda *arguments, **options: None


class _Dumper(yaml.SafeDumper):
    pass


def _handler(errors: str | None) -> str:
    return "surrogateescape" if errors is None or errors.startswith("surrogate_") else errors


def _to_text(obj: Any, encoding: str = "utf-8", errors: str | None = None, nonstring: str = "simplerepr") -> Any:
    if isinstance(obj, bytes):
        return obj.decode(encoding, _handler(errors))
    if isinstance(obj, str) or nonstring == "passthru":
        return obj
    if nonstring == "strict":
        raise TypeError("not text")
    return "" if nonstring == "empty" else str(obj)


def _to_bytes(obj: Any, encoding: str = "utf-8", errors: str | None = None, nonstring: str = "simplerepr") -> Any:
    text = obj if isinstance(obj, bytes) else _to_text(obj, nonstring=nonstring)
    return text.encode(encoding, _handler(errors)) if isinstance(text, str) else text


def _boolean(value: Any, strict: bool = True) -> bool:
    truth = as_switch(value)
    if strict and truth is None:
        raise TypeError("not a boolean")
    return bool(truth)


def _is_string(value: Any) -> bool:
    return isinstance(value, str | bytes)


def _is_collection(kind: type) -> Any:
    return lambda seq, include_strings=False: isinstance(seq, kind) and (include_strings or not _is_string(seq))


def _merge_hash(x: Any, y: Any, recursive: bool = True, list_merge: str = "replace") -> Any:
    return merged(x, y, recursive, list_merge)


def _combine(*terms: Any, recursive: bool = False, list_merge: str = "replace") -> Any:
    mappings = [one for term in terms for one in (term if isinstance(term, list) else [term])]
    return functools.reduce(lambda old, new: merged(old, new, recursive, list_merge), mappings, {})


_CONVERTERS = {"to_text": _to_text, "to_native": _to_text, "to_bytes": _to_bytes}
_ABSTRACT_TYPES = {name: getattr(collections.abc, name) for name in collections.abc.__all__}
_OTHER_ERRORS = ("AnsibleOptionsError", "AnsibleParserError", "AnsibleUndefinedVariable", "AnsibleTemplateError")
_CONTENTS: dict[str, dict[str, Any]] = {
    "errors": {
        "AnsibleError": AnsibleError,
        **dict.fromkeys(("AnsibleFilterError", "AnsibleTemplatePluginError"), AnsibleFilterError),
        **dict.fromkeys(("AnsibleFilterTypeError", "AnsibleTypeError"), AnsibleTypeError),
        **{name: type(name, (AnsibleError,), {}) for name in _OTHER_ERRORS},
    },
    "module_utils._text": _CONVERTERS,
    "module_utils.common.text.converters": _CONVERTERS,
    "module_utils.common._collections_compat": _ABSTRACT_TYPES,
    "module_utils.common.collections": {
        "is_string": _is_string,
        "is_sequence": _is_collection(collections.abc.Sequence),
        "is_iterable": _is_collection(collections.abc.Iterable),
    },
    "module_utils.parsing.convert_bool": {"boolean": _boolean},
    "module_utils.six": {
        "PY2": False,
        "PY3": True,
        "string_types": (str,),
        "integer_types": (int,),
        "text_type": str,
        "binary_type": bytes,
        "iteritems": lambda mapping: iter(mapping.items()),
        "itervalues": lambda mapping: iter(mapping.values()),
    },
    "module_utils.six.moves.urllib.parse": {name: getattr(urllib.parse, name) for name in urllib.parse.__all__},
    "parsing.ajson": {"AnsibleJSONEncoder": json.JSONEncoder},
    "parsing.yaml.dumper": {"AnsibleDumper": _Dumper},
    "parsing.yaml.objects": {"AnsibleUnicode": str, "AnsibleMapping": dict, "AnsibleSequence": list},
    "plugins.filter.core": {"combine": _combine},
    "template": {"AnsibleUndefined": StrictUndefined},
    "utils.display": {"Display": _Display},
    "utils.unsafe_proxy": {"AnsibleUnsafeText": str, "wrap_var": lambda value: value},
    "utils.vars": {"merge_hash": _merge_hash},
}


def ansible_modules() -> dict[str, ModuleType]:
    """By full name, each also an attribute of its package."""
    modules = {"ansible": ModuleType("ansible")}
    for path, contents in _CONTENTS.items():
        module = modules["ansible"]
        for part in path.split("."):
            name = f"{module.__name__}.{part}"
            module = module.__dict__.setdefault(part, modules.setdefault(name, ModuleType(name)))
        module.__dict__.update(contents)
    return modules
