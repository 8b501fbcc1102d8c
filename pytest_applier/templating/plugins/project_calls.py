"""Calls a filter or test that the project supplies."""

from __future__ import annotations

import datetime
import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, StrictUndefined, UndefinedError

from pytest_applier.templating.budget import listed_within_limit
from pytest_applier.templating.plugins.plugin_loader import NotLoaded
from pytest_applier.templating.plugins.project_plugins import ProjectPlugins
from pytest_applier.templating.plugins.registry import Plugin
from pytest_applier.templating.tables import solid
from pytest_applier.templating.values import Misuse, NotModelled, Undefined, fresh_copy, scalars
from pytest_applier.values.findings import Finding, Location, Related, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations


def loaded_plugin(plugins: ProjectPlugins, kind: str, name: str, path: str) -> Plugin | None:
    """None if the file turns out not to offer it."""
    function: Callable[..., Any] | NotLoaded | None
    try:
        with _silenced():
            function = plugins.loader.table(path, kind).get(name.rpartition(".")[2])
    except NotLoaded as failure:
        function = failure

    def cannot_run(run: Operations, failure: NotLoaded) -> Finding:
        message = f"the {kind} `{name}` is not run, since `{plugins.project.show(path)}` {failure.problem}"
        finding = unverified(message, run.place, failure.help)
        return finding._replace(related=(Related(Location(path), "the plugin"),))

    def call(run: Operations, /, *arguments: Traced, **options: Traced) -> Traced:
        inputs = [solid(given) for given in (*arguments, *options.values())]
        undefined = [given for given in inputs if isinstance(given.value, Undefined)]
        if undefined and run.ansible.data_tagging:
            return undefined[0]
        if any(map(run.has_unknown, inputs)):
            return run.unknown_from(*inputs)
        if isinstance(function, NotLoaded):
            return unknown(cannot_run(run, function), *inputs)
        assert function is not None
        values = [StrictUndefined() if given in undefined else fresh_copy(given.value) for given in inputs]
        positional, keywords = values[: len(arguments)], dict(zip(options, values[len(arguments) :], strict=True))
        try:
            with run.budget.interrupting(), _silenced():
                result = function(*_leading_arguments(function), *positional, **keywords)
                if undefined and any(isinstance(leaf, StrictUndefined) for leaf in _leaves(result)):
                    return undefined[0]
                return run.made(_plain(result), inputs, name)
        except UndefinedError:
            run.require_defined(*inputs)
            raise
        except SystemExit:
            raise Misuse("tries to end the process") from None
        except Exception:
            # The real run may well have what could not be imported here.
            if failed_import := plugins.loader.failed_imports.get(path):
                return unknown(cannot_run(run, failed_import), *inputs)
            raise

    return Plugin(call, "traced") if function else None


@contextmanager
def _silenced() -> Iterator[None]:
    """What a plugin prints may be secret."""
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        yield


def _leading_arguments(function: Callable[..., Any]) -> list[Any]:
    """What Jinja passes first, to a function that is marked with `pass_environment` or its like."""
    wanted = getattr(getattr(function, "jinja_pass_arg", None), "name", "")
    if wanted in ("context", "eval_context"):
        raise NotModelled("a plugin that reads Jinja's context")
    return [Environment()] if wanted else []


def _leaves(result: Any) -> Iterable[Any]:
    return scalars(result) if isinstance(result, dict | list) else [result]


def _plain(value: Any) -> Any:
    """Without the plugin's own classes, whose code would otherwise run wherever the value goes."""
    if isinstance(value, bool | None | datetime.date | datetime.timedelta):
        return value
    if isinstance(value, bytes):
        return bytes(value)
    for kind in (str, int, float):
        if isinstance(value, kind):
            return kind(value)
    if isinstance(value, Mapping):
        return {_plain(key): _plain(member) for key, member in value.items()}
    if not isinstance(value, Iterable):
        raise NotModelled("a plugin that gives an object of its own")
    return (tuple if isinstance(value, tuple) else list)(map(_plain, listed_within_limit(value)))
