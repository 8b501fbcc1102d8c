"""What `oc process` does, row by row. The quick tests hold our model to it, and the oracle tests the real program."""

from support.render import FAILS, HEAD, Command, template


def config_map(**fields):
    return [{"apiVersion": "v1", "kind": "ConfigMap", **fields}]


def text_of(file, value, **options):
    return Command(template(parameters="{name: A, value: default}"), file=file, **options), _outcome(value)


def declared(parameters, value, **params):
    return Command(template(parameters=parameters), params), _outcome(value)


def _outcome(value):
    return FAILS if value is FAILS else config_map(v=value)


def generated(expression, value):
    return declared(f"{{name: A, generate: expression, from: '{expression}'}}", value)


def written(fields, expected, parameters="{name: A, value: '3'}", rest="", **options):
    command = Command(template(fields, parameters, rest), **options)
    return command, FAILS if expected is FAILS else config_map(**expected)


def objects(text, expected):
    return Command(f"{HEAD}objects: [{text}]\n"), expected


def each_file_line(lines):
    """Many lines in one run: `A` becomes a name of its own on each."""
    names = [f"A{number}" for number in range(len(lines))]
    text = template(f"v: {[f'${{{name}}}' for name in names]}", ", ".join(f"{{name: {name}}}" for name in names))
    file = "".join(f"{line.replace('A', name, 1)}\n" for line, name in zip(lines, names, strict=True))
    return Command(text, file=file)


def each_typed_value(values):
    names = [f"A{number}" for number in range(len(values))]
    fields = ", ".join(f"{name}: '${{{{{name}}}}}'" for name in names)
    return Command(
        template(fields, ", ".join(f"{{name: {name}}}" for name in names)), dict(zip(names, values, strict=True))
    )


def each_scalar(scalars):
    return Command(
        f"{HEAD}objects:\n- apiVersion: v1\n  kind: ConfigMap\n  v:\n" + "".join(f"  - {s}\n" for s in scalars)
    )


