"""The findings of evaluation, and the places in a template that they point at."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from functools import lru_cache

from pytest_applier import limits
from pytest_applier.templating.parsing import parse
from pytest_applier.templating.syntax import BadSyntax, Span, Template, TooMuchSyntax
from pytest_applier.values.findings import (
    ApplierError,
    Code,
    Finding,
    Location,
    Reason,
    error,
    nearest,
    unreadable,
    unverified,
)
from pytest_applier.values.remedies import Remedy

GO_ACTION = (
    r"\{\{-?\s*(?:\(*\s*[.$]|/\*|(?:end|else)\s*-?\}\}"
    r"|(?:if|else if|range|with|define|template|block)\s+[^}]*?(?:(?<![\w\])'\"])[.$]|[\"`])"
    r"|(?!not\b)[A-Za-z_]\w*\s+[\"`.$])"
)
_EXTENSION_TAGS = ("do", "break", "continue", "trans", "debug")
# Each suggestion compares a name with every variable, so only the first few get one.
_SUGGESTIONS = 30


class _Places(dict[Span, Location]):
    """Lines and columns in one file, each worked out when it is first asked for."""

    def __init__(self, text: str, file: str, lines_added: int) -> None:
        self._file = file
        self._lines_added = lines_added
        self._line_starts = [0, *(end.end() for end in re.finditer("\n", text))]

    def __missing__(self, span: Span) -> Location:
        starts = self._line_starts
        first, last = bisect_right(starts, span[0]), bisect_right(starts, span[1])
        column, end_column = span[0] - starts[first - 1] + 1, span[1] - starts[last - 1] + 1
        self[span] = Location(self._file, first - self._lines_added, column, last - self._lines_added, end_column)
        return self[span]


_places = lru_cache(maxsize=256)(_Places)


class Source:
    """A template's text and where it lies: a whole file, or one value in a file of variables."""

    def __init__(self, text: str, location: Location | None, file: str = "") -> None:
        self.text = text
        self.location = location
        self.file = file
        self.code: Code = "bad-template" if file else "bad-item"
        # Lines at the top of the text that are not in the file.
        self.lines_added = 0
        self._places: _Places | None = None

    def parse(self, literal_backslashes: bool = False) -> Template:
        try:
            template = parse(self.text, literal_backslashes)
        except BadSyntax as failure:
            self.text = failure.text
            raise ApplierError(self._syntax_finding(failure)) from None
        self.text = template.text
        return template

    def place(self, span: Span) -> Location | None:
        if not self.file:
            return self.location
        if self._places is None:
            self._places = _places(self.text, self.file, self.lines_added)
        return self._places[span]

    def parameter_at(self, span: Span) -> str:
        """The name, if this tag is really the inside of an OpenShift `${{NAME}}`."""
        start, end = span
        if not start or self.text[start - 1] != "$":
            return ""
        match = re.fullmatch(r"\$\{\{(\w+)\}\}", self.text[start - 1 : end])
        return match[1] if match else ""

    def protection(self, span: Span) -> str:
        if not self.file:
            return "tag the value `!unsafe`, so that Jinja leaves it alone"
        if name := self.parameter_at(span):
            return f"write `{{{{ '${{{{{name}}}}}' }}}}`"
        if re.match(r"[^}\n]*\}+\n", self.text[span[0] : span[0] + 1000]):
            # Jinja removes the line break after a tag.
            return "put `{% raw %}` before it, and `{% endraw %}` on the next line, alone"
        return "put it between `{% raw %}` and `{% endraw %}`"

    def eaten_parameter(self, span: Span) -> Finding:
        message = f"Jinja evaluates `${{{{{self.parameter_at(span)}}}}}` before `oc process` can fill it in"
        finding = error("layer-collision", message, self.place(span), self.protection(span))
        return finding.mended_by(Remedy.HIDE_PARAMETER)

    def go_collision(self, span: Span) -> Finding | None:
        """A finding, if this tag is in Go's syntax. Some of that is valid Jinja too, such as `{{ toYaml .Values }}`."""
        if not re.match(GO_ACTION, self.text[span[0] : span[0] + 200]):
            return None
        message = "Jinja reads a Go template placeholder that is meant for a later layer, and fails on it"
        finding = error("layer-collision", message, self.place(span), self.protection(span))
        return finding.mended_by(Remedy.HIDE_GO_ACTION)

    def _syntax_finding(self, failure: BadSyntax) -> Finding:
        start, place = failure.span[0], self.place(failure.span)
        if collision := self.go_collision(failure.span):
            return collision
        if self.text.startswith("${#", max(start - 1, 0)):
            return error(
                "layer-collision",
                "Jinja reads the shell's `${#` as the start of a comment",
                place,
                self.protection(failure.span),
            ).mended_by(Remedy.HIDE_SHELL_LENGTH)
        for tag in _EXTENSION_TAGS:
            if failure.problem.startswith(f"Encountered unknown tag '{tag}'"):
                message = f"the tag `{tag}` needs a Jinja extension, and those are not modelled"
                return unverified(message, place, "write the template without it")
        problem = failure.problem.partition(". ")[0].rstrip(".")
        problem = re.sub(r"'([^']+)'", r"`\1`", re.sub(r" at \d+$", "", problem[0].lower() + problem[1:]))
        if isinstance(failure, TooMuchSyntax):
            return limits.refusal(f"Jinja is not read: {problem}", place, code=self.code)
        return unreadable(self.code, f"invalid Jinja: {problem}", place)


