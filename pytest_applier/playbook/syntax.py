"""Tasks and blocks as Ansible reads them, before anything is evaluated."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import Finding, Location
from pytest_applier.values.traced import Traced

_COLLECTIONS = (
    "ansible.builtin",
    "ansible.legacy",
    "kubernetes.core",
    "community.kubernetes",
    "community.okd",
    "redhat.openshift",
)
TASK_INCLUDES = ("include", "include_tasks", "import_tasks")
ROLE_INCLUDES = ("include_role", "import_role")
INCLUDES = (*TASK_INCLUDES, *ROLE_INCLUDES)


class Task(NamedTuple):
    module: str  # without its collection, if that is one that we know
    location: Location
    keywords: Mapping[str, Traced]
    arguments: Mapping[str, Traced] = {}
    # Expressions that give more arguments, as in `args: "{{ options }}"`.
    argument_expressions: tuple[Traced, ...] = ()
    free_form: Traced | None = None
    action: str = ""  # the module as typed
    # Why Ansible refuses the whole file that holds this task.
    problem: Finding | None = None
    # What a repeated key has taken from it, or from the block that it begins.
    losses: tuple[Finding, ...] = ()

    @property
    def qualified(self) -> bool:
        return self.action != self.module

    @property
    def included(self) -> Traced | None:
        """For an include or import: the file or role, as typed."""
        keys = ("name", "role") if self.module in ROLE_INCLUDES else ("file",)
        typed = self.free_form or next(filter(None, map(self.arguments.get, keys)), None)
        return typed if typed and typed.value is not None else None

    @property
    def is_static(self) -> bool:
        return self.module.startswith("import") or (self.module == "include" and not self.loop_keyword)

    def says(self, argument: str, default: bool) -> bool:
        """A boolean argument that is not templated."""
        given = self.arguments.get(argument)
        return str(given.value).lower() not in ("false", "no", "off", "n", "f", "0") if given else default

    @property
    def register(self) -> str:
        name = self.keywords.get("register")
        return name.value if name and isinstance(name.value, str) else ""

    @property
    def names_set(self) -> list[str]:
        return [*(self.arguments if self.module == "set_fact" else ()), *filter(None, [self.register])]

    @property
    def loop_keyword(self) -> str:
        loops = (key for key in self.keywords if key == "loop" or key.startswith("with_"))
        return next((key for key in loops if self.keywords[key].value is not None), "")


class Block(NamedTuple):
    location: Location
    keywords: Mapping[str, Traced]
    tasks: tuple[Task | Block, ...]
    rescue: tuple[Task | Block, ...]
    always: tuple[Task | Block, ...]


Node = Task | Block


def walk(nodes: Iterable[Node]) -> Iterator[Task]:
    for node in nodes:
        if isinstance(node, Block):
            yield from walk((*node.tasks, *node.rescue, *node.always))
        else:
            yield node


def walk_with_blocks(nodes: Iterable[Node], blocks: tuple[Block, ...] = ()) -> Iterator[tuple[Task, tuple[Block, ...]]]:
    """Each task with the blocks round it, outermost first. Those of a `rescue` or `always` are left out."""
    for node in nodes:
        if isinstance(node, Block):
            yield from walk_with_blocks(node.tasks, (*blocks, node))
        else:
            yield node, blocks


def short_name(name: str) -> str:
    collection, _, short = name.rpartition(".")
    return short if collection in _COLLECTIONS else name


def listed(value: Traced | None) -> list[Traced]:
    """The members of a keyword that takes one value or a list of them."""
    if value is None or value.value is None:
        return []
    return value.members() if isinstance(value.value, list) else [value]


def variables_of(keywords: Mapping[str, Traced]) -> dict[str, Traced]:
    mappings = (mapping for mapping in listed(keywords.get("vars")) if isinstance(mapping.value, dict))
    return {name: value for mapping in mappings for name, value in mapping.items()}
