"""Follows a script from command to command: its variables, pipes, redirections and exit statuses."""

from __future__ import annotations

import copy
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pytest_applier.file_tree import Content
from pytest_applier.playbook.modules.commands import programs
from pytest_applier.playbook.modules.commands.invocation import Exit, Invocation, not_known
from pytest_applier.playbook.modules.commands.shell import expansion, redirecting, syntax
from pytest_applier.playbook.modules.commands.shell.syntax import Choice, Group, Loop, Pipeline, Script, Simple
from pytest_applier.playbook.modules.commands.shell.transcript import Transcript
from pytest_applier.playbook.modules.commands.shell.words import Part, Unreadable, Word
from pytest_applier.playbook.modules.files.machine import Machine
from pytest_applier.playbook.modules.files.paths import make_temporary
from pytest_applier.playbook.modules.files.texts import NOTHING, Composition
from pytest_applier.values.findings import ApplierError, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown, unknown

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=")
_DECLARATIONS = ("export", "readonly", "declare", "local")
_MOST_COMMANDS = 5_000
_COST_OF_AN_ARGUMENT = 200
_DEEPEST = 5


class Shell:
    def __init__(self, machine: Machine, workdir: str, variables: dict[str, Traced], is_bash: bool) -> None:
        self.machine = machine
        self.workdir = workdir
        self.variables = variables
        self.is_bash = is_bash
        self._options: set[str] = set()
        self._status: int | Traced = 0
        # Whether the script has ended, and the unknown on which it depends whether it has.
        self._ended = False
        self._may_have_ended: Traced | None = None
        # Whether `set -e` leaves what runs now alone, and whether the script is also ready for it to fail.
        self._spared = self._tested = False
        self._depth = 0
        # That of the latest `$(…)`, whose status an assignment takes.
        self._last_output = Exit()
        self._budget = iter(range(_MOST_COMMANDS))
        self._script = Composition(Traced(""), machine.call.location)

    def run(self, script: Traced, stdin: Content) -> Exit:
        self._script = Composition(script, self.machine.call.location)
        try:
            return self._sequence(syntax.parse(script.value), stdin)
        except Unreadable as problem:
            return self.give_up(script.value, str(problem))

    def give_up(self, text: str, problem: str) -> Exit:
        return programs.not_interpreted(self.machine, text, f"this script is not interpreted, since {problem}")

    def start(self, words: Sequence[Traced], stdin: Content) -> Exit:
        """One program, with its arguments as it gets them."""
        words = programs.unwrapped(words)
        if not words:
            return Exit()
        name = programs.name_of(words[0], self.machine.call)
        if name in ("sh", "bash") and len(words) > 2 and re.fullmatch(r"-\w*c", words[1].value):
            inner = self._subshell()
            inner._spared = False
            inner.is_bash, inner._options, inner._depth = name == "bash", set(words[1].value), self._depth + 1
            return (
                inner.run(words[2], stdin) if self._depth < _DEEPEST else inner.give_up(words[2].value, "it is nested")
            )
        call = self.machine.call
        tolerated = self._tested or "failed_when" in call.task.keywords or call.flag("ignore_errors")
        variables = {**self.variables, "BASH": Traced("bash")} if self.is_bash else self.variables
        return programs.run(
            Invocation(self.machine, name, words[1:], stdin, self.workdir, variables, tolerated, words[0])
        )

    def variable(self, name: str) -> Traced:
        place = self.machine.call.location
        known = {"HOME": os.path.expanduser("~"), "PWD": self.workdir}
        if name == "?":
            return self._status if isinstance(self._status, Traced) else Traced(str(self._status), place)
        if name in self.variables or name in known:
            return self.variables.get(name) or Traced(known[name], place)
        help = "set it with `environment`, or keep it from the shell with `\\$` or `<<'EOF'`"
        return unknown(unverified(f"the shell puts in `${name}`, which depends on the machine", place, help))

    def _subshell(self) -> Shell:
        inner = copy.copy(self)
        inner.variables, inner._options = dict(self.variables), set(self._options)
        return inner

    @contextmanager
    def _within(self, doubt: Traced | None = None, tested: bool = False, spared: bool = False) -> Iterator[None]:
        """What is set under a doubt is unknown afterwards."""
        machine, variables, workdir = self.machine, dict(self.variables) if doubt else {}, self.workdir
        was_tested, was_spared = self._tested, self._spared
        self.machine = Machine(machine.call.under(doubt)) if doubt else machine
        self._tested, self._spared = was_tested or tested, was_spared or tested or spared
        yield
        self.machine, self._tested, self._spared = machine, was_tested, was_spared
        if doubt:
            self.variables |= {
                name: doubt for name, value in self.variables.items() if variables.get(name) is not value
            }
            self.workdir = workdir if self.workdir == workdir else machine.path(doubt.value)
            if self._ended:
                self._ended, self._may_have_ended = False, doubt

    def _sequence(self, script: Script, stdin: Content) -> Exit:
        transcript = Transcript(self.machine.call)
        for position, pipeline in enumerate(script):
            if self._ended:
                break
            before = transcript.status
            unsure = before if pipeline.joint and isinstance(before, Traced) else None
            if pipeline.joint and not unsure and (before == 0) != (pipeline.joint == "&&"):
                continue
            following = script[position + 1].joint if position + 1 < len(script) else ""
            tested = following == "||" or pipeline.negated
            with self._within(unsure or self._may_have_ended, tested, spared=following == "&&"):
                result = self._pipeline(pipeline, stdin)
                is_fatal = "e" in self._options and not self._spared and not _decides_for_itself(pipeline)
                self._ended |= is_fatal and isinstance(result.status, int) and result.status != 0
            if unsure:
                # `a || true` succeeds and `a && false` fails, whatever `a` does.
                settles = isinstance(result.status, int) and (result.status == 0) == (pipeline.joint == "||")
                result = _if_it_runs(result, unsure)._replace(status=result.status if settles else unsure)
            transcript.add(result, handled=pipeline.joint == "||")
            self._status = result.status
        result = transcript.result()
        return not_known(self._may_have_ended)._replace(failures=result.failures) if self._may_have_ended else result

    def _pipeline(self, pipeline: Pipeline, stdin: Content) -> Exit:
        transcript = Transcript(self.machine.call)
        for command in pipeline.commands:
            result = (self._subshell() if pipeline.commands[1:] else self)._redirected(command, stdin)
            if transcript.failures:  # with nothing to read, the rest fails only because of the first
                result = result._replace(failures=transcript.failures if result.status != 0 else ())
            if "pipefail" in self._options and result.status == 0:
                result = result._replace(status=transcript.status, failures=transcript.failures)
            stdin = result.stdout
            transcript.add(result._replace(stdout=NOTHING), handled=self._tested)
        result = transcript.result()._replace(stdout=stdin)
        if pipeline.negated and isinstance(result.status, int):
            transcript.add(Exit(), handled=True)
            return result._replace(status=int(not result.status), failures=())
        return result

    def _redirected(self, command: Simple | syntax.Redirected, stdin: Content) -> Exit:
        if next(self._budget, None) is None:
            raise Unreadable(f"it runs more than the limit of {_MOST_COMMANDS:,} commands")
        call = self.machine.call
        call.host.count(call.scope, call.location)
        streams = redirecting.Streams(self.machine, self.workdir, stdin)
        try:
            for redirection in command.redirections:
                target = self._text(redirection.target[0]) if redirection.target else NOTHING.text
                streams.redirect(redirection.descriptor, redirection.operator, target)
        except ApplierError as failure:
            return Exit(1, stderr=unknown(unverified("the shell's message is unknown")), failures=(failure.finding,))
        if isinstance(command, Simple):
            return streams.deliver(self._simple(command.words, streams.stdin))
        return streams.deliver(self._compound(command.command, streams.stdin))

    def _compound(self, command: Group | Choice | Loop, stdin: Content) -> Exit:
        if isinstance(command, Group):
            return (self._subshell() if command.is_subshell else self)._sequence(command.body, stdin)
        transcript = Transcript(self.machine.call)
        if isinstance(command, Loop) and command.variable:
            for value in self._arguments(command.words):
                self.variables[command.variable] = value
                self._branch(transcript, command.body, stdin, value if is_unknown(value.value) else None)
            return transcript.result()
        with self._within(tested=True):
            verdict = self._sequence(command.condition, stdin)
        if self._ended:
            return verdict
        transcript.add(verdict)
        transcript.add(Exit(), handled=True)
        if isinstance(command, Loop):
            turns = unknown(unverified("how often a loop of the script runs is unknown", self._script.place))
            self._branch(transcript, command.body, stdin, turns)
        elif isinstance(verdict.status, Traced):
            self._branch(transcript, command.then, stdin, verdict.status)
            self._branch(transcript, command.otherwise, stdin, verdict.status)
        else:
            self._branch(transcript, command.otherwise if verdict.status else command.then, stdin, None)
        return transcript.result()

    def _branch(self, transcript: Transcript, script: Script, stdin: Content, doubt: Traced | None) -> None:
        if script and not self._ended:
            with self._within(doubt):
                result = self._sequence(script, stdin)
            transcript.add(_if_it_runs(result, doubt) if doubt else result)

    def _simple(self, words: list[Word], stdin: Content) -> Exit:
        declares = bool(words) and words[0][0].text in _DECLARATIONS
        assigned, rest = {}, [word for word in words[1:] if _assigned_name(word)] if declares else list(words)
        self._last_output = Exit()
        while rest and (name := _assigned_name(rest[0])):
            value = self._text(rest.pop(0))
            assigned[name] = value.becomes(value.value.partition("=")[2])
        arguments = self._arguments(rest)
        if not arguments:
            self.variables.update(assigned)
            return Exit() if declares else self._last_output._replace(stdout=NOTHING)
        if result := self._built_in(arguments[0].value, arguments[1:]):
            return result
        shell = self._subshell()
        shell.variables.update(assigned)
        return shell.start(arguments, stdin)

    def _built_in(self, name: str, arguments: list[Traced]) -> Exit | None:
        words = [argument.value for argument in arguments]
        if name == "set":
            letters = {letter for word in words if word.startswith(("-", "+")) for letter in word[1:]}
            options = letters | {"e" if word == "errexit" else word for word in words}
            self._options = self._options - options if words and words[0][:1] == "+" else self._options | options
        elif name in ("cd", "pushd"):
            self.workdir = self.machine.path(words[-1] if words else "~", self.workdir)
        elif name == "popd":
            self.workdir = self.machine.path(self.variable("OLDPWD").value)
        elif name == "exit":
            self._ended = True
            return Exit(self._status if not words else int(words[0]) if words[0].isdecimal() else arguments[0])
        elif name in ("read", "unset"):
            self.variables = {key: value for key, value in self.variables.items() if key not in words}
            return not_known(self.variable(words[-1])) if name == "read" and words else Exit()
        else:
            return None
        return Exit()

    def _arguments(self, words: Sequence[Word]) -> list[Traced]:
        arguments: list[Traced] = []
        size = 0
        for word in words:
            more = expansion.arguments(word, self._value_of, self._script, self.machine, self.workdir)
            size += sum(len(argument.value) + _COST_OF_AN_ARGUMENT for argument in more)
            if size > 2 * expansion.LONGEST_TEXT:
                raise Unreadable("a command grows past the limit of 2 MiB")
            arguments += more
        return arguments

    def _text(self, word: Word) -> Traced:
        return expansion.one_text(word, self._value_of, self._script)

    def _value_of(self, part: Part) -> Traced:
        if part.kind == "not-modelled":
            return unknown(unverified(f"`{part.text}` in a script is not modelled", self._script.place))
        if part.kind == "variable":
            value = self.variable(part.text)
            value = value if value.value or part.inner is None else value.becomes(part.inner)
        else:
            self._last_output = result = self._subshell()._sequence(part.inner, NOTHING)
            if part.kind == "output-as-file":
                path = make_temporary(self.machine, "/dev/fd", "", "", is_folder=False)
                self.machine.write(path, result.stdout)
                return Traced(path, self._script.place)
            value = result.stdout.text.becomes(result.stdout.text.value.rstrip("\n"))
        return value


def _decides_for_itself(pipeline: Pipeline) -> bool:
    """In `if`, a loop or braces, `set -e` has been applied to each command already."""
    first, *others = pipeline.commands
    if others or isinstance(first, Simple):
        return False
    return not (isinstance(first.command, Group) and first.command.is_subshell)


def _assigned_name(word: Word) -> str:
    found = _ASSIGNMENT.match(word[0].text) if word[0].kind == "text" and not word[0].quoted else None
    return found[1] if found else ""


def _if_it_runs(result: Exit, doubt: Traced) -> Exit:
    """The result of what may not run."""
    return result._replace(
        status=0 if result.status == 0 else doubt,
        stdout=Content(doubt) if result.stdout.text.value else NOTHING,
        stderr=doubt if result.stderr else "",
    )