FILE_LINES = {
    "A=a b": "a b",
    'A="a b"': "a b",
    "A='a b'": "a b",
    "A=\"'a'\"": "'a'",
    'A="x': '"x',
    r'A="a\nb\rc"': "a\nb\rc",
    r"A='a\nb\tc'": "a\nbtc",
    r"A='^\d+$'": "^d+$",
    r"A=^\d+\n": r"^\d+\n",
    "A=x # c": "x",
    'A="x" # c': "x",
    "A=ab#cd": "ab",
    "A=https://h/r.git#dev": "https://h/r.git",
    "A=#fff": "",
    'A="ab#cd"': "ab#cd",
    "A='ab#cd'": "ab#cd",
    "A=it's # c": "it's # c",
    'A="x" # it\'s': '"x" # it\'s',
    'A={"a":"x#y","b":"z"}': '{"a":"x',
    "A=a#b#'c#d": "a#'c#d",
    "export A=1": "1",
    "exportA=1": "1",
    "A=$HOME ${A0}": "$HOME ${A0}",
    "A=x\r": "x",
    "A = 1 ": "1",
    "A=\t1\t": "\t1\t",
    "A: 1": "1",
    "A:1": "1",
    "A:b=c": "b=c",
    "A=b:c": "b:c",
    "A=é ü": "é ü",
}
TYPED_VALUES = {
    "3": 3,
    "-3": -3,
    " 3 ": 3,
    "1000000": 1000000,
    "1.0": 1,
    "1e3": 1000,
    "1.10": 1.1,
    "1234e56": 1.234e59,
    "9007199254740993": 9007199254740992,
    "1234567890123456789": 1234567890123456800,
    "1" + "0" * 21: 1e21,
    **{text: text for text in ("007", "+3", "0x10", "500m", "abc", "", "True", "yes", "None", "NaN", "1e999")},
    **{text: text for text in ("['a']", "{'a': 1}", "a: 1")},
    "true": True,
    '"3"': "3",
    '"\\ud83d"': "\ufffd",
    '[1,"a"]': [1, "a"],
    '{"a":1.0,"b":null}': {"a": 1, "b": None},
}
SCALARS = {
    **dict.fromkeys(("yes", "on", "y", "Y", "TRUE"), True),
    **dict.fromkeys(("n", "No", "off"), False),
    **dict.fromkeys(("~", "null", ""), None),
    "0755": 493,
    "089": 89,
    "0o17": 15,
    "1.10": 1.1,
    "1e3": 1000,
    "1_000": 1000,
    "0x1F": 31,
    "0b11": 3,
    "1.": 1,
    "9007199254740993": 9007199254740993,
    "18446744073709551615": 1.8446744073709552e19,
    "-0.0": 0,
    ".5": 0.5,
    **{text: text for text in ("1:30", "2020-01-01", "yEs", "1e999", "=", "<<", "0x", "1.2.3", "${{A}}", "é")},
    "!!str 1": "1",
    '!!int "3"': 3,
    "!!binary aGk=": "hi",
    "!unsafe 3": "3",
    "!!float 3": 3,
    '"it\\\'s"': "it's",
    "'a\\'": "a\\",
    "{on: 1, 1.10: 2, 0x10: 3, 1e7: 4, 0.123456789: 5}": {"true": 1, "1.1": 2, "16": 3, "1e+07": 4, "0.12345679": 5},
    "{a: 2, <<: {a: 1}}": {"a": 1},
    "{a: 1, a: 2}": {"a": 2},
    "{<<: {a: 1, b: 1}, a: 2}": {"a": 2, "b": 1},
}
UNTOUCHED = ["x${{A}}", "${{A}}${{A}}", "${{ A }}", "${{A}}\n", "${Z}", "${{Z}}", "$A", "$(A)", "${A:-d}", "${ A }"]
UNTOUCHED += ["{{ .X }}", "${A-B}"]
TWO = "{name: A, value: '${B}'}, {name: B, value: b}"
LABELS = "labels: {a: '${A}', 'k${A}': '${{A}}'}"
KINDS = {
    "apps": "DeploymentConfig DeploymentConfigRollback",
    "authorization": "Role RoleBinding ClusterRole ClusterRoleBinding RoleBindingRestriction",
    "build": "Build BuildConfig",
    "image": "ImageStream ImageStreamTag ImageStreamImport",
    "network": "EgressNetworkPolicy NetNamespace",
    "oauth": "OAuthClient",
    "project": "Project ProjectRequest",
    "quota": "ClusterResourceQuota",
    "route": "Route",
    "security": "SecurityContextConstraints",
    "template": "Template",
    "user": "User Group Identity",
}
VERSIONS = {kind: f"{group}.openshift.io/v1" for group, kinds in KINDS.items() for kind in kinds.split()}
VERSIONS |= dict.fromkeys(("Deployment", "NetworkPolicy", "TemplateInstance", "PolicyBinding"), "v1")
PLAIN = template("v: x")

