"""The test for anybody's function that classifies a location."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from pytest_applier.portable.server import Server

    Form = tuple[str, str, tuple[str, ...]]  # its name, a location of that form, and the right answers

_PYTHONS = ("2.7", "3")
_ABSENT_NAME = "resolver-contract-template"


def assert_resolver_contract(resolver, python=None):
    # type: (Callable[[str], Any], str | None) -> None
    """Fails unless `resolver` classes every form of location rightly, and never raises.

    `resolver` takes text and returns "file" (folders too), "url" or "cluster", or the role's own mapping, with
    `local_path` and `oc_option_f`. It is tried with the `urlopen` of both Pythons, unless `python` is "2.7" or "3".
    """
    __tracebackhide__ = True
    # The plugin loads this package in every pytest run, and these are slow to import.
    from pytest_applier.portable.patching import urlopen_of
    from pytest_applier.portable.server import Server

    if python is not None and python not in _PYTHONS:
        raise ValueError('`python` is "2.7" or "3", not %r' % (python,))
    rows = []
    with Server() as server:
        forms = _forms(server)
        for version in (python,) if python else _PYTHONS:
            with urlopen_of(version):
                rows += [(name, version, _fault(resolver, location, right)) for name, location, right in forms]
    faults = [row for row in rows if row[2]]
    if faults:
        headline = "the resolver breaks the contract in %d of %d tries" % (len(faults), len(rows))
        table = ["  %-20s%-8s%s" % row for row in [("form", "Python", "what happened")] + faults]
        raise AssertionError("\n".join([headline] + table))


def _forms(server):
    # type: (Server) -> list[Form]
    folder = os.path.dirname(os.path.abspath(__file__))
    working = server.serve("template.yml", "kind: Template\n")
    return [
        ("file", os.path.abspath(__file__), ("file",)),
        ("directory", folder, ("file",)),
        ("working URL", working, ("url",)),
        ("redirect", server.redirect("moved.yml", working), ("url",)),
        ("404", server.fail("gone.yml", 404), ("cluster", "file")),
        ("refused connection", server.refuse("template.yml"), ("cluster", "file")),
        ("openshift//name", "openshift//" + _ABSENT_NAME, ("cluster",)),
        ("bare name", _ABSENT_NAME, ("cluster",)),
        ("missing path", os.path.join(folder, _ABSENT_NAME + ".yml"), ("cluster",)),
    ]


def _fault(resolver, location, right):
    # type: (Callable[[str], Any], str, tuple[str, ...]) -> str
    """What went wrong, if anything."""
    try:
        answer = resolver(location)
    except Exception as failure:
        return "raised %s: %s" % (_family(failure), failure)
    if hasattr(answer, "keys") and "oc_option_f" in answer:
        answer = "file" if answer.get("local_path") else "url" if answer["oc_option_f"] else "cluster"
    if answer in right:
        return ""
    if answer in ("file", "url", "cluster"):
        return 'answered "%s", not "%s"' % (answer, right[0])
    return 'returned %r, which is not "file", "url", "cluster" or the role\'s mapping' % (answer,)


def _family(failure):
    # type: (Exception) -> str
    """The exception's name, with the one to catch. Python 3 spells `IOError` as `OSError`."""
    for base, name in ((IOError, "IOError"), (ValueError, "ValueError")):
        if isinstance(failure, base):
            return name if type(failure) is base else "%s (%s)" % (name, type(failure).__name__)
    return type(failure).__name__
