"""Turns what a client sent into what the server would store, or refuses it. Nothing here reads the store."""

from __future__ import annotations

import time
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from pytest_applier.cluster.backend import Cause, Manifest, Refusal, Resource, WriteOptions
from pytest_applier.cluster.custom.served import ServedKind
from pytest_applier.cluster.fake import lifecycle, refusals
from pytest_applier.cluster.fake.sound_parts import decoder_for
from pytest_applier.cluster.fake.warnings import warnings_for
from pytest_applier.cluster.rules.catalog import check_structs, fill_defaults, rules_of
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.rules.metadata import check_metadata
from pytest_applier.cluster.schema.decode import Decoder
from pytest_applier.cluster.schema.table import member, parse_type
from pytest_applier.cluster.schema.values import compact, copied, field_name

if TYPE_CHECKING:
    from pytest_applier.cluster.fake.applied import Applied

_SERVER_OWNED = ("uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "generation")
# A hash of 128 bits, which is much quicker than seeding a generator and needs no import.
_UID_PRIME, _UID_FACTOR = 2**128 - 159, 0x9E3779B97F4A7C15F39CC0605CEDC835
_NAME_LETTERS = "bcdfghjklmnpqrstvwxz2456789"


def now() -> str:
    return _timestamp(int(time.time()))


@lru_cache(maxsize=1)
def _timestamp(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))


def new_uid(resource: Resource, metadata: Manifest, serial: int) -> str:
    """The same on every run, so that two runs compare equal. `serial` tells it from an earlier one of its name."""
    identity = resource.group, resource.kind, metadata.get("namespace"), metadata.get("name"), serial
    digits = f"{int.from_bytes(repr(identity).encode(), 'big') * _UID_FACTOR % _UID_PRIME:032x}"
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"


