"""Which host uses the role when: the plays, matched with their hosts, in the order of the run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pytest_applier.inventory import magic, roles
from pytest_applier.inventory.host_choice import hosts_for
from pytest_applier.inventory.patterns import split_pattern
from pytest_applier.inventory.play_walk import PlayWalk, Step
from pytest_applier.inventory.playbook import Play, listed, play_variables
from pytest_applier.inventory.site import Layer, Run
from pytest_applier.values.findings import ApplierError, Finding, Location, unverified
from pytest_applier.values.kinds import is_template
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown
from pytest_applier.values.variables import Level


class Use(NamedTuple):
    """One use of the role on one host, whatever the toolchain."""

    host: str
    playbook_dir: str
    play_layers: tuple[Layer, ...]
    role_layers: tuple[Layer, ...]
    tasks_before: list[Traced]
    when: list[Traced]
    location: Location | None
    unread: tuple[Finding, ...]


class Schedule:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._documents: dict[str, Traced] = {}
        self.uses: list[Use] = []
        # Hosts that run tasks but never the role. What they set reaches others only through `hostvars`.
        self.bystanders: dict[str, Finding] = {}
        self._waiting: dict[str, list[tuple[Play, Step]]] = {}

    def uses_role(self, play: Play) -> bool:
        return any(step.task is None for step in PlayWalk(self._run, play, None, self._documents).steps)

    def hosts_of(self, play: Play, notes: list[str]) -> list[str] | None:
        """None if the pattern needs a variable that was not given."""
        pattern = play.body.child("hosts")
        if any(is_template(member.value) for member in listed(pattern)):
            layers = ((Level.PLAY, play_variables(self._run, play, None).variables),)
            evaluator = self._run.evaluator(self._run.variables(None, play.directory, layers), play.directory)
            try:
                pattern = evaluator.evaluate(pattern)
            except ApplierError as failure:
                if failure.finding.code != "undefined-variable" and failure.finding.severity == "error":
                    raise
                return None
        if has_unknown(pattern.value):
            return None
        terms = [term for _, member in pattern.leaves() for term in split_pattern(str(member.value))]
        return hosts_for(self._run.site, terms, pattern.location, notes) if terms else []

    def add(self, play: Play, hosts: list[str]) -> None:
        """Runs the play next. Hosts keep in step: all finish one use of the role before any starts another."""
        name = play.body.value.get("name") or ",".join(str(term.value) for term in listed(play.body.get("hosts")))
        role_names = [str(roles.entry_name(entry).value) for entry in listed(play.body.get("roles"))]
        of_play: Layer = (Level.MAGIC, magic.of_play(str(name), hosts, role_names))
        numbered: list[tuple[int, Use]] = []
        order = play.body.value.get("order")
        hosts = sorted(hosts) if order in ("sorted", "reverse_sorted") else hosts
        hosts = hosts[::-1] if order in ("reverse_sorted", "reverse_inventory") else hosts
        for host in hosts:
            self._run.site.count_step(play.body.location)
            connection = {"ansible_connection": play.body.get("connection") or Traced("ssh")}
            automatic = ((Level.ROLE_DEFAULTS, {**connection, "ansible_host": Traced(host)}), of_play)
            numbered += enumerate(self._uses(play, host, host == hosts[0], automatic))
        self.uses += [use for _, use in sorted(numbered, key=lambda pair: pair[0])]

    def _uses(self, play: Play, host: str, is_first: bool, automatic: tuple[Layer, ...]) -> Iterable[Use]:
        walk = PlayWalk(self._run, play, host, self._documents)
        waiting = self._waiting.setdefault(host, [])
        for step in walk.steps:
            if step.task is not None:
                waiting.append((play, step))
            elif is_first or not step.scope.run_once:
                tasks = [self._self_contained(earlier, host, owner, owner is play) for owner, earlier in waiting]
                waiting.clear()
                layers, scope = (*automatic, *step.play_layers), step.scope
                when, unread = list(scope.when), tuple(walk.unread)
                yield Use(host, play.directory, layers, scope.layers, tasks, when, step.location, unread)

    def _self_contained(self, step: Step, host: str, play: Play, same_play: bool) -> Traced:
        """The task, in a block that gives it the conditions and variables of the place that it was taken from."""
        assert step.task is not None
        layers = step.scope.layers if same_play else (*step.play_layers, *step.scope.layers)
        names = dict.fromkeys(name for _, definitions in layers for name in definitions)
        if not names and not step.scope.when:
            return step.task
        seen = self._run.variables(host, play.directory, (*step.play_layers, *step.scope.layers))
        parts: Mapping[str, Traced] = {
            "block": Traced.sequence([step.task], step.location),
            "vars": Traced.mapping({name: seen[name] for name in names}, step.location),
            "when": Traced.sequence(step.scope.when, step.location),
        }
        return Traced.mapping(parts, step.location)

    def finish(self) -> None:
        applying = {use.host for use in self.uses}
        for host, waiting in self._waiting.items():
            if waiting and host not in applying:
                message = f"the tasks of `{host}` are not interpreted, since it never uses the role"
                help = "give what they set to that host in `host_vars`"
                self.bystanders[host] = unverified(message, waiting[0][1].location, help)
