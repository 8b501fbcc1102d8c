"""Takes secret values out of objects, messages and quoted lines."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any

from pytest_applier.checks.secret_lines import lines_under_no_log, without_named_secrets
from pytest_applier.checks.secrets import Secrets, with_secrets_replaced
from pytest_applier.values.findings import Location

MASK = "***"
# Shorter values, and words such as `admin`, are too common to mask wherever they stand.
_SHORTEST, _SHORTEST_WORD = 6, 8
# After one of these, a short text is a value. Elsewhere it is a word of the message.
_BEFORE_A_VALUE = r"""(?:(?<=["'`=:])|(?<=: )|(?<=integer )|(?<=number )|(?<=boolean ))"""
_WORD_GOES_ON = re.compile(r"[\w-]")
_KEY = r"""\s*(?:- )?\{?["']?[\w./-]{1,80}["']?\s*(?::(?:\s+|$)|=(?=[^=\s]))"""


class Masker:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        distinctive = (
            text for text in secrets.everywhere if len(text) >= (_SHORTEST_WORD if text.isalpha() else _SHORTEST)
        )
        self._texts = set(distinctive) - secrets.names
        for name in secrets.names if self._texts else ():
            # A user who is named after the application: `shop` is no secret beside the Service `shop-db`.
            self._texts.difference_update(name[: dash.start()] for dash in re.finditer("-", name[:253]))
        # Looking texts up by their start keeps the time linear, however many secrets there are.
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        for text in self._texts:
            self._lengths[text[:_SHORTEST]].add(len(text))
        self._spans: defaultdict[tuple[str, int], list[Location]] = defaultdict(list)
        for place in secrets.places:
            for line in range(place.line, max(place.line, place.end_line - (place.end_column == 1)) + 1):
                self._spans[place.file, line].append(place)
        self._masked: dict[str, str] = {}  # the texts of objects, many of which are in every item
        self._own_lengths: dict[Any, list[int]] = {}
        self._mention_secrets: dict[str, bool] = {}
        self._under_no_log: dict[str, set[int]] = {}

    def object(self, sent: dict[str, Any], hidden: bool) -> dict[str, Any]:
        """For a report. Keys stay, and so does what names the object. It shares with `sent` what is not masked."""
        shown: dict[str, Any] = with_secrets_replaced(sent, MASK)
        if not (hidden or self._texts):
            return shown
        masked = {
            key: value if key in ("apiVersion", "kind") else self._values(value, hidden) for key, value in shown.items()
        }
        metadata = sent.get("metadata")
        for key in ("name", "namespace") if isinstance(metadata, dict) else ():
            if key in sent["metadata"] and str(sent["metadata"][key]) in self._secrets.names:
                masked["metadata"] = {**masked["metadata"], key: sent["metadata"][key]}
        return sent if masked == sent else masked

    def text(self, text: str, owner: Any = None) -> str:
        text = self._without_distinctive(text) if self._texts else text
        return self._without_own(text, owner) if owner in self._secrets.by_owner and owner else text

    def covers(self, place: Location | None) -> bool:
        return place is not None and (place.file in self._secrets.files or place in self._secrets.places)

    def line(self, line: str, place: Location, whole_file: str, loads: bool) -> str:
        """`loads` is false where the fault is that the file cannot be read."""
        spans = self._spans.get((place.file, place.line), ())
        inexact = any(not span.end_column or span.end_line != span.line for span in spans)
        if inexact or place.file in self._secrets.files or self._may_hold_secret(line, place, whole_file, loads):
            key = None if any(span.line < place.line for span in spans) else re.match(_KEY, line)
            kept = key[0] if key else line[: len(line) - len(line.lstrip())]
            return kept + MASK if line[len(kept) :].strip() else line
        masked_from = len(line) + 1
        for span in sorted(spans, key=lambda span: (-span.end_column, span.column)):
            start, end = span.column - 1, span.end_column - 1
            if start < end <= masked_from:
                line, masked_from = line[:start] + MASK + line[end:], start
        return without_named_secrets(self.text(line), MASK)

    @staticmethod
    def rendered_line(line: str, typed: str, hidden: bool) -> str:
        """What a template's line, `typed`, has printed. The output did not load, so only names say what is secret."""
        if not hidden and not re.search(r"(?i)pass|pwd|secret|token|key|credential", line + typed):
            return line
        key = re.match(_KEY, line)
        kept = key[0] if key and key[0].strip() in typed else line[: len(line) - len(line.lstrip())]
        return kept + MASK if line[len(kept) :].strip() else line

    def _may_hold_secret(self, line: str, place: Location, whole_file: str, loads: bool) -> bool:
        """Of a file that did not load, only the text can tell."""
        file = place.file
        if file not in self._mention_secrets:
            self._under_no_log[file] = lines_under_no_log(whole_file)
            self._mention_secrets[file] = re.search(r"kind\W{1,5}Secret\b", whole_file) is not None
        if place.line in self._under_no_log[file]:
            return True
        if self._mention_secrets[file] and file not in self._secrets.understood:
            return True
        return not loads and (
            "no_log" in whole_file or bool(re.search(r"(?i)(pass|secret|token|key)\w*\W{0,2}[:=]", line))
        )

    def _values(self, value: Any, everything: bool) -> Any:
        masked: Any
        if isinstance(value, dict):
            masked = {key: self._values(member, everything) for key, member in value.items()}
            return value if masked == value else masked
        if isinstance(value, list):
            masked = [self._values(member, everything) for member in value]
            return value if masked == value else masked
        if everything:
            return MASK
        if not self._texts or not isinstance(value, str):
            return value
        if value not in self._masked:
            self._masked[value] = self._without_distinctive(value)
        return self._masked[value]

    def _without_own(self, text: str, owner: Any) -> str:
        """A test's own secrets, however short, wherever a value stands."""
        own = self._secrets.by_owner[owner]
        if owner not in self._own_lengths:
            self._own_lengths[owner] = sorted({len(value) for value in own if value}, reverse=True)
        pieces, kept_from = [], 0
        for start in (match.start() for match in re.finditer(_BEFORE_A_VALUE, text)):
            for end in (start + size for size in self._own_lengths[owner]) if start >= kept_from else ():
                if end > len(text) or text[start:end] not in own or text[start:end] in self._secrets.names:
                    continue
                if not _WORD_GOES_ON.match(text, end):
                    pieces += [text[kept_from:start], MASK]
                    kept_from = end
                    break
        return "".join([*pieces, text[kept_from:]])

    def _without_distinctive(self, text: str) -> str:
        pieces, kept_from = [], 0
        for start in range(len(text) - _SHORTEST + 1):
            sizes = self._lengths.get(text[start : start + _SHORTEST])
            if sizes and start >= kept_from:
                longest = max((size for size in sizes if text[start : start + size] in self._texts), default=0)
                if longest:
                    pieces += [text[kept_from:start], MASK]
                    kept_from = start + longest
        return "".join([*pieces, text[kept_from:]])
