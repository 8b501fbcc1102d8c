"""Whether a name is a slip of the hand for another. Stricter than `nearest`, since a verdict rests on it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

# Among shorter names one letter is a different name; longer ones are nobody's typing.
_SHORTEST, _LONGEST = 4, 79
_SEPARATORS = "[-_./]"


def edited_letters(one: str, other: str) -> str:
    """The letters of the one addition, loss, change or swap that tells two names apart. Empty if there is none."""
    if abs(len(one) - len(other)) > 1:
        return ""
    start = _shared_length(one, other)
    end = _shared_length(one[start:][::-1], other[start:][::-1])
    left, right = one[start : len(one) - end], other[start : len(other) - end]
    is_swap = len(left) == 2 and left == right[::-1]
    return left + right if is_swap or max(len(left), len(right)) == 1 else ""


def near_miss(word: str, candidates: Iterable[str]) -> str | None:
    """For variables, roles and hosts: the candidate that is one edit away, case, `-` and `_` aside."""
    typed = _squeezed(word)
    return next((other for other in candidates if other != word and _is_near(typed, _squeezed(other))), None)


def _squeezed(word: str) -> str:
    return word.lower().replace("-", "").replace("_", "")


def _is_near(one: str, other: str) -> bool:
    letters = edited_letters(one, other) if max(len(one), len(other)) >= _SHORTEST else ""
    # `db1` and `db2` are two names.
    return one == other or (bool(letters) and not any(map(str.isdigit, letters)))


def _shared_length(one: str, other: str) -> int:
    differing = (index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))


class NearMisses:
    """An index of many names, which match despite case, separators and one letter added, lost, changed or moved."""

    def __init__(self, names: Collection[str], shortest: int = _SHORTEST) -> None:
        self._lengths = range(shortest, _LONGEST + 1)
        self._names = names
        self._by_variant: dict[str, list[str]] | None = None
        self._answers: dict[str, list[str]] = {}

    def of(self, name: str) -> list[str]:
        if self._by_variant is None:
            self._by_variant = {}
            for known in sorted(self._names):
                for variant in _variants(known, self._lengths):
                    self._by_variant.setdefault(variant, []).append(known)
        if name not in self._answers:
            # A parameter file drops `export` from the start of a name, with or without a space.
            found = [known for known in [f"export{name}"] if known in self._names]
            found += [
                known for variant in _variants(name, self._lengths) for known in self._by_variant.get(variant, [])[:8]
            ]
            self._answers[name] = list(dict.fromkeys(found))
        return self._answers[name]


def slip_of(word: str, candidates: Iterable[str]) -> str | None:
    """The first of the candidates for which `word` is a slip."""
    return next((other for other in candidates if is_slip(word, other)), None)


def is_slip(one: str, other: str) -> bool:
    """Stricter still, for the names of objects, where `db-a` and `db-b`, or `app` and `api`, are siblings."""
    if one == other or max(len(one), len(other)) > _LONGEST:
        return False
    one, other = sorted((one.lower(), other.lower()), key=len)
    if _folded(one) == _folded(other):
        return True
    at = _shared_length(one, other)
    word = re.split(_SEPARATORS, other[:at])[-1] + re.split(_SEPARATORS, other[at:])[0]
    if len(word) < 3 or not other[at].isalpha() or (len(one) == len(other) and not one[at].isalpha()):
        return False
    if len(one) < len(other):
        return one[at:] == other[at + 1 :]
    is_swapped = one[at : at + 2] == other[at : at + 2][::-1] and one[at + 2 :] == other[at + 2 :]
    # A last letter tells siblings apart, as in `zonea` and `zoneb`.
    is_mistyped = one[at + 1 :] == other[at + 1 :] and len(word) > 3 and other[at + 1 : at + 2].isalpha()
    return is_swapped or is_mistyped


def _folded(name: str) -> str:
    return re.sub(_SEPARATORS, "", name).lower()


def _variants(name: str, lengths: range) -> list[str]:
    folded = _folded(name)
    if len(folded) not in lengths:
        return [folded]
    # Digits tell siblings apart, as in `HOST1` and `HOST2`.
    return [folded, *(folded[:at] + folded[at + 1 :] for at, letter in enumerate(folded) if not letter.isdigit())]
