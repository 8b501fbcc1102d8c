"""Whether a name is a slip of the hand for another. Stricter than `nearest`, since a verdict rests on it."""

from __future__ import annotations

from collections.abc import Iterable

_SHORTEST = 4


def near_miss(word: str, candidates: Iterable[str]) -> str | None:
    """The candidate that differs by one letter, by a swap of two, or only in case and separators."""
    plain = _plain(word)
    return next((other for other in candidates if other != word and _is_slip(plain, _plain(other))), None)


def _plain(word: str) -> str:
    return word.lower().replace("-", "").replace("_", "")


def _is_slip(one: str, other: str) -> bool:
    if one == other:
        return True
    if abs(len(one) - len(other)) > 1 or max(len(one), len(other)) < _SHORTEST:
        return False
    start = _shared_length(one, other)
    end = _shared_length(one[start:][::-1], other[start:][::-1])
    left, right = one[start : len(one) - end], other[start : len(other) - end]
    # `db1` and `db2` are two names.
    if any(letter.isdigit() for letter in left + right):
        return False
    return max(len(left), len(right)) == 1 or (len(left) == 2 and left == right[::-1])


def _shared_length(one: str, other: str) -> int:
    differing = (index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))
