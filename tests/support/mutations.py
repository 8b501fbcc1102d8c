"""Seeded changes to a valid object, of the kinds that people make by mistake. None knows any validation rule."""

from pytest_applier.cluster.schema.table import entries, member, parse_type, struct
from pytest_applier.cluster.schema.values import copied, dig, field_name

FAULTS = ("type", "name", "missing", "range", "added")
_OTHER_TYPES = ("text", "8080", "true", 8080, 1.5, True, None, [], ["text"], {}, {"key": "value"})
_NAMES = (
    "",
    "Bad_Name",
    "has space",
    "a.b",
    "-a",
    "a-",
    "1a",
    "a/b",
    "a:b",
    "../a",
    "/a",
    "${NAME}",
    "a" * 64,
    "é",
    "a",
)
_NUMBERS = (-1, 0, 1, 2, 101, 512, 65535, 65536, 2**31 - 1, 2**31)
_AMOUNTS = ("-1", "0", "0.0001", "1.5", "100Ei", "1GB", "1e3", "0%", "150%")


def _places(value, path=()):
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, inner in members:
        if (*path, key) not in (("apiVersion",), ("kind",), ("metadata", "namespace")):
            yield (*path, key), inner
            yield from _places(inner, (*path, key))


def _is_number(value):
    return type(value) in (int, float) or (isinstance(value, str) and value[:1].isdigit())


def _type_at(body, path):
    entry = entries().get((body["apiVersion"], body["kind"]))
    described = entry and parse_type(entry.root)
    for step in path:
        field = member(described, step) if isinstance(step, str) else None
        described = field.type if field else described and described.element
    return described


def _sample(field_type, choices, random):
    if field_type.form == "list":
        return [_sample(field_type.element, choices, random)]
    if field_type.form == "map":
        return {random.choice(("cpu", "key")): _sample(field_type.element, choices, random)}
    if field_type.form == "struct":
        fields = struct(field_type.name).fields
        return {
            key: _sample(fields[key].type, fields[key].enum, random)
            for key in random.sample(sorted(fields), min(len(fields), 1))
        }
    if field_type.form in ("int32", "int64", "IntOrString", "Quantity"):
        return random.choice((0, 1, 80))
    return random.random() < 0.7 if field_type.form == "bool" else random.choice(choices or ("a", ""))


def _add(body, random):
    """Sets a field of the kind's schema that the object leaves out."""
    mappings = [path for path, value in [((), body), *_places(body)] if isinstance(value, dict)]
    path = random.choice(mappings)
    described = _type_at(body, path)
    fields = struct(described.name).fields if described and described.form == "struct" else {}
    absent = sorted(set(fields) - set(dig(body, *path)) - {"namespace"})
    if not absent:
        return None
    key = random.choice(absent)
    value = dig(body, *path)[key] = _sample(fields[key].type, fields[key].enum, random)
    return f"{field_name((*path, key))} = {value!r}"


def mutated(original, fault, random):
    """A changed copy, and a description of the change. None where the fault does not apply."""
    body = copied(original)
    if fault == "added":
        change = _add(body, random)
        return change and (body, change)
    fits = {"name": lambda value: isinstance(value, str), "range": _is_number}.get(fault, lambda value: True)
    candidates = [(path, value) for path, value in _places(body) if fits(value)]
    if not candidates:
        return None
    path, value = random.choice(candidates)
    parent, key = dig(body, *path[:-1]), path[-1]
    if fault == "missing":
        del parent[key]
        return body, f"no {field_name(path)}"
    if fault == "type":
        parent[key] = copied(random.choice([other for other in _OTHER_TYPES if type(other) is not type(value)]))
    elif fault == "range":
        parent[key] = random.choice(_AMOUNTS if isinstance(value, str) else _NUMBERS)
    elif isinstance(key, str) and random.random() < 0.1:
        renamed = random.choice(_NAMES)
        parent[renamed] = parent.pop(key)
        return body, f"{field_name(path)} renamed {renamed!r}"
    else:
        parent[key] = random.choice((*_NAMES, value.upper(), value.lower(), f"{value} "))
    return body, f"{field_name(path)} = {parent[key]!r}"
