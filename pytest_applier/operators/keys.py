"""How the runner turns a key of a resource's spec into snake case."""

from __future__ import annotations

import re
from functools import lru_cache

_ACRONYMS = ("HTTP", "URL", "IP")


@lru_cache(maxsize=4096)
def to_snake(key: str) -> str:
    """A key that starts with a capital gains a `_`, unless its first word is one of the acronyms."""
    text = re.sub(r"([a-zA-Z])([0-9]+)([a-zA-Z][0-9]+)", r"\1 \2 \3", key).strip(" ")
    words = _words(_with_acronyms_apart(text))
    capitalised = re.match("[A-Z]", text) and words[0].upper() not in _ACRONYMS
    return ("_" if capitalised else "") + "_".join(words)


def _with_acronyms_apart(text: str) -> str:
    """Only the first of each is found. A plural's `s` belongs to it."""
    for acronym in _ACRONYMS:
        if found := re.search(f"{acronym}s?", text):
            before, after = text[: found.start()], text[found.end() :]
            opening = "_" if before or not after else ""
            text = f"{before}{opening}{found[0].upper()}{'_' if after else ''}{after}"
    return text


def _words(text: str) -> list[str]:
    """A word ends at a separator, and at a change of case unless that follows the word's first letter."""
    words, word = [], ""
    for position, letter in enumerate(text):
        pair = text[position : position + 2]
        if word and re.fullmatch("[A-Z][a-z]", pair):
            words.append(word)
            word = letter
        elif word and re.fullmatch("[a-z][A-Z]", pair):
            words.append(word + letter)
            word = ""
        elif letter in " _-":
            words.append(word)
            word = ""
        else:
            word += letter
    return [each.lower() for each in (*words, word)]
