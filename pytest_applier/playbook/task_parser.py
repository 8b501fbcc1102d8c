"""Reads tasks and blocks from YAML, and notes what Ansible would refuse as it loads them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from pytest_applier import limits
from pytest_applier.playbook.keywords import (
    OF_BLOCK,
    OF_INCLUDE,
    OF_LOOP_CONTROL,
    OF_TASK,
    OPTIONS,
    is_task_keyword,
    malformed,
    require_current,
    require_keywords,
    require_variables,
)
from pytest_applier.playbook.losses import losses_in, repeats_in
from pytest_applier.playbook.syntax import INCLUDES, ROLE_INCLUDES, TASK_INCLUDES, Block, Node, Task, listed, short_name
from pytest_applier.releases.ansible import Ansible
from pytest_applier.templating.free_form import read_free_form
from pytest_applier.values.findings import ApplierError, Finding, Location, error, nearest
from pytest_applier.values.kinds import is_template
from pytest_applier.values.remedies import Remedy
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown

_SECTIONS = ("block", "rescue", "always")
_COMMANDS = ("command", "shell", "raw", "script", "win_command", "win_shell")
_COMMAND_OPTIONS = (
    "creates",
    "removes",
    "chdir",
    "executable",
    "warn",
    "stdin",
    "stdin_add_newline",
    "strip_empty_ends",
)
_FREE_FORM = (*_COMMANDS, *TASK_INCLUDES, "include_vars", "meta", "set_fact")


def parse_tasks(raw_tasks: Iterable[Traced], ansible: Ansible) -> tuple[Node, ...]:
    """Never raises: a task that Ansible refuses carries its `problem`, so that the others can still be looked at."""
    return _Parser(ansible).nodes(raw_tasks)


class _Parser:
    """Stops at the first task that makes no sense, after which no name can be trusted anyway."""

    def __init__(self, ansible: Ansible) -> None:
        self.ansible = ansible
        self.count = 0
        self.stopped = False

    def nodes(self, raw_tasks: Iterable[Traced]) -> tuple[Node, ...]:
        return tuple(self._node(raw) for raw in raw_tasks if raw.value is not None and not self.stopped)

    def _node(self, raw: Traced) -> Node:
        location = Location(*(raw.location or Location(""))[:3])
        keywords = {str(key): value for key, value in raw.items()} if isinstance(raw.value, dict) else {}
        self.count += 1
        try:
            if self.count > limits.TASKS_PER_FILE:
                raise malformed(f"this file has more than the limit of {limits.TASKS_PER_FILE:,} tasks", location)
            if not isinstance(raw.value, dict):
                raise malformed("a task must be a mapping", location)
            _require_shapes(keywords, self.ansible)
            if any(section in keywords for section in _SECTIONS):
                return _with_losses(self._block(keywords, location), losses_in(raw, "block", ["block"]))
            task = _parse_task(keywords, location, self.ansible)
            return _with_losses(task, losses_in(raw, "task", [task.action, "action", "local_action"]))
        except ApplierError as failure:
            self.stopped = True
            if merged := next((one.finding for one in repeats_in(raw) if one.lacks_dash), None):
                help = "start the second task with `- `"
                return Task(
                    "", location, keywords, problem=failure.finding._replace(location=merged.location, help=help)
                )
            return Task("", location, keywords, problem=failure.finding)

    def _block(self, keywords: dict[str, Traced], location: Location) -> Block:
        for key, value in keywords.items():
            if key in _SECTIONS and not isinstance(value.value, list):
                raise malformed(f"`{key}` must be a list of tasks", value.location)
            if key not in OF_BLOCK and is_task_keyword(key):
                is_loop = key.startswith(("loop", "with_"))
                help = (
                    "move the tasks to a file, and put it on an `include_tasks`" if is_loop else "put it on each task"
                )
                raise malformed(f"a block does not take `{key}`", value.key_location or location, help)
        require_keywords(keywords, OF_BLOCK, "a block")
        for section in ("rescue", "always"):
            if listed(keywords.get(section)) and not listed(keywords.get("block")):
                help = f"give `{section}` the indent of the `block` that it belongs to, with no `- `"
                raise malformed(f"`{section}` needs a `block` with tasks", keywords[section].key_location, help)
        return Block(location, keywords, *(self.nodes(listed(keywords.get(name))) for name in _SECTIONS))


def _require_shapes(keywords: Mapping[str, Traced], ansible: Ansible) -> None:
    require_current(keywords, ansible)
    require_variables(keywords.get("vars"), ansible)
    if (control := keywords.get("loop_control")) and control.value is not None:
        if not isinstance(control.value, dict):
            raise malformed("`loop_control` must be a mapping", control.location)
        if ansible.refuses_stray_keywords:
            require_keywords(dict(control.items()), OF_LOOP_CONTROL, "`loop_control`", "give it the task's indent")
    if (tags := keywords.get("tags")) and isinstance(tags.value, dict):
        raise malformed("`tags` must be a list", tags.location)
    loops = [key for key in keywords if key == "loop" or key.startswith("with_")]
    if len(loops) > 1 and keywords[loops[0]].value is not None and loops[1] != "loop":
        raise malformed(
            f"this task has both `{loops[0]}` and `{loops[1]}`", keywords[loops[1]].key_location, "remove one"
        )


def _with_losses(node: Node, losses: tuple[Finding, ...]) -> Node:
    if not losses:
        return node
    if isinstance(node, Task):
        return node._replace(losses=(*losses, *node.losses))
    return node._replace(tasks=(*(_with_losses(first, losses) for first in node.tasks[:1]), *node.tasks[1:]))


def _parse_task(keywords: dict[str, Traced], location: Location, ansible: Ansible) -> Task:
    actions = [key for key in keywords if key in ("action", "local_action") or not is_task_keyword(key)]
    if not actions:
        raise malformed("this task names no module", location)
    if len(actions) > 1:
        guesses = [(key, nearest(key, OF_TASK)) for key in reversed(actions[:2])]
        help = next((f"change `{key}` to `{guess}`" for key, guess in guesses if guess and guess != key), "")
        message = f"`{actions[0]}` and `{actions[1]}` are both taken for the module of this task"
        raise malformed(message, location, help or "indent a module's arguments under it")
    name, given = actions[0], keywords[actions[0]]
    if name in ("action", "local_action"):
        name, given = _split_action(given)
    if "local_action" in keywords:
        keywords = {**keywords, "delegate_to": Traced("localhost", location)}
    task = Task(short_name(name), location, keywords, action=name)
    for source in (keywords.get("args"), given):
        if source is not None and source.value is not None:
            task = _with_arguments(task, source)
    return task._replace(problem=_refusal(task, ansible) or _refusal_of_include(task, ansible))


def _refusal_of_include(task: Task, ansible: Ansible) -> Finding | None:
    if task.module not in OPTIONS:
        return None
    what, is_task_key = f"`{task.module}`", any(map(is_task_keyword, task.arguments.keys() - OPTIONS[task.module]))
    try:
        otherwise = f"give it the indent of {what}" if is_task_key else "put variables under the task's `vars`"
        require_keywords(task.arguments, OPTIONS[task.module], what, otherwise)
        if (applied := task.arguments.get("apply")) and applied.value:
            if not isinstance(applied.value, dict):
                raise malformed("`apply` must be a mapping", applied.location)
            require_keywords(dict(applied.items()), OF_BLOCK, "`apply`")
        if ansible.refuses_stray_keywords and not task.is_static:
            own = {key: one for key, one in task.keywords.items() if key != task.action and not key.startswith("with_")}
            for key in (key for key in own if key not in OF_INCLUDE):
                help = f"put it under the `apply` of {what}" if key in OF_BLOCK else "put it on the included tasks"
                raise malformed(f"{what} does not take the keyword `{key}`", own[key].key_location, help)
    except ApplierError as failure:
        return failure.finding
    return None


def _split_action(action: Traced) -> tuple[str, Traced]:
    named = action.get("module") or action
    if not isinstance(named.value, str) or not named.value.strip():
        raise malformed("this `action` names no module", action.location)
    if named.value.lstrip().startswith("{"):
        return named.value, Traced(None)
    name, *rest = named.value.split(None, 1)
    text = Traced("".join(rest), named.location, unsafe=named.unsafe)
    if named is action:
        return name, text
    inline = _with_arguments(Task(short_name(name), Location(""), {}), text).arguments
    parts = {key: value for key, value in action.items() if key not in ("module", "args")}
    nested = dict((action.get("args") or Traced(None)).items())
    return name, Traced.mapping({**parts, **inline, **nested}, action.location)


def _with_arguments(task: Task, given: Traced) -> Task:
    if isinstance(given.value, dict):
        return task._replace(arguments={**task.arguments, **dict(given.items())})
    if not isinstance(given.value, str):
        raise malformed(f"the arguments of `{task.module}` must be a mapping or text", given.location)
    if is_unknown(given.value):
        return task._replace(argument_expressions=(*task.argument_expressions, given))
    is_command = task.module.rpartition(".")[2] in _COMMANDS
    from_args = given is task.keywords.get("args")
    try:
        pairs, rest = read_free_form(given.value, () if from_args else _COMMAND_OPTIONS if is_command else None)
    except ValueError as failure:
        help = "close it, or give the arguments as a mapping" + (", with the command as `cmd`" if is_command else "")
        raise malformed(f"{failure} is left open in these arguments", given.location, help) from None
    arguments = {key: Traced(text, given.location, unsafe=given.unsafe) for key, text in pairs.items()}
    task = task._replace(arguments={**task.arguments, **arguments})
    if not rest.strip():
        return task
    remainder = Traced(rest, given.location, unsafe=given.unsafe)
    if (is_command or task.module in _FREE_FORM) and not from_args:
        return task._replace(free_form=remainder)
    if is_template(rest):
        return task._replace(argument_expressions=(*task.argument_expressions, remainder))
    if task.module in ("group_by", "add_host", *ROLE_INCLUDES):
        return task
    help = "write each as `name=value`, with quotes round a value that has spaces"
    raise malformed(f"`{task.module}` takes only named arguments", given.location, help)


def _refusal(task: Task, ansible: Ansible) -> Finding | None:
    """What this release refuses as it loads the file, whether or not the task would run."""
    successor = ""
    if task.qualified and not ansible.collections:
        message, help = f"Ansible {ansible.release} does not know qualified names", f"write `{task.module}`"
    elif task.module == "k8s_facts" and not ansible.has_k8s_facts:
        message, help = f"`k8s_facts` has been removed from Ansible {ansible.release}", "use `k8s_info`"
        successor = "k8s_info"
    elif task.module == "k8s_info" and not ansible.has_k8s_info:
        message, help = f"Ansible {ansible.release} has no `k8s_info`", "use `k8s_facts`, or a later Ansible"
    elif task.module == "include" and not ansible.has_include:
        successor = _successor_of_include(task)
        message, help = f"`include` has been removed from Ansible {ansible.release}", f"use `{successor}`"
        if task.arguments.keys() - {"file"}:
            successor, help = "", f"{help}, and put its variables under `vars`"
    elif task.module in ("import_tasks", "import_role") and task.loop_keyword:
        message, help = f"`{task.module}` cannot have a loop", f"use `{task.module.replace('import', 'include')}`"
    elif task.register and not task.register.isidentifier() and not is_template(task.register) and ansible.collections:
        message, help = f"`register` needs the name of a variable, and `{task.register}` is none", "use `_` for `-`"
    elif task.module in INCLUDES and not task.included and not task.argument_expressions:
        message, help = f"`{task.module}` needs a `{'name' if task.module in ROLE_INCLUDES else 'file'}`", ""
    else:
        return None
    finding = error("bad-item", message, task.location, help)
    return finding.mended_by(Remedy.MODULE, successor) if successor else finding


def _successor_of_include(task: Task) -> str:
    """Only an import hands keywords such as `tags` and `become` down to its tasks, as `include` did."""
    hands_down = any(keyword not in ("name", "vars", "when", task.action) for keyword in task.keywords)
    is_fixed = task.is_static and task.included is not None and not is_template(task.included.value)
    return "import_tasks" if hands_down and is_fixed else "include_tasks"
