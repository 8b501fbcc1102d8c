"""Field ownership in one cluster, worked out only for the objects that need it.

Until an object is first applied on the server's side, its writes are only noted, which costs next to nothing.
From then on it carries `managedFields`, and every write keeps them up.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from pytest_applier.cluster.backend import Manifest, WriteOptions
from pytest_applier.cluster.custom.served import ServedKind
from pytest_applier.cluster.fake import views
from pytest_applier.cluster.fake.admission import Submission, now
from pytest_applier.cluster.schema.values import dig
from pytest_applier.records import NamedTuple

if TYPE_CHECKING:
    from pytest_applier.cluster.fake.managers import Managers

# A note keeps two versions of the object in memory.
_MOST_NOTES = 200


class _Write(NamedTuple):
    kind: ServedKind
    options: WriteOptions
    old: Manifest | None
    new: Manifest
    time: str

    def after(self, managers: Managers) -> Managers:
        from pytest_applier.cluster.fake.managers import after_update

        old, new = (body and views.from_stored(self.kind.resource, body) for body in (self.old, self.new))
        return after_update(managers, self.kind, old, new or {}, self.options, self.time)


class Ownership:
    def __init__(self) -> None:
        # Both by uid: the managers so far, and the writes since.
        self._managers: dict[str, Managers] = {}
        self._notes: dict[str, list[_Write]] = {}

    def managers(self, stored: Manifest | None) -> Managers:
        """Nobody owns the fields of a seed that does not say who does."""
        from pytest_applier.cluster.fake.managers import read_entries

        if stored is None or "managedFields" in stored["metadata"]:
            return read_entries(dig(stored, "metadata", "managedFields"))
        return self._catch_up(stored["metadata"]["uid"])

    def _catch_up(self, uid: str) -> Managers:
        managers = self._managers.get(uid, {})
        for write in self._notes.pop(uid, ()):
            managers = write.after(managers)
        self._managers[uid] = managers
        return managers

    def record(self, submission: Submission, old: Manifest | None, written: Manifest) -> list[Manifest]:
        """Gives the `managedFields` to store. `written` is the object without what the server allocates."""
        write = _Write(submission.kind, submission.options, old, written, now())
        if submission.applied or (old and "managedFields" in old["metadata"]):
            return self._entries(submission, write)
        if not submission.options.dry_run and written != old:
            uid = written["metadata"]["uid"]
            notes = self._notes.setdefault(uid, [])
            notes.append(write)
            if len(notes) > _MOST_NOTES:
                self._catch_up(uid)
        return []

    def _entries(self, submission: Submission, write: _Write) -> list[Manifest]:
        from pytest_applier.cluster.fake.managers import as_entries, read_entries

        if not submission.options.dry_run:
            self.forget(write.new)
        if applied := submission.applied:
            managers = dict(applied.managers)
            if not write.old or _content(write.old) != _content(write.new):
                managers[applied.manager] = managers[applied.manager]._replace(time=write.time)
            return as_entries(managers)
        # A client may hand fields from one manager to another by writing the entries, or clear them with `[{}]`.
        sent = None if submission.options.subresource else submission.managed_fields
        managers = {} if sent == [{}] else read_entries(sent) or self.managers(write.old)
        return as_entries(write.after(managers))

    def forget(self, stored: Manifest) -> None:
        self._managers.pop(stored["metadata"]["uid"], None)
        self._notes.pop(stored["metadata"]["uid"], None)


def _content(body: Manifest) -> Manifest:
    return {**body, "metadata": {**body["metadata"], "managedFields": None}}
