"""Parts of objects that have been read, given their defaults and found valid before.

A run sends the same spec many times: from one Template, to several namespaces, or in a second pass. A part is known by
its type, its place and its whole content, and the rules for the types below read nothing else. All who send it share
the result, so a type is listed only if nothing outside it fills it in or changes it.
"""

from __future__ import annotations

from typing import Any

from pytest_applier.cluster.backend import Cause, Manifest
from pytest_applier.cluster.rules.catalog import check_structs, fill_defaults
from pytest_applier.cluster.schema.decode import Decoder
from pytest_applier.values.contents import cache_key
from pytest_applier.values.traced import Path

_POD = "core.v1.PodSpec"
_IN_TEMPLATE = ("spec", "template", "spec")
_WORKLOAD_PARTS = frozenset({(_POD, _IN_TEMPLATE)})
# By the type of the whole object: the types of its parts, and their places.
_PARTS: dict[str, frozenset[tuple[str, Path]]] = {
    **{
        f"apps.v1.{kind}": _WORKLOAD_PARTS | {(f"apps.v1.{kind}Spec", ("spec",))}
        for kind in ("Deployment", "DaemonSet")
    },
    "apps.v1.StatefulSet": _WORKLOAD_PARTS,
    "batch.v1.Job": _WORKLOAD_PARTS,
    "batch.v1.CronJob": frozenset({(_POD, ("spec", "jobTemplate", *_IN_TEMPLATE))}),
}
# An update takes a Service's addresses into its spec.
_PARTS_OF_NEW = _PARTS | {"core.v1.Service": frozenset({("core.v1.ServiceSpec", ("spec",))})}
_MOST_KEPT = 256

# None for a part with a fault or an unknown field, which is read with its object, to be reported there.
_kept: dict[tuple[str, Path, bytes], Manifest | None] = {}


def decoder_for(root: str, is_new: bool) -> Decoder:
    """For an object of this type. Its `structs` leave out what needs neither defaults nor checks any more."""
    parts = (_PARTS_OF_NEW if is_new else _PARTS).get(root)
    return _SharingDecoder(parts) if parts else Decoder()


class _SharingDecoder(Decoder):
    def __init__(self, parts: frozenset[tuple[str, Path]]) -> None:
        super().__init__()
        self._parts = parts

    def struct(self, value: Manifest, name: str, path: Path) -> Manifest:
        sound = self._sound(value, name, path) if (name, path) in self._parts else None
        return super().struct(value, name, path) if sound is None else sound

    def _sound(self, value: Any, name: str, path: Path) -> Manifest | None:
        content = cache_key(value)
        if content is None:
            return None
        try:
            return _kept[name, path, content]
        except KeyError:
            if len(_kept) >= _MOST_KEPT:
                _kept.clear()
        part = _kept[name, path, content] = self._admitted(value, name, path)
        return part

    def _admitted(self, value: Manifest, name: str, path: Path) -> Manifest | None:
        decoder = _SharingDecoder(self._parts - {(name, path)})
        part = decoder.struct(value, name, path)
        if decoder.causes or decoder.unknown_fields:
            return None
        causes: list[Cause] = []
        fill_defaults(decoder.structs)
        check_structs(decoder.structs, causes)
        return None if causes else part
