"""Field numbers, from the protobuf descriptors that are compiled into kube-apiserver."""

import re
import zlib
from pathlib import Path
from typing import NamedTuple

from pytest_applier.cluster.http.protobuf_wire import Message

GZIP_HEADER = rb"\x1f\x8b\x08\x00{5}\x02\xff"
LARGEST_DESCRIPTOR = 200_000
# Numbers in descriptor.proto, and of gogoproto's option.
PACKAGE, MESSAGES = 2, 4
NAME, FIELDS = 1, 2
NUMBER, TYPE_NAME, OPTIONS = 3, 6, 8
NULLABLE = 65001


class Declared(NamedTuple):
    number: int
    type_name: str
    is_pointer: bool


def comparable(name):
    """JSON's `x-kubernetes-list-type` is protobuf's `xKubernetesListType`."""
    return re.sub("[^a-z0-9]", "", name.lower())


def messages_in(program):
    """Each message's fields by name, under its name in OpenAPI. Both are made comparable."""
    data, found = Path(program).read_bytes(), {}
    for header in re.finditer(GZIP_HEADER, data):
        unpacked = zlib.decompressobj(31).decompress(data[header.start() : header.start() + LARGEST_DESCRIPTOR])
        if b"generated.proto" not in unpacked[:200]:
            continue
        file = Message(unpacked)
        for message in map(Message, file.every(MESSAGES)):
            fields = map(Message, message.every(FIELDS))
            found[_type_key(f"{file.text(PACKAGE)}.{message.text(NAME)}")] = {
                comparable(field.text(NAME)): _declared(field) for field in fields
            }
    return found


def _type_key(name):
    return comparable(name.removeprefix(".").replace("k8s.io.", "io.k8s.", 1))


def _declared(field):
    options = field.message(OPTIONS)
    is_pointer = NULLABLE not in options or bool(options.integer(NULLABLE))
    return Declared(field.integer(NUMBER), _type_key(field.text(TYPE_NAME)), is_pointer)


def numbers_of(type_name, field_names, messages):
    """A word for each field, in the form that the table's `protobuf` lines have."""
    wanted = [comparable(name) for name in field_names]
    found = _numbers(messages[comparable(type_name)], wanted, messages)
    return [found.get(name, "-") for name in wanted]


def _numbers(fields, wanted, messages):
    found = {}
    for name, field in fields.items():
        if name in wanted:
            found[name] = f"{field.number}{'*' * field.is_pointer}"
        elif field.type_name in messages:  # a struct that JSON shows inline
            inner = _numbers(messages[field.type_name], wanted, messages)
            found = {key: f"{field.number}.{word}" for key, word in inner.items()} | found
    return found
