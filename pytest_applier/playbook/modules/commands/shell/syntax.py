"""The parts of a shell script, and its grammar."""

from __future__ import annotations

import re
from functools import lru_cache

from pytest_applier.playbook.modules.commands.shell.words import Unreadable, Word, WordReader
from pytest_applier.records import NamedTuple

_GAP = re.compile(r"(?:[ \t]|\\\n)*(?:#[^\n]*)?")
_REDIRECTION = re.compile(r"(\d?)(<<<|<<-|<<|&>>|&>|>>|>&|<&|>\||[<>](?!\())")
_KEYWORD = re.compile(
    r"(?:if|then|elif|else|fi|for|in|while|until|do|done|case|function|select|[{}!]|\[\[)(?![^\s;&|()<>])"
)
_OPERATOR = re.compile(r"&&|\|\||\|&|;;|[;|()\n]|&(?!>)")
_CLOSERS = ("then", "elif", "else", "fi", "do", "done", "}", ")")


class Redirection(NamedTuple):
    descriptor: str
    operator: str
    # For a here-document, its body: that is read later, after the end of the line.
    target: list[Word]


class Simple(NamedTuple):
    words: list[Word]
    redirections: list[Redirection]


class Group(NamedTuple):
    body: Script
    is_subshell: bool


class Choice(NamedTuple):
    condition: Script
    then: Script
    otherwise: Script


class Loop(NamedTuple):
    """`for`, or else `while` and `until`, which have a condition."""

    body: Script
    variable: str = ""
    words: tuple[Word, ...] = ()
    condition: Script = ()


class Redirected(NamedTuple):
    command: Group | Choice | Loop
    redirections: list[Redirection]


class Pipeline(NamedTuple):
    commands: list[Simple | Redirected]
    negated: bool
    # What joins it to the one before: `&&`, `||` or nothing.
    joint: str


Script = tuple[Pipeline, ...]


@lru_cache(maxsize=256)  # a task may run for every item and host
def parse(text: str) -> Script:
    """Raises Unreadable."""
    parser = _Parser(text)
    script = parser.script()
    if parser.position < len(text):
        raise Unreadable(f"`{parser.peek()}` stands where no command can")
    return script


class _Parser(WordReader):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.awaited_documents: list[tuple[Redirection, Word]] = []

    def inner_script(self, text: str | None = None) -> Script:
        if text is not None:
            return parse(text)
        script = self.script()
        self.expect(")")
        return script

    def peek(self) -> str:
        """The operator or keyword that comes next, if any."""
        self.match(_GAP)
        found = _OPERATOR.match(self.text, self.position) or _KEYWORD.match(self.text, self.position)
        return found[0] if found else ""

    def accept(self, *tokens: str) -> str:
        token = self.peek()
        if token not in tokens:
            return ""
        self.position += len(token)
        while token == "\n" and self.awaited_documents:
            redirection, delimiter = self.awaited_documents.pop(0)
            redirection.target.append(self.here_document(delimiter, strips_tabs=redirection.operator == "<<-"))
        return token

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise Unreadable(f"`{token}` is missing")

    def skip(self, *tokens: str) -> None:
        while self.accept(*tokens):
            pass

    def script(self) -> Script:
        pipelines: list[Pipeline] = []
        with self.nested():
            self.skip("\n")
            joint = ""
            while joint or (self.peek() not in _CLOSERS and self.position < len(self.text)):
                pipelines.append(self.pipeline(joint))
                joint = self.accept("&&", "||")
                if not joint and not self.accept(";", "&", "\n"):
                    break
                self.skip("\n")
        return tuple(pipelines)

    def pipeline(self, joint: str) -> Pipeline:
        negated = bool(self.accept("!"))
        commands = [self.command()]
        while self.accept("|", "|&"):
            self.skip("\n")
            commands.append(self.command())
        return Pipeline(commands, negated, joint)

    def command(self) -> Simple | Redirected:
        opener = self.accept("(", "{", "if", "for", "while", "until")
        if not opener:
            return self.simple()
        command: Group | Choice | Loop
        if opener in "({":
            command = Group(self.script(), is_subshell=opener == "(")
            self.expect(")" if opener == "(" else "}")
        else:
            command = self.choice() if opener == "if" else self.loop(opener)
        redirections = []
        while redirection := self.redirection():
            redirections.append(redirection)
        return Redirected(command, redirections)

    def choice(self) -> Choice:
        condition = self.script()
        self.expect("then")
        then = self.script()
        if self.accept("elif"):
            with self.nested():
                return Choice(condition, then, (Pipeline([Redirected(self.choice(), [])], False, ""),))
        otherwise = self.script() if self.accept("else") else ()
        self.expect("fi")
        return Choice(condition, then, otherwise)

    def loop(self, opener: str) -> Loop:
        if opener == "for":
            self.peek()
            variable = "".join(part.text for part in self.word())
            self.expect("in")
            head = Loop((), variable, tuple(self.words()))
            self.skip(";", "\n")
        else:
            head = Loop((), condition=self.script())
        self.expect("do")
        body = self.script()
        self.expect("done")
        return head._replace(body=body)

    def words(self) -> list[Word]:
        words = []
        while self.match(_GAP) and (word := self.word()):
            words.append(word)
        return words

    def simple(self) -> Simple:
        if keyword := self.peek():
            if keyword != "[[":
                raise Unreadable(f"`{keyword.strip() or 'a line break'}` is not modelled there")
            return self.bracketed_test()
        command = Simple([], [])
        while True:
            if redirection := self.redirection():
                command.redirections.append(redirection)
            elif word := self.word():
                command.words.append(word)
            elif not any(command):
                raise Unreadable("a command is missing")
            else:
                return command

    def bracketed_test(self) -> Simple:
        words = self.words()
        while not words or words[-1][0].text != "]]":
            operator = self.match(re.compile(r"&&|\|\||[<>()|]"))
            if not operator:
                raise Unreadable("`]]` is missing")
            words += [self.literal(operator[0]), *self.words()]
        return Simple(words, [])

    def redirection(self) -> Redirection | None:
        self.match(_GAP)
        found = self.match(_REDIRECTION)
        if not found:
            return None
        self.match(_GAP)
        word = self.word()
        if not word:
            raise Unreadable(f"nothing follows `{found[2]}`")
        if found[2] not in ("<<", "<<-"):
            return Redirection(found[1], found[2], [word])
        redirection = Redirection(found[1], found[2], [])
        self.awaited_documents.append((redirection, word))
        return redirection
