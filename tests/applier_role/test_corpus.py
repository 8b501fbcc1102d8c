"""The corpus was in use, so every failure in it must be a missing source or a confirmed fault."""

import os

import pytest

from support import corpus
from support.oracles import shared

pytestmark = pytest.mark.oracle

# Inventory: (code, words of the message)
CONFIRMED_FAULTS = {
    "application-applier/.openshift-applier/inventory": ("undefined-variable", "`db`"),
    "container-pipelines/cucumber-selenium-grid/applier/inventory": ("rejected", "spec.selector: Required"),
    "lab-infrastructure-as-code/inventory": ("rejected", "and its item says"),
    "sa-ne-labs-ci-cd/inventory": ("bad-parameter", "`NAMESPACE_DEV`"),
}


@pytest.mark.parametrize("pinned", [False, True], ids=["default", "pinned"])
@pytest.mark.parametrize("name", corpus.names())
def test_no_false_alarm(applier, tmp_path, request, name, pinned):
    entry, root = corpus.entry(name), shared("corpus")
    run = applier.run(
        entry.path,
        hosts=entry.hosts or None,
        vars=corpus.variable_arguments(entry, tmp_path),
        toolchain=f"role={entry.applier}" if pinned and entry.applier else "",
        offline=True,
        url_map={"https://raw.githubusercontent.com/": root / "urls" / "raw.githubusercontent.com"},
        seed=root / "cluster-templates",
        allow_read=root,
    )
    assert sum(item.kind == "content" for item in run.items) == entry.items
    code, words = CONFIRMED_FAULTS.get(name, (None, None))
    confirmed = [one for one in run.findings if one.code == code and words in one.message]
    assert bool(confirmed) == bool(code)
    missing = [os.path.relpath(path, request.config.rootpath) for path in entry.missing if "://" not in path]
    for finding in (one for one in run.findings if one.severity == "error" and one not in confirmed):
        is_missing = finding.code == "bad-source" and any(f"`{path}`" in finding.message for path in missing)
        assert is_missing or "_action` is retired" in finding.message, finding