ROWS = {
    "file: values": (each_file_line(FILE_LINES), config_map(v=list(FILE_LINES.values()))),
    "file: blank lines and comments": text_of("\n \t\n  # A=2\n\t#\n", "default"),
    "file: CRLF": text_of("# c\r\n\r\nA=1\r\n", "1"),
    "file: no final newline": text_of("A=1", "1"),
    "file: BOM before a key": text_of("\ufeffA=1\n", FAILS),
    "file: BOM before a comment": text_of("\ufeff# c\nA=1\n", FAILS),
    "file: tab before a key": text_of("\tA=1\n", FAILS),
    "file: document marker": text_of("---\nA: 1\n", FAILS),
    "file: bare key": text_of("A\n", FAILS),
    "file: quoted over two lines": text_of('A="x\ny"\n', FAILS),
    "file: continued over two lines": text_of("A=x \\\ny\n", FAILS),
    "file: second line read as a key": text_of('A="x\ny=z"\n', '"x', ignore_unknown=True),
    "file: empty value": text_of("A=\n", ""),
    "file: empty quotes": text_of('A=""\n', ""),
    "file: key twice": text_of("A=1\nA=2\n", "2"),
    "file: key starts with a digit": text_of("1A=1\n", FAILS, ignore_unknown=True),
    "file: key characters": text_of("a.b-c_1=1\n", "default", ignore_unknown=True),
    "file: empty": text_of("", "default"),
    "precedence: --param over a file": text_of("A=file\n", "flag", params={"A": "flag"}),
    "precedence: --param is literal": declared("{name: A}", "'a' #b\n\"c\",B=2", A="'a' #b\n\"c\",B=2"),
    "undeclared": text_of("a=1\n", FAILS),
    "undeclared, ignored": text_of("a=1\n", "default", ignore_unknown=True),
    "declared without a value": declared("{name: A}", ""),
    "required, not referenced": declared("{name: A}, {name: B, required: true}", FAILS),
    "required, given empty": declared("{name: A, value: x, required: true}", FAILS, A=""),
    "required, given a space": declared("{name: A, required: true}", " ", A=" "),
    "generate, given empty": declared("{name: A, generate: expression, from: x}", "", A=""),
    "generate and required, given empty": declared(
        "{name: A, generate: expression, from: x, required: true}", FAILS, A=""
    ),
    "generate with an empty value": declared("{name: A, generate: expression, from: x, value: ''}", "x"),
    "generate with a value": declared("{name: A, generate: expression, from: x, value: v}", "v"),
    "from without generate": declared("{name: A, from: x}", ""),
    "default in place of value": declared("{name: A, default: x, Value: x}", ""),
    "value is a number": declared("{name: A, value: 1}", FAILS),
    "value is a boolean": declared("{name: A, value: true}", FAILS),
    "required is text": declared("{name: A, value: x, required: 'true'}", FAILS),
    "value is null": declared("{name: A, value: null}, null", ""),
    "declared twice": declared("{name: A, value: first}, {name: A, value: last}", "last", A="given"),
    "typed: values": (
        each_typed_value(TYPED_VALUES),
        config_map(**{f"A{number}": value for number, value in enumerate(TYPED_VALUES.values())}),
    ),
    "typed: null in a mapping": written("v: '${{A}}', w: null", {"w": None}, params={"A": "null"}),
    "typed: null in a list": written("v: ['${{A}}']", FAILS, params={"A": "null"}),
    "text stays text": written("replicas: '${A}'", {"replicas": "3"}),
    "left as written": written(f"v: {UNTOUCHED}".replace("'", '"'), {"v": UNTOUCHED}, "{name: A}, {name: A-B}"),
    "no escape": written(r"v: ['$${A}', '\${A}']", {"v": ["$3", "\\3"]}),
    "key": written("'k${A}': 1", {"k3": 1}),
    "typed key, text": written("'${{A}}': 1", {"k": 1}, params={"A": "k"}),
    "typed key, number": written("'${{A}}': 1", FAILS),
    "no recursion": written("v: ['${A}', '${{A}}', '${A} ${B}']", {"v": ["${B}", "${B}", "b ${B}"]}, TWO),
    "inner Template": (
        Command(template("parameters: [{name: A}], objects: [{v: '${A}'}]", "{name: A, value: o}", kind="Template")),
        [
            {
                "apiVersion": VERSIONS["Template"],
                "kind": "Template",
                "parameters": [{"name": "A"}],
                "objects": [{"v": "o"}],
            }
        ],
    ),
    "namespace: fixed": written("metadata: {namespace: x}", {"metadata": {}}, namespace="foo"),
    "namespace: reference": written("metadata: {namespace: 'x-${A}'}", {"metadata": {"namespace": "x-3"}}),
    "namespace: empty": written("metadata: {namespace: '${A}'}", {"metadata": {"namespace": ""}}, "{name: A}"),
    "namespace: null": written("metadata: {namespace: null}", {"metadata": {"namespace": ""}}),
    "namespace: typed": written("metadata: {namespace: '${{A}}'}", {"metadata": {}}),
    "namespace: undeclared": written("metadata: {namespace: '${Z}'}", {"metadata": {"namespace": "${Z}"}}),
    "namespace: inside a List": objects(
        "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {namespace: x}}]}",
        [{"apiVersion": "v1", "kind": "List", "items": config_map(metadata={"namespace": "x"})}],
    ),
    "namespace: the Template's": written("v: x", {"v": "x"}, rest="metadata: {namespace: x, labels: {a: b}}"),
    "labels": written(
        "metadata: {labels: {a: own, b: own, c: null}}",
        {"metadata": {"labels": {"a": "3", "b": "own", "c": "", "k3": "3"}}},
        rest=LABELS,
    ),
    "labels: -l": written(
        "v: x", {"v": "x", "metadata": {"labels": {"a": "l", "k3": "3"}}}, rest=LABELS, labels={"a": "l"}
    ),
    "labels: not on a pod template": (
        Command(template("spec: {template: {}}", rest="labels: {a: b}", kind="DeploymentConfig")),
        [
            {
                "apiVersion": VERSIONS["DeploymentConfig"],
                "kind": "DeploymentConfig",
                "metadata": {"labels": {"a": "b"}},
                "spec": {"template": {}},
            }
        ],
    ),
    "labels: own ones vanish": written(
        "metadata: {labels: {b: own, c: 1}}", {"metadata": {"labels": {"a": "b"}}}, rest="labels: {a: b}"
    ),
    "labels: number": written("v: x", FAILS, rest="labels: {a: 1}"),
    "labels: on a List": written("items: []", FAILS, rest="labels: {a: b}"),
    "generator: upper end never produced": generated("u[0-1]{20}-[a-b]{2}", "u" + "0" * 20 + "-aa"),
    "generator: literal": generated(
        r"\w{8} [a-z] [a-z]+ [a-z]{2,4} [a-z_]{4}", r"\w{8} [a-z] [a-z]+ [a-z]{2,4} [a-z_]{4}"
    ),
    "generator: order": generated("[z-A]{2}[Z-0]{2}", "zzZZ"),
    "generator: backwards": generated("[A-z]{4}", FAILS),
    "generator: no range": generated("[abc]{4}", FAILS),
    "generator: count 0": generated("[a-z]{0}", FAILS),
    "generator: count 256": generated("[a-z]{256}", FAILS),
    "generator: empty range": generated("[a-a]{3}", FAILS),
    "generator: other": declared("{name: A, generate: random, from: x}", FAILS),
    "document: no apiVersion": (Command(PLAIN.partition("\n")[2]), FAILS),
    "document: groups": objects(
        ", ".join(f"{{apiVersion: v1, kind: {kind}}}" for kind in VERSIONS),
        [{"apiVersion": version, "kind": kind} for kind, version in VERSIONS.items()],
    ),
    "document: object without kind": objects("{apiVersion: v1}", FAILS),
    "document: object without apiVersion": objects(
        "{kind: Route}, {kind: Pod}",
        [{"apiVersion": "route.openshift.io/", "kind": "Route"}, {"apiVersion": "", "kind": "Pod"}],
    ),
    "document: objects misspelt": (Command(PLAIN.replace("objects", "Objects")), []),
    "document: List holding a Template": (
        Command("apiVersion: v1\nkind: List\nitems: [{apiVersion: template.openshift.io/v1, kind: Template}]"),
        FAILS,
    ),
    "document: several": (Command(f"{PLAIN}---\n{PLAIN}"), FAILS),
    "document: not a Template": (Command("apiVersion: v1\nkind: Pod\n"), FAILS),
    "document: empty ones around": (Command(f"---\n# c\n--- # c\n\n---\n{PLAIN}---#c\n---\n"), config_map(v="x")),
    "document: empty file": (Command(""), FAILS),
    "document: HTML": (Command("<!DOCTYPE html>\n<html>\n<style>\na: b: c\n</style>"), FAILS),
    "document: BOM and CRLF": (Command("\ufeff" + PLAIN.replace("\n", "\r\n")), config_map(v="x")),
    "document: number in an annotation": written("v: x", FAILS, rest="metadata: {annotations: {a: 1}}"),
    "document: scalars": (each_scalar(SCALARS), config_map(v=list(SCALARS.values()))),
    "document: reference in a flow list": (each_scalar(["[${A}]"]), FAILS),
    "document: Jinja placeholder": (each_scalar(["{{ foo }}"]), FAILS),
}
