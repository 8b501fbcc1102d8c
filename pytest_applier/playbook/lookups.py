"""The lookups that reach beyond the project's files: the cluster, programs and URLs."""

from __future__ import annotations

from functools import partial
from typing import Any

from pytest_applier.playbook.modules.module import load
from pytest_applier.playbook.modules.table import LOOKUPS
from pytest_applier.playbook.world import World
from pytest_applier.registry import Registry
from pytest_applier.templating.evaluator import Surroundings
from pytest_applier.values.findings import ApplierError, Location
from pytest_applier.values.stand_ins import StandIns
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown


def surroundings_of(world: World, registry: Registry, reads_urls: bool) -> Surroundings:
    """Only an applier inventory `reads_urls` through the `url` lookup, as it does for its items."""
    lookups = {name: partial(_module_lookup, world, handler) for name, handler in LOOKUPS.items()}
    return Surroundings(
        world.project,
        (world.library.playbook_dir,),
        registry._filters,
        registry._lookups,
        {**lookups, "url": partial(_url_lookup, world)} if reads_urls else lookups,
        stand_ins=StandIns(),
        plugins=world.plugins,
    )


def _module_lookup(
    world: World, handler: str, terms: list[Any], options: dict[str, Any], location: Location | None
) -> Traced:
    found: Traced = load(handler)(world, terms, options, location)
    return found


def _url_lookup(world: World, terms: list[Any], options: dict[str, Any], location: Location | None) -> Traced:
    try:
        texts = [world.fetcher.get_as_ansible(str(url), location).text for url in terms]
    except ApplierError as failure:
        if failure.finding.severity == "error":
            raise
        return Traced.sequence([unknown(failure.finding)], location)
    if options.get("split_lines", True):
        texts = [line for text in texts for line in text.splitlines()]
    return Traced(texts, location, unsafe=True)