def _name_suffix(serial: int) -> str:
    """Looks random, but is the same on every run."""
    number = (serial + 1) * 9_576_890_767
    return "".join(_NAME_LETTERS[number // 27**place % 27] for place in range(5))


@cache
def _blank_status(root: str) -> Manifest | None:
    """All new objects of the type share it: a status is only ever replaced whole."""
    status = member(parse_type(root), "status")
    return Decoder().read({}, status.type) if status else None


class Submission:
    """One object on its way in. `body` is our own copy, which each step changes, outside its sound parts."""

    def __init__(
        self,
        kind: ServedKind,
        sent: Manifest,
        namespace: str,
        options: WriteOptions,
        applied: Applied | None = None,
        is_new: bool = False,
    ) -> None:
        self.kind, self.resource, self.options, self.applied = kind, kind.resource, options, applied
        if not isinstance(sent, dict):
            raise refusals.Undecodable(self.resource, "the body is not an object")
        self._decoder = decoder = decoder_for(kind.root, is_new)
        self.body = kind.read(sent, decoder)
        if decoder.causes:
            raise refusals.Undecodable(self.resource, decoder.causes[0].message, decoder.causes)
        self._check_identity(sent)
        self.warnings: tuple[str, ...] = ()
        self.unknown_fields = tuple(decoder.unknown_fields)
        self.metadata: Manifest = self.body["metadata"]
        self.managed_fields = self.metadata.get("managedFields")
        for key in [key for key, value in self.metadata.items() if value == "" or key in ("managedFields", "selfLink")]:
            del self.metadata[key]
        if not self.resource.namespaced:
            self.metadata.pop("namespace", None)
        elif self.metadata.setdefault("namespace", namespace) != namespace:
            message = "the namespace of the provided object does not match the namespace sent on the request"
            raise refusals.bad_request(message, "metadata", "namespace")
        fill_defaults(decoder.structs)

    @property
    def name(self) -> str:
        return str(self.metadata.get("name", ""))

    def _check_identity(self, sent: Manifest) -> None:
        for key, label, own in (
            ("apiVersion", "API version", self.resource.api_version),
            ("kind", "kind", self.resource.kind),
        ):
            if sent.get(key) and sent[key] != own:
                message = f"the {label} in the data ({sent[key]}) does not match the expected {label} ({own})"
                raise refusals.bad_request(message, key)
            self.body[key] = own

    def check_strictness(self) -> None:
        if self.options.field_validation == "Ignore":
            self.unknown_fields = ()
        elif self.options.field_validation == "Strict" and self.unknown_fields:
            causes = [
                Cause(path, field_name(path), "FieldValueInvalid", f"unknown field {compact(field_name(path))}")
                for path in self.unknown_fields
            ]
            listed = ", ".join(cause.message for cause in causes)
            raise refusals.Undecodable(self.resource, f"strict decoding error: {listed}", causes)

    def prepare_creation(self, revision: int, removals: int) -> None:
        metadata = self.metadata
        for key in _SERVER_OWNED:
            metadata.pop(key, None)
        serial = removals if "name" in metadata else revision
        metadata.update(uid=new_uid(self.resource, metadata, serial), creationTimestamp=now())
        if "name" not in metadata and "generateName" in metadata:
            metadata["name"] = metadata["generateName"][:58] + _name_suffix(revision)
        if lifecycle.counts_generations(self.resource):
            metadata["generation"] = 1
        if "status" in self.resource.subresources and self.resource.kind != "Node":
            self.body.pop("status", None)
            if self.kind.root and (status := _blank_status(self.kind.root)) is not None:
                self.body["status"] = status
        lifecycle.on_create(self.kind.root, self.body)

    def prepare_update(self, old: Manifest) -> None:
        metadata, before = self.metadata, old["metadata"]
        if metadata.get("uid", before["uid"]) != before["uid"]:
            why = f"Precondition failed: UID in precondition: {metadata['uid']}, UID in object meta: {before['uid']}"
            raise refusals.conflict(self.resource, self.name, why)
        if metadata.get("resourceVersion", "0") not in ("0", before["resourceVersion"]):
            why = "the object has been modified; please apply your changes to the latest version and try again"
            raise refusals.conflict(self.resource, self.name, why)
        if self.options.subresource == "status":
            status = {"status": self.body["status"]} if "status" in self.body else {}
            self.body = {key: copied(value) for key, value in old.items() if key != "status"} | status
            self.metadata = self.body["metadata"]
            return
        for key in (*_SERVER_OWNED, "resourceVersion"):
            metadata.pop(key, None)
            if key in before:
                metadata[key] = before[key]
        kept = ("metadata", "status") if "status" in self.resource.subresources else ("metadata",)
        if "status" in kept:
            self.body.pop("status", None)
            if "status" in old:
                self.body["status"] = copied(old["status"])
        lifecycle.on_update(self.kind.root, self.body, old)
        if "generation" in before and any(
            self.body.get(key) != old.get(key) for key in {*self.body, *old}.difference(kept)
        ):
            metadata["generation"] += 1

    def validate(self, old: Manifest | None) -> None:
        causes = self._faults(self.body, self._decoder, creating=old is None)
        has_faults = bool(causes)
        if old is not None:
            if causes:
                # It was seeded so, or its definition has changed. An update is blamed only for what it brings.
                decoder = Decoder()
                before = self.kind.read(old, decoder)
                fill_defaults(decoder.structs)
                inherited = set(self._faults(before, decoder, creating=False))
                causes = [cause for cause in causes if cause not in inherited]
            self._validate_change(At(self.body, (), causes), At(old, (), []))
        if causes:
            raise refusals.invalid(self.resource, self.name, causes)
        # The warnings read only valid objects, which one with a seed's faults is not.
        if not has_faults and not self.options.subresource:
            self.warnings = warnings_for(self.kind, self.body, old)

    def _faults(self, body: Manifest, decoder: Decoder, creating: bool) -> list[Cause]:
        causes: list[Cause] = []
        at = At(body, (), causes)
        if self.options.subresource != "status":
            check_metadata(at["metadata"], self.resource, creating)
            check_structs(lifecycle.validated_structs(self.kind.root, decoder.structs), causes)
        if self.kind.schema is not None:
            from pytest_applier.cluster.schema.structural import StepLimit, check_rules, validate

            validate(at, self.kind.schema, StepLimit())
            if not causes:
                check_rules(at, self.kind.schema, StepLimit())
        return causes

    def _validate_change(self, new: At, old: At) -> None:
        finalizers, before = new["metadata"]["finalizers"], old["metadata"]
        if before["deletionTimestamp"] and set(finalizers.value or ()).difference(before["finalizers"].value or ()):
            finalizers.forbidden("no new finalizers can be added if the object is being deleted")
        if self.kind.root and (update := rules_of(self.kind.root).update):
            update(new, old)

    def refuse_resource_version(self) -> None:
        """The storage layer's check, which a dry run does not reach."""
        if self.metadata.get("resourceVersion", "").lstrip("0").isdecimal():
            message = "resourceVersion should not be set on objects to be created"
            cause = Cause(("metadata", "resourceVersion"), "metadata.resourceVersion", "FieldValueForbidden", message)
            raise Refusal(500, "", message, (cause,))
