"""Every real inventory is found and loads, with the items that the corpus index counts."""

import pytest

from pytest_applier.applier_role.discovery import find_inventories

from support import corpus
from support.loading import evaluator_for, load_corpus_entry, uses
from support.oracles import shared

pytestmark = pytest.mark.oracle


def test_searching_the_corpus_finds_exactly_its_inventories():
    found = find_inventories(str(shared("corpus/inventories")))
    assert sorted(found) == sorted(str(entry.path) for entry in corpus.entries())


def test_every_inventory_gives_its_items(tmp_path):
    counted = {}
    for entry in corpus.entries():
        project, inventory = load_corpus_entry(entry, tmp_path)
        assert inventory.findings == [], entry.name
        counted[entry.name] = 0
        for target in uses(inventory):
            content = evaluator_for(project, target).evaluate_partly(target.variables["openshift_cluster_content"])
            counted[entry.name] += sum(len(member.get("content") or ()) for member in content.value)
    assert counted == {entry.name: entry.items for entry in corpus.entries()}
    assert sum(counted.values()) == 602
