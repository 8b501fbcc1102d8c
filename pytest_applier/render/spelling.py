"""Whether a parameter name is a slip for another. Stricter than a suggestion, since it alone raises a warning."""

from __future__ import annotations

import re
from collections.abc import Collection

# Among shorter names one letter is a different name; longer ones are nobody's typing.
_LENGTHS = range(4, 80)


class NearMisses:
    """Names match if they differ in case and separators, and by one letter added, dropped, changed or moved."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        self._by_variant: dict[str, list[str]] | None = None
        self._answers: dict[str, list[str]] = {}

    def of(self, name: str) -> list[str]:
        if self._by_variant is None:
            self._by_variant = {}
            for known in sorted(self._names):
                for variant in _variants(known):
                    self._by_variant.setdefault(variant, []).append(known)
        if name not in self._answers:
            # A parameter file drops `export` from the start of a name, with or without a space.
            found = [known for known in [f"export{name}"] if known in self._names]
            found += [known for variant in _variants(name) for known in self._by_variant.get(variant, [])[:8]]
            self._answers[name] = list(dict.fromkeys(found))
        return self._answers[name]


def _variants(name: str) -> list[str]:
    folded = re.sub("[-_.]", "", name).lower()
    if len(folded) not in _LENGTHS:
        return [folded]
    # Digits tell siblings apart, as in `HOST1` and `HOST2`.
    return [folded, *(folded[:at] + folded[at + 1 :] for at, letter in enumerate(folded) if not letter.isdigit())]
