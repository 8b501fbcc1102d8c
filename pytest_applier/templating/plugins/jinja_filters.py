"""Jinja's own filters, run in its sandbox, with the arguments that multiply their input checked first."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from jinja2 import StrictUndefined, Undefined, UndefinedError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from pytest_applier.templating.budget import require_bits, require_count, require_size
from pytest_applier.templating.plugins.registry import Plugins, Sight
from pytest_applier.templating.plugins.texts import text
from pytest_applier.values.findings import ApplierError, error

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

FILTERS = Plugins()


class _Environment(ImmutableSandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        return isinstance(value, str | int | float) and super().is_safe_attribute(obj, attr, value)


_ENVIRONMENT = _Environment(undefined=StrictUndefined)
_SIGHTS: dict[Sight, str] = {
    "all": "abs capitalize center dictsort e escape filesizeformat forceescape groupby max min pprint round"
    " sort striptags sum title truncate urlencode wordcount wordwrap xmlattr",
    "shape": "batch items reverse slice",
    "text": "indent join safe tojson",
}
# A scalar that is not text has no `indent` or `truncate` in Jinja, but these accept anything.
_WRITE_TEXT = frozenset({"capitalize", "center", "title", "safe"})


def _require_room(name: str, value: Any, arguments: list[Any]) -> None:
    number = max((abs(given) for given in arguments if isinstance(given, int | float)), default=0)
    longest = max((len(given) for given in arguments if isinstance(given, str)), default=0)
    if name == "center":
        require_size(number)
    elif name in ("batch", "slice"):
        require_count(number)
    elif name == "round":
        require_bits(number * 4)
    elif name == "indent":
        require_size(max(number, longest) * (len(str(value).splitlines()) + 1))
    elif name in ("join", "wordwrap"):
        require_size(longest * sum(1 for _ in value))
    elif name == "sum" and any(isinstance(given, list | tuple) for given in arguments):
        require_size(sum(1 for _ in value) * len(str(value)) / 100)  # each member copies all before it
    elif name == "tojson":
        require_size(max(number - 8, longest, 0) * len(str(value)) * 100)


def _plain(value: Any) -> Any:
    """Without Jinja's own classes."""
    if isinstance(value, Undefined):
        str(value)
    return str(value) if isinstance(value, str) else value


def _wrapped(name: str) -> Callable[..., Any]:
    def call(run: Operations, value: Any, /, *arguments: Any, **options: Any) -> Any:
        _require_room(name, value, [*arguments, *options.values()])
        if name == "groupby" and run.ansible.data_tagging:
            arguments = arguments[:1]
            options.pop("default", None)  # an absent key fails before the default is looked at
        if name in _WRITE_TEXT:
            value = text(run, value)
        elif name == "join" and run.python2 and len(arguments) < 2 and "attribute" not in options:
            value = [text(run, member) for member in value]
        elif isinstance(value, list):
            value = list(value)  # `indent` appends to its input
        try:
            result = _ENVIRONMENT.call_filter(name, value, arguments, options)
            if isinstance(result, Undefined):
                message = f"the filter `{name}` gets an empty list"
                return run.undefined(lambda place: error("undefined-variable", message, place))
            if name == "groupby":
                groups = [group._replace(grouper=_plain(group.grouper)) for group in result]
                return groups if run.ansible.core_plugins else list(map(tuple, groups))
            return iter(list(result)) if isinstance(result, Iterator) else _plain(result)
        except UndefinedError:
            message = f"the filter `{name}` names an attribute that a member does not have"
            raise ApplierError(error("undefined-variable", message, run.place)) from None

    return call


for _sight, _names in _SIGHTS.items():
    for _name in _names.split():
        FILTERS.add(_name, sight=_sight, takes_run=True, slow=_name in ("wordwrap", "striptags", "pprint"))(
            _wrapped(_name)
        )
