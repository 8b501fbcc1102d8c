"""What a YAML scalar means to the Go tools, which turn YAML 1.1 into JSON."""

from __future__ import annotations

import binascii
import math
import re
import struct
from typing import Any

from pytest_applier.render.go_json import through_float
from pytest_applier.render.go_values import float_text
from pytest_applier.values.findings import ApplierError, Location, error
from pytest_applier.values.respelt_keys import respelling
from pytest_applier.values.traced import Traced
from pytest_applier.yaml_reader import Dialect

_STANDARD = "tag:yaml.org,2002:"
_WORDS: dict[str, bool | None] = {
    spelling: value
    for value, words in ((True, "y yes true on"), (False, "n no false off"), (None, "~ null"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None}
_NOT_FINITE = r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"
_INTEGER = r"([-+]?)(?:0[xX]([0-9a-fA-F]+)|0[bB]([01]+)|0[oO]?([0-7]+)|(0|[1-9][0-9]{0,19}))"
_FLOAT = r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
_TAG_TYPES = {"bool": (bool,), "int": (int,), "float": (int, float), "null": (type(None),)}


def _scalar(text: str, tag: str | None, plain: bool, place: Location) -> Traced:
    if tag is not None:
        return _tagged_scalar(text, tag.removeprefix(_STANDARD) if tag.startswith(_STANDARD) else "", place)
    if not plain:
        return Traced(text, place)
    value = _resolve(text, place)
    if isinstance(value, str):
        return Traced(text, place)
    if isinstance(value, float) or (value is not None and value >= 2**63):
        value = through_float(float(value))
    return Traced(value, place, spelling=text)


def _resolve(text: str, place: Location) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-.":
        return text
    if re.fullmatch(_NOT_FINITE, text):
        raise ApplierError(error("bad-template", f"`{text}` is a number that JSON cannot hold", place, "quote it"))
    # After a leading point an underscore must stand between digits. Elsewhere it may stand anywhere.
    digits = re.sub("(?<=[0-9])_(?=[0-9])", "", text) if text[0] == "." else text.replace("_", "")
    number = _integer(digits)
    if number is not None:
        return number
    return float(digits) if re.fullmatch(_FLOAT, digits) and math.isfinite(float(digits)) else text


def _integer(digits: str) -> int | None:
    if digits.startswith(("0b-", "0b+")):
        digits = f"{digits[2]}0b{digits[3:]}"
    match = re.fullmatch(_INTEGER, digits)
    if match is None:
        return None
    sign, *forms = match.groups()
    number = next(int(sign + form, base) for form, base in zip(forms, (16, 2, 8, 10), strict=True) if form)
    return number if -(2**63) <= number < (2**63 if sign else 2**64) else None


def _tagged_scalar(text: str, name: str, place: Location) -> Traced:
    if name == "binary":
        try:
            return Traced(binascii.a2b_base64(text).decode(errors="replace"), place, note="`!!binary` decodes it")
        except ValueError:
            raise ApplierError(error("bad-template", "a `!!binary` value is not base64", place)) from None
    if name not in _TAG_TYPES:
        return Traced(text, place)
    if type(_resolve(text, place)) not in _TAG_TYPES[name]:
        raise ApplierError(error("bad-template", f"this value cannot be read as `!!{name}`", place, "remove the tag"))
    return _scalar(text, None, True, place)


def _key(key: Traced) -> str:
    if isinstance(key.value, str):
        return key.value
    if key.value is None or key.location is None or key.spelling is None:
        raise ApplierError(error("bad-template", "a key is null, which JSON cannot hold", key.location, "quote it"))
    typed = _resolve(key.spelling, key.location)
    if isinstance(typed, int) and typed >= 2**63:
        raise ApplierError(error("bad-template", "this key is too large a number", key.location, "quote it"))
    text = _single_precision(typed) if isinstance(typed, float) else str(typed).lower()
    key.sources += respelling(key, text)  # the reader hands them to the mapping
    return text


def _single_precision(number: float) -> str:
    """The shortest text for the nearest 32-bit float."""
    packed = _as_single(number)
    if packed is None:
        return ".inf" if number > 0 else "-.inf"
    (single,) = struct.unpack("<f", packed)
    texts = (f"{single:.{decimals}e}" for decimals in range(9))
    return float_text(next(text for text in texts if _as_single(float(text)) == packed))


def _as_single(number: float) -> bytes | None:
    """None past the largest, as the rounded text of the largest itself may be."""
    try:
        return struct.pack("<f", number)
    except OverflowError:
        return None


GO = Dialect(_scalar, _key, lambda node, _tag: node, "bad-template", merge_overrides=True)
