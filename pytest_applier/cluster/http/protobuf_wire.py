"""Protobuf's wire format: a message is a run of numbered values."""

from __future__ import annotations

from collections.abc import Iterator

VARINT, FIXED_64, DELIMITED, FIXED_32 = 0, 1, 2, 5
_FIXED_BYTES = {FIXED_64: 8, FIXED_32: 4}
_VARINT_BYTES = 10


class BadProtobuf(Exception):
    pass


def read_varint(data: bytes, position: int) -> tuple[int, int]:
    """The number, and where the next thing starts."""
    number = 0
    for count, byte in enumerate(data[position : position + _VARINT_BYTES]):
        number |= (byte & 0x7F) << (7 * count)
        if byte < 0x80:
            return number & 0xFFFF_FFFF_FFFF_FFFF, position + count + 1
    raise BadProtobuf("a number is cut off, or too long")


def read_values(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Each value's field number, wire type and bytes, in the order sent."""
    position = 0
    while position < len(data):
        tag, start = read_varint(data, position)
        number, wire_type = tag >> 3, tag & 7
        if wire_type == VARINT:
            position = read_varint(data, start)[1]
        elif wire_type == DELIMITED:
            length, start = read_varint(data, start)
            position = start + length
        elif wire_type in _FIXED_BYTES:
            position = start + _FIXED_BYTES[wire_type]
        else:
            raise BadProtobuf(f"field {number} has the unknown wire type {wire_type}")
        if not number:
            raise BadProtobuf("a field has the number 0")
        if position > len(data):
            raise BadProtobuf(f"field {number} is cut off")
        yield number, wire_type, data[start:position]


class Message:
    """The values of one message, by field number. Fields that nobody asks for are ignored, as in Go."""

    def __init__(self, data: bytes) -> None:
        self._values: dict[int, list[tuple[int, bytes]]] = {}
        for number, wire_type, value in read_values(data):
            self._values.setdefault(number, []).append((wire_type, value))

    def __contains__(self, number: int) -> bool:
        return number in self._values

    def every(self, number: int, wire_type: int = DELIMITED) -> list[bytes]:
        values = self._values.get(number, [])
        if any(sent_as != wire_type for sent_as, _ in values):
            raise BadProtobuf(f"field {number} has the wrong wire type")
        return [value for _, value in values]

    def last(self, number: int, wire_type: int = DELIMITED) -> bytes:
        return (self.every(number, wire_type) or [b""])[-1]

    def text(self, number: int) -> str:
        return self.last(number).decode(errors="replace")

    def integers(self, number: int) -> list[int]:
        """Signed, whether they were sent one by one or packed."""
        found = []
        for wire_type, data in self._values.get(number, []):
            if wire_type not in (VARINT, DELIMITED):
                raise BadProtobuf(f"field {number} has the wrong wire type")
            position = 0
            while position < len(data):
                value, position = read_varint(data, position)
                found.append(value - (1 << 64) if value >> 63 else value)
        return found

    def integer(self, number: int) -> int:
        return self.integers(number)[-1] if self.every(number, VARINT) else 0

    def message(self, number: int) -> Message:
        """One that was sent in several pieces is their merge."""
        return Message(b"".join(self.every(number)))
