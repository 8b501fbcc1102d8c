"""Answers of a real program, kept in a file so that the quick tests can do without the program."""

import json
import os
from functools import cache


@cache
def recorded(path):
    return json.loads(path.read_text())


def assert_recorded(path, key, answers):
    """With APPLIER_RECORD set, the answers are written first."""
    if os.environ.get("APPLIER_RECORD"):
        kept = {**(json.loads(path.read_text()) if path.exists() else {}), key: answers}
        blocks = (
            f"{json.dumps(name)}: {{\n"
            + ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in rows.items())
            + "\n}"
            for name, rows in sorted(kept.items())
        )
        path.write_text("{" + ",\n".join(blocks) + "}\n")
    assert answers == json.loads(path.read_text())[key]
