"""Our `oc process` against the real one."""

import json
import random
import re
import string
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_applier.render.regrouping import GROUPS
from pytest_applier.render.template import load_template
from pytest_applier.values.findings import ApplierError

from support.oracles import program, shared
from support.process_rows import ROWS, each_file_line, each_scalar, each_typed_value, objects
from support.render import FAILS, Command, exactly, ours, printed_json, real, run_tool, template
from support.stream_rows import STREAMS

pytestmark = pytest.mark.oracle


def all_real(commands, folder):
    program("oc")
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(real, commands, (folder / str(number) for number in range(len(commands)))))


def words(seed, count, pieces, longest):
    chooser = random.Random(seed)
    return list(dict.fromkeys("".join(chooser.choices(pieces, k=chooser.randint(0, longest))) for _ in range(count)))


def differences(inputs, found, expected):
    triples = zip(inputs, found, expected, strict=True)
    return {given: (mine, theirs) for given, mine, theirs in triples if exactly(mine) != exactly(theirs)}


def test_rows(tmp_path):
    commands, expected = zip(*ROWS.values(), strict=True)
    assert differences(ROWS, expected, all_real(commands, tmp_path)) == {}


def test_streams(tmp_path):
    def read(text):
        (tmp_path / "file.yml").write_bytes(text.encode())
        result = run_tool("oc", ["annotate", "--local", "-f", "file.yml", "a-", "-o", "json"], tmp_path)
        printed = result.stdout.replace(b"}\n{", b"},{")
        return FAILS if result.returncode else [found["v"] for found in printed_json(b"[" + printed + b"]")]

    texts, expected = zip(*STREAMS.values(), strict=True)
    assert differences(STREAMS, expected, map(read, texts)) == {}


def corpus_command(text):
    """Required and generated parameters get a value, and the Template the API version that this oc knows."""
    text = re.sub(r"(?m)^apiVersion: *[\"']?v1[\"']?", "apiVersion: template.openshift.io/v1", text, count=1)
    if text.lstrip().startswith("{"):
        text = re.sub(r'"apiVersion": *"v1"', '"apiVersion": "template.openshift.io/v1"', text, count=1)
    try:
        parameters = load_template(text, "/template.yml").parameters
    except ApplierError:
        return Command(text)
    open_ones = [found for found in parameters if found.required or found.declaration.value.get("generate")]
    return Command(text, {found.name: str(number) for number, found in enumerate(open_ones) if not found.default.value})


def test_corpus(tmp_path):
    paths = {}
    for path in sorted(shared("corpus").rglob("*")):
        text = path.read_bytes().decode(errors="replace") if path.is_file() else ""
        if re.search(r"""kind"?: *["']?Template\b""", text):
            paths.setdefault(text, str(path))
    commands = [corpus_command(text) for text in paths]
    expected = all_real(commands, tmp_path)
    assert differences(paths.values(), map(ours, commands), expected) == {}
    assert sum(result != FAILS for result in expected) > 0.8 * len(paths) > 80


def test_generated_parameter_files(tmp_path):
    pieces = [*"ab n=:##\"\"''\\\\\t$é", "\r", " #", "export"]
    lines = [f"A{separator}{rest}" for separator in ("=", " : ") for rest in words(1, 1500, pieces, 9)]
    command = each_file_line(lines)
    assert differences(lines, ours(command)[0]["v"], real(command, tmp_path)[0]["v"]) == {}


def test_generated_typed_values(tmp_path):
    pieces = [*'0019.-+eE"[]{}:, \n', "true", "null", '"a"', '{"a":', "\\u00e9", "\\", "99999999", "Infinity"]
    values = words(2, 5000, pieces, 5)
    command = each_typed_value(values)
    mine, theirs = (
        [found[0].get(name) for name in command.params] for found in (ours(command), real(command, tmp_path))
    )
    assert differences(values, mine, theirs) == {}


def test_generated_scalars(tmp_path):
    pieces = [*"000178._-+eExXoObB:", "9999999999", "f", "y", "N", "on", "2020-01-01"]
    scalars = [text for text in words(3, 9000, pieces, 5) if text.strip("-") and not text.endswith(":")]
    scalars += [f"{text}: key" for text in scalars if len(text) < 10]
    command = each_scalar(scalars)
    assert differences(scalars, ours(command)[0]["v"], real(command, tmp_path)[0]["v"]) == {}


def test_generated_references(tmp_path):
    texts = words(4, 2000, ["${A}", "${B}", "${C}", "${{A}}", "${", "$", "{", "}", "B", " "], 5)
    parameters = "{name: A, value: '${C}$'}, {name: B, value: '{C}'}, {name: C, value: B}"
    command = Command(template(f"v: {json.dumps(texts)}", parameters))
    assert differences(texts, ours(command)[0]["v"], real(command, tmp_path)[0]["v"]) == {}


def test_generator_alphabets(tmp_path):
    sets = ["\\w", "\\d", "\\a", "\\A", "a-Z", "a-zA-Z0-9", "\\d\\A", "-a-f", "adx-z", "\\wa", "ba0-9", "a-f-", "\\x"]
    declarations = (f"{{name: A, generate: expression, from: '{f'[{members}]{{255}}' * 12}'}}" for members in sets)
    commands = [Command(template(parameters=declaration)) for declaration in declarations]

    def alphabet(result):
        return result if result == FAILS else sorted(set(result[0]["v"]))

    expected = list(map(alphabet, all_real(commands, tmp_path)))
    assert differences(sets, (alphabet(ours(command)) for command in commands), expected) == {}
    assert expected[1] == list(string.digits)


def test_every_regrouped_kind(tmp_path):
    kinds = sorted({*GROUPS, *(f"{kind}List" for kind in GROUPS)})
    command, _ = objects(", ".join(f"{{apiVersion: v1, kind: {kind}}}" for kind in kinds), None)
    assert differences(kinds, ours(command), real(command, tmp_path)) == {}
