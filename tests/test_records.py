"""Our `NamedTuple` behaves as the standard one."""

from __future__ import annotations

import copy
import inspect
import pickle
import typing
from pathlib import Path

import pytest

import pytest_applier
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import Location


def declared(base):
    class Port(base):
        """One port."""

        name: str
        number: int = 80
        hosts: tuple[str, ...] = ()

        @property
        def address(self):
            return f"{self.name}:{self.number}"

    return Port


@pytest.mark.parametrize(
    "use",
    [
        lambda port: port("web"),
        lambda port: port(number=1, name="web").address,
        lambda port: repr(port("web", hosts=("a",))),
        lambda port: repr(port("web")._replace(hosts=("a",), number=2)),
        lambda port: repr(port._make(["web", 1, ()])),
        lambda port: repr(copy.deepcopy(port("web"))),
        lambda port: port("web")._asdict(),
        lambda port: hash(port("web")),
        lambda port: hasattr(port("web"), "__dict__"),
        lambda port: (port._fields, port._field_defaults, port.__match_args__, port.__doc__, port.__module__),
        lambda port: [(one.name, one.default) for one in inspect.signature(port).parameters.values()],
    ],
)
def test_it_answers_as_the_standard_one(use):
    assert use(declared(NamedTuple)) == use(declared(typing.NamedTuple))


def test_it_can_pass_between_processes():
    assert repr(pickle.loads(pickle.dumps(Location("a", 2)))) == repr(Location("a", 2))


def test_misuse_is_refused():
    port = declared(NamedTuple)
    with pytest.raises(TypeError, match=r"Port.__new__\(\) missing 1 required positional argument: 'name'"):
        port()
    with pytest.raises(ValueError, match="Port has no field 'nmae'"):
        port("web")._replace(nmae="db")
    with pytest.raises(AttributeError):
        port("web").name = "db"
    with pytest.raises(TypeError, match="without a default"):

        class Late(NamedTuple):
            first: int = 1
            second: int


def test_its_users_leave_annotations_as_text():
    """From Python 3.14 on, a class would otherwise seem to have no fields."""
    texts = {path: path.read_text() for path in Path(pytest_applier.__file__).parent.rglob("*.py")}
    users = {path: text for path, text in texts.items() if "records import NamedTuple" in text}
    assert users
    assert [path for path, text in users.items() if "from __future__ import annotations" not in text] == []
