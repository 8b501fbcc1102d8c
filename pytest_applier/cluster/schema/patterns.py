"""The `pattern` of a schema, matched without backtracking.

A definition may come from an untrusted inventory, and Python's own matcher can take exponential time where Go's
cannot. This one follows every way through the pattern at once, as Go does.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from pytest_applier.records import NamedTuple

_MOST_STATES = 20_000
_MOST_STEPS = 1_000_000
_TOKEN = r"\\x[0-9a-fA-F]{2}|\\.|\[\^?\]?(?:\\.|[^\\\]])*\]|\(\?:|\(\?P?<\w+>|(?:[*+?]|\{\d{1,4}(?:,\d{0,4})?\})\??|."
_ANCHORS = {"^": "start", r"\A": "start", "$": "end", r"\z": "end"}
_REPEATS = {"*": "0,", "+": "1,", "?": "0,1"}


class _Unsupported(Exception):
    pass


class _Node(NamedTuple):
    form: str  # character, start, end, sequence, choice or repeat
    parts: tuple[_Node, ...] = ()
    character: re.Pattern[str] | None = None
    least: int = 0
    most: int | None = None


def _choice(tokens: list[str], depth: int = 0) -> _Node:
    """Takes tokens from the end of the list, up to a closing bracket."""
    branches: list[list[_Node]] = [[]]
    while tokens and tokens[-1] != ")":
        token, branch = tokens.pop(), branches[-1]
        if token == "|":
            branches.append([])
        elif token[0] in _REPEATS or (token[0] == "{" and len(token) > 1):
            if not branch or branch[-1].form == "repeat":
                raise _Unsupported
            least, comma, most = _REPEATS.get(token[0], token.strip("{}?")).partition(",")
            limit = int(most) if most else None if comma else int(least)
            branch.append(_Node("repeat", (branch.pop(),), None, int(least), limit))
        elif token[0] == "(":
            if depth > 50:
                raise _Unsupported
            branch.append(_choice(tokens, depth + 1))
            tokens.pop()
        else:
            branch.append(_Node(_ANCHORS[token]) if token in _ANCHORS else _character(token))
    return _Node("choice", tuple(_Node("sequence", tuple(branch)) for branch in branches))


def _character(token: str) -> _Node:
    if "[:" in token or re.search(r"\\[bBpPQZ0-9]", token.replace("\\\\", "")):
        raise _Unsupported
    if token[0] == "[":
        # Python warns that these may one day be set operations.
        token = "[" + re.sub(r"\\.|[\[&~|]|(?<=-)-", lambda found: found[0].rjust(2, "\\"), token[1:])
    return _Node("character", character=re.compile(token, re.ASCII))


class _Machine:
    """State 0 accepts. Any other holds a test, or None, and the states that follow it."""

    def __init__(self, root: _Node) -> None:
        self.states: list[tuple[_Node | None, list[int]]] = [(None, [])]
        self.first = self._build(root, 0)

    def _state(self, test: _Node | None, following: list[int]) -> int:
        if len(self.states) > _MOST_STATES:
            raise _Unsupported
        self.states.append((test, following))
        return len(self.states) - 1

    def _build(self, node: _Node, then: int) -> int:
        if node.form == "choice":
            return self._state(None, [self._build(part, then) for part in node.parts])
        if node.form == "sequence":
            for part in reversed(node.parts):
                then = self._build(part, then)
            return then
        if node.form != "repeat":
            return self._state(node, [then])
        entry = then
        if node.most is None:
            entry = self._state(None, [then])
            self.states[entry][1].append(self._build(node.parts[0], entry))
        for _ in range((node.most or 0) - node.least):
            entry = self._state(None, [self._build(node.parts[0], entry), then])
        for _ in range(node.least):
            entry = self._build(node.parts[0], entry)
        return entry

    def search(self, text: str, spend: Callable[[int], None]) -> bool | None:
        waiting: list[int] = []
        steps = 0
        for position in range(len(text) + 1):
            seen, following = set(), []
            waiting.append(self.first)
            while waiting:
                if (state := waiting.pop()) in seen:
                    continue
                seen.add(state)
                test, successors = self.states[state]
                if test is None or position == {"start": 0, "end": len(text)}.get(test.form):
                    waiting += successors
                elif test.character and test.character.match(text, position):
                    following += successors
            if 0 in seen:
                return True
            spend(len(seen))
            waiting, steps = following, steps + len(seen)
            if steps > _MOST_STEPS:
                return None
        return False


@lru_cache(maxsize=256)
def _machine(pattern: str) -> _Machine | None:
    if len(pattern) > 4096:
        return None
    tokens = re.findall(_TOKEN, pattern, re.DOTALL)[::-1]
    try:
        root = _choice(tokens)
        return None if tokens else _Machine(root)
    except (_Unsupported, re.error, IndexError):
        return None


def matches(pattern: str, text: str, spend: Callable[[int], None] = lambda steps: None) -> bool | None:
    """Whether it matches anywhere. None for flags, word boundaries, named classes, or too much work."""
    machine = _machine(pattern)
    return machine.search(text, spend) if machine else None