def file_source(text: str, file: str, settings: Mapping[str, object] = {}) -> Source:
    """`settings` are Jinja's, such as `lstrip_blocks`. The file's own header outranks them."""
    pairs = ",".join(f"{key}:{setting!r}" for key, setting in settings.items())
    if not pairs:
        return Source(text, Location(file), file)
    if text.startswith("#jinja2:"):
        return Source(text.replace(":", f":{pairs},", 1), Location(file), file)
    source = Source(f"#jinja2:{pairs}\n{text}", Location(file), file)
    source.lines_added = 1
    return source


class Suggester:
    def __init__(self) -> None:
        self._answers: dict[tuple[str, str], str | None] = {}

    def __call__(self, owner: str, word: str, candidates: Iterable[object]) -> str | None:
        if (owner, word) not in self._answers and len(self._answers) < _SUGGESTIONS and len(word) < 100:
            names = (name for name in candidates if isinstance(name, str) and name != word and len(name) < 100)
            self._answers[owner, word] = nearest(word, names)
        return self._answers.get((owner, word))


def undefined_name(name: str, place: Location | None, similar: str | None) -> Finding:
    help = f"did you mean `{similar}`?" if similar else f"define it, or pass `--applier-var={name}=VALUE`"
    if name.startswith("ansible_") and not similar:
        help = f"if it is a fact, set `gather_facts: true`; else {help}"
    finding = error("undefined-variable", f"`{name}` is not defined", place, help)
    return finding._replace(variable=name, reason=Reason.UNDEFINED_NAME, similar=similar or "")


def undefined_member(message: str, place: Location | None, help: str = "", variable: str = "") -> Finding:
    return error("undefined-variable", message, place, help)._replace(variable=variable, reason=Reason.UNDEFINED_MEMBER)


def jinja_global(name: str, place: Location | None) -> Finding:
    message = f"`{name}` is not defined, so Jinja's own global of that name answers instead"
    return undefined_name(name, place, None)._replace(message=message)


def is_undefined(finding: Finding) -> bool:
    """Whether `default` can make up for it."""
    return finding.code == "undefined-variable" or bool(finding.variable)


def not_modelled(what: str, place: Location | None, registration: str = "") -> Finding:
    help = "give the variable that uses it a value with `--applier-var`"
    if registration:
        help = f"call `registry.{registration}` from `pytest_applier_configure(registry)` in conftest.py, or {help}"
    return unverified(f"{what} is not modelled", place, help)
