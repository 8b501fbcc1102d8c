"""How the client reads a file: the `v` of each object that it finds, or FAILS."""

from support.render import FAILS

YAML = "apiVersion: v1\nkind: ConfigMap\nv: 1\n"


def as_json(value="1"):
    return f'{{"apiVersion": "v1", "kind": "ConfigMap", "v": {value}}}'


def as_yaml(value):
    return YAML.replace("v: 1\n", f"v: {value}")


STREAMS = {
    "empty": ("", []),
    "comment after a separator": (f"{YAML}--- # c\n{YAML}", [1, 1]),
    "text after a separator": (f"{YAML}--- {as_json()}\n", FAILS),
    "four dashes": (f"{YAML}----\n{YAML}", FAILS),
    "text after the end of a document": (f"{YAML}...\nfoo: [\n---\n{YAML}", [1, 1]),
    "less indented than the first key": ("  apiVersion: v1\n  kind: ConfigMap\n  v: 1\nv: 2\n", [1]),
    "directive": (f"%YAML 1.1\n---\n{YAML}", FAILS),
    "BOM on each document": (f"\ufeff---\n{YAML}---\n\ufeff{YAML}", [1, 1]),
    "anchor of another document": (as_yaml("&x 1\n---\n") + as_yaml("*x"), FAILS),
    "block without a final newline": (as_yaml("|\n  x"), ["x\n"]),
    "block with CRLF": (as_yaml("|\n  x\n---\n").replace("\n", "\r\n") + YAML, ["x\n", 1]),
    "escaped apostrophes": (as_yaml("[\"é\\'\", '\\', \"\\\\'\", a\\'b]"), [["é'", "\\", "\\'", "a\\'b"]]),
    "escaped slash": (as_yaml('"\\/"'), FAILS),
    "slash after an escaped backslash": (as_yaml('"\\\\/"'), ["\\/"]),
    "unknown escape": (as_yaml('"\\d"'), FAILS),
    "question mark between brackets": (as_yaml("[http://h/?a]"), FAILS),
    "question mark elsewhere": (as_yaml("\n- http://h/?a\n- ['?']"), [["http://h/?a", ["?"]]]),
    "colon between brackets": (as_yaml("[a:b, {c:d}]"), [["a:b", {"c:d": None}]]),
    "infinity": (as_yaml(".inf"), FAILS),
    "null key": (as_yaml("{~: 1}"), FAILS),
    "wrong tag": (as_yaml("!!int x"), FAILS),
    "control character": (as_yaml("\x07"), FAILS),
    "tab on an empty line": (as_yaml("a\n\t\n"), FAILS),
    "JSON with tabs and escapes": (as_json('\t"\\/\\ud83d\\ude00\\ud83d"'), ["/\U0001f600\ufffd"]),
    "JSON numbers": (as_json("[1.0, 1e3, 9007199254740993, 1e21, -0]"), [[1, 1000, 9007199254740993, 1e21, 0]]),
    "the largest 32-bit key": (as_yaml("{3.4028235e38: a}"), [{"3.4028235e+38": "a"}]),
    "JSON number out of range": (as_json("1e999"), FAILS),
    "JSON with an unknown escape": (as_json('"\\d"'), FAILS),
    "JSON after a BOM": ("\ufeff" + as_json(), [1]),
    "JSON stream": (as_json() + as_json() + "\n" + as_json(), [1, 1, 1]),
    "JSON that is only YAML": (as_json("yes,"), [True]),
    "JSON, then YAML": (f"{as_json()}\n---\n{YAML}", [1, 1]),
    "JSON twice, then YAML": (f"{as_json() * 2}\n---\n{YAML}", FAILS),
    "JSON, then a comment": (f"{as_json()}\n# c\n", [1]),
    "JSON, then a word": (f"{as_json()} x", FAILS),
    "JSON array": (f"[{as_json()}]", FAILS),
    "empty mapping": ("{}", FAILS),
    "List": (f"apiVersion: v1\nkind: List\nitems: [{as_json()}, {as_json(2)}]", [1, 2]),
    "typed list": ("apiVersion: v1\nkind: ConfigMapList\nitems: [{v: 1}]", [1]),
    "List without items": ("apiVersion: v1\nkind: List\nitems:\n", []),
    "List in a List": (
        f"apiVersion: v1\nkind: List\nitems: [{{apiVersion: v1, kind: List, items: [{as_json()}]}}]",
        FAILS,
    ),
    "kind in capitals": (YAML.replace("kind", "Kind"), FAILS),
}
